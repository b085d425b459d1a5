"""Turn a table's rows into checked labels."""

from __future__ import annotations

import logging
import math
import os
import re
import unicodedata
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from scipy.cluster.hierarchy import DisjointSet

from action_understanding.data.labels.cells import (
    decimal_mark,
    grouping_mark,
    is_blank,
    normalise_name,
    parse_number,
    parse_time,
)
from action_understanding.data.labels.table import REQUIRED, Row, read_rows
from action_understanding.data.labels.triggers import Trigger
from action_understanding.errors import LabelError, SourceError
from action_understanding.records import IDLE
from action_understanding.sources import is_bag, open_source

LOG = logging.getLogger(__name__)

REGION = ("x1", "y1", "x2", "y2")

MAX_SECONDS = 7 * 24 * 3600
"""A larger time is a header stamp, and not a time from the first frame."""

END_TOLERANCE = 1.0
"""Seconds by which a label may outlast its video, since people round times."""

_NEVER_EVENTS = re.compile(
    r"#.*|unnamed.*|(.*_)?id|notes?|comments?|description|index|actor|person|subject"
    r"|duration|length|confidence|score|fps"
)
_NOT_AN_EVENT = "if the column is not an event, start its name with #"


@dataclass(frozen=True)
class Label:
    """One action performed. Times are seconds from the source's first frame.

    Attributes:
        row: The row's number, as a spreadsheet shows it.
        source: The absolute path of a video or bag.
        end: Infinite for a `none` row without times.
        events: The action's own events in time order, without `start` and `end`.
        region: x1, y1, x2, y2 in pixels, which picks the actors at `start`.
        group: What a split never cuts through; by default the source, relative to the table.
            Groups that share a source are one, named as in `ana+ben`.
    """

    row: int
    source: Path
    action: str
    start: float
    end: float
    events: Mapping[str, float]
    region: tuple[float, float, float, float] | None
    group: str


def read_labels(path: str | Path, topic: str | None = None) -> list[Label]:
    """Read and check a label table.

    Args:
        path: A CSV file.
        topic: The image topic whose first frame is time 0. It is needed only for events that come
            from a topic, in bags with several cameras.
    """
    rows = read_rows(Path(path))
    reader = _Reader(rows, topic)
    labels = [reader.label(row) for row in rows]
    return _join_groups(labels, {normalise_name(row["group"]) for row in rows})


def _join_groups(labels: list[Label], typed: set[str]) -> list[Label]:
    """Make one group of those that share a source, since a split cannot cut through a source."""
    joined = DisjointSet(label.group for label in labels)
    first: dict[Path, str] = {}
    for label in labels:
        joined.merge(first.setdefault(label.source, label.group), label.group)
    names: dict[str, str] = {}
    for groups in joined.subsets():
        names |= dict.fromkeys(groups, "+".join(sorted(groups & typed or groups)))
    return [replace(label, group=names[label.group]) for label in labels]


def _event_columns(rows: list[Row]) -> list[str]:
    """Return the extra columns that mostly hold times, so that a typo in one is reported."""
    events = []
    for column in dict.fromkeys(name for row in rows for name in row.cells):
        if column in (*REQUIRED, *REGION, "group") or _NEVER_EVENTS.fullmatch(column):
            continue
        cells = [row[column] for row in rows if not is_blank(row[column])]
        times = sum(parse_time(cell) is not None or bool(Trigger.parse(cell)) for cell in cells)
        if cells and 2 * times >= len(cells):
            events.append(column)
        elif cells:
            LOG.info("%s: column %s does not hold times, and is ignored", rows[0].path, column)
    return events


