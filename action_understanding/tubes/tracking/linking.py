"""Online linking of boxes into tubes."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linear_sum_assignment

from action_understanding.boxes import centre, extent, iou
from action_understanding.records import Floats

LINK_LIMIT = 1.5
"""The `link_cost` of equal boxes that lie half their size apart without overlapping."""

VELOCITY_SECONDS = 0.3
COAST_SECONDS = 0.7


@dataclass
class BoxMotion:
    """A box that keeps moving as it last did, and slows down while it is not seen."""

    box: Floats
    stamp: float
    velocity: Floats = field(default_factory=lambda: np.zeros(2))

    def shift(self, stamp: float) -> Floats:
        """Return how far the box is expected to have moved by `stamp`, in x and y."""
        return self.velocity * COAST_SECONDS * -math.expm1((self.stamp - stamp) / COAST_SECONDS)

    def predict(self, stamp: float) -> Floats:
        """Return where the box is expected at `stamp`."""
        return self.box + np.tile(self.shift(stamp), 2)

    def update(self, box: Floats, stamp: float) -> None:
        """Take in a measurement."""
        if (elapsed := stamp - self.stamp) > 0:
            measured = (centre(box) - centre(self.box)) / elapsed
            gain = -math.expm1(-elapsed / VELOCITY_SECONDS)
            self.velocity = self.velocity + gain * (measured - self.velocity)
        self.box, self.stamp = box, stamp


def link_cost(expected: Floats, found: Floats) -> Floats:
    """Return how unlike each expected box (m, 4) is to each found box (n, 4), as (m, n).

    The distance term ranks boxes that no longer overlap, as at a low frame rate.
    """
    first, second = expected[:, None], found[None]
    size = np.maximum(extent(first), extent(second)).max(axis=-1)
    distance = np.linalg.norm(centre(first) - centre(second), axis=-1) / np.maximum(size, 1)
    return np.asarray(1 - iou(first, second) + distance)


def assign(cost: Floats, limit: float) -> dict[int, int]:
    """Pair rows with columns at the least total cost, leaving out pairs at or over `limit`."""
    rows, columns = linear_sum_assignment(np.minimum(cost, limit))
    return {int(r): int(c) for r, c in zip(rows, columns, strict=True) if cost[r, c] < limit}
