"""Decides, from stamps and pixels alone, when the costly detector is worth running."""

from __future__ import annotations

import math

import cv2
import numpy as np

from action_understanding.boxes import extent
from action_understanding.networks.picture import Picture, shrunk
from action_understanding.records import Floats, Pixels
from action_understanding.tubes.clock import STAMP_JITTER

THUMBNAIL = (80, 60)
CHANGED_LEVELS = 18
CHANGED_CELLS = 12
"""About the area of a person who is a tenth of the picture's height."""

SOONEST_SECONDS, URGENT_SECONDS = 0.1, 0.2
"""The least waits: when something moves that may be a newcomer, and when the tracker asks."""

QUICK_TRIES = 6
"""Someone who walks in moves the picture for about this many detections before they are found."""

CALM_FACTOR, EMPTY_FACTOR = 4, 16
"""The most intervals between detections when nothing moves, with people in view and without."""


class DetectionSchedule:
    """Asks for a detection now and then, and sooner when something is unexplained.

    Detections that find nobody new double the wait for the next, so that neither a calm scene nor
    swaying trees or a driving camera keep the detector busy.
    """

    def __init__(self) -> None:
        self._stamp = -math.inf
        self._reference = np.zeros(THUMBNAIL[::-1], np.uint8)
        self._places: Floats = np.zeros((0, 4))
        self._early, self._patience = 0, 1

    def due(
        self, frame: Picture, boxes: Floats, interval: float, *, urgent: bool, sure: bool
    ) -> bool:
        """Return whether to detect in this frame.

        Args:
            frame: The current frame.
            boxes: Shape (n, 4), of those who are followed.
            interval: The longest wait, unless the scene is calm.
            urgent: Whether the tracker has lost someone, or is about to.
            sure: Whether the tracker needs nothing confirmed.
        """
        elapsed = frame.stamp - self._stamp + STAMP_JITTER
        doublings = min(max(self._early + 1 - QUICK_TRIES, 0), 10)
        if elapsed < min(URGENT_SECONDS if urgent else SOONEST_SECONDS * 2**doublings, interval):
            return False
        thumbnail = np.asarray(
            cv2.cvtColor(shrunk(frame.image, THUMBNAIL, 2), cv2.COLOR_BGR2GRAY), np.uint8
        )
        places = boxes / (frame.image.shape[1::-1] * 2)
        # Where someone stood at the last detection, the picture has changed by their leaving.
        if urgent or self._moved(thumbnail, np.vstack([places, self._places])):
            self._early += 1
        elif elapsed >= interval * (self._patience if sure else 1):
            most = CALM_FACTOR if len(boxes) else EMPTY_FACTOR
            self._early, self._patience = 0, min(2 * self._patience, most)
        else:
            return False
        self._stamp, self._reference, self._places = frame.stamp, thumbnail, places
        return True

    def found_someone(self, places: Floats) -> None:
        """Note that the last detection was worth it, and everyone's boxes (n, 4) from 0 to 1."""
        self._places = places
        self._early, self._patience = 0, 1

    def _moved(self, thumbnail: Pixels, boxes: Floats) -> bool:
        changed = cv2.absdiff(thumbnail, self._reference) > CHANGED_LEVELS
        margins = np.outer(extent(boxes).max(axis=1), [-0.3, -0.1, 0.3, 0.1])
        for x1, y1, x2, y2 in ((boxes + margins).clip(0, 1) * (THUMBNAIL * 2)).round().astype(int):
            changed[y1:y2, x1:x2] = False
        return int(np.count_nonzero(changed)) >= CHANGED_CELLS