class _Reader:
    """Reads one table's rows, opening each source as seldom as it can."""

    def __init__(self, rows: list[Row], topic: str | None) -> None:
        self._topic = topic
        self._folder = rows[0].path.parent.resolve()
        self._events = _event_columns(rows)
        numeric = ("start", "end", *REGION, *self._events)
        self._decimal_marks = {decimal_mark(row[name]) for row in rows for name in numeric} - {""}
        self._durations: dict[Path, float] = {}
        self._triggered: dict[tuple[Path, Trigger], list[float]] = {}

    def label(self, row: Row) -> Label:
        source = self._source(row)
        action = normalise_name(row["action"])
        if not action:
            raise row.error("action", f"it is empty: name the action, or write {IDLE}")
        start, end = self._span(row, source, idle=action == IDLE)
        events = {
            name: self._event(row, name, source, start, end)
            for name in self._events
            if not is_blank(row[name])
        }
        return Label(
            row=row.number,
            source=source,
            action=action,
            start=start,
            end=end,
            events=dict(sorted(events.items(), key=lambda event: event[1])),
            region=self._region(row),
            group=normalise_name(row["group"]) or os.path.relpath(source, self._folder),
        )

    def _source(self, row: Row) -> Path:
        text = row["source"]
        if not text or "\0" in text:
            raise row.error("source", "it is empty: name a video or bag in every row")
        # Windows separates folders with backslashes, and macOS splits accents from their letters.
        for spelling in (text, unicodedata.normalize("NFC", text.replace("\\", "/"))):
            path = self._folder / os.path.expanduser(spelling)  # noqa: PTH111 - never raises
            if os.access(path, os.F_OK):
                return path.resolve()
        raise row.error(
            "source", f"{text!r} does not exist: give a video or bag, relative to {self._folder}"
        )

    def _span(self, row: Row, source: Path, *, idle: bool) -> tuple[float, float]:
        start, end = (
            0.0 if idle and is_blank(row[name]) else self._time(row, name)
            for name in ("start", "end")
        )
        if idle and end == 0:
            end = math.inf
        if end <= start:
            raise row.error("end", f"{end:g} s is not after start, {start:g} s: correct one")
        duration = self._duration(source)
        late = "start" if start >= duration else "end"
        if start >= duration or (not idle and end > duration + END_TOLERANCE):
            raise row.error(
                late,
                f"{row[late]} is past the end of {source.name}, at {duration:.2f} s: "
                "give seconds from its first frame",
            )
        return start, end

    def _duration(self, source: Path) -> float:
        """Return a video's length. A bag's stamps are known only when all of it has been read."""
        if source not in self._durations:
            self._durations[source] = math.inf
            # Whoever reads the frames reports a bad source, and can go on with the others.
            with suppress(SourceError):
                if not is_bag(source):
                    with open_source(source) as video:
                        self._durations[source] = video.duration or math.inf
        return self._durations[source]

    def _time(self, row: Row, column: str) -> float:
        text = row[column]
        time = parse_time(text)
        if time is None:
            problem = f"{text!r} is not a time" if text else "it is empty"
            raise row.error(column, f"{problem}: give seconds, such as 62.5 or 1:02.5")
        if not 0 <= time <= MAX_SECONDS:
            raise row.error(column, f"{text} is out of range: give seconds from the first frame")
        self._check_mark(row, column)
        return time

    def _check_mark(self, row: Row, column: str) -> None:
        mark = grouping_mark(row[column])
        if mark and self._decimal_marks - {mark}:
            raise row.error(
                column,
                f"{row[column]} could be thousands or a decimal: "
                "use one decimal mark throughout, and no thousands separator",
            )

    def _event(self, row: Row, column: str, source: Path, start: float, end: float) -> float:
        span = f"the action, {start:g} to {end:g} s"
        if trigger := Trigger.parse(row[column]):
            try:
                times = self._trigger_times(source, trigger)
            except (LabelError, SourceError) as error:
                raise row.error(column, str(error)) from error
            for time in times:
                if start <= time <= end:
                    return time
            nearest = min(times, key=lambda time: abs(time - (start + end) / 2), default=None)
            when = "never does" if nearest is None else f"does at {nearest:.2f} s"
            raise row.error(
                column,
                f"{row[column]} does not turn true within {span} (it {when}): "
                "correct the times or the condition, or type the event's time",
            )
        time = self._time(row, column)
        if not start <= time <= end:
            raise row.error(column, f"{time:g} s is outside {span}: correct it or, {_NOT_AN_EVENT}")
        return time

    def _trigger_times(self, source: Path, trigger: Trigger) -> list[float]:
        from action_understanding.sources.bag_source import BagSource

        if not is_bag(source):
            raise LabelError(f"{source.name} has no topics: type a time or, {_NOT_AN_EVENT}")
        if (source, trigger) not in self._triggered:
            with closing(BagSource(source, self._topic)) as bag:
                times = trigger.times(bag.messages(trigger.topic))
            self._triggered[source, trigger] = [round(time, 6) for time in times]
        return self._triggered[source, trigger]

    def _region(self, row: Row) -> tuple[float, float, float, float] | None:
        if all(is_blank(row[name]) for name in REGION):
            return None
        corners = []
        for name in REGION:
            if (value := parse_number(row[name])) is None:
                raise row.error(
                    name, f"{row[name]!r} is not a number: give all of x1, y1, x2, y2 or none"
                )
            self._check_mark(row, name)
            corners.append(value)
        x1, y1, x2, y2 = corners
        if x2 <= x1 or y2 <= y1:
            raise row.error(
                "x2" if x2 <= x1 else "y2",
                "the region is empty: give its top left corner, then its bottom right",
            )
        if max(corners) <= 1:
            raise row.error("x2", "the region is within one pixel: give pixels, not fractions")
        return x1, y1, x2, y2
