"""Frames from a bag's image topic, or the observations that were recorded in their place."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from action_understanding.errors import SourceError
from action_understanding.interfaces.bag_types import PREFIX
from action_understanding.interfaces.origin import BILLION, Origin, to_nanoseconds
from action_understanding.interfaces.reading import tubes_record
from action_understanding.records import TOUCH, Frame, Tubes
from action_understanding.sources.bag import Bag
from action_understanding.sources.images import WrongStreamError, decode_image
from action_understanding.sources.recovery import Topic
from action_understanding.sources.source import LOG, Receipt, Source

IMAGES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
TUBES = (f"{PREFIX}TubeArray",)
PROGRESS = (f"{PREFIX}ActionProgressArray",)
FLAGS = ("std_msgs/msg/Bool",)

MAX_LATENCY = 1.0
"""Seconds between a stamp and its receipt, beyond which the two come from different clocks."""


class BagSource(Source):
    """One topic of a bag, stamped by its headers. Its first message is time 0 for labels.

    Args:
        topic: Needed when the bag has several of the first kind that it holds.
        kinds: The message types that will do, the most wanted first.
    """

    def __init__(
        self,
        path: Path,
        topic: str | None,
        kinds: Sequence[tuple[str, ...]] = (IMAGES, TUBES, PROGRESS),
    ) -> None:
        self.bag = Bag(path)
        super().__init__(str(path), self.bag.files)
        with ExitStack() as resources:
            resources.callback(self.bag.close)
            self.topic = self._choose_topic(topic, kinds)
            self._resources = resources.pop_all()
        self.frame_count = self.bag.topics[self.topic]

    def topics_of(self, kind: tuple[str, ...]) -> list[Topic]:
        """Return the topics of these message types."""
        return [topic for topic in self.bag.topics if topic.message_type in kind]

    def _choose_topic(self, name: str | None, kinds: Sequence[tuple[str, ...]]) -> Topic:
        usable = [topics for topics in map(self.topics_of, kinds) if topics]
        if not usable:
            raise SourceError(
                f"{self.name} has no Image or CompressedImage topic, only "
                f"{self._list(list(self.bag.topics))}: record the camera's topic"
            )
        if not name and len(usable[0]) == 1:
            return usable[0][0]
        choices = [topic for topics in usable for topic in topics]
        if name and (topic := self.bag.find(name)) in choices and topic:
            return topic
        kind = "image" if usable[0][0].message_type in IMAGES else "such"
        problem = f"has no images on {name}" if name else f"has several {kind} topics"
        raise SourceError(f"{self.name} {problem}: choose a topic from {self._list(choices)}")

    @staticmethod
    def _list(topics: list[Topic]) -> str:
        return ", ".join(sorted(topic.name for topic in topics))

    def _frames(self) -> Iterator[Frame]:
        if self.topic.message_type not in IMAGES:
            raise SourceError(f"{self.topic.name} holds no pictures: choose an image topic")
        started, felt = False, self._touches()
        for received, message in self.bag.messages(self.topic, self.drops.add):
            try:
                image = decode_image(message)
            except SourceError as error:
                if isinstance(error, WrongStreamError) and not started:
                    raise SourceError(f"{self.name}, {self.topic.name}: {error}") from error
                self.drops.add(str(error))
            else:
                started = True
                self.receipt = Receipt(message.header, received)
                yield Frame(_header_stamp(message) or received, image, touch=felt(received))

    def recorded_tubes(self) -> Iterator[Tubes] | None:
        """Return the observations of a `TubeArray` topic, with epochs counted from 0."""
        return self._at_least_one(self._tubes()) if self.topic.message_type in TUBES else None

    def _tubes(self) -> Iterator[Tubes]:
        last, epoch, felt = None, 0, self._touches()
        for received, message in self.bag.messages(self.topic, self.drops.add):
            try:
                tubes = tubes_record(message)
            except SourceError as error:
                self.drops.add(str(error))
                continue
            if tubes.repeats(last):
                continue
            epoch += tubes.breaks_with(last)
            last, self.receipt = tubes, Receipt(message.header, received)
            yield replace(tubes, epoch=epoch).touched(felt(received))

    def _touches(self) -> Callable[[float], bool | None]:
        """Return what tells, at each frame's time of receipt in turn, `Frame.touch`."""
        topics = [t for t in self.topics_of(FLAGS) if t.name.rpartition("/")[2] == TOUCH]
        if len(topics) > 1:
            LOG.warning(
                "%s: no touch is read, as there are several: %s", self.name, self._list(topics)
            )
        if len(topics) != 1:
            return lambda _: None
        coming = deque((at, flag.data) for at, flag in self.bag.messages(topics[0], LOG.debug))
        touching = False

        def felt(received: float) -> bool:
            nonlocal touching
            began = False  # A tap between two frames counts too.
            while coming and coming[0][0] <= received:
                before, touching = touching, coming.popleft()[1]
                began |= touching and not before
            return touching or began

        return felt

    def beginning(self) -> tuple[float, float]:
        """Return the moment of the first frame, on the camera's clock and on the recorder's."""
        if self.topic.message_type in IMAGES:
            stamp = next(iter(self)).stamp
            received = self.receipt.received if self.receipt else stamp
        else:
            messages = self._at_least_one(self.bag.messages(self.topic, LOG.debug))
            received, message = next(messages)
            stamp = Origin.of(message).seconds
        return stamp, _on_recorder_clock(stamp, received)

    def messages(self, name: str) -> Iterator[tuple[float, Any]]:
        """Yield any topic's messages, each with its time in seconds from the first frame."""
        topic = self.bag.find(name)
        if topic is None:
            raise SourceError(
                f"{self.name} has no messages on {name}: "
                f"choose a topic from {self._list(list(self.bag.topics))}"
            )
        _, origin = self.beginning()
        for received, message in self.bag.messages(topic, LOG.debug):
            yield _on_recorder_clock(_header_stamp(message), received) - origin, message


def _header_stamp(message: Any) -> float:
    """Return the stamp in seconds, or 0 for a message without one."""
    stamp = getattr(getattr(message, "header", None), "stamp", None)
    return to_nanoseconds(stamp) / BILLION if stamp else 0.0


def _on_recorder_clock(stamp: float, received: float) -> float:
    return stamp if stamp and abs(stamp - received) < MAX_LATENCY else received
