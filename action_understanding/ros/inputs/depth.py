"""Pairs each picture with its depth image."""

from __future__ import annotations

import threading
from collections import deque
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from action_understanding.errors import SourceError
from action_understanding.interfaces.origin import BILLION, Origin, to_nanoseconds
from action_understanding.records import Frame
from action_understanding.ros.inputs.camera import Camera
from action_understanding.ros.runtime.clock import clock_now
from action_understanding.ros.runtime.settings import CameraSettings
from action_understanding.sources.depth import decode_depth

if TYPE_CHECKING:
    from action_understanding.ros.runtime.managed_node import ManagedNode

DEPTH_SECONDS = 0.1
"""A depth image further than this from the picture is not used."""

DEPTH_WAIT = 0.02
"""Drivers often publish a picture's depth just after it, and the one before shows an older hand."""


class DepthSynchroniser:
    """Holds the last few images of the `depth` topic."""

    def __init__(self, node: ManagedNode, resources: ExitStack) -> None:
        self._node = node
        self._depths: deque[tuple[int, Any]] = deque(maxlen=4)
        self._arrived = threading.Condition()
        self._camera = Camera(node, node.settings[CameraSettings].depth, "auto", self._on_depth)
        resources.callback(self._camera.close)
        self.topic = self._camera.topic

    def follow_publishers(self) -> None:
        """Suit the subscription to its publishers."""
        self._camera.follow_publishers()

    def _on_depth(self, message: Any) -> None:
        stamp = to_nanoseconds(message.header.stamp) or clock_now(self._node)
        with self._arrived:
            self._depths.append((stamp, message))
            self._arrived.notify()

    def of(self, frame: Frame, origin: Origin) -> NDArray[Any]:
        """Return the upright depth of a frame, after a short wait if that is on its way."""
        topic = self.topic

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
        depth = np.rot90(decode_depth(message), -self._node.settings[CameraSettings].rotation // 90)
        scales = np.divide(depth.shape, frame.image.shape[:2])
        if (own and other and own != other) or not np.isclose(scales[0], scales[1], rtol=0.02):
            raise SourceError(
                f"distances come from body size: {topic} has another frame or shape than the "
                "picture: use the depth topic that is aligned to colour"
            )
        return depth
