"""Which image a result belongs to. Headers and stamps may be rclpy's or rosbags'."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

BILLION = 10**9

BELIEVABLE_AGE = (-0.02, 1.0)
"""Seconds. A stamp that makes a fresh result look younger or older comes from another clock."""


def to_nanoseconds(stamp: Any) -> int:
    """Return a stamp as one whole number."""
    return int(stamp.sec * BILLION + stamp.nanosec)


def stamp_fields(nanoseconds: int) -> dict[str, int]:
    """Return the fields of the nearest stamp that a message can hold."""
    seconds, rest = divmod(min(max(nanoseconds, 0), 2**31 * BILLION - 1), BILLION)
    return {"sec": seconds, "nanosec": rest}


@dataclass(frozen=True)
class Origin:
    """The three fields that every result message starts with."""

    header: Any
    received: Any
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

    def stamp_at(self, seconds: float) -> Any:
        """Return a stage's time as a stamp. Counting from the image keeps its own stamp exact."""
        nanoseconds = self.nanoseconds + round((seconds - self.seconds) * BILLION)
        return type(self.received)(**stamp_fields(nanoseconds))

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
