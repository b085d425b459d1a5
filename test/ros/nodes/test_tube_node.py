"""The tube node as a process of its own, fed over DDS."""

import itertools
import signal
import time
from array import array
from pathlib import Path

import cv2
import numpy as np
import psutil
import pytest
import yaml
from diagnostic_msgs.msg import DiagnosticStatus
from lifecycle_msgs.msg import Transition
from rclpy.qos import ReliabilityPolicy
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from action_understanding.msg import TubeArray
from action_understanding.ros.outputs.conversion import image_message
from action_understanding.ros.runtime.clock import to_stamp

pytestmark = pytest.mark.usefixtures("networks")

MILLISECOND = 10**6
NOSE, ANKLE = 0, 15
RVIZ_FILE = Path(__file__).parents[3] / "config" / "perception.rviz"


class Camera:
    """Sends one image at a time to a tube node."""

    def __init__(self, graph):
        self.graph = graph
        self.results = graph.record(TubeArray, "action_tubes")
        self.publisher = graph.publisher(Image, "image")

    def connect(self):
        """Stream until a result comes, then wait until nothing is under way."""
        count = len(self.results)
        stop = self.graph.stream(self.publisher, lambda: self.graph.image(time.time_ns()))
        self.graph.until(lambda: len(self.results) > count + 5)
        stop()
        last = self.graph.image(time.time_ns())
        return self.send(last, lambda result: result.header == last.header)

    def send(self, image, matches=None):
        count = len(self.results)
        self.publisher.publish(image)
        return self.graph.until(lambda: list(filter(matches, self.results[count:])))[0]

    def send_in_vain(self, image, counter):
        before = int(self.graph.until(lambda: self.graph.health("tube_node"))[counter])
        self.publisher.publish(image)
        self.graph.until(lambda: int(self.graph.health("tube_node")[counter]) > before)


@pytest.fixture
def camera(graph):
    return Camera(graph)


def test_an_empty_scene_gives_empty_results_under_the_images_own_header(graph, camera):
    graph.start("tube_node", rotation=90)
    camera.connect()
    image = graph.image(1_700_000_000_123_456_789)
    result = camera.send(image)

    assert (result.header, result.actors) == (image.header, [])
    assert (result.width, result.height, result.rotation) == (48, 64, 90)
    assert result.received.sec == pytest.approx(time.time(), abs=30)


def test_no_large_frame_is_lost_and_the_report_tells_the_rate_and_latency(graph, camera):
    graph.start("tube_node")
    camera.connect()
    for _ in range(8):
        image = graph.image(time.time_ns(), 1920, 1080)
        assert camera.send(image).header == image.header

    graph.stream(camera.publisher, lambda: graph.image(time.time_ns()))
    report = graph.until(lambda: (r := graph.health("tube_node")).get("latency_median_ms") and r)
    assert float(report["input_rate_hz"]) > 0
    assert 0 < float(report["latency_median_ms"]) <= float(report["latency_max_ms"])
    assert report["detector"] == "facebook/detr-resnet-50"


def test_it_follows_cameras_that_come_and_go_with_any_reliability(graph):
    results = graph.record(TubeArray, "action_tubes")
    graph.start("tube_node")
    for width, reliable in ((64, True), (66, False), (68, True)):
        publisher = graph.publisher(Image, "image", reliable)
        stop = graph.stream(publisher, lambda width=width: graph.image(time.time_ns(), width))
        graph.until(lambda width=width: results and results[-1].width == width)
        policy = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        graph.until(
            lambda policy=policy, topic=publisher.topic_name: (
                [policy]
                == [
                    i.qos_profile.reliability
                    for i in graph.node.get_subscriptions_info_by_topic(topic)
                ]
            )
        )
        stop()
        graph.node.destroy_publisher(publisher)


