"""Gives ids to boxes that come without pixels."""

from __future__ import annotations

import itertools

import numpy as np

from action_understanding.records import Floats
from action_understanding.tubes.tracking.linking import LINK_LIMIT, BoxMotion, assign, link_cost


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
