import json
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from action_understanding.evaluation.intent.alarms import score_tallies, tally_intent
from action_understanding.evaluation.intent.classes import calibration_error, class_metrics
from action_understanding.evaluation.statistics import for_json
from action_understanding.intent import IntentStage
from action_understanding.records import ActorIntent, Intent

from ...intent.people import film, frame, person, recording


def score_intent(recordings, stage):
    tallies = []
    for each in recordings:
        stage.reset()
        tallies.append(tally_intent(each, list(map(stage.update, each.tubes)), stage.model.act))
    return for_json(score_tallies(tallies, stage.model.act))


def scripted(alarmed, valid=True):
    """A stage that says `hidden` whenever `alarmed(stamp, actor_id)`."""

    def update(tubes):
        hidden = {a.actor_id: float(alarmed(tubes.stamp, a.actor_id)) for a in tubes.actors}
        actors = tuple(ActorIntent(i, valid, 1 - p, p, 0, {}) for i, p in hidden.items())
        return Intent(tubes.stamp, "grab", actors)

    return SimpleNamespace(model=SimpleNamespace(act="grab"), update=update, reset=lambda: None)


PAIR = film(lambda _: person(0, 4), lambda _: person(1, 4, actor_id=2), seconds=30)


@given(st.integers(0, 2**16))
def test_metrics_match_scikit_learn(seed):
    random = np.random.default_rng(seed)
    probabilities = random.dirichlet([1, 1, 1], 60).round(1)
    labels = np.r_[0, 1, 2, random.integers(3, size=57)]
    said = probabilities.argmax(axis=1)
    ours = class_metrics(probabilities, labels)
    macro = metrics.precision_recall_fscore_support(labels, said, average="macro", zero_division=0)
    assert [ours.precision, ours.recall, ours.f1] == pytest.approx(macro[:3])
    assert ours.accuracy == pytest.approx(metrics.accuracy_score(labels, said))
    assert ours.auroc == pytest.approx(metrics.roc_auc_score(labels > 0, -probabilities[:, 0]))


def test_a_confident_error_raises_the_hidden_effect_but_lowers_the_signed_one():
    scores = class_metrics(
        np.array([[0.9, 0.1, 0], [0.2, 0.6, 0.2], [1, 0, 0]]), np.array([1, 1, 0])
    )
    assert (scores.ahe, scores.ahe_signed) == pytest.approx((0.6, -0.2))


def test_calibration_error_weighs_each_bin_by_its_size():
    scores = np.array([0.25, 0.25, 0.25, 0.25, 1.0])
    assert calibration_error(scores, np.array([1, 0, 0, 0, 0], bool)) == pytest.approx(0.2)


def test_warnings_and_false_alarms_are_counted_for_the_right_person():
    def alarmed(stamp, actor_id):
        flickering = 6 <= stamp < 6.5 or 7 <= stamp < 8
        return 8 <= stamp < 14 if actor_id == 1 else flickering

    clip = recording(PAIR, (10, 12), (25, 26), actor_ids=(1,))
    scores = score_intent([clip], scripted(alarmed))
    assert (scores["acts"], scores["acts_warned"], scores["warning_time"]) == (2, 1, 2)
    assert (scores["false_alarms"], scores["false_alarms_per_minute"]) == (1, 2)
    assert scores["moments"] == {"normal": 2 * 151 - 50 - 17, "hidden": 50, "overt": 17}
    assert score_intent([clip], scripted(alarmed, valid=False))["acts_warned"] == 0


def test_a_crowd_is_scored_by_its_least_normal_member_when_labels_name_nobody():
    stage = scripted(lambda stamp, actor_id: actor_id == 2 and 5 <= stamp <= 12)
    scores = score_intent([recording(PAIR, (10, 12), group=name) for name in "ab"], stage)
    assert (scores["unit"], scores["auroc"], scores["chance"]["auroc"]) == ("frame", 1, 0.5)
    assert scores["intervals"]["auroc"] == [1, 1]


@pytest.mark.parametrize("clips", [[], [recording([frame(0)])], [recording(PAIR[:20], (1, 2))]])
def test_recordings_without_the_models_act_still_give_json(clips):
    scores = json.loads(json.dumps(score_intent(clips, IntentStage()), allow_nan=False))
    assert (scores["act"], scores["acts"], scores["auroc"]) == ("engage", 0, None)
