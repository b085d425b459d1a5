import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from mcap.reader import make_reader
from mcap_ros2.decoder import DecoderFactory
from rclpy.serialization import deserialize_message, serialize_message
from rosbags.highlevel import AnyReader

from action_understanding import msg
from action_understanding.errors import OutputError
from action_understanding.interfaces.bag_types import DEFINITIONS, message_types
from action_understanding.interfaces.origin import Origin
from action_understanding.outputs.bag import write_bag
from action_understanding.ros import conversion
from action_understanding.sources.source import Receipt

SECONDS, NANOSECONDS = 1_700_000_000, 123_456_789


@pytest.fixture
def written(result, tmp_path):
    """A bag of one frame, whose stamp no float holds, and that frame's result."""
    types, frame = message_types(), result(SECONDS + NANOSECONDS / 1e9, ["start"], target_id=2)
    actor = replace(frame.tubes.actors[0], features={"appearance": np.array([0.5, -2])})
    frame = replace(frame, tubes=replace(frame.tubes, actors=(actor,)))
    header = types.Header(stamp=types.Time(sec=SECONDS, nanosec=NANOSECONDS), frame_id="eye")
    with write_bag(tmp_path / "bag") as bag:
        bag.write(frame, Receipt(header, SECONDS + 0.25))
    return tmp_path / "bag", frame


def test_the_mcap_library_decodes_every_topic_from_the_embedded_definitions(written):
    with (written[0] / "bag.mcap").open("rb") as file:
        reader = make_reader(file, decoder_factories=[DecoderFactory()])
        messages = {channel.topic: m for _, channel, _, m in reader.iter_decoded_messages()}
    assert {*messages} == {"/action_tubes", "/action_progress", "/action_events", "/hidden_intent"}
    assert {
        (m.header.stamp.sec, m.header.stamp.nanosec, m.header.frame_id) for m in messages.values()
    } == {(SECONDS, NANOSECONDS, "eye")}
    assert messages["/action_progress"].actors[0].progress == pytest.approx(0.18)
    assert (messages["/action_events"].name, messages["/action_events"].target_id) == ("start", 2)
    assert list(messages["/action_tubes"].actors[0].features[0].values) == [0.5, -2]


def test_rclpy_reads_the_messages_that_the_nodes_would_publish(written):
    folder, frame = written
    with AnyReader([folder]) as reader:
        messages = [
            deserialize_message(data, getattr(msg, connection.msgtype.rpartition("/")[2]))
            for connection, _, data in reader.messages()
        ]
    origin = Origin.of(messages[0])
    [event], [actor] = frame.progress.events, frame.progress.actors
    published = [
        conversion.tubes_message(frame.tubes, origin),
        conversion.event_message(event, actor, origin),
        conversion.progress_message(frame.progress, origin),
        conversion.intent_message(frame.intent, origin),
    ]
    assert {type(m): m for m in messages} == {type(m): sent(m) for m in published}


def sent(message):
    return deserialize_message(serialize_message(message), type(message))


def test_a_failure_leaves_no_bag_and_an_older_one_is_never_replaced(result, tmp_path):
    with pytest.raises(KeyError), write_bag(tmp_path / "bag") as bag:
        bag.write(result())
        raise KeyError
    assert not list(tmp_path.iterdir())
    with pytest.raises(OutputError, match="never replaced"), write_bag(tmp_path):
        pass


def test_the_packaged_definitions_are_those_in_msg():
    tool = runpy.run_path(str(Path(__file__).parents[2] / "tools" / "write_definitions.py"))
    assert DEFINITIONS.read_text() == tool["definitions"](), "run tools/write_definitions.py"
