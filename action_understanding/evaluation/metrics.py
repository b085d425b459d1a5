"""Pools the findings of all sources into the content of `metrics.json`."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from action_understanding.evaluation.boxes import DRAWS, score_mapp
from action_understanding.evaluation.examination import Candidate, Findings
from action_understanding.evaluation.progress import Figure, match_announcements, score_in_detail
from action_understanding.evaluation.rows import labelled_part
from action_understanding.evaluation.statistics import bootstrap_interval
from action_understanding.training.intent_labels import ACT_JOINER

DIGITS = 6


def score_candidate(sources: Sequence[Findings], index: int) -> dict[str, Any]:
    """Return every figure of one progress model."""
    replays = [source.progress[index].replay for source in sources]
    groups = [source.group for source in sources]
    scores = score_in_detail(replays)
    for name, figures in (
        ("model", scores),
        ("clock", scores["baselines"]["clock"]),
        ("constant", scores["baselines"]["constant"]),
    ):
        figures.update(score_mapp([s.progress[index].detections[name] for s in sources], groups))
    matched = [match_announcements(replay) for replay in replays]
    found = np.array([sum(bool(row.matches) for row in rows) for rows, _ in matched])
    missed = np.array([len(rows) for rows, _ in matched]) - found
    false = np.array([len(others) for _, others in matched])
    minutes = np.array([source.seconds / 60 for source in sources])
    changes = [sum(source.id_changes) for source in sources]
    return scores | {
        "precision": ratio(found, found + false, groups),
        "missed_per_minute": ratio(missed, minutes, groups),
        "false_per_minute": ratio(false, minutes, groups),
        "id_changes": sum(changes),
        "id_changes_per_action": ratio(changes, [len(s.rows) for s in sources], groups),
    }


def score_delivery(sources: Sequence[Findings]) -> dict[str, Figure]:
    """Return how late recorded results were, and the share of recorded frames that got none."""
    deliveries = [source.delivery for source in sources if source.delivery]
    groups = [source.group for source in sources if source.delivery]

    def latency(percent: int) -> Figure:
        def compute(chosen: Any) -> float:
            return float(
                np.percentile(np.hstack([deliveries[i].latencies for i in chosen]), percent)
            )

        return over_groups(compute, groups)

    dropped, frames = [d.dropped for d in deliveries], [d.frames for d in deliveries]
    return {
        "latency": latency(50),
        "latency_95": latency(95),
        "dropped_frames": ratio(dropped, frames, groups),
    }


def ratio(counts: Any, totals: Any, groups: Sequence[str]) -> Figure:
    """Return the sum of the sources' counts over the sum of their totals."""

    def compute(chosen: Any) -> float:
        total = np.take(totals, chosen).sum()
        return float(np.take(counts, chosen).sum() / total) if total else math.nan

    return over_groups(compute, groups)


def over_groups(compute: Callable[[Any], float], groups: Sequence[str]) -> Figure:
    """Return a statistic of the sources, which `compute` is given by their indices."""
    value = compute(np.arange(len(groups))) if groups else math.nan
    return {"value": value, "interval": bootstrap_interval(groups, compute, DRAWS)}


def remarks(sources: Sequence[Findings], candidates: Sequence[Candidate], act: str) -> list[str]:
    """Name every row that was not scored in full, and say what was done with it."""
    rows: dict[str, list[int]] = defaultdict(list)
    acts = act.split(ACT_JOINER)
    for source in sources:
        for row in source.rows:
            label, texts = row.label, []
            if label.row in source.unrecorded:
                texts.append("the source has no frame at that time. Counted as missed")
            elif not row.actor_ids:
                texts.append("nobody was seen there. Counted as missed")
            elif len(row.actor_ids) > 1 and not label.region:
                texts.append("no region, so each of the several people in view counts as acting")
            for candidate in candidates:
                action = candidate.actions.get(label.action)
                if action not in candidate.model.actions or action is None:
                    fate = "Scored for intent only" if label.action in acts else "Counted as missed"
                    texts.append(f"{candidate.name} does not know {label.action}. {fate}")
                    continue
                kept = labelled_part(action, label).events
                if untimed := [name for name in action.events if name not in kept]:
                    texts.append(
                        f"no time, or one out of order, for {', '.join(untimed)} of {action.name}. "
                        "Scored on the other events, with progress even between them"
                    )
                if extra := [name for name in label.events if name not in action.events]:
                    texts.append(
                        f"{candidate.name} has no {', '.join(extra)} in {action.name}. "
                        "Scored on the other events"
                    )
            for text in dict.fromkeys(texts):
                rows[text].append(label.row)
    notes = [
        f"Row{'s' * (len(numbers) > 1)} {_ranges(numbers)}: {text}."
        for text, numbers in rows.items()
    ]
    if unheard := [source.source.name for source in sources if source.intent is None]:
        notes.append(f"Intent is not scored where it was not recorded: {', '.join(unheard)}.")
    if sources and not any(row.label.action in acts for source in sources for row in source.rows):
        notes.append(f"No row's action is {act}, so intent is judged by its false alarms alone.")
    if len({source.group for source in sources}) == 1:
        notes.append("There is one group, and intervals need two or more.")
    return notes


def _ranges(numbers: Sequence[int]) -> str:
    ordered = np.unique(numbers)
    runs = np.split(ordered, np.flatnonzero(np.diff(ordered) > 1) + 1)
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def for_json(value: Any) -> Any:
    """Round every number, and put None for those that JSON cannot hold."""
    if isinstance(value, dict):
        return {key: for_json(each) for key, each in value.items()}
    if isinstance(value, (list, tuple)):
        return [for_json(each) for each in value]
    if isinstance(value, float):
        return round(float(value), DIGITS) + 0.0 if math.isfinite(value) else None
    return value
