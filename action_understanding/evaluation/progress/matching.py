"""Which published action finds which labelled one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from action_understanding.evaluation.progress.replay import Announcement, Replay, Take
from action_understanding.tubes.tracking.linking import assign

FOUND_IOU = 0.3


@dataclass(frozen=True)
class Row:
    """One labelled action: each actor's take, and the announcements that match them."""

    group: str
    takes: list[Take]
    matches: list[Announcement]

    @property
    def action(self) -> str:
        """The labelled action's name."""
        return self.takes[0].action.name


type Span = tuple[Hashable, float, float]
"""Who does what, and from when to when."""


def pair_up(true: Sequence[Span], said: Sequence[Span]) -> dict[int, int]:
    """Return, for each true span that is found, the place of the one that finds it."""
    overlap = np.zeros((len(true), len(said)))
    by_kind = defaultdict(list)
    for column, (kind, start, end) in enumerate(said):
        by_kind[kind].append((column, start, end))
    for row, (kind, start, end) in enumerate(true):
        for column, first, last in by_kind[kind]:
            shared = min(end, last) - max(start, first)
            overlap[row, column] = shared / (max(end, last) - min(start, first))
    return assign(1 - overlap, 1 - FOUND_IOU + 1e-9)


def match_announcements(replay: Replay) -> tuple[list[Row], list[Announcement]]:
    """Pair takes with announcements one to one, and return the rows and the false starts."""
    pairs = pair_up(
        [((t.actor_id, t.action.name), t.label.start, t.label.end) for t in replay.takes],
        [((a.actor_id, a.action), a.start, a.end) for a in replay.announcements],
    )
    rows: dict[int, Row] = {}
    for index, take in enumerate(replay.takes):
        row = rows.setdefault(id(take.label), Row(replay.recording.group, [], []))
        row.takes.append(take)
        if index in pairs:
            row.matches.append(replay.announcements[pairs[index]])
    used = set(pairs.values())
    return list(rows.values()), [a for i, a in enumerate(replay.announcements) if i not in used]
