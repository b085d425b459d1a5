import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from action_understanding.progress.model import Decoding

from .scripted import ACTIONS, EVENTS, IDLE, NAMES, STEP, TO_PARTNER, Script, estimate, performed

SHAKEN = (1, 2, 3, 4)
NEVER = (1, 99, 100, 101)


def test_events_are_stamped_when_they_happened_and_phases_follow_them():
    script = Script().play(IDLE + performed("shake", SHAKEN) + IDLE)
    assert script.names == list(EVENTS)
    assert [event.stamp for event in script.events[1:]] == pytest.approx([2, 3, 4, 5])
    assert np.subtract(script.fired_at[1:], [2, 3, 4, 5]).max() <= 3 * STEP
    phases = [phase for phase, _ in itertools.groupby(report.phase for report in script.reports)]
    assert phases == ["", "reaching", "waiting", "shaking", "retracting", ""]


def test_a_hand_waits_for_as_long_as_it_is_out_and_is_then_aborted():
    script = Script().play(IDLE + performed("shake", NEVER, until=60))
    waiting = script.reports[-1]
    assert (script.names, waiting.phase_kind) == (["start", "offered"], "atelic")
    assert waiting.progress == pytest.approx(1 / 3)
    assert script.play(IDLE).names == ["start", "offered", "aborted"]


def test_the_robot_can_meet_a_hand_from_the_moment_that_it_is_out():
    reports = Script().play(IDLE + performed("shake", NEVER, until=3)).reports
    assert [f.expected for f in reports[30].upcoming[:2]] == pytest.approx([2, 2])
    contact, release, _ = reports[70].upcoming
    assert (contact.event, contact.expected) == ("contact", pytest.approx(70 * STEP))
    assert release.earliest > contact.expected


def test_between_people_contact_is_forecast_by_the_network():
    report = Script().play(IDLE + performed("shake", SHAKEN, targets=TO_PARTNER)).reports[30]
    assert [f.expected for f in report.upcoming] == pytest.approx([2, 3, 4, 5])
    assert (report.target_id, report.at_robot) == (3, False)


def test_a_hand_that_goes_down_without_being_seen_shaken_made_no_contact():
    assert Script().play(performed("shake", (1, 2, 2.001, 3))).names == [
        "start",
        "offered",
        "aborted",
    ]


def test_a_brief_contact_is_seen_between_people_but_not_with_the_robot():
    between = Script().play(performed("give", (1, 1.001, 2), targets=TO_PARTNER) + IDLE)
    assert between.names == ["start", "offered", "contact", "end"]
    assert between.fired_at[1] == between.fired_at[2]
    assert Script().play(performed("give", (1, 1.5, 2)) + IDLE).names == [
        "start",
        "offered",
        "aborted",
    ]


def test_a_contact_long_past_is_stamped_before_the_first_frame():
    script = Script().play(performed("shake", (1, 1.1, 4, 5), until=3, since=2))
    assert [(e.name, round(e.stamp, 2)) for e in script.events] == [
        *(("start", -1.0), ("offered", -1.0), ("contact", -0.9))
    ]


def test_a_hand_that_is_first_seen_going_down_starts_nothing():
    assert Script().play(performed("shake", SHAKEN, since=3.1)).names == []


def test_an_action_that_is_no_longer_believed_fires_no_event():
    doubted = performed("shake", SHAKEN, since=0.6, chance=0.3)
    assert Script().play(performed("shake", SHAKEN, until=0.6) + doubted + IDLE).names == [
        "start",
        "aborted",
    ]


def test_two_in_a_row_are_two_actions():
    events = Script().play(performed("shake", SHAKEN) * 2).events
    assert [(e.action_id, e.name) for e in events] == list(itertools.product((1, 2), EVENTS))


def test_a_mistaken_action_gives_way_to_the_right_one():
    events = (
        Script()
        .play(performed("shake", SHAKEN, until=0.5) + [estimate(kick=0.8, shake=0.2)] * 10)
        .events
    )
    assert [(e.action, e.name) for e in events] == [
        ("shake", "start"),
        ("shake", "aborted"),
        ("kick", "start"),
    ]


