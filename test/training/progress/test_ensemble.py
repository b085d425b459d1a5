from dataclasses import replace

import numpy as np
import pytest

from action_understanding.errors import LabelError
from action_understanding.evaluation.progress.replay import replay
from action_understanding.evaluation.progress.scores import score_progress
from action_understanding.progress import ProgressModel, ProgressStage
from action_understanding.progress.actions import Action, Phase
from action_understanding.progress.network import Architecture, Heads, step
from action_understanding.training.progress.ensemble import train_progress
from action_understanding.training.progress.learner import Learner
from action_understanding.training.progress.recipe import PAPER_VARIANTS, Recipe, paper_recipe
from action_understanding.training.progress.validation import validate

from ...stick_figures import exercise

QUICK = Recipe(steps=220, members=2, batch=16)
LESSONS = [exercise(action, seed) for seed in range(8) for action in ("squat", "lift")]
UNSEEN = [exercise(action, seed) for seed in range(100, 106) for action in ("squat", "lift")]


def score(model, recordings):
    stage = ProgressStage(model=model)
    return score_progress([replay(recording, stage) for recording in recordings])


def test_taught_actions_are_found_and_timed_in_unseen_recordings(tmp_path):
    trained = train_progress(LESSONS, {}, QUICK)
    model, validation = validate(trained, LESSONS)
    assert [len(groups) for _, groups in trained.held_out] == [1, 1]
    assert validation.actions == 4
    model.save(tmp_path / "model")
    scores = score(ProgressModel.load(tmp_path / "model"), UNSEEN)
    assert (scores.found, scores.false) == (12, 0)
    assert scores.mse.value < scores.baselines["clock"].mse.value
    assert scores.late_mse.value < 0.02
    assert scores.events.firing_error.value < 0.15
    assert scores.events.interval_coverage.value > 0.6


def test_training_from_the_shipped_model_keeps_its_actions(demo_recording):
    shipped = ProgressModel.load("interactions")
    squats = [recording for recording in LESSONS if "squat" in recording.source.name]
    model = train_progress(squats, {}, QUICK, shipped).model
    assert [action.name for action in model.actions] == [a.name for a in shipped.actions] + [
        "squat"
    ]
    assert score(model, UNSEEN[::2]).found == 6
    before, after = score(shipped, [demo_recording]), score(model, [demo_recording])
    assert (after.found, after.class_right_at_half.value) == (1, 1)
    assert after.mse.value < before.mse.value + 0.003


def test_the_seed_decides_the_model():
    def weights(seed):
        model = train_progress(LESSONS[:4], {}, replace(QUICK, steps=3, seed=seed)).model
        return b"".join(value.tobytes() for value in model.members.values())

    assert weights(1) == weights(1) != weights(2)


@pytest.mark.parametrize(
    "architecture",
    [Architecture(), *(paper_recipe(variant).architecture for variant in PAPER_VARIANTS[1:])],
)
def test_stepping_online_gives_what_torch_gives_for_the_whole_sequence(architecture):
    random = np.random.default_rng(0)
    actions = [replace(Action.between("a", ["b"]), durations=(1.0, 2.0))]
    scaling = {"mean": np.zeros(9, np.float32), "gain": np.ones(9, np.float32)}
    learner = Learner(actions, scaling, Recipe(architecture), random)
    weights = {k: random.normal(0, 0.2, v.shape).astype("f") for k, v in learner.weights().items()}
    learner.assign(weights)
    inputs = random.standard_normal((3, 12, 9), np.float32)
    expected, _ = learner.predict(inputs, [], dropout=False)
    members = {name: value[None] for name, value in weights.items()}
    state = np.zeros((1, 3, 2 * sum(architecture.widths)), np.float32)
    for index in range(12):
        output, state = step(architecture, members, inputs[:, index], state)
    last = Heads.split(output[0], 1)
    np.testing.assert_allclose(last.classes, expected.classes.detach()[:, -1], atol=1e-4)
    np.testing.assert_allclose(last.times, expected.times.detach()[:, -1], atol=1e-4)


def test_the_curriculum_fits_only_fc8_to_atelic_actions():
    phases = (Phase("up", telic=False), Phase("down", telic=False))
    known = {"lift": Action("lift", ("start", "turn", "end"), phases)}
    recipe = replace(QUICK, members=1, curriculum=True)
    # Three steps are all of the first lesson, and four add one step of the second.
    first, both = (train_progress(LESSONS, known, replace(recipe, steps=n)).model for n in (3, 4))
    changed = {name for name in first.members if (first.members[name] != both.members[name]).any()}
    assert changed == {"fc8.weight", "fc8.bias", "fc7.shortcut", "layer0.shortcut"}


def test_an_action_for_which_nobody_was_seen_is_refused():
    empty = replace(LESSONS[1], instances=(replace(LESSONS[1].instances[0], actor_ids=()),))
    with pytest.raises(LabelError, match="nobody was seen in any row of lift"):
        train_progress([LESSONS[0], empty], {}, QUICK)
