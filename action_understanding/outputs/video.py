"""Write frames to an H.264 video."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from pathlib import Path
from types import TracebackType
from typing import Self

import av
import cv2
import numpy as np
from av.video.stream import VideoStream

from action_understanding.errors import OutputError
from action_understanding.files import atomic_write, check_replaceable
from action_understanding.records import Frame, Pixels

SUFFIXES = (".mp4", ".mkv", ".mov")
MARK = "annotated by action_understanding"
TICKS_PER_SECOND = 90_000

MAX_GAP = 3600.0
"""Seconds between two frames, beyond which the clock has jumped rather than the camera paused."""


class VideoWriter:
    """A video that appears at `path` when the `with` block ends without an error.

    Frames keep their own spacing in time, from 0. They are fitted into the first frame's size.
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        if self.path.suffix.lower() not in SUFFIXES:
            raise OutputError(
                f"cannot write {path} as video: end its name in {', '.join(SUFFIXES)}"
            )
        check_replaceable(self.path, "a video that this package annotated", _is_annotated)
        self._stream: VideoStream | None = None
        self._origin = 0.0
        self._ticks = 0
        self._step = TICKS_PER_SECOND // 30

    def __enter__(self) -> Self:
        self._resources = ExitStack()
        self._resources.enter_context(self._opened())
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self._resources.__exit__(kind, error, traceback)

    @contextmanager
    def _opened(self) -> Iterator[None]:
        # Without `bitexact`, Matroska gives each file a random id.
        options = {"fflags": "+bitexact"}
        with (
            atomic_write(self.path) as partial,
            self._reporting(),
            av.open(str(partial.absolute()), "w", container_options=options) as self._container,
        ):
            self._container.metadata["comment"] = MARK
            yield
            if self._stream is None:
                raise OutputError(f"no frame came for {self.path}: check the source")
            self._encode(self._stream, None)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except av.FFmpegError as error:
            raise OutputError(
                f"cannot write {self.path} ({error.strerror}): check the disk's free space"
            ) from error

    def write(self, frame: Frame) -> None:
        """Add a frame. One whose clock has jumped follows the last at the usual spacing."""
        if self._stream is None:
            self._stream, self._origin = self._add_stream(frame.image), frame.stamp
        else:
            step = round((frame.stamp - self._origin) * TICKS_PER_SECOND) - self._ticks
            # Matroska tells frames apart by whole milliseconds.
            if TICKS_PER_SECOND / 1000 <= step <= MAX_GAP * TICKS_PER_SECOND:
                self._step = step
            else:
                self._origin = frame.stamp - (self._ticks + self._step) / TICKS_PER_SECOND
            self._ticks += self._step
        image = _fit(
            frame.image, self._stream.codec_context.width, self._stream.codec_context.height
        )
        planes = np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420), np.uint8)
        picture = av.VideoFrame.from_ndarray(planes, format="yuv420p")
        picture.pts, picture.time_base = self._ticks, Fraction(1, TICKS_PER_SECOND)
        self._encode(self._stream, picture)

    def _encode(self, stream: VideoStream, picture: av.VideoFrame | None) -> None:
        for packet in stream.encode(picture):
            # The last frame would otherwise last no time, and some players would drop it.
            packet.duration = self._step
            self._container.mux(packet)

    def _add_stream(self, image: Pixels) -> VideoStream:
        # B-frames spoil an MP4's length when the spacing varies. One thread gives the same bytes
        # on any machine, and leaves the other cores to the networks.
        options = {"preset": "veryfast", "crf": "20", "bf": "0", "threads": "1"}
        stream = self._container.add_stream("libx264", rate=30, options=options)
        codec = stream.codec_context
        codec.height, codec.width = (side + side % 2 for side in image.shape[:2])
        codec.pix_fmt = "yuv420p"
        stream.time_base = codec.time_base = Fraction(1, TICKS_PER_SECOND)
        return stream


def _is_annotated(path: Path) -> bool:
    try:
        with av.open(str(path.absolute()), options={"protocol_whitelist": "file"}) as container:
            return MARK in container.metadata.values()
    except (av.FFmpegError, UnicodeDecodeError):
        return False


def _fit(image: Pixels, width: int, height: int) -> Pixels:
    """Centre a picture on black, scaled unless it only lacks the pixel that makes a side even."""
    rows, columns = image.shape[:2]
    if (rows, columns) == (height, width):
        return image
    if (rows + rows % 2, columns + columns % 2) != (height, width):
        scale = min(width / columns, height / rows)
        rows, columns = max(1, round(rows * scale)), max(1, round(columns * scale))
        image = np.asarray(
            cv2.resize(image, (columns, rows), interpolation=cv2.INTER_AREA), np.uint8
        )
    canvas = np.zeros((height, width, 3), np.uint8)
    top, left = (height - rows) // 2, (width - columns) // 2
    canvas[top : top + rows, left : left + columns] = image
    return canvas
