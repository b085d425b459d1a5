"""Rendered clips that a greeting robot must not get wrong, from pixels under default settings."""

import pytest

from action_understanding.pipeline import Pipeline
from action_understanding.ros.waiting import Goal, Outcome, Scene, Wait
from action_understanding.sources import open_source


@pytest.fixture(scope="module")
def results_of(networks, data):
    def results_of(name):
        with open_source(data.parent / "faults" / f"{name}.mp4") as source:
            return list(Pipeline().run(source))

    return results_of


def events_of(results):
    return [event for result in results for event in result.progress.events]


def answer(results, lead_time=0.5):
    wait, scene = Wait(Goal("handshake", "contact", lead_time), None), None
    for result in results:
        scene = Scene.after(scene, result.progress)
        if outcome := wait.observe(scene) or wait.judge(result.progress.stamp):
            return outcome
    return None


def test_a_handshake_whose_picture_freezes_before_contact_is_aborted(results_of):
    names = [event.name for event in events_of(results_of("frozen_camera"))]
    assert set(names) <= {"start", "aborted"}
    assert names.count("aborted") == names.count("start")


def test_a_poster_does_nothing_and_does_not_engage(results_of):
    results = results_of("poster")
    assert len(results[-1].tubes.actors) == 1
    assert events_of(results) == []
    assert not any(actor.engaging for result in results for actor in result.intent.actors)


def test_a_visitor_with_a_companion_offers_their_hand_to_the_robot(results_of):
    results = results_of("companion")
    assert answer(results).due
    assert all(a.at_robot for r in results for a in r.progress.actors if a.action_id)


def test_a_contact_before_the_first_frame_is_stamped_so_and_answers_late(results_of):
    results = results_of("seen_late")
    assert [event.stamp < 0 for event in events_of(results) if event.name == "contact"] == [True]
    assert answer(results, lead_time=0) is Outcome.LATE


def test_wide_pixels_give_two_people_who_shake_hands(results_of):
    results = results_of("wide_pixels")
    assert {actor.actor_id for result in results for actor in result.tubes.actors} == {1, 2}
    assert [e.action for e in events_of(results) if e.name == "contact"] == ["handshake"] * 2
