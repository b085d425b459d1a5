"""People as `vision_msgs` detections, in and out, where that package is installed.

Those boxes are in the pixels of the camera's own image, before `rotation`, since other nodes pair
them with that image.
"""

from __future__ import annotations

import importlib
import threading
from collections import deque
from contextlib import ExitStack
from importlib.util import find_spec
from typing import Any

import numpy as np
from rclpy.exceptions import NameValidationException
from rclpy.qos import qos_profile_sensor_data

from action_understanding.boxes import centre, extent
from action_understanding.errors import SettingError
from action_understanding.interfaces.origin import Origin
from action_understanding.networks.picture import Picture
from action_understanding.records import Floats, Tubes
from action_understanding.ros.runtime.clock import clock_now, to_stamp
from action_understanding.ros.runtime.managed_node import ManagedNode
from action_understanding.ros.runtime.settings import CameraSettings, DetectionSettings
from action_understanding.tubes.tracking.detection import Detections, select_people

VISION: Any = importlib.import_module("vision_msgs.msg") if find_spec("vision_msgs") else None

PATIENCE = 2.0
"""Seconds. If no message comes by then, nobody is there: some detectors send no empty ones."""

MOST_BOXES = 256


def turn_boxes(boxes: Floats, width: int, height: int, degrees: int) -> Floats:
    """Return where boxes (n, 4) lie once their picture, of that size, is turned clockwise."""
    for _ in range(degrees // 90 % 4):
        x1, y1, x2, y2 = boxes.T
        boxes, width, height = np.column_stack([height - y2, x1, height - y1, x2]), height, width
    return boxes


def detections_message(tubes: Tubes, header: Any, rotation: int) -> Any:
    """Return everyone as a `Detection2DArray`, scored by the mean confidence of their keypoints."""
    upright = np.array([actor.box for actor in tubes.actors]).reshape(-1, 4)
    boxes = turn_boxes(upright, tubes.width, tubes.height, -rotation)
    message = VISION.Detection2DArray(header=header)
    for actor, box in zip(tubes.actors, boxes, strict=True):
        result = VISION.ObjectHypothesisWithPose()
        result.hypothesis.class_id = "person"
        result.hypothesis.score = float(actor.keypoints[:, 2].mean())
        detection = VISION.Detection2D(header=header, id=str(actor.actor_id), results=[result])
        bbox = detection.bbox
        bbox.center.position.x, bbox.center.position.y = centre(box).tolist()
        bbox.size_x, bbox.size_y = extent(box).tolist()
        message.detections.append(detection)
    return message


class OutsideDetector:
    """Answers the tube stage from another node's detections of the same camera.

    Attributes:
        present: Whether the topic has a publisher.
        complaint: Why the last question got no use out of the messages, if there is a reason.
    """

    def __init__(self, node: ManagedNode) -> None:
        settings = node.settings[DetectionSettings]
        if not VISION:
            raise SettingError(
                "detections needs the ROS package vision_msgs: install it, or leave that empty"
            )
        try:
            self.topic: str = node.resolve_topic_name(settings.detections)
        except (NameValidationException, RuntimeError) as error:
            raise SettingError(
                f"detections is {settings.detections!r}: give a topic's name"
            ) from error
        self.present = self._listening = False
        self.complaint = ""
        self._node = node
        self._classes = settings.person_classes
        self._recent: deque[tuple[float, Any]] = deque(maxlen=30)
        self._changed = threading.Condition()

    def listen(self, resources: ExitStack) -> None:
        """Subscribe, and put the undoing on `resources`."""
        subscription = self._node.create_subscription(
            VISION.Detection2DArray, self.topic, self._on_message, qos_profile_sensor_data
        )
        resources.callback(self._node.destroy_subscription, subscription)
        resources.callback(self._stop_waiting)
        self._listening = True
        self.follow_publishers()

    def follow_publishers(self) -> None:
        """Bring `present` up to date."""
        publishers = self._node.get_publishers_info_by_topic(self.topic)
        self.present = any(p.topic_type == "vision_msgs/msg/Detection2DArray" for p in publishers)

    def describe_absence(self) -> str:
        """Name the topic and its publishers."""
        return (
            f"no Detection2DArray on {self.topic}, {self._node.describe_publishers(self.topic)}: "
            "start that detector, or leave detections empty"
        )

    def __call__(self, frame: Picture) -> Detections:
        """Wait for the detections of this image, or of the next one that the detector takes."""
        rows = self._people(self._await_message(frame.stamp))
        height, width = frame.image.shape[:2]
        rotation = self._node.settings[CameraSettings].rotation
        size = (height, width) if rotation % 180 else (width, height)
        middles, halves = rows[:, :2], rows[:, 2:4] / 2
        boxes = turn_boxes(np.hstack([middles - halves, middles + halves]), *size, rotation)
        return select_people(boxes, rows[:, 4], width, height)

    def _await_message(self, stamp: float) -> Any:
        def answer() -> Any:
            return next((m for seconds, m in self._recent if 0 <= seconds - stamp < PATIENCE), None)

        with self._changed:
            before = self._recent[-1] if self._recent else None
            self._changed.wait_for(lambda: answer() or not self._listening, PATIENCE)
            message, self.complaint = answer(), ""
            if not message and self._recent and self._recent[-1] is not before:
                offset = self._recent[-1][0] - stamp
                self.complaint = (
                    f"the stamps on {self.topic} are {offset:+.1f} s from the images': "
                    "have the detector keep up, and copy each image's header"
                )
            return message

    def _people(self, message: Any) -> Floats:
        """Return the middle, size and score of the best boxes of people, as rows."""
        found = []
        for detection in message.detections if message else ():
            box, middle = detection.bbox, detection.bbox.center.position
            found += [
                (middle.x, middle.y, box.size_x, box.size_y, result.hypothesis.score)
                for result in detection.results
                if result.hypothesis.class_id in self._classes
            ]
        rows: Floats = np.array(found).reshape(-1, 5)
        rows = rows[np.isfinite(rows).all(axis=1)]
        return rows.take(np.argsort(-rows[:, 4])[:MOST_BOXES], axis=0)

    def _on_message(self, message: Any) -> None:
        origin = Origin(message.header, to_stamp(clock_now(self._node)))
        with self._changed:
            self._recent.append((origin.seconds, message))
            self._changed.notify()

    def _stop_waiting(self) -> None:
        with self._changed:
            self._listening = False
            self._recent.clear()
            self._changed.notify()
