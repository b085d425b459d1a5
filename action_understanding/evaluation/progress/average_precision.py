"""Average progress precision: frame-wise detection that also needs the right progress."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from action_understanding.boxes import iou
from action_understanding.records import Floats

SAME_BOX_IOU = 0.5
MARGINS = tuple(round(0.05 * step, 2) for step in range(1, 21))


@dataclass(frozen=True)
class ActionBox:
    """An action in one frame, labelled or predicted. `frame` is unique over all sources."""

    frame: Hashable
    action: str
    box: Floats
    progress: float
    score: float = 1.0


@dataclass(frozen=True)
class Matches:
    """One action's predictions, once matched. Those of different sources can be pooled.

    Attributes:
        labelled: How many true boxes there are.
        hits: Whether each prediction is right at each margin, as (predictions, margins).
    """

    labelled: int
    scores: Floats
    hits: NDArray[np.bool_]


def match_boxes(
    truths: Iterable[ActionBox],
    predictions: Iterable[ActionBox],
    margins: Sequence[float] = MARGINS,
) -> dict[str, Matches]:
    """Match each action's predictions to its true boxes, the surest first."""
    labelled: dict[str, dict[Hashable, list[ActionBox]]] = defaultdict(lambda: defaultdict(list))
    for truth in truths:
        labelled[truth.action][truth.frame].append(truth)
    predicted: dict[str, list[ActionBox]] = defaultdict(list)
    for prediction in sorted(predictions, key=lambda each: -each.score):
        predicted[prediction.action].append(prediction)
    return {
        action: _match(labelled[action], predicted[action], margins)
        for action in sorted({*labelled, *predicted})
    }


def mean_areas(sources: Iterable[Mapping[str, Matches]]) -> Floats | None:
    """Return the mAPP at each margin over several sources, or None if nothing is labelled.

    This is equation 4, and at margin 1 the mean frame-AP. The area is the plain sum of precision
    over the steps in recall, without interpolation, and predictions of equal score form one step.
    """
    by_action = defaultdict(list)
    for source in sources:
        for action, detections in source.items():
            by_action[action].append(detections)
    areas = []
    for parts in by_action.values():
        if total := sum(part.labelled for part in parts):
            scores = np.concatenate([part.scores for part in parts])
            order = np.argsort(-scores, kind="stable")
            steps = np.flatnonzero(np.diff(scores[order], append=-np.inf))
            found = np.concatenate([part.hits for part in parts])[order].cumsum(axis=0)[steps]
            precision = found / (steps[:, None] + 1)
            areas.append((np.diff(found, axis=0, prepend=0) * precision).sum(axis=0) / total)
    return np.asarray(np.mean(areas, axis=0)) if areas else None


def _match(
    frames: dict[Hashable, list[ActionBox]], ranked: Sequence[ActionBox], margins: Sequence[float]
) -> Matches:
    total = sum(map(len, frames.values()))
    candidates = []
    for prediction in ranked:
        overlaps = [
            (float(iou(t.box, prediction.box)), t) for t in frames.get(prediction.frame, ())
        ]
        overlaps.sort(key=lambda pair: -pair[0])
        candidates.append(
            [
                (id(t), abs(t.progress - prediction.progress))
                for o, t in overlaps
                if o >= SAME_BOX_IOU
            ]
        )
    hits = np.zeros((len(ranked), len(margins)), bool)
    for column, margin in enumerate(margins):
        matched: set[int] = set()
        for row, options in enumerate(candidates):
            free = [truth for truth, error in options if error <= margin and truth not in matched]
            matched.update(free[:1])
            hits[row, column] = bool(free)
    return Matches(total, np.array([each.score for each in ranked], float), hits)