def test_it_finds_out_that_a_topic_is_compressed(graph):
    results = graph.record(TubeArray, "action_tubes")
    graph.start("tube_node")
    graph.until(lambda: graph.health("tube_node"))
    pictures = (np.full((30, 50, 3), level, np.uint8) for level in (0, 9))
    jpegs = itertools.cycle(array("B", cv2.imencode(".jpg", p)[1].tobytes()) for p in pictures)
    publisher = graph.publisher(CompressedImage, "image")
    graph.stream(publisher, lambda: CompressedImage(data=next(jpegs)))
    assert graph.until(lambda: results)[0].width == 50


def test_silence_is_explained_by_the_topics_that_do_exist(graph):
    graph.publisher(Image, "head/image_raw")
    node = graph.start("tube_node", "-r", "image:=head/image")
    graph.until(lambda: "head/image_raw" in node.output)
    health = graph.health("tube_node")

    assert health["level"] == DiagnosticStatus.ERROR
    assert f"{graph.namespace}/head/image, which has no publisher" in health["message"]
    assert f"{graph.namespace}/head/image_raw" in health["message"]
    assert health["device"] in ("cpu", "cuda:0")


def test_bad_frames_are_counted_and_logged_once_and_the_next_good_one_is_answered(graph, camera):
    node = graph.start("tube_node")
    camera.connect()
    cut = graph.image(time.time_ns())
    cut.data = cut.data[:100]
    for _ in range(3):
        camera.publisher.publish(cut)
        time.sleep(0.1)
    graph.until(lambda: graph.health("tube_node").get("errors") == "3")

    assert node.output.count("100 of its 9216 bytes") == 1
    assert camera.send(graph.image(time.time_ns())).width == 64


def test_stamps_out_of_order_are_dropped_and_a_loop_starts_a_new_epoch(graph, camera):
    graph.start("tube_node")
    camera.connect()
    first = camera.send(graph.image(10_000 * MILLISECOND))
    second = camera.send(graph.image(10_070 * MILLISECOND))
    time.sleep(1.2)  # For a report that has all earlier drops.
    camera.send_in_vain(graph.image(10_030 * MILLISECOND), "dropped")
    camera.send_in_vain(graph.image(10_070 * MILLISECOND), "dropped")
    looped = camera.send(graph.image(100 * MILLISECOND))

    assert first.epoch == second.epoch != looped.epoch
    assert camera.results[-3:] == [first, second, looped]


def test_zero_stamps_stay_zero_and_are_timed_by_receipt_with_or_without_a_clock(graph, camera):
    graph.start("tube_node", "-r", "/clock:=clock", use_sim_time="true")
    camera.connect()
    first, second = camera.send(graph.image(0)), camera.send(graph.image(0))
    assert first.header == second.header == graph.image(0).header
    assert first.received != second.received

    clock = Clock()
    clock.clock.sec = 42
    graph.stream(graph.publisher(Clock, "clock"), lambda: clock)
    graph.stream(camera.publisher, lambda: graph.image(0))
    graph.until(lambda: camera.results[-1].received == clock.clock)


def test_the_overlay_costs_nothing_until_the_rviz_file_s_topic_has_a_subscriber(graph, camera):
    graph.start("tube_node")
    camera.connect()
    progress = f"{graph.namespace}/action_progress"
    assert graph.node.count_subscribers(progress) == 0

    display, _ = yaml.safe_load(RVIZ_FILE.read_text())["Visualization Manager"]["Displays"]
    assert display["Topic"]["Reliability Policy"] == "Reliable"
    pictures = graph.record(Image, display["Topic"]["Value"])
    graph.stream(camera.publisher, lambda: graph.image(time.time_ns()))
    picture = graph.until(lambda: pictures)[0]
    assert (picture.width, picture.height, picture.header.frame_id) == (64, 48, "eye")
    graph.until(lambda: graph.node.count_subscribers(progress) == 1)


