"""The nodes' topics as a rosbag2 in MCAP, with the type definitions inside and no picture."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rosbags.rosbag2 import StoragePlugin, Writer

from action_understanding.errors import OutputError
from action_understanding.interfaces.bag_types import PREFIX, message_types, typestore
from action_understanding.interfaces.building import MessageBuilder
from action_understanding.interfaces.origin import BILLION, Origin, stamp_fields, to_nanoseconds
from action_understanding.records import ActorProgress, Result
from action_understanding.sources.source import Receipt

TOPICS = {
    "TubeArray": "/action_tubes",
    "ActionEvent": "/action_events",
    "ActionProgressArray": "/action_progress",
    "HiddenIntentArray": "/hidden_intent",
}
VIDEO_FRAME_ID = "camera"


class BagWriter:
    """Writes each frame's result as the messages that the nodes would publish."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._builder = MessageBuilder(message_types())
        self._running: dict[int, ActorProgress] = {}
        self._connections = {
            PREFIX + name: writer.add_connection(topic, PREFIX + name, typestore=typestore())
            for name, topic in TOPICS.items()
        }

    def write(self, result: Result, receipt: Receipt | None = None) -> None:
        """Add one result, under the header of the message that it came from, if there was one."""
        origin, build = _origin(result, receipt), self._builder
        running = {actor.action_id: actor for actor in result.progress.actors if actor.action_id}
        last_seen, self._running = self._running | running, running
        for message in (
            build.tubes_message(result.tubes, origin),
            *(
                build.event_message(event, last_seen.get(event.action_id), origin)
                for event in result.progress.events
            ),
            build.progress_message(result.progress, origin),
            build.intent_message(result.intent, origin),
        ):
            data = typestore().serialize_cdr(message, message.__msgtype__)
            connection = self._connections[message.__msgtype__]
            self._writer.write(connection, to_nanoseconds(origin.received), data)


def _origin(result: Result, receipt: Receipt | None) -> Origin:
    types = message_types()

    def time(nanoseconds: int) -> Any:
        return types.Time(**stamp_fields(nanoseconds))

    stamp, frame_id = round(result.tubes.stamp * BILLION), VIDEO_FRAME_ID
    received = stamp
    if receipt:
        stamp, frame_id = to_nanoseconds(receipt.header.stamp), receipt.header.frame_id
        received = round(receipt.received * BILLION) if stamp else received
    header = types.Header(stamp=time(stamp), frame_id=frame_id)
    return Origin(header, time(received), result.tubes.epoch)


@contextmanager
def write_bag(path: Path) -> Iterator[BagWriter]:
    """Yield the writer of a new folder, which appears at `path` if the block succeeds."""
    if path.exists() or path.is_symlink():
        raise OutputError(f"{path} exists, and a bag is never replaced: name a new folder")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch = TemporaryDirectory(".partial", f".{path.name}.", path.parent)
    except OSError as error:
        raise OutputError(f"cannot write {path} ({error.strerror}): choose another path") from error
    with scratch:
        # The files are named after their folder.
        partial = Path(scratch.name, path.name)
        with Writer(partial, version=9, storage_plugin=StoragePlugin.MCAP) as writer:
            yield BagWriter(writer)
        partial.rename(path)
