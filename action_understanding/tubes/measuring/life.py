"""Tells a person from a picture of one, which moves only as a whole or not at all."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from action_understanding.boxes import extent
from action_understanding.networks.picture import Picture, shrunk
from action_understanding.records import Floats, Observation

CELLS = 80
"""Along the longer side of someone's box."""

LEAST_CELLS, DEVIATIONS, LEVELS = 4, 6.0, (7.0, 20.0)
"""Movement changes this many cells by so many deviations of the noise, within these grey levels."""

SLIP = 0.25
"""Cells by which an edge may be off after aligning, through resampling alone."""

RENEWAL_SECONDS = 1.0
"""Slow movement adds up for this long, and a drifting camera or light for no longer."""

_ALIGNING = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 1e-4)


@dataclass
class _Reference:
    """How a box looked at `stamp`, and how the camera has warped it since."""

    stamp: float
    box: Floats
    cells: Floats
    warp: Floats = field(default_factory=lambda: np.eye(3, dtype=np.float32))


class LifeWatch:
    """Watches each newcomer until some part of them moves against the rest or the background."""

    def __init__(self) -> None:
        self._alive: set[int] = set()
        self._references: dict[int, _Reference] = {}

    def lifeless(self, picture: Picture, actors: Sequence[Observation]) -> set[int]:
        """Return the ids of those who have not moved yet."""
        earlier, self._references = self._references, {}
        self._alive &= {actor.actor_id for actor in actors}
        for actor in actors:
            if actor.actor_id in self._alive or extent(actor.box).min() < 2:
                continue
            reference = earlier.get(actor.actor_id)
            passers = [
                other.box
                for other in actors
                if other.actor_id in self._alive and other.box[3] >= actor.box[3]
            ]
            if reference and _has_moved(picture, reference, passers):
                self._alive.add(actor.actor_id)
            elif reference and picture.stamp - reference.stamp < RENEWAL_SECONDS:
                self._references[actor.actor_id] = reference
            else:
                cells = _cells(picture, actor.box)
                self._references[actor.actor_id] = _Reference(picture.stamp, actor.box, cells)
        return {actor.actor_id for actor in actors} - self._alive


def _cells(picture: Picture, box: Floats) -> Floats:
    x1, y1, x2, y2 = box.astype(int).tolist()
    columns, rows = np.maximum(extent(box) * CELLS / extent(box).max(), 8).astype(int).tolist()
    grey = shrunk(picture.image[y1:y2, x1:x2], (columns, rows), 4).mean(axis=2, dtype=np.float32)
    return np.asarray(cv2.GaussianBlur(grey, (0, 0), 1.0), np.float32)


def _has_moved(picture: Picture, reference: _Reference, passers: Sequence[Floats]) -> bool:
    """Tell whether a box has changed in a way that no view of a flat picture explains."""
    now = _cells(picture, reference.box)
    clear = np.ones_like(now)
    scale = np.tile(now.shape[::-1] / extent(reference.box), 2)
    for box in passers:
        margin = extent(box).max() / 8 * np.array([-1, -1, 1, 1])
        x1, y1, x2, y2 = (
            ((box + margin - np.tile(reference.box[:2], 2)) * scale).clip(0).astype(int)
        )
        clear[y1:y2, x1:x2] = 0
    if not _differs(reference.cells, now, clear):
        return False
    try:
        cv2.findTransformECC(
            reference.cells,
            now,
            reference.warp,
            cv2.MOTION_HOMOGRAPHY,
            _ALIGNING,
            clear.astype(np.uint8),
            3,
        )
    except cv2.error:  # No warp fits at all.
        return True
    flags, size = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP, now.shape[::-1]
    aligned = cv2.warpPerspective(np.dstack([now, clear]), reference.warp, size, flags=flags)
    # The blur has spoilt the edges of both.
    shared = cv2.erode(aligned[..., 1].copy(), np.ones((7, 7)), borderValue=0)
    return _differs(
        reference.cells,
        np.asarray(aligned[..., 0], np.float32),
        np.asarray(shared, np.float32),
        SLIP * np.hypot(*np.gradient(reference.cells)),
    )


def _differs(before: Floats, now: Floats, clear: Floats, slack: Floats | None = None) -> bool:
    """Compare the cells that are `clear`, allowing for exposure and for each cell's `slack`."""
    compared = clear > 0.99
    before, now = before[compared], now[compared]
    if not before.size:
        return False
    change = np.abs(now * (before.sum() / (now.sum() + 1e-6)) - before)
    # The calmest quarter shows the noise, even where most of someone moves.
    noise = np.partition(change, len(change) // 4)[len(change) // 4] / 0.32
    if slack is not None:
        change -= slack[compared]
    return bool(np.count_nonzero(change > np.clip(DEVIATIONS * noise, *LEVELS)) >= LEAST_CELLS)
