"""What the shipped models publish about real people, so that no change alters it unnoticed.

The times are pins, and not the truth. CPUs differ in the detector's last bits, hence the margin.
"""

import pytest

from action_understanding.pipeline import Pipeline
from action_understanding.sources import open_source

MARGIN = 0.21

PUBLISHED = {
    "ut_interaction/clips/34_6_0.mp4": [
        ("handshake", {"start": 1.17, "contact": 1.49, "release": 3.6}),
        ("handshake", {"start": 1.57, "contact": 1.65, "release": 3.5}),
    ],
    "ut_interaction/clips/2_1_1.mp4": [
        ("hug", {"start": 1.9, "end": 5.2}),
        ("hug", {"start": 2.0}),
    ],
    "gestures/clips/s1_attention_1_1m_upper.mp4": [],
    "gestures/clips/s4_static_3_6m_full.mp4": [],
}


@pytest.fixture(scope="module")
def results_of(networks, data):
    def results_of(clip):
        with open_source(data / clip) as source:
            return list(Pipeline().run(source))

    return results_of


@pytest.mark.parametrize("clip", PUBLISHED)
def test_the_actions_and_their_events_stay_as_they_are(results_of, clip):
    actions = {}
    for event in (event for result in results_of(clip) for event in result.progress.events):
        actions.setdefault(event.action_id, (event.action, {}))[1][event.name] = event.stamp
    assert [name for name, _ in actions.values()] == [name for name, _ in PUBLISHED[clip]]
    for (_, stamps), (_, pinned) in zip(actions.values(), PUBLISHED[clip], strict=True):
        assert {name: stamps.get(name) for name in pinned} == pytest.approx(pinned, abs=MARGIN)


@pytest.mark.parametrize(
    ("clip", "engaging"),
    [
        ("gestures/clips/s3_greeting_1_1m_upper.mp4", True),
        ("ut_interaction/clips/34_6_0.mp4", False),
    ],
)
def test_who_addresses_the_camera_is_engaging_and_two_busy_people_are_not(
    results_of, clip, engaging
):
    assert any(a.engaging for result in results_of(clip) for a in result.intent.actors) == engaging
