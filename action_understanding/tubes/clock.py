"""Sorts a camera's stamps into unbroken runs of time."""

from __future__ import annotations

import math
from typing import Literal

STAMP_JITTER = 0.005

GAP_SECONDS = 2.0
"""After a longer silence nobody is where they were."""

DISORDER_SECONDS = 1.0
DISORDER_FRAMES = 3
"""Frames overtake each other by less than these. Beyond them, the clock has gone back."""


class StreamClock:
    """Tells whether each stamp continues the run, breaks it, or is to be dropped."""

    def __init__(self) -> None:
        self._newest = self._previous = self._before_break = math.nan
        self._behind = self._since_break = 0

    def admit(self, stamp: float) -> Literal["next", "break", "drop"]:
        """Judge the stamp of the frame that has just arrived."""
        if not math.isfinite(stamp):
            return "drop"
        step, previous, self._previous = stamp - self._newest, self._previous, stamp
        self._since_break += 1
        if math.isnan(step) or 0 < step <= GAP_SECONDS:
            self._newest, self._behind = stamp, 0
            return "next"
        if -DISORDER_SECONDS <= step <= 0:
            self._behind += step < 0 and stamp != previous
            if self._behind <= DISORDER_FRAMES:
                return "drop"
        elif (
            self._since_break <= DISORDER_FRAMES
            and abs(stamp - self._before_break) <= DISORDER_SECONDS
        ):
            return "drop"  # A straggler from before the break.
        self._before_break, self._newest = self._newest, stamp
        self._behind = self._since_break = 0
        return "break"
