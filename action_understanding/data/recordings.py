"""Joins a label table to the tubes of its sources: who does what, and when."""

from __future__ import annotations

import bisect
import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from action_understanding.boxes import share_inside
from action_understanding.data.extraction import Extraction, extract_all
from action_understanding.data.labels import Label
from action_understanding.errors import SourceError
from action_understanding.records import IDLE, Tubes
from action_understanding.settings import TubeSettings

logger = logging.getLogger(__name__)

PICKING_SECONDS = 0.5
"""People count as there at `start` if they are picked up this soon after it."""

INSIDE = 0.7


@dataclass(frozen=True)
class Instance:
    """One labelled action and those who perform it, who are none if the tube stage saw nobody."""

    label: Label
    actor_ids: tuple[int, ...]


@dataclass(frozen=True)
class Recording:
    """One source's tubes, with stamps from 0, and its actions. Whatever is not listed is idle.

    Attributes:
        unsure: Stretches in which training is not to take anyone for idle.
        weight: How much more often than another recording training draws on it.
    """

    source: Path
    group: str
    tubes: list[Tubes]
    instances: tuple[Instance, ...]
    unsure: tuple[tuple[float, float], ...] = ()
    weight: float = 1.0


def load_recordings(
    labels: Sequence[Label],
    settings: TubeSettings,
    *,
    topic: str | None = None,
    mirrored: bool = False,
    executor: Executor | None = None,
    on_error: Callable[[Path, SourceError], None] | None = None,
) -> list[Recording]:
    """Return one recording for each source, extracting the tubes that are not cached.

    A source that cannot be read goes to `on_error`. Without that, it is raised once the others
    are cached. `topic`, `mirrored` and `executor` are as for extraction.
    """
    by_source: dict[Path, list[Label]] = defaultdict(list)
    for label in labels:
        by_source[label.source].append(label)
    extractions = [Extraction(source, settings, topic, mirrored) for source in by_source]
    recordings = []
    for (source, rows), tubes in zip(
        by_source.items(), extract_all(extractions, executor), strict=True
    ):
        if isinstance(tubes, SourceError):
            if on_error is None:
                raise tubes
            on_error(source, tubes)
            continue
        acted = [row for row in rows if row.action != IDLE]
        if mirrored:
            acted = [_mirror(row, tubes[0].width) for row in acted]
        instances = tuple(Instance(row, pick_actors(row, tubes)) for row in acted)
        recordings.append(Recording(source, rows[0].group, tubes, instances))
    return recordings


def pick_actors(label: Label, recording: Sequence[Tubes]) -> tuple[int, ...]:
    """Return the ids of those whom a row means: in its region at `start`, or else all in view."""
    first = bisect.bisect_left(recording, label.start, key=lambda tubes: tubes.stamp)
    inside: dict[int, float] = {}
    for index in range(first, len(recording)):
        tubes = recording[index]
        if tubes.stamp > label.end or (inside and tubes.stamp > label.start + PICKING_SECONDS):
            break
        for actor in tubes.actors:
            share = share_inside(actor.box, np.array(label.region)) if label.region else 1
            if share > 0.3:
                inside[actor.actor_id] = max(inside.get(actor.actor_id, 0), float(share))
    # A region typed too tight still picks whoever fills it best.
    enough = min(INSIDE, max(inside.values(), default=0))
    return tuple(actor_id for actor_id, share in inside.items() if share >= enough)


def warn_of_doubtful_rows(recordings: Sequence[Recording]) -> None:
    """Name the rows that picked nobody, and those that may have picked bystanders."""
    instances = [instance for recording in recordings for instance in recording.instances]
    if rows := [i.label.row for i in instances if not i.actor_ids]:
        logger.warning(
            "Nobody was seen for rows %s: check their times and regions with `run --video`.",
            ", ".join(map(str, rows)),
        )
    if rows := [i.label.row for i in instances if len(i.actor_ids) > 1 and not i.label.region]:
        logger.warning(
            "Rows %s have no region, so all of the several people in view count as acting: "
            "add x1, y1, x2, y2 where some are bystanders.",
            ", ".join(map(str, rows)),
        )


def _mirror(label: Label, width: int) -> Label:
    if label.region is None:
        return label
    x1, y1, x2, y2 = label.region
    return replace(label, region=(width - x2, y1, width - x1, y2))
