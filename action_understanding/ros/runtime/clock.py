"""How a result's stamps relate to a node's clock."""

from __future__ import annotations

import time

from builtin_interfaces.msg import Time
from rclpy.node import Node

from action_understanding.interfaces.origin import BILLION, Origin, stamp_fields


def to_stamp(nanoseconds: int) -> Time:
    """Return the nearest stamp that a message can hold."""
    return Time(**stamp_fields(nanoseconds))


def clock_now(node: Node) -> int:
    """Return the node's time in nanoseconds, or wall time while sim time awaits `/clock`."""
    return int(node.get_clock().now().nanoseconds) or time.time_ns()


class Arrival:
    """A result's arrival at a node, from which the camera's clock can be read later on."""

    def __init__(self, node: Node, origin: Origin) -> None:
        self.origin = origin
        self._node = node
        self._at = clock_now(node)
        self._steady = time.monotonic()
        self._camera_time = origin.seconds + origin.age(self._at)

    @property
    def seconds_ago(self) -> float:
        """Wall time since the arrival, which runs on when sim time does not."""
        return time.monotonic() - self._steady

    def camera_now(self) -> float:
        """Return the present, on the clock of the result's stamps."""
        return self._camera_time + max(clock_now(self._node) - self._at, 0) / BILLION
