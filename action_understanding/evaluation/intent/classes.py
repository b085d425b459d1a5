"""Scores of an intent model: the paper's metrics, AUROC and calibration."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from action_understanding.evaluation.statistics import (
    FINE_DRAWS,
    Figure,
    Indices,
    defined,
    over_groups,
)
from action_understanding.intent.network import CLASSES, HIDDEN, NORMAL
from action_understanding.records import Floats

type Labels = NDArray[np.integer[Any]]

CALIBRATION_BINS = 10


class ClassMetrics[T](NamedTuple):
    """Macro averages are over the classes that occur.

    The Average Hidden Effect (equation 6) is over the hidden moments. AUROC and calibration error
    are of hidden plus overt.
    """

    accuracy: T
    precision: T
    recall: T
    f1: T
    ahe: T
    ahe_signed: T
    auroc: T
    calibration_error: T


@dataclass(frozen=True)
class ClassScores:
    """A model's figures, beside those of one that always answers with the classes' shares."""

    moments: dict[str, int]
    model: ClassMetrics[Figure]
    chance: ClassMetrics[float | None]

    def layout(self) -> dict[str, Any]:
        """Return the keys of `metrics.json` and of model files."""
        others = {"moments": self.moments, "chance": self.chance._asdict()}
        return intervals_apart(self.model._asdict()) | others


def intervals_apart(figures: Mapping[str, Figure]) -> dict[str, Any]:
    """Lay out intent's figures: each value under its name, and the intervals in one place."""
    intervals = {name: figure.interval for name, figure in figures.items()}
    return {name: figure.value for name, figure in figures.items()} | {"intervals": intervals}


def auroc(scores: Floats, positive: NDArray[np.bool_]) -> float:
    """Return the chance that a positive outscores a negative, or NaN if either is absent."""
    count = int(positive.sum())
    if count in (0, len(positive)):
        return math.nan
    wins = rankdata(scores)[positive].sum() - count * (count + 1) / 2
    return float(wins / (count * (len(positive) - count)))


def calibration_error(scores: Floats, positive: NDArray[np.bool_]) -> float:
    """Return the mean gap between probability and frequency, over ten equally wide bins."""
    bins = np.clip((scores * CALIBRATION_BINS).astype(int), 0, CALIBRATION_BINS - 1)
    return float(np.abs(np.bincount(bins, scores - positive)).sum() / len(scores))


def class_metrics(probabilities: Floats, labels: Labels) -> ClassMetrics[float]:
    """Return the metrics of probabilities (n, 3), with NaN for those that are not defined."""
    count = len(CLASSES)
    pairs = labels * count + probabilities.argmax(axis=1)
    confusion = np.bincount(pairs, minlength=count**2).reshape(count, count)
    right, true, said = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    right, true, said = right[true > 0], true[true > 0], said[true > 0]
    hidden = probabilities[labels == HIDDEN]
    effect = hidden[:, HIDDEN] - hidden[:, NORMAL]
    scores, positive = 1 - probabilities[:, NORMAL], labels != NORMAL
    return ClassMetrics(
        accuracy=float(right.sum() / len(labels)),
        precision=float((right / np.maximum(said, 1)).mean()),
        recall=float((right / true).mean()),
        f1=float((2 * right / (true + said)).mean()),
        ahe=float(np.abs(effect).mean()) if len(effect) else math.nan,
        ahe_signed=float(effect.mean()) if len(effect) else math.nan,
        auroc=auroc(scores, positive),
        calibration_error=calibration_error(scores, positive),
    )


def score_probabilities(
    probabilities: Floats, labels: Labels, groups: Sequence[str]
) -> ClassScores:
    """Return `class_metrics` with intervals over groups."""
    counts = np.bincount(labels, minlength=len(CLASSES))
    # Every metric's interval takes the same seeded draws, so each draw is scored once.
    draws: dict[int, ClassMetrics[float]] = {}

    def metric(index: int, chosen: Indices) -> float:
        if (key := hash(chosen.tobytes())) not in draws:
            draws[key] = class_metrics(probabilities[chosen], labels[chosen])
        return draws[key][index]

    places = range(len(ClassMetrics._fields))
    figures = (over_groups(groups, partial(metric, index), FINE_DRAWS) for index in places)
    chance: Sequence[float] = [math.nan] * len(places)
    if len(labels):
        chance = class_metrics(np.broadcast_to(counts / len(labels), probabilities.shape), labels)
    moments = dict(zip(CLASSES, counts.tolist(), strict=True))
    return ClassScores(moments, ClassMetrics(*figures), ClassMetrics(*map(defined, chance)))
