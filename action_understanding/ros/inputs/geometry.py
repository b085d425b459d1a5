"""The camera's calibration and depth, which turn pixels into metres."""

from __future__ import annotations

import threading
import time
from collections import deque
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo

from action_understanding.errors import SourceError
from action_understanding.interfaces.origin import BILLION, Origin, to_nanoseconds
from action_understanding.records import Frame
from action_understanding.ros.inputs.camera import Camera
from action_understanding.ros.runtime.clock import clock_now
from action_understanding.ros.runtime.settings import CameraSettings
from action_understanding.sources.depth import decode_depth, upright_matrix

if TYPE_CHECKING:
    from action_understanding.ros.runtime.managed_node import ManagedNode

DEPTH_SECONDS = 0.1
"""A depth image further than this from the picture is not used."""

DEPTH_WAIT = 0.02
"""Drivers often publish a picture's depth just after it, and the one before shows an older hand."""

PATIENCE = 3.0


class Geometry:
    """Holds the newest calibration and the last few depth images.

    Attributes:
        complaint: Why the newest frame got less than the parameters ask for, if it did.
    """

    def __init__(self, node: ManagedNode, image_topic: str, resources: ExitStack) -> None:
        self._node, self._settings = node, node.settings[CameraSettings]
        beside = image_topic.removesuffix("/compressed").rpartition("/")[0] + "/camera_info"
        self._info_topic = node.resolve_topic_name(self._settings.camera_info or beside)
        self._info: CameraInfo | None = None
        self._depths: deque[tuple[int, Any]] = deque(maxlen=4)
        self._arrived = threading.Condition()
        self._served = time.monotonic()
        self.complaint = ""
        subscription = node.create_subscription(
            CameraInfo, self._info_topic, self._on_info, qos_profile_sensor_data
        )
        resources.callback(node.destroy_subscription, subscription)
        self._depth_camera = None
        if self._settings.depth:
            self._depth_camera = Camera(node, self._settings.depth, "auto", self._on_depth)
            resources.callback(self._depth_camera.close)

    def follow_publishers(self) -> None:
        """Suit the depth subscription to its publishers."""
        if self._depth_camera:
            self._depth_camera.follow_publishers()

    def complete(self, frame: Frame, origin: Origin) -> Frame:
        """Return an upright frame with as much of its geometry as can be trusted."""
        try:
            if self._info or self._settings.camera_info or self._settings.depth:
                frame = replace(frame, camera_matrix=self._matrix(frame))
            if self._depth_camera:
                frame = replace(frame, depth=self._depth(frame, origin, self._depth_camera.topic))
        except SourceError as error:
            asked = self._settings.camera_info or self._settings.depth
            if asked and time.monotonic() - self._served > PATIENCE:
                self.complaint = str(error)
                self._node.get_logger().warning(self.complaint, throttle_duration_sec=30.0)
        else:
            self._served, self.complaint = time.monotonic(), ""
        return frame

    def _on_info(self, message: CameraInfo) -> None:
        self._info = message

    def _on_depth(self, message: Any) -> None:
        stamp = to_nanoseconds(message.header.stamp) or clock_now(self._node)
        with self._arrived:
            self._depths.append((stamp, message))
            self._arrived.notify()

    def _matrix(self, frame: Frame) -> Any:
        if not (info := self._info):
            raise SourceError(f"no positions: nothing comes on {self._info_topic}: set camera_info")
        matrix = np.array(info.k).reshape(3, 3)
        if not (np.isfinite(matrix).all() and matrix.diagonal().min() > 0):
            raise SourceError(f"no positions: {self._info_topic} is empty: calibrate the camera")
        roi = info.roi
        matrix[:2, 2] -= roi.x_offset, roi.y_offset
        size = roi.width or info.width, roi.height or info.height
        return upright_matrix(matrix, size, frame.image.shape[1::-1], self._settings.rotation)

    def _depth(self, frame: Frame, origin: Origin, topic: str) -> Any:
        def is_on_its_way() -> bool:
            lag = (origin.nanoseconds - self._depths[-1][0]) / BILLION if self._depths else 0
            return DEPTH_WAIT < lag < 1

        with self._arrived:
            self._arrived.wait_for(lambda: not is_on_its_way(), DEPTH_WAIT)
            gaps = [(abs(stamp - origin.nanoseconds), each) for stamp, each in self._depths]
        gap, message = min(gaps, key=lambda pair: pair[0], default=(np.inf, None))
        if message is None or gap > DEPTH_SECONDS * BILLION:
            raise SourceError(
                f"distances come from body size: {topic} has no image within {DEPTH_SECONDS} s of "
                "the picture's stamp: check the depth stream"
            )
        own, other = origin.header.frame_id, message.header.frame_id
        depth = np.rot90(decode_depth(message), -self._settings.rotation // 90)
        scales = np.divide(depth.shape, frame.image.shape[:2])
        if (own and other and own != other) or not np.isclose(scales[0], scales[1], rtol=0.02):
            raise SourceError(
                f"distances come from body size: {topic} has another frame or shape than the "
                "picture: use the depth topic that is aligned to colour"
            )
        return depth
