"""Frames from a video file."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any, cast

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream

from action_understanding.errors import SourceError
from action_understanding.records import Frame, Pixels
from action_understanding.sources.images import check_size, rotate
from action_understanding.sources.source import LOG, Source

LENIENT_TAGS: dict[str, Any] = (
    {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
)
"""Tags need not be UTF-8. From version 19 PyAV accepts that by itself, and rejects the option."""


class VideoSource(Source):
    """A video's frames, upright and with square pixels, at their times from the first."""

    def __init__(self, path: Path) -> None:
        super().__init__(str(path), (path,))
        with self._open() as container:
            stream = self._stream(container)
            self._period = 1 / (stream.guessed_rate or Fraction(30))
            self._pixel_aspect = stream.sample_aspect_ratio or 1
            if stream.duration and stream.time_base:
                self.duration = float(stream.duration * stream.time_base)
            elif container.duration:
                self.duration = container.duration / av.time_base
            self.frame_count = stream.frames or round((self.duration or 0) / self._period) or None

    def _open(self) -> InputContainer:
        try:
            # A playlist could otherwise send FFmpeg to the network.
            container: InputContainer = av.open(
                str(self.files[0].absolute()),
                "r",
                options={"protocol_whitelist": "file"},
                **LENIENT_TAGS,
            )
        except av.FFmpegError as error:
            raise SourceError(
                f"cannot read {self.name} as a video ({error.strerror}): "
                "give a complete video file or a bag"
            ) from error
        return container

    def _stream(self, container: InputContainer) -> VideoStream:
        stream = container.streams.best("video")
        # FFmpeg would draw a text file as a terminal's screen.
        is_text = container.format.name == "tty"
        if is_text or not isinstance(stream, VideoStream) or stream.codec_context is None:
            raise SourceError(f"{self.name} holds no pictures: give a video file or a bag")
        return stream

    def _frames(self) -> Iterator[Frame]:
        origin: Fraction | None = None
        stamp = -self._period
        count = 0
        for moment, picture in self._decode():
            expected = stamp + self._period
            # Joined recordings start their clock again; their frames go on from the last one.
            if moment is not None and (origin is None or moment - origin < stamp - 1):
                origin = moment - expected
            stamp = expected if moment is None or origin is None else moment - origin
            width = max(round(picture.width * self._pixel_aspect), 1)
            check_size(width, picture.height)
            image = cast("Pixels", picture.to_ndarray(format="bgr24", width=width))
            # FFmpeg's angle is anticlockwise.
            image = rotate(image, -90 * round(picture.rotation / 90))
            count += 1
            yield Frame(float(stamp), np.ascontiguousarray(image))
        if count < (self.frame_count or 0) and self.duration and stamp < self.duration - 1:
            LOG.warning(
                "%s ends early: read %d frames, %.1f s of %.1f s",
                *(self.name, count, stamp, self.duration),
            )

    def _decode(self) -> Iterator[tuple[Fraction | None, av.VideoFrame]]:
        """Yield each picture with its time on the file's clock, if it has one."""
        with self._open() as container:
            stream = self._stream(container)
            # AVI stores no presentation times, and FFmpeg's guesses are out of order with B-frames.
            is_avi = container.format.name == "avi"
            for picture in self._pictures(container, stream):
                ticks = picture.dts if is_avi else picture.pts
                yield (
                    None if ticks is None or not stream.time_base else ticks * stream.time_base,
                    picture,
                )

    def _pictures(self, container: InputContainer, stream: VideoStream) -> Iterator[av.VideoFrame]:
        try:
            for packet in container.demux(stream):
                try:
                    yield from stream.decode(packet)
                except av.FFmpegError as error:
                    self.drops.add(f"it cannot be decoded ({error.strerror})")
        except av.FFmpegError as error:
            self.drops.add(f"the rest of the file is damaged ({error.strerror})")
