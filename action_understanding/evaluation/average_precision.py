"""Average progress precision: frame-wise detection that also needs the right progress."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from action_understanding.boxes import iou

if TYPE_CHECKING:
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


def mean_average_progress_precision(
    truths: Iterable[ActionBox],
    predictions: Iterable[ActionBox],
    margins: Sequence[float] = MARGINS,
) -> dict[float, float]:
    """Return the mAPP at each margin, by equation 4. At margin 1 it is the mean frame-AP.

    The area is the plain sum of precision over the steps in recall, without interpolation, and
    predictions of equal score form one step.
    """
    labelled: dict[str, dict[Hashable, list[ActionBox]]] = defaultdict(lambda: defaultdict(list))
    for truth in truths:
        labelled[truth.action][truth.frame].append(truth)
    predicted: dict[str, list[ActionBox]] = defaultdict(list)
    for prediction in sorted(predictions, key=lambda each: -each.score):
        predicted[prediction.action].append(prediction)
    areas = [_areas(frames, predicted[action], margins) for action, frames in labelled.items()]
    return dict(zip(margins, np.mean(areas, axis=0).tolist(), strict=True)) if areas else {}


def _areas(
    frames: dict[Hashable, list[ActionBox]], ranked: Sequence[ActionBox], margins: Sequence[float]
) -> list[float]:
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
    steps = np.flatnonzero(np.diff([each.score for each in ranked], append=-np.inf))
    areas = []
    for margin in margins:
        matched: set[int] = set()
        hits = []
        for options in candidates:
            free = [truth for truth, error in options if error <= margin and truth not in matched]
            matched.update(free[:1])
            hits.append(len(matched))
        found = np.array(hits, float)[steps]
        areas.append(float(np.diff(found, prepend=0) @ (found / (steps + 1)) / total))
    return areas
