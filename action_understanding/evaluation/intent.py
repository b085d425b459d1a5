"""Scores of an intent model: the paper's metrics, AUROC and calibration."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from action_understanding.evaluation.statistics import bootstrap_interval
from action_understanding.intent.network import CLASSES, HIDDEN, NORMAL
from action_understanding.records import Floats

type Labels = NDArray[np.integer[Any]]

CALIBRATION_BINS = 10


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


def class_metrics(probabilities: Floats, labels: Labels) -> dict[str, float]:
    """Return the metrics of probabilities (n, 3), with NaN for those that are not defined.

    Macro averages are over the classes that occur in `labels`. The Average Hidden Effect
    (equation 6) is over the hidden moments. AUROC and calibration error are of hidden plus overt.
    """
    count = len(CLASSES)
    pairs = labels * count + probabilities.argmax(axis=1)
    confusion = np.bincount(pairs, minlength=count**2).reshape(count, count)
    right, true, said = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    right, true, said = right[true > 0], true[true > 0], said[true > 0]
    hidden = probabilities[labels == HIDDEN]
    effect = hidden[:, HIDDEN] - hidden[:, NORMAL]
    scores, positive = 1 - probabilities[:, NORMAL], labels != NORMAL
    return {
        "accuracy": float(right.sum() / len(labels)),
        "precision": float((right / np.maximum(said, 1)).mean()),
        "recall": float((right / true).mean()),
        "f1": float((2 * right / (true + said)).mean()),
        "ahe": float(np.abs(effect).mean()) if len(effect) else math.nan,
        "ahe_signed": float(effect.mean()) if len(effect) else math.nan,
        "auroc": auroc(scores, positive),
        "calibration_error": calibration_error(scores, positive),
    }


def score_probabilities(
    probabilities: Floats, labels: Labels, groups: Sequence[str]
) -> dict[str, Any]:
    """Return `class_metrics` ready for JSON, with `intervals` over groups and `chance`.

    Chance is a model that always answers with the classes' shares.
    """
    counts = np.bincount(labels, minlength=len(CLASSES))
    moments = dict(zip(CLASSES, counts.tolist(), strict=True))
    if not len(labels):
        undefined = dict.fromkeys(class_metrics(np.eye(len(CLASSES)), np.arange(len(CLASSES))))
        return {**undefined, "moments": moments, "intervals": undefined, "chance": undefined}

    # Every metric's interval takes the same seeded draws, so each draw is scored once.
    draws: dict[int, dict[str, float]] = {}

    def on_draws(name: str) -> Callable[[NDArray[np.intp]], float]:
        def statistic(chosen: NDArray[np.intp]) -> float:
            if (key := hash(chosen.tobytes())) not in draws:
                draws[key] = class_metrics(probabilities[chosen], labels[chosen])
            return draws[key][name]

        return statistic

    metrics = class_metrics(probabilities, labels)
    shares = np.broadcast_to(counts / len(labels), probabilities.shape)
    return {
        **_defined(metrics),
        "moments": moments,
        "intervals": {name: bootstrap_interval(groups, on_draws(name)) for name in metrics},
        "chance": _defined(class_metrics(shares, labels)),
    }


def _defined(metrics: dict[str, float]) -> dict[str, float | None]:
    return {name: None if math.isnan(value) else value for name, value in metrics.items()}
