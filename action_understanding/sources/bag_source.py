"""Frames from a bag's image topic."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from action_understanding.errors import SourceError
from action_understanding.records import Frame
from action_understanding.sources.bag import Bag
from action_understanding.sources.images import WrongStreamError, decode_image
from action_understanding.sources.recovery import Topic
from action_understanding.sources.source import LOG, Source

IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")

MAX_LATENCY = 1.0
"""Seconds between a stamp and its receipt, beyond which the two come from different clocks."""


class BagSource(Source):
    """The frames of one image topic, stamped by their headers."""

    def __init__(self, path: Path, topic: str | None) -> None:
        self.bag = Bag(path)
        super().__init__(str(path), self.bag.files)
        with ExitStack() as resources:
            resources.callback(self.bag.close)
            self.topic = self._image_topic(topic)
            self._resources = resources.pop_all()
        self.frame_count = self.bag.topics[self.topic]

    def _image_topic(self, name: str | None) -> Topic:
        topics = [topic for topic in self.bag.topics if topic.message_type in IMAGE_TYPES]
        if not topics:
            raise SourceError(
                f"{self.name} has no Image or CompressedImage topic, only "
                f"{self._list(list(self.bag.topics))}: record the camera's topic"
            )
        if not name and len(topics) == 1:
            return topics[0]
        if name and (topic := self.bag.find(name)) in topics and topic:
            return topic
        problem = f"has no images on {name}" if name else "has several image topics"
        raise SourceError(f"{self.name} {problem}: choose a topic from {self._list(topics)}")

    @staticmethod
    def _list(topics: list[Topic]) -> str:
        return ", ".join(sorted(topic.name for topic in topics))

    def _frames(self) -> Iterator[Frame]:
        return (frame for _, frame in self._received_frames())

    def _received_frames(self) -> Iterator[tuple[float, Frame]]:
        started = False
        for received, message in self.bag.messages(self.topic, self.drops.add):
            try:
                image = decode_image(message)
            except SourceError as error:
                if isinstance(error, WrongStreamError) and not started:
                    raise SourceError(f"{self.name}, {self.topic.name}: {error}") from error
                self.drops.add(str(error))
            else:
                started = True
                yield received, Frame(_header_stamp(message) or received, image)

    def messages(self, name: str) -> Iterator[tuple[float, Any]]:
        """Yield any topic's messages, each with its time in seconds from the first frame."""
        topic = self.bag.find(name)
        if topic is None:
            raise SourceError(
                f"{self.name} has no messages on {name}: "
                f"choose a topic from {self._list(list(self.bag.topics))}"
            )
        first = next(self._received_frames(), None)
        if first is None:
            raise SourceError(f"{self.name} has no frame that can be read: {self.drops.reason}")
        origin = _on_recorder_clock(first[1].stamp, received=first[0])
        for received, message in self.bag.messages(topic, LOG.debug):
            yield _on_recorder_clock(_header_stamp(message), received) - origin, message


def _header_stamp(message: Any) -> float:
    """Return the stamp in seconds, or 0 for a message without one."""
    stamp = getattr(getattr(message, "header", None), "stamp", None)
    return (int(stamp.sec) * 10**9 + int(stamp.nanosec)) / 10**9 if stamp else 0.0


def _on_recorder_clock(stamp: float, received: float) -> float:
    return stamp if stamp and abs(stamp - received) < MAX_LATENCY else received
