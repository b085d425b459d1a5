from rclpy.serialization import deserialize_message, serialize_message
from rosbags.highlevel import AnyReader

from action_understanding import msg
from action_understanding.interfaces.origin import Origin
from action_understanding.ros.outputs import conversion

from ...outputs.conftest import result, written  # noqa: F401


def test_rclpy_reads_the_messages_that_the_nodes_would_publish(written):  # noqa: F811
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
