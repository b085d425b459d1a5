"""Decides, from stamps and pixels alone, when the costly detector is worth running."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import cv2
import numpy as np

from action_understanding.boxes import extent

if TYPE_CHECKING:
    from action_understanding.records import Floats, Frame, Pixels

THUMBNAIL = (80, 60)
CHANGED_LEVELS = 18
CHANGED_CELLS = 12
"""About the area of a person who is a tenth of the picture's height."""

SOONEST_SECONDS = 0.2
EMPTY_SCENE_FACTOR = 4


class DetectionSchedule:
    """Asks for a detection now and then, and sooner when something is unexplained.

    Each early detection that finds nobody new doubles the wait for the next, so that swaying trees
    or a driving camera do not keep the detector busy.
    """

    def __init__(self) -> None:
        self._stamp = -math.inf
        self._wait = SOONEST_SECONDS
        self._reference = np.zeros(THUMBNAIL[::-1], np.uint8)

    def due(self, frame: Frame, boxes: Floats, interval: float, *, someone_lost: bool) -> bool:
        """Return whether to detect in this frame, given the boxes (n, 4) of those followed."""
        elapsed = frame.stamp - self._stamp
        if elapsed < min(SOONEST_SECONDS if someone_lost else self._wait, interval):
            return False
        thumbnail = _thumbnail(frame.image)
        routine = elapsed >= interval * (1 if len(boxes) else EMPTY_SCENE_FACTOR)
        if someone_lost or self._moved(thumbnail, boxes / (frame.image.shape[1::-1] * 2)):
            self._wait = min(self._wait * 2, max(interval, SOONEST_SECONDS))
        elif routine:
            self._wait = SOONEST_SECONDS
        else:
            return False
        self._stamp, self._reference = frame.stamp, thumbnail
        return True

    def found_someone(self) -> None:
        """Note that the last detection was worth it."""
        self._wait = SOONEST_SECONDS

    def _moved(self, thumbnail: Pixels, boxes: Floats) -> bool:
        changed = cv2.absdiff(thumbnail, self._reference) > CHANGED_LEVELS
        margins = np.outer(extent(boxes).max(axis=1), [-0.3, -0.1, 0.3, 0.1])
        for x1, y1, x2, y2 in ((boxes + margins).clip(0, 1) * (THUMBNAIL * 2)).round().astype(int):
            changed[y1:y2, x1:x2] = False
        return int(np.count_nonzero(changed)) >= CHANGED_CELLS


def _thumbnail(image: Pixels) -> Pixels:
    # Sampling first keeps the cost the same at any resolution, and averaging then removes noise.
    sampled = cv2.resize(image, (THUMBNAIL[0] * 2, THUMBNAIL[1] * 2))
    grey = cv2.cvtColor(sampled, cv2.COLOR_BGR2GRAY)
    return np.asarray(cv2.resize(grey, THUMBNAIL, interpolation=cv2.INTER_AREA), np.uint8)
