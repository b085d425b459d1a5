import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from action_understanding.progress.action_tube import ActionTracker
from action_understanding.progress.actions import Action, Phase
from action_understanding.progress.estimator import Estimate
from action_understanding.progress.target import ROBOT

ACTIONS = (
    replace(Action.between("greet", ["contact"]), durations=(1.0, 1.0)),
    replace(Action.between("kick", []), durations=(2.0,)),
)
STEP = 0.05


def estimate(greet=0.0, kick=0.0, progress=0.0, contact_in=9.0, end_in=9.0):
    interval = np.array([-0.1, 0, 0.1])
    times = [np.array([[contact_in], [end_in]]) + interval, np.array([[end_in]]) + interval]
    probabilities = np.array([greet, kick, 1 - greet - kick])
    return Estimate(probabilities, np.full(2, progress), np.full(2, 0.1), times)


def greeting(until=2.4):
    """Two seconds long, with contact after the first."""
    return [estimate(1, 0, min(t / 2, 1), 1 - t, 2 - t) for t in np.arange(0, until, STEP)]


IDLE = [estimate()] * 20


def play(estimates, actions=ACTIONS, aim=int):
    tracker, events, reports = ActionTracker(7, actions, itertools.count(1)), [], []
    for index, each in enumerate(estimates):
        events += tracker.observe(index * STEP, STEP * bool(index), each, aim, 0.7)
        events += tracker.advance(index * STEP, STEP)
        reports.append(tracker.report(index * STEP, np.zeros(4)))
    return events, reports


def names(events):
    return [f"{event.action_id}:{event.action}:{event.name}" for event in events]


def test_an_action_fires_its_events_on_time_and_forecasts_them():
    events, reports = play(IDLE + greeting() + IDLE)
    assert names(events) == ["1:greet:start", "1:greet:contact", "1:greet:end"]
    assert events[1].stamp == pytest.approx(2.0)
    reaching, after = reports[30], reports[50]
    assert (reaching.phase, reaching.passed) == ("to_contact", ("start",))
    assert [(f.event, round(f.expected, 6)) for f in reaching.upcoming] == [
        ("contact", 2),
        ("end", 3),
    ]
    assert (after.phase, [f.event for f in after.upcoming]) == ("to_end", ["end"])
    assert (reports[-1].action, reports[-1].action_id) == ("none", 0)


def test_a_withdrawn_action_is_aborted():
    assert names(play(IDLE + greeting(0.6) + IDLE)[0]) == ["1:greet:start", "1:greet:aborted"]


def test_waiting_for_the_contact_does_not_time_out():
    waiting = [estimate(1, 0, 0.45, 0.3, 1.3)] * 400
    assert names(play(IDLE + greeting(0.6) + waiting)[0]) == ["1:greet:start"]


def test_two_in_a_row_are_two_actions():
    events, _ = play(IDLE + greeting() + greeting())
    assert [name.replace(":greet", "") for name in names(events)] == [
        *("1:start", "1:contact", "1:end"),
        *("2:start", "2:contact", "2:end"),
    ]


def test_a_mistaken_action_gives_way_to_the_right_one():
    events, _ = play(IDLE + greeting(0.5) + [estimate(0, 1, 0.4)] * 10)
    assert names(events) == ["1:greet:start", "1:greet:aborted", "2:kick:start"]


def test_late_in_an_action_doubt_about_its_class_is_borne_but_not_doubt_that_there_is_one():
    assert names(play(IDLE + [estimate(0.4, 0.55, 0.5)] * 20)[0]) == ["1:kick:start"]
    assert play(IDLE + [estimate(0.05, 0.55, 0.5)] * 20)[0] == []


@pytest.mark.parametrize("taught", [True, False])
def test_only_an_action_taught_facing_the_camera_is_aimed_at_the_robot(taught):
    actions = [replace(action, at_robot=taught) for action in ACTIONS]
    report = play(IDLE + greeting(1), actions, lambda: ROBOT)[1][-1]
    assert (report.action, report.at_robot, report.target_id) == ("greet", taught, 0)


