import math

import numpy as np
import pytest
from builtin_interfaces.msg import Time
from hypothesis import given
from hypothesis import strategies as st
from rclpy.serialization import deserialize_message, serialize_message
from std_msgs.msg import Header

from action_understanding import msg
from action_understanding.errors import SourceError
from action_understanding.interfaces import reading
from action_understanding.interfaces.origin import Origin
from action_understanding.records import (
    ActorIntent,
    ActorProgress,
    Event,
    Forecast,
    Intent,
    Observation,
    Progress,
    Tubes,
)
from action_understanding.ros.outputs import conversion

BOX = np.array([1.0, 2.0, 30.0, 40.0])
ORIGIN = Origin(Header(stamp=Time(sec=100), frame_id="eye"), Time(sec=101), 7)
SECOND = 10**9


def sent(message):
    return deserialize_message(serialize_message(message), type(message))


def person(**changes):
    values = {
        "keypoints": np.arange(51.0).reshape(17, 3),
        "pose_3d": -np.arange(51.0).reshape(17, 3),
    }
    return Observation(**{"actor_id": 3, "box": BOX, **values, **changes})


def test_observations_arrive_as_they_were_sent():
    actor = person(pose_age=0.25, features={"appearance": np.array([0.5, -2.0])})
    message = sent(conversion.tubes_message(Tubes(100.0, 640, 480, (actor,), 7), ORIGIN))
    tubes = reading.tubes_record(message)

    assert (tubes.stamp, tubes.width, tubes.height, tubes.epoch) == (100.0, 640, 480, 7)
    (arrived,) = tubes.actors
    assert (arrived.actor_id, arrived.pose_age) == (3, 0.25)
    assert arrived.features["appearance"].tolist() == [0.5, -2.0]
    for name in ("box", "keypoints", "pose_3d"):
        np.testing.assert_array_equal(getattr(arrived, name), getattr(actor, name))


def test_progress_arrives_as_it_was_sent():
    values = {
        "actor_id": 3,
        "confidence": 0.75,
        "action": "handshake",
        "action_id": 9,
        "progress": 0.25,
        "progress_spread": 0.125,
        "phase": "shaking",
        "phase_kind": "atelic",
        "passed": ("start", "contact"),
        "upcoming": (Forecast("release", 100.5, 100.25, 101.0),),
        "target_id": 4,
    }
    progress = Progress(100.0, (ActorProgress(box=BOX, **values),), ())
    message = sent(conversion.progress_message(progress, ORIGIN))

    assert message.actors[0].phase_kind == msg.ActorProgress.PHASE_ATELIC
    assert message.actors[0].upcoming[0].expected == Time(sec=100, nanosec=500_000_000)
    assert message.actors[0].position.source == msg.Location.SOURCE_NONE
    (arrived,) = reading.progress_record(message).actors
    assert {name: getattr(arrived, name) for name in values} == values


def test_intent_arrives_as_it_was_sent():
    intent = Intent(100.0, "engage", (ActorIntent(3, True, 0.25, 0.25, 0.5, {"gaze": 1.0}),))
    assert reading.intent_record(sent(conversion.intent_message(intent, ORIGIN))) == intent


@pytest.mark.parametrize(
    ("aim", "expected"),
    [
        ({}, (msg.ActorProgress.TARGET_NOBODY, 0)),
        ({"target_id": 4}, (msg.ActorProgress.TARGET_ACTOR, 4)),
        ({"at_robot": True}, (msg.ActorProgress.TARGET_ROBOT, 0)),
    ],
)
def test_progress_and_events_say_at_whom_an_action_is_aimed(aim, expected):
    actor = ActorProgress(3, BOX, 1.0, "handshake", 9, **aim)
    event = Event(100.0, 3, 9, "handshake", "start")
    for message in (
        conversion.actor_message(actor, ORIGIN),
        conversion.event_message(event, actor, ORIGIN),
    ):
        assert (message.target, message.target_id) == expected


@given(st.integers(1, 2**31 - 1), st.integers(0, SECOND - 1))
def test_an_event_in_a_frame_has_that_frames_stamp_to_the_nanosecond(sec, nanosec):
    origin = Origin(Header(stamp=Time(sec=sec, nanosec=nanosec)), Time())
    message = conversion.event_message(Event(origin.seconds, 1, 1, "hug", "start"), None, origin)
    assert message.stamp == message.header.stamp == Time(sec=sec, nanosec=nanosec)


@pytest.mark.parametrize("bad", [math.nan, math.inf, -math.inf])
def test_no_nan_or_infinity_is_published(bad):
    box = np.full(4, bad)
    seen = person(box=box, keypoints=np.full((17, 3), bad), pose_age=bad, features={"a": box})
    doing = ActorProgress(3, box, bad, progress=bad, upcoming=(Forecast("end", bad, 0.0, 1.0),))
    meaning = ActorIntent(3, True, bad, bad, bad, {"gaze": bad})
    intent = conversion.intent_message(Intent(100.0, "engage", (meaning,)), ORIGIN)

    assert not intent.actors[0].valid
    for message in (
        conversion.tubes_message(Tubes(100.0, 640, 480, (seen,)), ORIGIN),
        conversion.progress_message(Progress(100.0, (doing,), ()), ORIGIN),
        intent,
    ):
        text = str(message).replace("nanosec", "")
        assert "nan" not in text
        assert "inf" not in text


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda message: message.actors[0].keypoints.fill(math.nan), "NaN"),
        (lambda message: message.actors.append(message.actors[0]), "repeated"),
        (lambda message: setattr(message, "width", 0), "image size"),
    ],
)
def test_observations_that_would_spoil_a_stage_are_refused(spoil, cause):
    message = conversion.tubes_message(Tubes(100.0, 640, 480, (person(),)), ORIGIN)
    spoil(message)
    with pytest.raises(SourceError, match=cause):
        reading.tubes_record(message)


def test_a_cropped_picture_is_sent_without_padding():
    picture = np.arange(24, dtype=np.uint8).reshape(2, 4, 3)[:, :1]
    message = conversion.image_message(picture, Header())
    assert (message.step, list(message.data)) == (3, [0, 1, 2, 12, 13, 14])


@pytest.mark.parametrize(
    ("stamp", "received", "age"),
    [
        pytest.param(999.9, 999.95, 0.1, id="clocks agree"),
        pytest.param(989.9, 999.95, 0.05, id="camera behind"),
        pytest.param(1009.9, 999.95, 0.05, id="camera ahead"),
        pytest.param(0, 999.95, 0.05, id="no stamp"),
        pytest.param(500, 500, 0, id="tube node's host off too"),
    ],
)
def test_age_is_counted_from_the_first_believable_time(stamp, received, age):
    def time(seconds):
        return Time(sec=int(seconds), nanosec=round(seconds % 1 * SECOND))

    origin = Origin(Header(stamp=time(stamp)), time(received))
    assert origin.age(1000 * SECOND) == pytest.approx(age)
