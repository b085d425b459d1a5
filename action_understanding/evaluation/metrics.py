"""Pools the findings of all sources into the content of `metrics.json`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from action_understanding.data.acts import ACT_JOINER
from action_understanding.evaluation.examination import Candidate, Findings
from action_understanding.evaluation.progress.boxes import PREDICTORS, BoxScores, score_mapp
from action_understanding.evaluation.progress.rows import labelled_part
from action_understanding.evaluation.progress.scores import ProgressScores, score_progress
from action_understanding.evaluation.statistics import (
    Figure,
    fields_of,
    pooled,
    ratio,
)


@dataclass(frozen=True)
class CandidateScores:
    """Every figure of one progress model. `boxes` holds the model's own and two baselines'."""

    model: str
    progress: ProgressScores
    boxes: dict[str, BoxScores]
    id_changes: int
    id_changes_per_action: Figure

    def layout(self) -> dict[str, Any]:
        """Return the keys of `metrics.json`."""
        named = fields_of(self, inline=["progress"])
        for name, scores in named.pop("boxes").items():
            named["baselines"].get(name, named).update(fields_of(scores))
        return named


@dataclass(frozen=True)
class DeliveryScores:
    """How late recorded results were, and the share of recorded frames that got none."""

    latency: Figure
    latency_95: Figure
    dropped_frames: Figure


def score_candidate(name: str, sources: Sequence[Findings], index: int) -> CandidateScores:
    """Score the progress model that has this place in each source's findings."""
    own, groups = [s.progress[index] for s in sources], [s.group for s in sources]
    changes = [sum(source.id_changes) for source in sources]
    return CandidateScores(
        name,
        score_progress([each.replay for each in own]),
        {p: score_mapp([each.detections[p] for each in own], groups) for p in PREDICTORS},
        sum(changes),
        ratio(groups, changes, [len(source.rows) for source in sources]),
    )


def score_delivery(sources: Sequence[Findings]) -> DeliveryScores:
    """Score the sources whose results were recorded."""
    deliveries = [source.delivery for source in sources if source.delivery]
    groups = [source.group for source in sources if source.delivery]
    latencies = [delivery.latencies for delivery in deliveries]
    return DeliveryScores(
        pooled(groups, latencies, np.median),
        pooled(groups, latencies, lambda seconds: np.percentile(seconds, 95)),
        ratio(groups, [d.dropped for d in deliveries], [d.frames for d in deliveries]),
    )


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
