"""`vision_msgs` detections, out of the tube node and into it."""

import math
import time
from importlib.util import find_spec

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from hypothesis import given
from hypothesis import strategies as st
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from action_understanding.errors import SettingError
from action_understanding.msg import TubeArray
from action_understanding.ros.inputs import detections
from action_understanding.ros.inputs.detections import VISION, turn_boxes
from action_understanding.ros.nodes.tube_node import TubeNode
from action_understanding.ros.runtime.clock import to_stamp

needs_vision_msgs = pytest.mark.skipif(
    not find_spec("vision_msgs"), reason="needs vision_msgs, which only a ROS distribution has"
)

# Middle and size of the two people, in their picture as a camera lying on its side gives it.
LEFT_PERSON, RIGHT_PERSON = (243, 578, 320, 88), (248, 66, 300, 72)


def detection(box, class_id="person", score=0.9):
    result = VISION.ObjectHypothesisWithPose()
    result.hypothesis.class_id, result.hypothesis.score = class_id, score
    message = VISION.Detection2D(results=[result])
    bbox = message.bbox
    bbox.center.position.x, bbox.center.position.y, bbox.size_x, bbox.size_y = map(float, box)
    return message


@given(st.integers(0, 5), st.integers(0, 3), st.sampled_from([0, 90, 180, 270, -90]))
def test_a_turned_box_holds_the_same_pixels(x, y, degrees):
    picture = np.zeros((6, 9))
    picture[y : y + 2, x : x + 3] = 1
    rows, columns = np.nonzero(np.rot90(picture, -degrees // 90))
    (box,) = turn_boxes(np.array([[x, y, x + 3, y + 2]]), 9, 6, degrees)
    assert box.tolist() == [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]


def test_asking_for_detections_without_their_package_names_it(graph, monkeypatch):
    monkeypatch.setattr(detections, "VISION", None)
    node = TubeNode(context=graph.context, cli_args=graph.ros_arguments(detections="yolo"))
    graph.executor.add_node(node)
    with pytest.raises(SettingError, match="needs the ROS package vision_msgs"):
        node.start()


@needs_vision_msgs
@pytest.mark.usefixtures("networks")
def test_another_detector_says_who_is_followed_and_gets_its_box_back(graph, two_people):
    tubes = graph.record(TubeArray, "action_tubes")
    answers = graph.record(VISION.Detection2DArray, "action_detections")
    images = graph.record(Image, "image")
    graph.start("tube_node", detections="yolo", detector="never/prepared", rotation=90)
    graph.film(np.rot90(two_people).copy())
    graph.until(
        lambda: "yolo, which has no publisher" in graph.health("tube_node").get("message", "")
    )
    assert graph.health("tube_node")["level"] == DiagnosticStatus.ERROR
    assert tubes == []

    found = [
        detection(LEFT_PERSON),
        detection(RIGHT_PERSON, class_id="chair"),
        detection(RIGHT_PERSON, score=0.5),
        detection((math.nan, 0, math.inf, 1)),
        detection((1e300, -5, -40, 1e300)),
        VISION.Detection2D(),
    ]
    publisher = graph.publisher(VISION.Detection2DArray, "yolo", reliable=False)
    stop = graph.stream(
        publisher, lambda: VISION.Detection2DArray(header=images[-3].header, detections=found)
    )
    graph.until(lambda: sum(bool(each.detections) for each in answers) > 10)  # The pose settles.
    answer = answers[-1]
    (same_image,) = graph.until(lambda: [each for each in tubes if each.header == answer.header])
    (person,), (actor,) = answer.detections, same_image.actors
    assert actor.box.x2 < 320
    assert (person.id, person.results[0].hypothesis.class_id) == (str(actor.actor_id), "person")
    assert 0.5 < person.results[0].hypothesis.score <= 1
    box = person.bbox
    returned = (box.center.position.x, box.center.position.y, box.size_x, box.size_y)
    assert returned == pytest.approx(LEFT_PERSON, abs=40)

    found.append(detection(RIGHT_PERSON, class_id="0"))
    graph.until(lambda: len(tubes[-1].actors) == 2)
    assert graph.health("tube_node")["errors"] == "0"

    stop()
    graph.stream(
        publisher,
        lambda: VISION.Detection2DArray(header=Header(stamp=to_stamp(time.time_ns() - 10**11))),
    )
    graph.until(lambda: "copy each image's header" in graph.health("tube_node")["message"])
