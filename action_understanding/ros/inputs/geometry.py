"""Gives frames their calibration and depth, and says why when they cannot have them."""

from __future__ import annotations

import time
from contextlib import ExitStack
from dataclasses import replace

from action_understanding.errors import SourceError
from action_understanding.interfaces.origin import Origin
from action_understanding.records import Frame, Tubes
from action_understanding.ros.inputs.calibration import Calibration
from action_understanding.ros.inputs.depth import DepthSynchroniser
from action_understanding.ros.runtime.managed_node import ManagedNode
from action_understanding.ros.runtime.settings import CameraSettings
from action_understanding.tubes.measuring.location import depth_fault

PATIENCE = 3.0
"""Seconds for which a fault must last, since drivers start one stream after another."""


class Geometry:
    """What turns one camera's pixels into metres.

    Attributes:
        complaint: Why frames have been getting less than the parameters ask for, if they have.
    """

    def __init__(self, node: ManagedNode, image_topic: str, resources: ExitStack) -> None:
        self._node, self._settings = node, node.settings[CameraSettings]
        self.calibration = Calibration(node, image_topic, resources)
        self._depth = DepthSynchroniser(node, resources) if self._settings.depth else None
        self._served = time.monotonic()
        self._fault = self.complaint = ""

    def follow_publishers(self) -> None:
        """Suit the subscriptions to their publishers."""
        self.calibration.follow_publishers()
        if self._depth:
            self._depth.follow_publishers()

    def complete(self, frame: Frame, origin: Origin) -> Frame:
        """Return an upright frame with as much of its geometry as can be trusted."""
        self._fault = ""
        try:
            frame = self.calibration.complete(frame)
            if self._depth:
                frame = replace(frame, depth=self._depth.of(frame, origin))
        except SourceError as error:
            self._fault = str(error)
        return frame

    def review(self, frame: Frame, tubes: Tubes) -> None:
        """Bring `complaint` up to date, given what came of the frame that was completed last."""
        fault = self._fault
        if self._depth and not fault and (cause := depth_fault(frame, tubes.actors)):
            fault = f"distances come from body size: {self._depth.topic} {cause}"
        if not fault or not (self._settings.camera_info or self._settings.depth):
            self._served, self.complaint = time.monotonic(), ""
        elif time.monotonic() - self._served > PATIENCE:
            self.complaint = fault
            self._node.get_logger().warning(fault, throttle_duration_sec=30.0)
