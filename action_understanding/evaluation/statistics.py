"""Folds and intervals that never cut through a group."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray


def assign_folds(groups: Iterable[str], count: int) -> dict[str, int]:
    """Deal the groups out to `count` folds in natural order, so `seq2` comes before `seq10`."""

    def natural(name: str) -> list[str]:
        return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]

    ordered = sorted(sorted(set(groups)), key=natural)
    return {group: index % count for index, group in enumerate(ordered)}


def bootstrap_interval(
    groups: Sequence[str], statistic: Callable[[NDArray[np.intp]], float], draws: int = 500
) -> tuple[float, float] | None:
    """Return a statistic's 95% interval over resampled groups, or None with under two groups.

    Args:
        groups: The group of each item.
        statistic: Computes the figure from indices of items. It may return NaN for a draw on
            which the figure is not defined.
        draws: How many resamples to take. They are seeded.
    """
    names, group_of = np.unique(np.asarray(groups, dtype=str), return_inverse=True)
    if len(names) < 2:
        return None
    members = np.split(np.argsort(group_of, kind="stable"), np.cumsum(np.bincount(group_of))[:-1])
    chosen = np.random.default_rng(0).integers(len(names), size=(draws, len(names)))
    values = np.array([statistic(np.concatenate([members[i] for i in draw])) for draw in chosen])
    if np.isnan(values).all():
        return None
    low, high = np.nanquantile(values, [0.025, 0.975], method="nearest")
    return float(low), float(high)
