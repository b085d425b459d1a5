"""Figures of cases that each belong to a group."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import binomtest

from action_understanding.evaluation.statistics import (
    FINE_DRAWS,
    Figure,
    pooled,
)

type Tally = list[tuple[str, Any]]
"""Each case's group and value."""


@dataclass(frozen=True)
class Counted(Figure):
    """A figure, with the number of cases behind it."""

    cases: int = 0


def figure(tally: Tally, statistic: Callable[[Any], Any] = np.mean) -> Counted:
    """Return a statistic of the cases. Where each has several values, it is given them as rows."""
    rows = pooled([group for group, _ in tally], [[v] for _, v in tally], statistic, FINE_DRAWS)
    return Counted(rows.value, rows.interval, len(tally))


def share(cases: Sequence[bool]) -> Counted:
    """Return the share of true cases, with Wilson's interval, which holds for few cases too."""
    if not cases:
        return Counted(None)
    low, high = binomtest(int(sum(cases)), len(cases)).proportion_ci(method="wilson")
    return Counted(float(np.mean(cases)), (float(low), float(high)), len(cases))
