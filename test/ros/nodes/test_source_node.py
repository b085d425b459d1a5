from itertools import pairwise

import numpy as np
import pytest
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_typestore
from sensor_msgs.msg import CompressedImage, Image

from action_understanding.outputs.video import VideoWriter
from action_understanding.records import Frame

ALONE = {"wait_for": "['']"}


@pytest.fixture
def video(tmp_path):
    """Five frames, a tenth of a second apart, each brighter than the last."""
    with VideoWriter(tmp_path / "five.mp4") as writer:
        for index in range(5):
            writer.write(Frame(index / 10, np.full((48, 64, 3), 50 * index, np.uint8)))
    return tmp_path / "five.mp4"


def test_a_video_waits_for_its_subscriber_and_keeps_its_spacing_at_any_rate(graph, video):
    node = graph.start("source_node", source=video, rate=2.0, **ALONE)
    graph.until(lambda: graph.node.count_publishers(f"{graph.namespace}/image"))
    assert graph.set_parameter("source_node", "use_sim_time", False).successful
    images = graph.record(Image, "image")
    assert node.wait() == 0

    assert [round(image.data[0] / 50) for image in images] == [0, 1, 2, 3, 4]
    stamps = [image.header.stamp.sec * 10**9 + image.header.stamp.nanosec for image in images]
    assert [later - earlier for earlier, later in pairwise(stamps)] == [10**8] * 4


def test_a_loop_repeats_the_stamps(graph, video):
    images = graph.record(Image, "image")
    graph.start("source_node", source=video, loop="true", **ALONE)
    graph.until(lambda: len(images) >= 10)
    assert images[:5] == images[5:10]


def test_a_bags_messages_are_played_unchanged(graph, tmp_path):
    store, name = get_typestore(Stores.ROS2_JAZZY), "sensor_msgs/msg/CompressedImage"
    with Writer(tmp_path / "bag", version=9) as writer:
        connection = writer.add_connection("/eye/compressed", name, typestore=store)
        for index in range(3):
            stamp = store.types["builtin_interfaces/msg/Time"](1_700_000_000, 123_456_789 + index)
            header = store.types["std_msgs/msg/Header"](stamp, "eye")
            message = store.types[name](header, "jpeg", np.full(4, index, np.uint8))
            writer.write(connection, (index + 1) * 10**8, store.serialize_cdr(message, name))

    images = graph.record(CompressedImage, "image")
    assert graph.start("source_node", source=tmp_path / "bag", **ALONE).wait() == 0
    assert [(i.header.frame_id, i.header.stamp.nanosec, i.data[0]) for i in images] == [
        ("eye", 123_456_789 + index, index) for index in range(3)
    ]
