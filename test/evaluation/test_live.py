"""Recorded results are written by hand here, so their scores are known without any network."""

from dataclasses import replace

import numpy as np
import pytest

from action_understanding.interfaces.bag_types import message_types, typestore
from action_understanding.interfaces.building import MessageBuilder
from action_understanding.interfaces.origin import Origin
from action_understanding.progress import ProgressModel
from action_understanding.progress.actions import Action
from action_understanding.records import (
    ActorIntent,
    ActorProgress,
    Forecast,
    Intent,
    Progress,
)

from ..recordings import EPOCH, header, raw, write_bag
from .scenes import evaluate, write_table

BUILD = MessageBuilder(message_types())
BOX = np.array([10.0, 10, 50, 90])
START, CONTACT, END, SECONDS = 2, 4, 6, 12


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Describes one action of two equal phases, so that its true progress is linear."""
    path = tmp_path_factory.mktemp("model") / "reach.safetensors"
    action = replace(Action.between("reach", ["contact"]), durations=(2.0, 2.0))
    replace(ProgressModel.load("interactions"), actions=(action,)).save(path)
    return [str(path)]


def perfect(time, clock, start=START, **changes):
    if not start <= time <= start + END - START:
        return ActorProgress(7, BOX, 1.0)
    events = {"contact": start + CONTACT - START, "end": start + END - START}
    passed = ("start", "contact")[: 1 + (time >= events["contact"])]
    upcoming = tuple(
        Forecast(name, clock + at, clock + at - 0.1, clock + at + 0.1)
        for name, at in events.items()
        if name not in passed
    )
    progress = (time - start) / (END - START)
    actor = ActorProgress(7, BOX, 0.9, "reach", 1, progress, passed=passed, upcoming=upcoming)
    return replace(actor, **changes)


def robot(path, answer=perfect, latency=0.0, clock=EPOCH, images=True, intent=None, space=""):
    """A bag of 30 frames a second. `answer` gives the actor's result, or None for no message."""
    rows = []
    for time in np.arange(SECONDS * 30 + 1) / 30:
        stamp = clock + time
        origin = Origin(header(stamp), header(EPOCH + time).stamp)
        if images:
            rows.append(("/image", EPOCH + time, raw(np.zeros((2, 2, 3), np.uint8), stamp)))
        if actor := answer(time, clock):
            message = BUILD.progress_message(Progress(stamp, (actor,), ()), origin)
            rows.append((f"{space}/action_progress", EPOCH + time + latency, message))
        if intent:
            actors = (ActorIntent(7, True, *intent(time), {}),)
            message = BUILD.intent_message(Intent(stamp, "engage", actors), origin)
            rows.append((f"{space}/hidden_intent", EPOCH + time + latency, message))
    return write_bag(path, rows, types=typestore())


@pytest.fixture
def score(tmp_path, model):
    def run(*more, live="", **options):
        robot(tmp_path / "bag", **options)
        table = write_table(tmp_path, f"bag,reach,{START},{END},{CONTACT}", *more)
        metrics = evaluate(table, model, live=live).metrics
        figures = metrics["progress"].items()
        return metrics | {k: v.get("value", v) if isinstance(v, dict) else v for k, v in figures}

    return run


@pytest.mark.parametrize("images", [True, False])
def test_a_perfect_predictor_gets_perfect_scores(score, images):
    scores = score(images=images)
    for name in ("online_mse", "start_delay", "forecast_error", "firing_error", "false", "latency"):
        assert scores[name] == pytest.approx(0, abs=1e-5), name
    for name in ("recall", "precision", "mapp", "frame_ap", "class_right_at_half"):
        assert scores[name] == 1, name
    assert scores["interval_coverage"] == 1 and scores["interval_width"] == pytest.approx(0.2, 1e-4)
    assert scores["dropped_frames"] == (0 if images else None)
    assert scores["mse"] is None and scores["punctual_offset"] is None
    leads = scores["forecast_by_lead"]
    assert [lead["error"]["value"] for lead in leads] == pytest.approx([0] * len(leads), abs=1e-5)