def test_a_flicker_starts_nothing():
    assert play([*IDLE, estimate(1), *IDLE])[0] == []


MOMENT = st.tuples(
    st.sampled_from([(0, 0), (1, 0), (0, 1), (0.5, 0.3)]),
    st.floats(0, 1),
    st.floats(-1, 2),
    st.floats(-1, 2),
    st.integers(1, 8),
)


@given(st.lists(MOMENT, max_size=25))
def test_whatever_the_network_says_events_come_once_in_order_and_progress_never_falls(moments):
    estimates = [e for p, *rest, count in moments for e in [estimate(*p, *rest)] * count]
    events, reports = play(estimates + IDLE)
    for _, group in itertools.groupby(events, key=lambda event: event.action_id):
        assert " ".join(f"{event.name}" for event in group) in (
            *("start aborted", "start contact aborted", "start contact end", "start end"),
        )
    for index, (before, after) in enumerate(itertools.pairwise(reports), 1):
        assert before.action_id != after.action_id or after.progress >= before.progress
        assert all(index * STEP <= f.earliest <= f.expected <= f.latest for f in after.upcoming)


def test_a_reach_starts_on_less_evidence_than_other_actions_and_least_with_a_partner():
    def started(aim, **belief):
        return bool(play([estimate(**belief, progress=0.15, contact_in=0.7)] * 20, aim=aim)[0])

    assert started(lambda: ROBOT, greet=0.75, kick=0.15)
    assert not started(lambda: ROBOT, kick=0.75, greet=0.15)
    assert started(lambda: 3, greet=0.65, kick=0.15)
    assert not started(lambda: ROBOT, greet=0.65, kick=0.15)


def test_an_open_ended_action_runs_as_long_as_it_is_seen_and_then_ends():
    wave = Action("wave", ("start", "end"), (Phase("waving", telic=False),), (1.0,))
    waving = [estimate(kick=1, progress=0.5, end_in=-1)] * 100
    events, _ = play(waving + IDLE, (ACTIONS[0], wave))
    assert [event.name for event in events] == ["start", "end"]
    assert events[-1].stamp > 100 * STEP


def test_an_action_that_is_aimed_at_nobody_has_no_target():
    actions = (replace(ACTIONS[0], aimed=False, at_robot=True), ACTIONS[1])
    for aim in (lambda: ROBOT, lambda: 3):
        report = play(greeting(), actions, aim)[1][20]
        assert (report.action, report.at_robot, report.target_id) == ("greet", False, 0)


@pytest.mark.parametrize(
    ("held", "first_seen", "names"),
    [
        (1.0, 0.0, ["start", "contact", "release", "end"]),
        (4.0, 0.0, ["start", "contact", "release", "end"]),
        (1.0, 1.9, ["start", "contact", "release", "end"]),
        (0.2, 0.0, ["start", "contact", "aborted"]),
    ],
    ids=["shaken", "kept waiting", "first seen late", "withdrawn"],
)
def test_a_hand_that_comes_straight_back_was_withdrawn(held, first_seen, names):
    phases = (Phase("reaching"), Phase("shaking", telic=False), Phase("retracting"))
    shake = Action("shake", ("start", "contact", "release", "end"), phases, (1.0, 1.0, 1.0))
    moments = np.array([0, 1, 1 + held, 2 + held])
    estimates = [
        replace(
            estimate(1, 0, shake.progress(moments, np.array([t]))[0]),
            times=[moments[1:, None] - t + [-0.1, 0, 0.1]] * 2,
        )
        for t in np.arange(first_seen, moments[-1] + 0.5, STEP)
    ]
    events, _ = play(estimates, (shake, ACTIONS[1]))
    assert [event.name for event in events] == names
