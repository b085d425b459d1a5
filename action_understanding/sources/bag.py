"""The messages in a ROS 1 or ROS 2 bag, read without ROS."""

from __future__ import annotations

import re
import shutil
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rosbags import rosbag1, rosbag2
from rosbags.serde import SerdeError
from rosbags.typesys import (
    Stores,
    TypesysError,
    get_types_from_idl,
    get_types_from_msg,
    get_typestore,
)
from rosbags.typesys.store import Typestore

from action_understanding.errors import SourceError
from action_understanding.interfaces.bag_types import FIRST_DEFINITIONS, typestore
from action_understanding.sources.bag_files import bag_files, storage_suffix
from action_understanding.sources.recovery import SCANS, Topic, zstd
from action_understanding.sources.source import LOG

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


class Bag:
    """A bag of one or more files, open until `close`.

    Attributes:
        files: Its storage files.
        topics: The number of messages on each topic that has any.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.files = bag_files(path)
        try:
            with ExitStack() as resources:
                self._parts = [_Part(file, resources) for file in self.files]
                self._resources = resources.pop_all()
        except (OSError, sqlite3.Error, zstd.ZstdError) as error:
            raise SourceError(
                f"cannot read {path} ({error}): check the file, and the free space in TMPDIR"
            ) from error
        self.topics: Counter[Topic] = sum((part.topics for part in self._parts), Counter())
        if not self.topics:
            self.close()
            raise SourceError(f"{path} is empty, damaged or not a bag: record it again")

    def find(self, name: str) -> Topic | None:
        """Return the topic of that name, given with or without its leading slash."""
        return next((t for t in self.topics if t.name.lstrip("/") == name.lstrip("/")), None)

    def messages(
        self, topic: Topic, on_damage: Callable[[str], None]
    ) -> Iterator[tuple[float, Any]]:
        """Yield a topic's times of receipt and messages. Damaged ones go to `on_damage`."""
        ros1 = storage_suffix(self.files[0]) == ".bag"
        types = self._types(topic)
        deserialise = types.deserialize_ros1 if ros1 else types.deserialize_cdr
        for part in self._parts:
            for received, data in part.records(topic):
                try:
                    packed = not ros1 and data[:4] == _ZSTD_MAGIC
                    message = deserialise(
                        zstd.decompress(data) if packed else data, topic.message_type
                    )
                except (SerdeError, zstd.ZstdError):
                    on_damage(f"a message on {topic.name} is damaged")
                else:
                    yield received / 10**9, message

    def close(self) -> None:
        """Close the files, and remove any unpacked copies."""
        self._resources.close()

    def _types(self, topic: Topic) -> Typestore:
        with suppress(KeyError, TypesysError):
            return _embedded_types(topic)
        # Every distribution after Humble puts the definitions into its bags.
        types = typestore(FIRST_DEFINITIONS)
        if topic.message_type not in types.types:
            raise SourceError(
                f"{self.path} does not define {topic.message_type}, the type of {topic.name}: "
                "use a topic of a standard type, or record with Jazzy or later"
            )
        return types


def _embedded_types(topic: Topic) -> Typestore:
    """Parse the bag's own definition. KeyError means that it is missing or incomplete."""
    types = get_typestore(Stores.EMPTY)
    if re.search(r"^\s*module \w+\s*\{", topic.definition, re.MULTILINE):
        for text in filter(str.strip, re.split(r"={80}\nIDL: .*\n", topic.definition)):
            types.register(get_types_from_idl(text))
    elif topic.definition:
        types.register(get_types_from_msg(topic.definition, topic.message_type))
    types.get_msgdef(topic.message_type)
    return types


class _Part:
    """One storage file, read through its index or, where that fails, front to back.

    On a damaged file rosbags lets through the errors of struct, SQLite and three decompressors,
    among others, so any exception from it counts as damage.
    """

    def __init__(self, file: Path, resources: ExitStack) -> None:
        self._file = file
        self._path = _readable_copy(file, resources)
        self._scan = SCANS[storage_suffix(file)]
        self._reader: rosbag1.Reader | rosbag2.Reader | None = None
        self.topics: Counter[Topic] = Counter()
        try:
            kind = rosbag1.Reader if storage_suffix(file) == ".bag" else rosbag2.Reader
            self._reader = kind(self._path)
            self._reader.open()
        except Exception:
            self._reader = None
            self._count_by_scanning()
        else:
            resources.callback(self._reader.close)
            for entry in self._reader.connections:
                self.topics[Topic(entry.topic, entry.msgtype, entry.msgdef.data)] += entry.msgcount

    def _count_by_scanning(self) -> None:
        first = last = 0
        for topic, last, _ in self._scan(self._path):
            first = first if self.topics else last
            self.topics[topic] += 1
        LOG.warning(
            "%s is cut short or damaged: recovered %d messages, covering %.1f s",
            *(self._file, self.topics.total(), (last - first) / 10**9),
        )

    def records(self, topic: Topic) -> Iterator[tuple[int, bytes]]:
        """Yield a topic's times of receipt, in nanoseconds, and its serialised messages."""
        if not self.topics[topic]:
            return
        count = 0
        if self._reader:
            entries = [e for e in self._reader.connections if Topic(e.topic, e.msgtype) == topic]
            with suppress(Exception):
                for _, received, data in self._reader.messages(entries):
                    count += 1
                    yield received, data
                return
        scanned = (record for record in self._scan(self._path) if record[0] == topic)
        for _, received, data in islice(scanned, count, None):
            count += 1
            yield received, data
        if count < self.topics[topic]:
            LOG.warning(
                "%s is damaged: read %d of %d messages on %s",
                *(self._file, count, self.topics[topic], topic.name),
            )


def _readable_copy(file: Path, resources: ExitStack) -> Path:
    """Return the file or, if it is compressed or has changes pending, a plain temporary copy."""
    journal = file.with_name(f"{file.name}-wal")
    pending = journal.is_file() and journal.stat().st_size > 0
    if file.suffix.lower() != ".zstd" and not pending:
        return file
    copy = Path(resources.enter_context(TemporaryDirectory()), f"copy{storage_suffix(file)}")
    if pending:
        shutil.copyfile(file, copy)
        shutil.copyfile(journal, f"{copy}-wal")
        with closing(sqlite3.connect(copy)) as database:
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    else:
        with zstd.open(file) as packed, copy.open("wb") as plain, suppress(EOFError):
            # A full `read` that meets the cut throws away what it has unpacked so far.
            plain.writelines(iter(packed.read1, b""))
    return copy
