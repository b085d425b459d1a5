import math
from dataclasses import fields, replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from action_understanding.action import WaitForEvent
from action_understanding.records import ActorProgress, Candidate, Event, Forecast, Progress
from action_understanding.ros.waiting import Goal, Outcome, Scene, Wait

CONTACT = Goal("handshake", "contact", lead_time=0.5)


def shaking(actor=1, contact=None, at_robot=True):
    upcoming = (Forecast("contact", contact, contact, contact),) if contact else ()
    return ActorProgress(
        actor, None, 1.0, "handshake", 10 + actor, upcoming=upcoming, at_robot=at_robot
    )


def idle(actor=1):
    return ActorProgress(actor, None, 1.0)


def scene(*actors, fired=None, after=None):
    events = (Event(10.0, 1, 11, "handshake", fired),) if fired else ()
    return Scene.after(after, Progress(10.0, actors, events))


def waited(goal, *scenes, before=None):
    wait = Wait(goal, before)
    for each in scenes:
        if outcome := wait.observe(each):
            return outcome
    return wait.judge(10.0)


def test_outcomes_and_goal_fields_are_those_of_the_action():
    assert {o.name: getattr(WaitForEvent.Result, o.name) for o in Outcome} == {
        o.name: o.value for o in Outcome
    }
    assert {f.name for f in fields(Goal)} == set(WaitForEvent.Goal.get_fields_and_field_types())


@pytest.mark.parametrize(
    ("contact", "outcome"), [(10.6, None), (10.48, Outcome.ON_TIME), (10.2, Outcome.LATE)]
)
def test_the_answer_depends_on_how_near_the_event_is(contact, outcome):
    assert waited(CONTACT, scene(shaking(contact=contact))) == outcome


@given(st.floats(0, 5), st.floats(0.001, 5))
def test_no_answer_comes_before_the_lead_time(lead_time, margin):
    goal = Goal("handshake", "contact", lead_time)
    assert waited(goal, scene(shaking(contact=10 + lead_time + margin))) is None


def test_visitors_who_shake_each_others_hands_answer_only_a_goal_for_any_target():
    visitors = scene(shaking(contact=10.5, at_robot=False))
    assert waited(CONTACT, visitors) is None
    assert waited(Goal("handshake", "contact", 0.5, any_target=True), visitors) is Outcome.ON_TIME


def test_an_action_that_turns_out_to_be_aimed_elsewhere_is_let_go():
    turned = scene(shaking(contact=10.5, at_robot=False))
    assert waited(CONTACT, scene(shaking(contact=11.0)), turned, scene(idle())) is None


def test_the_soonest_of_two_people_is_followed_unless_one_is_named():
    both = scene(shaking(1, contact=12.0), shaking(2, contact=10.5))
    wait = Wait(CONTACT, None)
    wait.observe(both)
    assert wait.actor.actor_id == 2
    assert waited(Goal("handshake", "contact", 0.5, actor_id=1), both) is None


def test_an_event_that_comes_unforeseen_is_late():
    scenes = scene(shaking(contact=12.0)), scene(shaking(), fired="contact")
    assert waited(CONTACT, *scenes) is Outcome.LATE


def test_an_event_from_before_the_goal_answers_only_a_goal_for_that_action_id():
    before = scene(shaking(), after=scene(shaking(), fired="contact"))
    assert waited(CONTACT, before, scene(idle(), fired="end"), before=before) is None
    named = Goal("handshake", "contact", 0.5, action_id=11)
    assert waited(named, before, before=before) is Outcome.LATE


@pytest.mark.parametrize("event", ["offered", "contact"])
def test_a_hand_that_waits_answers_a_later_goal_at_once(event):
    waiting = replace(shaking(contact=10.0), passed=("start", "offered"))
    before = scene(waiting, after=scene(waiting, fired="offered"))
    assert waited(Goal("handshake", event), before, before=before) is Outcome.ON_TIME


@pytest.mark.parametrize(("least", "outcome"), [(0, None), (0.3, Outcome.ON_TIME), (0.5, None)])
def test_a_candidate_answers_only_a_goal_that_accepts_its_probability(least, outcome):
    likely = Candidate("handshake", 0.4, shaking(contact=10.5).upcoming, at_robot=True)
    goal = replace(CONTACT, min_probability=least)
    assert waited(goal, scene(replace(idle(), candidates=(likely,)))) is outcome


def test_a_candidate_that_fades_leaves_the_goal_waiting():
    likely = Candidate("handshake", 0.4, shaking(contact=12).upcoming, at_robot=True)
    scenes = scene(replace(idle(), candidates=(likely,))), scene(idle())
    assert waited(replace(CONTACT, min_probability=0.3), *scenes) is None


def test_the_end_is_reported_though_the_person_is_idle_by_then():
    scenes = scene(shaking()), scene(idle(), fired="end")
    assert waited(Goal("handshake", "end"), *scenes) is Outcome.ON_TIME


def test_a_broken_off_action_is_withdrawn_and_a_person_who_leaves_is_lost():
    reaching = scene(shaking(contact=12.0))
    assert waited(CONTACT, reaching, scene(idle(), fired="aborted")) is Outcome.WITHDRAWN
    assert waited(CONTACT, reaching, scene(idle(2), fired="aborted")) is Outcome.LOST


@pytest.mark.parametrize("named", [{"actor_id": 5}, {"action_id": 5}])
def test_a_goal_for_an_id_that_is_not_there_is_lost(named):
    assert waited(Goal("handshake", "contact", **named), scene(idle())) is Outcome.LOST


def test_a_new_epoch_ends_only_the_waits_that_depend_on_ids():
    assert Wait(CONTACT, None).forget_people() is None
    assert Wait(Goal("handshake", "contact", actor_id=1), None).forget_people() is Outcome.LOST


@pytest.mark.parametrize(
    ("goal", "fix"),
    [
        (Goal("handshak", "contact"), "choose from handshake"),
        (Goal("handshake", "touch"), "choose from start, contact"),
        (Goal("handshake", "contact", lead_time=-1), "give seconds"),
        (Goal("handshake", "contact", timeout=math.nan), "give seconds"),
        (Goal("handshake", "contact", min_probability=30), "from 0 to 1"),
    ],
)
def test_a_hopeless_goal_is_told_its_fix(goal, fix):
    assert fix in goal.fault({"handshake": ("start", "contact")})
