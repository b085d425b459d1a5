"""Gives ids to boxes that come without pixels."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass, field

import numpy as np

from action_understanding.boxes import centre, extent, iou
from action_understanding.records import Floats
from action_understanding.tubes.tracking.linking import assign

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


class Linker:
    """Gives ids to boxes that come without pixels, such as a data set's detections."""

    def __init__(self, occlusion_time: float) -> None:
        self._occlusion_time = occlusion_time
        self._tracks: dict[int, BoxMotion] = {}
        self._ids = itertools.count(1)

    def link(self, stamp: float, boxes: Floats) -> list[int]:
        """Return the id of each of one frame's boxes (n, 4)."""
        self._tracks = {
            actor_id: motion
            for actor_id, motion in self._tracks.items()
            if stamp - motion.stamp <= self._occlusion_time
        }
        known = list(self._tracks)
        expected = np.array([self._tracks[i].predict(stamp) for i in known]).reshape(-1, 4)
        pairs = assign(link_cost(expected, boxes.reshape(-1, 4)).T, LINK_LIMIT)
        ids = [known[pairs[i]] if i in pairs else next(self._ids) for i in range(len(boxes))]
        for actor_id, box in zip(ids, boxes, strict=True):
            self._tracks.setdefault(actor_id, BoxMotion(box, stamp)).update(box, stamp)
        return ids
