"""Frames from a camera that is attached to this machine."""

from __future__ import annotations

import time
from collections.abc import Iterator
from typing import cast

import cv2

from action_understanding.errors import SourceError
from action_understanding.records import Frame, Pixels
from action_understanding.sources.source import LOG, Source

MAX_FAILURES = 3
"""Failed reads in a row, after which the camera counts as unplugged."""


class WebcamSource(Source):
    """A webcam's frames, stamped with the seconds since its first."""

    def __init__(self, index: int) -> None:
        super().__init__(f"webcam {index}", ())
        # OpenCV would print a warning for each backend that it tries. Version 5 moved the switch.
        set_log_level = getattr(cv2.utils, "logging", cv2).setLogLevel
        level = set_log_level(0)
        self._capture = cv2.VideoCapture(index)
        set_log_level(level)
        if not self._capture.isOpened():
            raise SourceError(
                f"cannot open webcam {index}: check that it is plugged in, that no other program "
                f"uses it and that you may read /dev/video{index}"
            )
        self._resources.callback(self._capture.release)
        # Queued frames would be stale by the time they are stamped.
        self._capture.set(cv2.CAP_PROP_BUFFERSIZE, 1)
        self._origin: float | None = None

    def _frames(self) -> Iterator[Frame]:
        failures = 0
        while failures < MAX_FAILURES:
            good, image = self._capture.read()
            if not good:
                failures += 1
                self.drops.add("the camera sent no picture: check its cable")
                continue
            failures, now = 0, time.monotonic()
            if self._origin is None:
                self._origin = now
            yield Frame(now - self._origin, cast("Pixels", image))
        LOG.warning("%s has stopped", self.name)