def test_no_epoch_id_or_network_outlives_a_lifecycle_cycle_or_a_restart(graph, two_people):
    results = graph.record(TubeArray, "action_tubes")
    graph.film(two_people)
    ids = {}

    def see_both_in_a_new_epoch():
        graph.until(lambda: results and results[-1].epoch not in ids and results[-1].actors[1:])
        ids[results[-1].epoch] = [actor.actor_id for actor in results[-1].actors]

    def go_through(*labels):
        assert all(graph.transition("tube_node", Transition(label=label)) for label in labels)
        return psutil.Process(node.process.pid).memory_info().rss

    node = graph.start("tube_node", autostart="false")
    assert graph.state("tube_node") == "unconfigured"
    bare = go_through()
    go_through("configure", "activate")
    see_both_in_a_new_epoch()
    go_through("deactivate", "activate")
    see_both_in_a_new_epoch()
    loaded, cleaned = go_through("deactivate"), go_through("cleanup")
    assert cleaned - bare < (loaded - bare) / 2
    go_through("configure", "activate")
    see_both_in_a_new_epoch()
    assert node.end(signal.SIGTERM) == 0

    graph.start("tube_node")
    see_both_in_a_new_epoch()
    assert len({actor_id for pair in ids.values() for actor_id in pair}) == 8


def test_two_cameras_mounted_differently_share_a_file_and_are_tuned_apart(
    graph, two_people, tmp_path
):
    path = tmp_path / "robot.yaml"
    path.write_text(
        "/**/tube_node:\n  ros__parameters: {pose_interval: 0.2}\n"
        "/**/head/tube_node:\n  ros__parameters: {rotation: 90}\n"
        "/**/chest/tube_node:\n  ros__parameters: {rotation: 180}\n"
    )
    results = {}
    for name, anticlockwise_turns in (("head", 1), ("chest", 2)):
        graph.start("tube_node", "--params-file", path, namespace=name)
        results[name] = graph.record(TubeArray, f"{name}/action_tubes")
        graph.film(np.rot90(two_people, anticlockwise_turns).copy(), f"{name}/image")
    for seen in results.values():
        graph.until(lambda seen=seen: seen and len(seen[-1].actors) == 2)
        assert (seen[-1].width, seen[-1].height) == (640, 480)
        for actor in seen[-1].actors:
            heights = actor.keypoints[1::3]
            assert heights[NOSE] + 100 < heights[ANKLE]

    assert graph.set_parameter("head/tube_node", "max_actors", 1).successful
    graph.until(lambda: len(results["head"][-1].actors) == 1)
    assert len(results["chest"][-1].actors) == 2
    assert max(actor.pose_age for tubes in results["chest"] for actor in tubes.actors) > 0.09


def test_ctrl_c_twice_exits_quietly(graph, camera):
    node = graph.start("tube_node")
    camera.connect()
    graph.stream(camera.publisher, lambda: graph.image(time.time_ns()))
    node.process.send_signal(signal.SIGINT)
    time.sleep(0.1)
    assert node.end() == 0
    assert "Traceback" not in node.output


def test_a_frozen_picture_counts_as_stopped_until_anything_moves(graph, two_people):
    results, picture = graph.record(TubeArray, "action_tubes"), two_people.copy()
    graph.start("tube_node")
    stop = graph.film(picture)
    before = graph.until(lambda: results and len(results[-1].actors) == 2 and results[-1])
    stop()
    publisher = graph.publisher(Image, "image")
    graph.stream(publisher, lambda: image_message(picture, Header(stamp=to_stamp(time.time_ns()))))
    graph.until(lambda: "is frozen" in graph.health("tube_node").get("message", ""))
    assert graph.health("tube_node")["level"] == DiagnosticStatus.ERROR

    count = len(results)
    picture[200:208, 316:324] ^= 128
    (first, *_) = graph.until(lambda: results[count:])
    assert [a.actor_id for a in first.actors] == [a.actor_id for a in before.actors]
