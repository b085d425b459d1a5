"""The progress metrics, from replays. A missed action counts against every one of them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from action_understanding.evaluation.progress.errors import (
    clock_error,
    constant_error,
    model_error,
    mse,
    mse_by_progress,
    mse_by_telicity,
    online_error,
    random_error,
)
from action_understanding.evaluation.progress.forecasts import (
    LEAD_TIMES,
    EventScores,
    LeadScores,
    forecast_at,
    score_events,
)
from action_understanding.evaluation.progress.matching import Row, match_announcements
from action_understanding.evaluation.progress.replay import LATE_STARTS, Replay
from action_understanding.evaluation.statistics import (
    Figure,
    fields_of,
    pooled,
    ratio,
)


@dataclass(frozen=True)
class Baseline:
    """The errors of a naive guess."""

    mse: Figure
    late_mse: Figure
    mse_by_progress: dict[str, Figure]


@dataclass(frozen=True)
class ActionScores:
    """Of one action's rows."""

    actions: int
    found: int
    mse: Figure
    late_mse: Figure
    online_mse: Figure
    clock_mse: Figure
    constant_mse: Figure
    events: dict[str, EventScores]


@dataclass(frozen=True)
class PartialTube:
    """The paper's figure 8: the errors when only this part of each action is seen."""

    from_: float
    to: float
    mse: Figure
    clock: Figure
    constant: Figure


@dataclass(frozen=True)
class ProgressScores:
    """Of one model. docs/evaluation.md describes the figures. `events` pools all after `start`."""

    actions: int
    minutes: float
    found: int
    false: int
    recall: Figure
    precision: Figure
    missed_per_minute: Figure
    false_per_minute: Figure
    false_by_action: dict[str, int]
    start_delay: Figure
    class_right_at_half: Figure
    mse: Figure
    late_mse: Figure
    online_mse: Figure
    baselines: dict[str, Baseline]
    by_action: dict[str, ActionScores]
    mse_by_telicity: dict[str, Figure]
    mse_by_progress: dict[str, Figure]
    online_mse_by_progress: dict[str, Figure]
    partial_tubes: list[PartialTube]
    events: EventScores
    forecast_by_lead: list[LeadScores]

    def layout(self) -> dict[str, Any]:
        """Return the keys of `metrics.json`."""
        return fields_of(self, inline=["events"])


def score_progress(replays: Sequence[Replay]) -> ProgressScores:
    """Return every figure."""
    matched = [match_announcements(replay) for replay in replays]
    rows = [row for own, _ in matched for row in own]
    found = [row for row in rows if row.matches]
    groups, sources = [row.group for row in rows], [r.recording.group for r in replays]
    minutes = [replay.recording.tubes[-1].stamp / 60 for replay in replays]
    hits = np.array([sum(bool(row.matches) for row in own) for own, _ in matched])
    misses = np.array([len(own) for own, _ in matched]) - hits
    false = [len(others) for _, others in matched]
    false_actions = Counter(each.action for _, others in matched for each in others)
    delays = [min(m.start for m in row.matches) - row.takes[0].label.start for row in found]
    guessers = {"clock": clock_error, "constant": constant_error, "random": random_error}
    return ProgressScores(
        actions=len(rows),
        minutes=sum(minutes, 0.0),
        found=len(found),
        false=sum(false),
        recall=pooled(groups, [bool(row.matches) for row in rows]),
        precision=ratio(sources, hits, hits + false),
        missed_per_minute=ratio(sources, misses, minutes),
        false_per_minute=ratio(sources, false, minutes),
        false_by_action=dict(sorted(false_actions.items())),
        start_delay=pooled([row.group for row in found], delays, np.median),
        class_right_at_half=pooled(groups, [_right_at_half(row) for row in rows]),
        mse=mse(rows, model_error),
        late_mse=mse(rows, model_error, LATE_STARTS),
        online_mse=mse(rows, online_error),
        baselines={
            name: Baseline(
                mse(rows, guess), mse(rows, guess, LATE_STARTS), mse_by_progress(rows, guess)
            )
            for name, guess in guessers.items()
        },
        by_action={
            name: _score_action([row for row in rows if row.action == name])
            for name in sorted({row.action for row in rows})
        },
        mse_by_telicity=mse_by_telicity(rows),
        mse_by_progress=mse_by_progress(rows, model_error),
        online_mse_by_progress=mse_by_progress(rows, online_error),
        partial_tubes=[
            _partial_tube(rows, start, end)
            for start in (0.0, *LATE_STARTS)
            for end in (0.25, 0.5, 0.75, 1.0)
            if end > start
        ],
        events=score_events(rows, None),
        forecast_by_lead=[forecast_at(rows, lead) for lead in LEAD_TIMES],
    )


def _right_at_half(row: Row) -> bool:
    votes: Counter[str] = Counter()
    for take in row.takes:
        votes.update(take.halfway)
    return bool(votes) and votes.most_common(1)[0][0] == row.action


def _score_action(rows: Sequence[Row]) -> ActionScores:
    events = sorted((row.takes[0].action.events for row in rows), key=len, reverse=True)
    names = dict.fromkeys(name for chain in events for name in chain[1:])
    return ActionScores(
        actions=len(rows),
        found=sum(bool(row.matches) for row in rows),
        mse=mse(rows, model_error),
        late_mse=mse(rows, model_error, LATE_STARTS),
        online_mse=mse(rows, online_error),
        clock_mse=mse(rows, clock_error),
        constant_mse=mse(rows, constant_error),
        events={name: score_events(rows, name) for name in names},
    )


def _partial_tube(rows: Sequence[Row], start: float, end: float) -> PartialTube:
    guessers = (model_error, clock_error, constant_error)
    return PartialTube(start, end, *(mse(rows, guess, [start], end) for guess in guessers))
