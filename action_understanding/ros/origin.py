"""Which image a result belongs to, and how its stamps relate to a node's clock."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import Any

from builtin_interfaces.msg import Time
from rclpy.node import Node
from std_msgs.msg import Header

BILLION = 10**9

BELIEVABLE_AGE = (-0.02, 1.0)
"""Seconds. A stamp that makes a fresh result look younger or older comes from another clock."""


def to_nanoseconds(stamp: Time) -> int:
    """Return a stamp as one whole number."""
    return int(stamp.sec * BILLION + stamp.nanosec)


def to_stamp(nanoseconds: int) -> Time:
    """Return the nearest stamp that a message can hold."""
    seconds, rest = divmod(min(max(nanoseconds, 0), 2**31 * BILLION - 1), BILLION)
    return Time(sec=seconds, nanosec=rest)


def clock_now(node: Node) -> int:
    """Return the node's time in nanoseconds, or wall time while sim time awaits `/clock`."""
    return int(node.get_clock().now().nanoseconds) or time.time_ns()


@dataclass(frozen=True)
class Origin:
    """The three fields that every result message starts with."""

    header: Header
    received: Time
    epoch: int = 0

    @classmethod
    def of(cls, message: Any) -> Origin:
        """Read them from a message."""
        return cls(message.header, message.received, message.epoch)

    @property
    def fields(self) -> dict[str, Any]:
        """Them, as arguments for a message."""
        return {"header": self.header, "received": self.received, "epoch": self.epoch}

    @property
    def nanoseconds(self) -> int:
        """The image's stamp, or its time of receipt if the camera sets none."""
        return to_nanoseconds(self.header.stamp) or to_nanoseconds(self.received)

    @property
    def seconds(self) -> float:
        """The stamp that the stages see."""
        return self.nanoseconds / BILLION

    def stamp_at(self, seconds: float) -> Time:
        """Return a stage's time as a stamp. Counting from the image keeps its own stamp exact."""
        return to_stamp(self.nanoseconds + round((seconds - self.seconds) * BILLION))

    def age(self, now: int) -> float:
        """Return the age in seconds of a result that arrives at `now`.

        It is counted from the stamp, or from receipt if the camera's clock is off. If the clock
        of the tube node's host is off as well, the result counts as new.
        """
        for start in (self.nanoseconds, to_nanoseconds(self.received)):
            age = (now - start) / BILLION
            if BELIEVABLE_AGE[0] <= age <= BELIEVABLE_AGE[1]:
                return max(age, 0.0)
        return 0.0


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
