"""The subscription to the camera's calibration."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import replace

from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo

from action_understanding.errors import SourceError
from action_understanding.records import Frame
from action_understanding.ros.runtime.managed_node import ManagedNode
from action_understanding.ros.runtime.settings import CameraSettings
from action_understanding.sources.calibration import camera_model, is_rectified


class Calibration:
    """Holds the newest `CameraInfo`, whether it comes with each image or once.

    Attributes:
        in_use: Which model the newest frame got, or `none`.
    """

    def __init__(self, node: ManagedNode, image_topic: str, resources: ExitStack) -> None:
        self._node, self._settings = node, node.settings[CameraSettings]
        beside = image_topic.removesuffix("/compressed").rpartition("/")[0] + "/camera_info"
        self._topic = node.resolve_topic_name(self._settings.camera_info or beside)
        kind = self._settings.image_kind
        self._rectified = is_rectified(image_topic) if kind == "auto" else kind == "rectified"
        self._info: CameraInfo | None = None
        self._latched = False
        self._resources = resources.enter_context(ExitStack())
        self.in_use = "none"
        self._subscribe(qos_profile_sensor_data)

    def follow_publishers(self) -> None:
        """Ask a latching publisher for what it sent earlier. No other would match that request."""
        for each in () if self._latched else self._node.get_publishers_info_by_topic(self._topic):
            offered = each.qos_profile
            if offered.durability == DurabilityPolicy.TRANSIENT_LOCAL:
                self._latched = True
                policies = {"durability": offered.durability, "reliability": offered.reliability}
                self._subscribe(QoSProfile(depth=1, **policies))

    def complete(self, frame: Frame) -> Frame:
        """Return an upright frame with its camera model, or as it is if nobody asked for one."""
        if not self._info:
            if self._settings.camera_info or self._settings.depth:
                raise SourceError(f"no positions: nothing comes on {self._topic}: set camera_info")
            return frame
        self.in_use = "none"
        size, degrees = frame.image.shape[1::-1], self._settings.rotation
        model = camera_model(self._info, size, degrees, rectified=self._rectified)
        self.in_use = model.name
        return replace(frame, camera_matrix=model.matrix, distortion=model.distortion)

    def _subscribe(self, qos: QoSProfile) -> None:
        subscription = self._node.create_subscription(CameraInfo, self._topic, self._take, qos)
        self._resources.callback(self._node.destroy_subscription, subscription)

    def _take(self, message: CameraInfo) -> None:
        self._info = message
