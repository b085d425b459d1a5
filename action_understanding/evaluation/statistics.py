"""Figures with intervals that never cut through a group."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Indices = NDArray[np.intp]

DRAWS = 200
FINE_DRAWS = 500
"""For statistics that are cheap, or few."""

DIGITS = 6


@dataclass(frozen=True)
class Figure:
    """A value, and its 95% interval over groups. Each is None where it is undefined or infinite."""

    value: float | None
    interval: tuple[float, float] | None = None

    def __format__(self, layout: str) -> str:
        if self.value is None:
            return "none"
        ends = " to ".join(format(end, layout) for end in self.interval or ())
        return format(self.value, layout) + (f" ({ends})" if ends else "")


def over_groups(
    groups: Sequence[str], statistic: Callable[[Indices], float], draws: int = DRAWS
) -> Figure:
    """Return a statistic of all items, with its interval over resampled groups if there are two.

    Args:
        groups: The group of each item.
        statistic: Computes the figure from indices of items, or NaN where it is not defined.
        draws: How many resamples to take. They are seeded.
    """
    if not len(groups):
        return Figure(None)
    value = defined(statistic(np.arange(len(groups))))
    names, group_of = np.unique(np.asarray(groups, dtype=str), return_inverse=True)
    if len(names) < 2:
        return Figure(value)
    members = np.split(np.argsort(group_of, kind="stable"), np.cumsum(np.bincount(group_of))[:-1])
    chosen = np.random.default_rng(0).integers(len(names), size=(draws, len(names)))
    values = np.array([statistic(np.concatenate([members[i] for i in draw])) for draw in chosen])
    if np.isnan(values).all():
        return Figure(value)
    low, high = np.nanquantile(values, [0.025, 0.975], method="nearest").tolist()
    return Figure(value, (low, high) if math.isfinite(low + high) else None)


def pooled(
    groups: Sequence[str],
    values: Sequence[ArrayLike],
    statistic: Callable[[Any], Any] = np.mean,
    draws: int = DRAWS,
) -> Figure:
    """Return a statistic of the items' values together. Each item has one number, or several."""
    arrays = [np.atleast_1d(value).astype(float) for value in values]

    def compute(chosen: Indices) -> float:
        together = np.concatenate([arrays[i] for i in chosen])
        return float(statistic(together)) if len(together) else math.nan

    return over_groups(groups, compute, draws)


def ratio(
    groups: Sequence[str], counts: ArrayLike, totals: ArrayLike, draws: int = DRAWS
) -> Figure:
    """Return the sum of the items' counts over the sum of their totals."""

    def compute(chosen: Indices) -> float:
        total = np.take(totals, chosen).sum()
        return float(np.take(counts, chosen).sum() / total) if total else math.nan

    return over_groups(groups, compute, draws)


def defined(value: float) -> float | None:
    """Return None for a number that is undefined or infinite."""
    return float(value) if math.isfinite(value) else None


def for_json(value: Any) -> Any:
    """Return scores as plain, rounded data. A record's `layout`, if it has one, gives its keys."""
    if hasattr(value, "layout"):
        return for_json(value.layout())
    if is_dataclass(value):
        return for_json(fields_of(value))
    if isinstance(value, dict):
        return {key: for_json(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [for_json(each) for each in value]
    if isinstance(value, float):
        return defined(round(float(value), DIGITS) + 0.0)
    return value


def fields_of(record: Any, *, inline: Sequence[str] = ()) -> dict[str, Any]:
    """Return a record's fields by name. Those that are `inline` give way to their own fields."""
    named: dict[str, Any] = {}
    for field in fields(record):
        value = getattr(record, field.name)
        named |= for_json(value) if field.name in inline else {field.name.rstrip("_"): value}
    return named
