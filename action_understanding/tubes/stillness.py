"""Tells a picture that is shown again from one that is new."""

from __future__ import annotations

import math

import cv2

from action_understanding.networks.picture import Picture
from action_understanding.records import Pixels

FROZEN_SECONDS = 1.0
"""A driver may repeat a picture to keep its rate. After this long, the camera has stopped."""

ROWS = 120
CODEC_MOST, CODEC_MEAN = 10, 0.1
"""Levels by which a video codec may go on refining one picture. A sensor's noise is larger."""


class FreezeWatch:
    """Compares each picture with the last new one, so that the slowest movement adds up.

    Attributes:
        frozen: Whether the newest picture has been the same for too long.
        since: The stamp of the last picture that was new.
    """

    def __init__(self) -> None:
        self._reference: Pixels | None = None
        self.since = math.inf
        self.frozen = False

    def is_new(self, picture: Picture) -> bool:
        """Take in the next picture, of the same size as the others."""
        rows = picture.image[:: max(len(picture.image) // ROWS, 1)]
        new = (
            self._reference is None
            or cv2.norm(rows, self._reference, cv2.NORM_INF) > CODEC_MOST
            or cv2.norm(rows, self._reference, cv2.NORM_L1) > CODEC_MEAN * rows.size
        )
        if new:
            self._reference, self.since = rows.copy(), picture.stamp
        self.frozen = picture.stamp - self.since > FROZEN_SECONDS
        return new
