"""The squared errors in progress of the model and of its baselines, and their means."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from action_understanding.evaluation.progress.matching import Row
from action_understanding.evaluation.progress.replay import Take
from action_understanding.evaluation.statistics import (
    Figure,
    Indices,
    over_groups,
    pooled,
)
from action_understanding.records import Floats

INTERVALS = 5

type Guesser = Callable[[Take, float], Floats]
"""Gives each frame's squared error after a fresh start, some fraction of the way through."""


def model_error(take: Take, missed: float) -> Floats:
    """The network's own, when it is told the start."""
    run = take.given[missed]
    return (run.progress - take.truth[run.first :]) ** 2


def clock_error(take: Take, missed: float) -> Floats:
    """The paper's expected length: time since first seen, on the true class's prototype."""
    first = take.given[missed].first
    elapsed = take.stamps[first:] - (take.stamps[first] if first else take.label.start)
    guess = take.action.progress(np.cumsum([0, *take.action.durations]), elapsed)
    return (guess - take.truth[first:]) ** 2


def constant_error(take: Take, missed: float) -> Floats:
    """Of always saying 0.5."""
    return (0.5 - take.truth[take.given[missed].first :]) ** 2


def random_error(take: Take, missed: float) -> Floats:
    """What is expected of a uniform guess."""
    return constant_error(take, missed) + 1 / 12


def online_error(take: Take, missed: float = 0.0) -> Floats:
    """Of what was published."""
    return ((take.reported - take.truth) ** 2)[take.given[missed].first :]


def mse(
    rows: Sequence[Row], guesser: Guesser, starts: Sequence[float] = (0.0,), end: float = 1.0
) -> Figure:
    """Return the mean over each class's frames, averaged over classes as in the paper.

    The frames are those from each of `starts` to `end`. The model is causal, so a tube that ends
    early is the beginning of a longer one.
    """

    def errors(take: Take) -> Floats:
        last = math.ceil(end * len(take.stamps))
        return np.hstack([guesser(take, m)[: last - take.given[m].first] for m in starts])

    classes = np.unique([row.action for row in rows], return_inverse=True)[1]
    per_row = [np.mean([errors(take) for take in row.takes], axis=0) for row in rows]
    sums, counts = np.array([e.sum() for e in per_row]), np.array([len(e) for e in per_row])

    def compute(chosen: Indices) -> float:
        total, frames = (np.bincount(classes[chosen], v[chosen]) for v in (sums, counts))
        return float(np.mean(total[frames > 0] / frames[frames > 0]))

    return over_groups([row.group for row in rows], compute)


def mse_by_progress(rows: Sequence[Row], guesser: Guesser) -> dict[str, Figure]:
    """Return the MSE in each fifth of the true progress."""

    def interval(take: Take) -> Indices:
        return np.minimum(take.truth * INTERVALS, INTERVALS - 1).astype(np.intp)

    names = [f"{index / INTERVALS:.1f}-{(index + 1) / INTERVALS:.1f}" for index in range(INTERVALS)]
    return _split_mse(rows, guesser, names, interval)


def mse_by_telicity(rows: Sequence[Row]) -> dict[str, Figure]:
    """Return the model's MSE in telic phases and in atelic ones."""

    def is_atelic(take: Take) -> Indices:
        phase = np.searchsorted(take.times[1:-1], take.stamps, side="right")
        return np.array([not each.telic for each in take.action.phases], np.intp)[phase]

    return _split_mse(rows, model_error, ("telic", "atelic"), is_atelic)


def _split_mse(
    rows: Sequence[Row], guesser: Guesser, names: Sequence[str], part: Callable[[Take], Indices]
) -> dict[str, Figure]:
    return {
        name: pooled(
            [row.group for row in rows],
            [np.hstack([guesser(t, 0.0)[part(t) == index] for t in row.takes]) for row in rows],
        )
        for index, name in enumerate(names)
    }
