from dataclasses import replace

import numpy as np
import pytest
import torch

from action_understanding.data.acts import frame_targets, is_anonymous
from action_understanding.errors import LabelError
from action_understanding.intent import IntentStage
from action_understanding.training.intent.ensemble import Parts, labelled_episodes, train_intent

from ...intent.people import film, grabber, person, recording


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


def bystander(_):
    return person(1, 4, actor_id=2)


def targets_at(clip, *stamps, act="grab"):
    targets = list(frame_targets(clip, act, is_anonymous([clip], act)))
    return [targets[round(stamp * 10)] for stamp in stamps]


def test_five_seconds_before_an_act_are_hidden_and_the_act_is_overt():
    clip = recording(film(grabber(7), seconds=12), (7, 10))
    labels = [each[0].label for each in targets_at(clip, 1.8, 2, 6.8, 7, 10, 10.2)]
    assert labels == [0, 1, 1, 2, 2, 0]


def test_an_act_outranks_the_run_up_to_the_next_and_other_actions_are_normal():
    clip = recording(film(grabber(7), seconds=12), (7, 10), (11, 12))
    assert [each[0].label for each in targets_at(clip, 9, 10.4)] == [2, 1]
    assert targets_at(clip, 9, act="wave") == [[(0, (1,))]]
    assert targets_at(clip, 9, act="grab or wave") == [[(2, (1,))]]


def test_bystanders_are_normal_if_the_label_says_who_acted():
    frames = film(grabber(7), bystander, seconds=12)
    assert targets_at(recording(frames, (7, 10), actor_ids=(1,)), 8) == [[(2, (1,)), (0, (2,))]]
    assert targets_at(recording(frames, (7, 10)), 1, 8) == [[(0, (1, 2))], [(2, (1, 2))]]


def test_training_finds_who_acts_although_no_label_says():
    clips = [
        recording(film(grabber(t, x), bystander, seconds=16, rate=5), (t, t + 3), group=str(t))
        for t, x in ((6, -1.0), (9, 0.0))
    ]
    stage = IntentStage(model=train_intent(labelled_episodes(clips, "grab"), "grab", 100).model)
    unseen = [stage.update(tubes) for tubes in film(grabber(8, -0.5), bystander, seconds=10)]
    assert unseen[20].actors[0].normal > 0.7
    assert unseen[60].actors[0].hidden > 0.7
    assert unseen[95].actors[0].overt > 0.7
    assert min(intent.actors[1].normal for intent in unseen[10:]) > 0.7


def two_episodes(script, act=(6, 9)):
    frames = film(script, seconds=12, rate=5)
    return labelled_episodes([recording(frames, act, group=name) for name in "ab"], "grab")


def test_the_seed_decides_the_model():
    first, again, other = (
        train_intent(two_episodes(grabber(6)), "grab", 2, seed).model.weights["classes.weight"]
        for seed in (0, 0, 1)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_validation_never_sees_its_own_group():
    def contrary(time):
        return person(0, 4, hands_up=time > 9 or time < 1)

    def plain(time):
        return person(0, 4, hands_up=1 <= time <= 9)

    episodes = [two_episodes(plain)[0], two_episodes(contrary)[1]]
    trained = train_intent(episodes, "grab", 40)
    # What holds in one group is false in the other, so only a leak could be confident and right.
    assert trained.probabilities[trained.labels == 0, 0].mean() < 0.6


def test_a_cue_or_class_that_was_never_trained_stays_masked():
    def headless(time):
        actor = grabber(0)(time)
        actor.keypoints[:5, 2] = 0
        return actor

    stage = IntentStage(model=train_intent(two_episodes(headless, (0, 3)), "grab", 2).model)
    [answer] = stage.update(film(grabber(0))[0]).actors
    assert answer.cue_weights["motion"] == pytest.approx(1)
    assert answer.hidden == 0


def test_an_act_that_only_the_face_betrays_is_learnt_from_the_expression_unless_that_is_left_out():
    def poker_body(time):
        expression = np.eye(7)[0 if time < 3 or time > 10 else 2 if time < 8 else 5]
        return replace(person(0, 3), features={"expression": expression})

    episodes = two_episodes(poker_body, (8, 10))
    trained = train_intent(episodes, "grab", 80)
    assert trained.model.features == ("expression",)
    assert (trained.probabilities.argmax(axis=1) == trained.labels).mean() > 0.85
    without = train_intent(episodes, "grab", 2, parts=Parts(("gaze",), modules=())).model
    assert (without.cues, without.features, without.modules) == (("motion", "gaze"), (), ())


def test_data_that_cannot_be_validated_is_refused():
    with pytest.raises(LabelError, match="validation needs two"):
        train_intent([replace(each, group="a") for each in two_episodes(grabber(6))], "grab")
    with pytest.raises(LabelError, match="add recordings of normal"):
        train_intent(two_episodes(grabber(6), (4, 12)), "grab")
