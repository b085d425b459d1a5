"""What every source of frames has in common."""

from __future__ import annotations

import logging
import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from action_understanding.errors import SourceError
from action_understanding.records import Frame, Tubes

LOG = logging.getLogger(__name__)


@dataclass(frozen=True)
class Receipt:
    """A message's own header, and when the recorder got it, in seconds on the recorder's clock."""

    header: Any
    received: float


class DropLog:
    """Counts bad frames, and reports them at most once in `interval` seconds."""

    def __init__(self, warn: Callable[[str], object] = LOG.warning, interval: float = 5.0) -> None:
        self.count = 0
        self.reason = ""
        self._warn = warn
        self._interval = interval
        self._reported = -math.inf

    def add(self, reason: str) -> None:
        """Count one dropped frame."""
        self.count += 1
        self.reason = reason
        if (now := time.monotonic()) - self._reported >= self._interval:
            self._reported = now
            self._warn(f"dropped a frame ({self.count} so far): {reason}")


class Source(ABC):
    """Frames in recorded order. Each iteration over a recording starts from its beginning.

    Attributes:
        name: What the user called it.
        files: The files whose content identifies it; none for a webcam.
        frame_count: How many frames to expect, when that is known. It may be an estimate.
        duration: Seconds from the first frame to the end, when that is known.
        drops: The bad frames met so far.
        receipt: For a bag, that of the frame given last. A float cannot hold its stamp exactly.
    """

    def __init__(self, name: str, files: tuple[Path, ...]) -> None:
        self.name = name
        self.files = files
        self.frame_count: int | None = None
        self.duration: float | None = None
        self.drops = DropLog(lambda text: LOG.warning("%s: %s", name, text))
        self.receipt: Receipt | None = None
        self._resources = ExitStack()

    @abstractmethod
    def _frames(self) -> Iterator[Frame]:
        """Yield the good frames, and add the bad ones to `drops`."""

    def __iter__(self) -> Iterator[Frame]:
        return self._at_least_one(self._frames())

    def recorded_tubes(self) -> Iterator[Tubes] | None:
        """Return the observations, if this is a recording of those in place of pictures."""
        return None

    def _at_least_one[T](self, frames: Iterator[T]) -> Iterator[T]:
        empty = True
        for frame in frames:
            empty = False
            yield frame
        if empty:
            reason = self.drops.reason or "record it again"
            raise SourceError(f"{self.name} has no frame that can be read: {reason}")

    def close(self) -> None:
        """Release the files or the camera."""
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
