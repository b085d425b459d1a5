"""Which published action finds which labelled one."""

from __future__ import annotations

from collections import defaultdict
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


def match_announcements(replay: Replay) -> tuple[list[Row], list[Announcement]]:
    """Pair takes with announcements one to one, and return the rows and the false starts."""
    overlap = np.zeros((len(replay.takes), len(replay.announcements)))
    by_kind = defaultdict(list)
    for column, announcement in enumerate(replay.announcements):
        by_kind[announcement.actor_id, announcement.action].append((column, announcement))
    for index, take in enumerate(replay.takes):
        for column, said in by_kind[take.actor_id, take.action.name]:
            starts, ends = (said.start, take.label.start), (said.end, take.label.end)
            overlap[index, column] = (min(ends) - max(starts)) / (max(ends) - min(starts))
    pairs = assign(1 - overlap, 1 - FOUND_IOU + 1e-9)
    rows: dict[int, Row] = {}
    for index, take in enumerate(replay.takes):
        row = rows.setdefault(id(take.label), Row(replay.recording.group, [], []))
        row.takes.append(take)
        if index in pairs:
            row.matches.append(replay.announcements[pairs[index]])
    used = set(pairs.values())
    return list(rows.values()), [a for i, a in enumerate(replay.announcements) if i not in used]
