"""Read a bag's file front to back, without the index that a power loss leaves unwritten.

Each scan yields what is whole, skips a damaged chunk, and ends quietly where the file does.
"""

from __future__ import annotations

import bz2
import io
import sqlite3
import struct
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any, BinaryIO

from lz4.frame import LZ4FrameDecompressor  # type: ignore[import-untyped]
from rosbags.typesys.msg import normalize_msgtype

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["SCANS", "Record", "Topic", "zstd"]

MAX_RECORD_BYTES = 1 << 30
"""A length beyond this is taken for damage, and no memory is spent on it."""

_DECOMPRESSORS: dict[bytes, Callable[[], Any]] = {
    b"zstd": zstd.ZstdDecompressor,
    b"lz4": LZ4FrameDecompressor,
    b"bz2": bz2.BZ2Decompressor,
}
_DAMAGE = (EOFError, KeyError, OSError, RuntimeError, ValueError, struct.error, zstd.ZstdError)


@dataclass(frozen=True)
class Topic:
    """A topic and its type. `definition` is the type's text, if the bag holds it."""

    name: str
    message_type: str
    definition: str = field(default="", compare=False)


type Record = tuple[Topic, int, bytes]
"""A topic, the time of receipt in nanoseconds, and a serialised message."""


def _number(stream: BinaryIO, layout: str) -> int:
    return int(struct.unpack(layout, stream.read(struct.calcsize(layout)))[0])


def _block(stream: BinaryIO, layout: str = "<I", *, whole: bool = True) -> bytes:
    """Read a length, then that many bytes."""
    size = _number(stream, layout)
    if size > MAX_RECORD_BYTES:
        raise EOFError
    data = stream.read(size)
    if whole and len(data) < size:
        raise EOFError
    return data


def _unpack_chunk(compression: bytes, data: bytes) -> BinaryIO:
    """Return as much of a chunk as there is. Streaming decompressors accept a missing end."""
    if compression in (b"", b"none"):
        return io.BytesIO(data)
    with suppress(*_DAMAGE):
        return io.BytesIO(_DECOMPRESSORS[compression]().decompress(data, MAX_RECORD_BYTES))
    return io.BytesIO()


def scan_mcap(path: Path) -> Iterator[Record]:
    """Yield the messages of an MCAP file, in the order written."""
    magic = b"\x89MCAP0\r\n"
    schema, channel, message, chunk = 3, 4, 5, 6
    types: dict[int, tuple[str, str]] = {}
    topics: dict[int, Topic] = {}

    def walk(stream: BinaryIO, *, outer: bool) -> Iterator[Record]:
        with suppress(*_DAMAGE):
            while kind := _number(stream, "B"):
                body = io.BytesIO(_block(stream, "<Q", whole=kind != chunk))
                if kind == schema:
                    key, name, _ = _number(body, "<H"), _block(body), _block(body)
                    types[key] = name.decode(), _block(body).decode()
                elif kind == channel:
                    key, schema_key = _number(body, "<H"), _number(body, "<H")
                    topics[key] = Topic(_block(body).decode(), *types.get(schema_key, ("", "")))
                elif kind == message:
                    key, received = struct.unpack("<H4xQ8x", body.read(22))
                    if key in topics:
                        yield topics[key], received, body.read()
                elif kind == chunk and outer:
                    body.seek(28)
                    content = _unpack_chunk(_block(body), _block(body, "<Q", whole=False))
                    yield from walk(content, outer=False)

    with path.open("rb") as file:
        if file.read(len(magic)) == magic:
            yield from walk(file, outer=True)


def _ros1_fields(data: bytes) -> dict[bytes, bytes]:
    stream = io.BytesIO(data)
    fields = {}
    while stream.tell() < len(data):
        name, _, value = _block(stream).partition(b"=")
        fields[name] = value
    return fields


def scan_ros1(path: Path) -> Iterator[Record]:
    """Yield the messages of a ROS 1 bag, in the order written."""
    magic = b"#ROSBAG V2.0\n"
    message, chunk, connection = b"\2", b"\5", b"\7"
    topics: dict[bytes, Topic] = {}

    def walk(stream: BinaryIO, *, outer: bool) -> Iterator[Record]:
        with suppress(*_DAMAGE):
            while header := _ros1_fields(_block(stream)):
                kind = header[b"op"]
                data = _block(stream, whole=kind != chunk)
                if kind == connection:
                    about = _ros1_fields(data)
                    topics[header[b"conn"]] = Topic(
                        header[b"topic"].decode(),
                        normalize_msgtype(about[b"type"].decode()),
                        about[b"message_definition"].decode(),
                    )
                elif kind == message and header[b"conn"] in topics:
                    seconds, nanoseconds = struct.unpack("<II", header[b"time"])
                    yield topics[header[b"conn"]], seconds * 10**9 + nanoseconds, data
                elif kind == chunk and outer:
                    # The recorder fills in a chunk's length only when it closes the chunk.
                    data = data or stream.read(MAX_RECORD_BYTES // 16)
                    yield from walk(_unpack_chunk(header[b"compression"], data), outer=False)

    with path.open("rb") as file:
        if file.read(len(magic)) == magic:
            yield from walk(file, outer=True)


def scan_sqlite(path: Path) -> Iterator[Record]:
    """Yield the messages of a rosbag2 database, in the order written."""
    records = _sqlite_records(path)
    # SQLite pads a page that was cut with zeros, which could pass for the last message's end.
    cut_within_page = path.stat().st_size % 4096
    return (record for record, _ in pairwise(records)) if cut_within_page else records


def _sqlite_records(path: Path) -> Iterator[Record]:
    address = f"{path.absolute().as_uri()}?immutable=1"
    with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(address, uri=True)) as database:
        # Without this, SQLite refuses a file that is shorter than its header says.
        database.execute("PRAGMA writable_schema = ON")
        definitions = {}
        with suppress(sqlite3.DatabaseError):
            query = "SELECT topic_type, encoded_message_definition FROM message_definitions"
            definitions = dict(database.execute(query))
        topics = {
            key: Topic(name, kind, definitions.get(kind, ""))
            for key, name, kind in database.execute("SELECT id, name, type FROM topics")
        }
        query = "SELECT topic_id, timestamp, data FROM messages ORDER BY id"
        for key, received, data in database.execute(query):
            if key in topics and isinstance(data, bytes):
                yield topics[key], received, data


SCANS: dict[str, Callable[[Path], Iterator[Record]]] = {
    ".mcap": scan_mcap,
    ".db3": scan_sqlite,
    ".bag": scan_ros1,
}
