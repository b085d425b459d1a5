"""Turn a table's rows into checked labels."""

from __future__ import annotations

import logging
import math
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from action_understanding.labels.cells import is_blank, normalise_name, parse_number, parse_time
from action_understanding.labels.table import REQUIRED, Row, read_rows
from action_understanding.records import IDLE

LOG = logging.getLogger(__name__)

REGION = ("x1", "y1", "x2", "y2")


@dataclass(frozen=True)
class Label:
    """One action performed. Times are seconds from the source's first frame."""

    row: int
    source: Path
    action: str
    start: float
    end: float
    events: Mapping[str, float]
    region: tuple[float, float, float, float] | None
    group: str


def read_labels(path: str | Path) -> list[Label]:
    """Read a label table."""
    return [_label(row) for row in read_rows(Path(path))]


def _label(row: Row) -> Label:
    source = (row.path.parent / row["source"]).resolve()
    if not source.exists():
        raise row.error("source", f"{source} does not exist")
    action = normalise_name(row["action"])
    start, end = parse_time(row["start"]), parse_time(row["end"])
    if action == IDLE:
        start, end = start or 0.0, end or math.inf
    if start is None or end is None or end <= start:
        raise row.error("end", "give a start and a later end")
    events = {
        name: time
        for name, cell in row.cells.items()
        if name not in (*REQUIRED, *REGION, "group") and (time := parse_time(cell)) is not None
    }
    x1, y1, x2, y2 = (parse_number(row[name]) or 0.0 for name in REGION)
    return Label(
        row.number,
        source,
        action,
        start,
        end,
        dict(sorted(events.items(), key=lambda item: item[1])),
        None if is_blank(row["x1"]) else (x1, y1, x2, y2),
        normalise_name(row["group"]) or os.path.relpath(source, row.path.parent.resolve()),
    )