def test_a_flicker_starts_nothing():
    assert Script().play([*IDLE, estimate(kick=1), *IDLE]).events == []


def test_an_open_ended_action_ends_when_it_is_no_longer_seen():
    assert Script().play([estimate(wave=1)] * 100 + IDLE).names == ["start", "end"]


@pytest.mark.parametrize(("progress", "last"), [(0.3, "aborted"), (0.8, "end")])
def test_an_action_that_vanishes_was_done_only_if_it_had_got_far(progress, last):
    assert Script().play([estimate(kick=1, progress=progress)] * 10 + IDLE).names == ["start", last]


@pytest.mark.parametrize("threshold", [0.1, 0.4, 0.75, 0.95])
def test_an_action_starts_once_at_the_first_confidence_that_reaches_the_threshold(threshold):
    script = Script(threshold).play([estimate(wave=p) for p in np.linspace(0, 1, 200)])
    first = next(report for report in script.reports if report.action_id)
    assert script.names == ["start"]
    assert threshold <= first.confidence < threshold + 0.01


def test_a_low_threshold_does_not_start_an_action_again_as_it_ends():
    script = Script(0.05).play(performed("shake", SHAKEN) + performed("kick", (2,)) + IDLE)
    assert script.names == [*EVENTS, "start", "end"]


def test_the_calibration_and_the_leniency_change_the_odds():
    def confidence(**options):
        return Script(0.1, **options).play([estimate(wave=0.5)] * 40).reports[-1].confidence

    lenient = (*ACTIONS[:3], replace(ACTIONS[3], leniency=3))
    assert confidence(actions=lenient) == pytest.approx(0.75, abs=1e-3)
    assert confidence(decoding=Decoding(bias={"wave": np.log(0.25)})) == pytest.approx(
        0.2, abs=1e-3
    )


def test_the_likely_actions_are_candidates_until_one_starts():
    script = Script().play([estimate([0.5], shake=0.3, wave=0.5, kick=0.01)] * 40)
    wave, shake = script.reports[-1].candidates
    assert [(c.action, round(c.probability, 2)) for c in (wave, shake)] == [
        ("wave", 0.5),
        ("shake", 0.3),
    ]
    assert (shake.at_robot, shake.upcoming[1].expected) == (True, pytest.approx(39 * STEP + 0.5))
    assert script.reports[-1].confidence == pytest.approx(0.19, abs=0.01)
    assert script.play([estimate(wave=1)] * 10).reports[-1].candidates == ()


@pytest.mark.parametrize("trait", ["at_robot", "aimed"])
def test_an_action_that_was_not_taught_facing_the_camera_is_not_aimed_at_the_robot(trait):
    actions = (*ACTIONS[:3], replace(ACTIONS[3], **{trait: False}))
    report = Script(actions=actions).play([estimate(wave=1)] * 10).reports[-1]
    assert (report.action, report.at_robot, report.target_id) == ("wave", False, 0)


MOMENT = st.tuples(
    st.dictionaries(st.sampled_from(NAMES), st.just(1.0), max_size=1),
    st.lists(st.floats(-2, 2), min_size=4, max_size=4),
    st.floats(0, 1),
    st.sampled_from(list(np.eye(3))),
    st.integers(1, 8),
)


@given(st.lists(MOMENT, max_size=25))
def test_whatever_the_network_says_events_come_once_in_order_and_progress_never_falls(moments):
    estimates = [e for p, *rest, count in moments for e in [estimate(*rest, **p)] * count]
    script = Script().play(estimates + IDLE)
    for _, group in itertools.groupby(script.events, key=lambda event: event.action_id):
        events = list(group)
        names, chain = tuple(e.name for e in events), ACTIONS[NAMES.index(events[0].action)].events
        assert names in (chain, (*chain[: len(names) - 1], "aborted"))
        assert [e.stamp for e in events] == sorted(e.stamp for e in events)
    assert all(e.stamp <= at for e, at in zip(script.events, script.fired_at, strict=True))
    for index, (before, after) in enumerate(itertools.pairwise(script.reports), 1):
        assert before.action_id != after.action_id or after.progress >= before.progress
        assert all(index * STEP <= f.earliest <= f.expected <= f.latest for f in after.upcoming)