def test_a_constant_predictor_gets_the_variance_of_a_uniform_progress(score):
    scores = score(answer=lambda *at: perfect(*at, progress=0.5))
    constant = scores["baselines"]["constant"]
    assert scores["online_mse"] == constant["mse"]["value"] == pytest.approx(1 / 12, rel=0.02)
    # A fifth of the frames lie within 0.1 of a half, which is both the recall and the precision.
    assert scores["mapp"] == constant["mapp"]["value"] == pytest.approx(0.2**2, abs=0.005)


def test_the_clock_is_perfect_on_time_and_off_by_what_it_missed_when_late(score):
    scores = score()
    clock = {(part["from"], part["to"]): part["clock"]["value"] for part in scores["partial_tubes"]}
    assert clock == pytest.approx({(start, end): start**2 for start, end in clock}, abs=1e-5)
    assert len(clock) == 9


def test_a_silent_robot_scores_progress_0_and_no_forecast(score):
    scores = score(answer=lambda *_: ActorProgress(7, BOX, 1.0))
    assert (scores["recall"], scores["mapp"], scores["forecast_error"]) == (0, 0, None)
    assert scores["online_mse"] == pytest.approx(1 / 3, rel=0.01)
    assert scores["missed_per_minute"] == pytest.approx(60 / SECONDS, rel=0.01)


def test_an_action_at_the_wrong_time_is_both_missed_and_false(score):
    scores = score(answer=lambda *at: perfect(*at, start=7))
    assert (scores["found"], scores["false"], scores["precision"]) == (0, 1, 0)
    assert scores["false_per_minute"] == pytest.approx(60 / SECONDS, rel=0.01)


@pytest.mark.parametrize("clock", [EPOCH, 500])
def test_latency_delays_what_is_known_whatever_the_camera_s_clock(score, clock):
    scores = score(latency=0.4, clock=clock)
    for name in ("latency", "latency_95", "start_delay", "firing_error"):
        assert scores[name] == pytest.approx(0.4, abs=1e-4), name
    # Progress lags by a tenth, except that it cannot be under 0.
    assert scores["online_mse"] == pytest.approx(0.9 * 0.1**2 + 0.1**3 / 3, rel=0.02)
    assert scores["forecast_error"] == pytest.approx(0, abs=1e-5)


def test_a_node_that_dies_midway_loses_the_rest_of_the_action(score):
    scores = score(answer=lambda time, clock: perfect(time, clock) if time <= CONTACT else None)
    assert scores["dropped_frames"] == pytest.approx((SECONDS - CONTACT) / SECONDS, abs=0.01)
    # Its last word, 0.5, holds for half a second, which is up to progress 0.625.
    assert scores["online_mse"] == pytest.approx((0.125**3 + 1 - 0.625**3) / 3, rel=0.02)


def test_a_new_id_in_the_same_place_is_an_id_change(score):
    scores = score(answer=lambda time, clock: perfect(time, clock, actor_id=7 + (time > 3)))
    assert scores["id_changes"] == scores["id_changes_per_action"] == 1


def test_recorded_intent_is_scored_from_the_same_namespace(score):
    def knowing(time):
        return np.eye(3)[2 if 9 <= time <= 10 else 1 if 4 <= time < 9 else 0]

    scores = score("bag,engage,9,10", intent=knowing, space="/robot", live="/robot/action_progress")
    intent = scores["intent"]
    assert (intent["accuracy"], intent["auroc"], intent["ahe"]) == (1, 1, 1)
    assert (intent["warning_time"], intent["false_alarms"]) == (5, 0)


def test_a_bag_without_the_topic_is_reported(score, tmp_path):
    robot(tmp_path / "quiet", answer=lambda *_: None)
    scores = score("quiet,none")
    [failure] = scores["failed"]
    assert failure["source"] == "quiet" and "has no action_progress" in failure["error"]
    assert scores["found"] == 1
