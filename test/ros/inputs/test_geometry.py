"""Positions in metres, from the topics of a calibrated camera."""

import time
from array import array
from pathlib import Path

import cv2
import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from action_understanding.msg import ActionProgressArray, ActorProgress, Location
from action_understanding.ros.runtime.clock import to_stamp
from action_understanding.sources import open_source

pytestmark = pytest.mark.usefixtures("networks")

# The robot's-eye clip was rendered through this lens, with the visitor ending 1.25 m away.
INFO = CameraInfo(width=640, height=480, k=np.array([460, 0, 319.5, 0, 460, 239.5, 0, 0, 1]))
EXAMPLE = Path(__file__).parents[3] / "examples" / "handshake.py"


@pytest.fixture(scope="module")
def visitor(robot_clip):
    with open_source(robot_clip) as source:
        return list(source)[-1].image


def header(frame_id="eye"):
    return Header(stamp=to_stamp(time.time_ns()), frame_id=frame_id)


def wall(frame_id):
    data = array("B", np.full((240, 320), 1700, "<u2").tobytes())
    fields = {"width": 320, "height": 240, "step": 640, "encoding": "16UC1", "data": data}
    return Image(header=header(frame_id), **fields)


def newest(results, source):
    places = (actor.position for result in results[-1:] for actor in result.actors)
    return next((place for place in places if place.source == source), None)


def test_the_calibration_beside_the_image_gives_positions_and_markers(graph, visitor):
    results = graph.record(ActionProgressArray, "action_progress")
    markers = graph.record(MarkerArray, "action_markers")
    graph.start("tube_node", "-r", "image:=head/image_raw")
    graph.start("progress_node")
    graph.film(visitor, "head/image_raw")
    graph.until(lambda: newest(results, Location.SOURCE_NONE))
    graph.stream(graph.publisher(CameraInfo, "head/camera_info"), lambda: INFO)
    place = graph.until(lambda: newest(results, Location.SOURCE_BODY_SIZE))
    assert place.point.z == pytest.approx(1.28, abs=0.2)
    drawn = graph.until(lambda: markers and [m for m in markers[-1].markers if m.ns == "person"])
    assert drawn[0].pose.position.z == pytest.approx(place.point.z, abs=0.1)


def test_depth_is_used_only_when_it_is_aligned(graph, visitor):
    results = graph.record(ActionProgressArray, "action_progress")
    graph.start("tube_node", depth="depth")
    graph.start("progress_node")
    graph.film(visitor)
    graph.until(lambda: "nothing comes on" in graph.health("tube_node").get("message", ""))
    graph.stream(graph.publisher(CameraInfo, "camera_info"), lambda: INFO)
    depth = graph.publisher(Image, "depth")
    stop = graph.stream(depth, lambda: wall("infrared"))
    graph.until(lambda: "aligned to colour" in graph.health("tube_node")["message"])
    graph.until(lambda: newest(results, Location.SOURCE_BODY_SIZE))
    stop()
    graph.stream(depth, lambda: wall("eye"))
    place = graph.until(lambda: newest(results, Location.SOURCE_DEPTH))
    assert place.point.z == pytest.approx(1.85, abs=0.05)


def test_a_latched_calibration_arrives_and_a_rectified_topic_gets_p(graph, visitor):
    results = graph.record(ActionProgressArray, "action_progress")
    both = CameraInfo(width=640, height=480, k=np.array([600, 0, 319.5, 0, 600, 239.5, 0, 0, 1]))
    both.p = np.column_stack([INFO.k.reshape(3, 3), np.zeros(3)]).ravel()
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    graph.node.create_publisher(CameraInfo, "camera_info", latched).publish(both)
    graph.start("tube_node", "-r", "image:=image_rect_color")
    graph.start("progress_node")
    graph.film(visitor, "image_rect_color")
    place = graph.until(lambda: newest(results, Location.SOURCE_BODY_SIZE))
    assert place.point.z == pytest.approx(1.28, abs=0.2)
    graph.until(lambda: graph.health("tube_node").get("camera_model") == "P, for rectified images")


def test_useless_depth_is_named_and_compressed_depth_is_read(graph, visitor):
    results = graph.record(ActionProgressArray, "action_progress")
    graph.start("tube_node", depth="depth/compressedDepth")
    graph.start("progress_node")
    graph.film(visitor)
    graph.stream(graph.publisher(CameraInfo, "camera_info"), lambda: INFO)
    depth = np.zeros((240, 320), np.uint16)

    def compressed():
        data = array("B", bytes(12) + cv2.imencode(".png", depth)[1].tobytes())
        return CompressedImage(header=header(), format="16UC1; compressedDepth png", data=data)

    graph.stream(graph.publisher(CompressedImage, "depth/compressedDepth"), compressed)
    for depth[:], cause in ((0, "only zeros or NaN"), (17_000, "17 m away whose size says 1")):
        graph.until(lambda cause=cause: cause in graph.health("tube_node").get("message", ""))
        assert graph.health("tube_node")["level"] == DiagnosticStatus.WARN
    depth[:] = 1700
    place = graph.until(lambda: newest(results, Location.SOURCE_DEPTH))
    assert place.point.z == pytest.approx(1.85, abs=0.05)
    graph.until(lambda: graph.health("tube_node")["level"] == DiagnosticStatus.OK)


def test_the_example_meets_the_hand_that_a_visitor_offers_the_robot(graph, robot_clip):
    results = graph.record(ActionProgressArray, "action_progress")
    graph.stream(graph.publisher(CameraInfo, "camera_info"), lambda: INFO)
    example = graph.run(EXAMPLE, *graph.ros_arguments())
    arguments = ("nodes", "--source", robot_clip, "--rate", 0.5, "--loop", *graph.ros_arguments())
    graph.run("-m", "action_understanding", *arguments)
    assert example.wait(90) == 0
    motions = [line.split("arm: ")[1].split(",")[0] for line in example.output.splitlines()]
    assert motions == ["ready", "reach", "let go"]
    offer = next(a for result in results for a in result.actors if a.phase == "shaking")
    assert (offer.target, offer.hand) == (ActorProgress.TARGET_ROBOT, ActorProgress.HAND_RIGHT)
    assert 0.5 < offer.hand_position.point.z < offer.position.point.z
