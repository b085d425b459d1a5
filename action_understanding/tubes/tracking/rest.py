"""Spares the pose of someone who is far off, for as long as their pixels stay the same."""

from __future__ import annotations

import cv2

from action_understanding.body import is_near
from action_understanding.networks.picture import Picture, shrunk
from action_understanding.records import Pixels
from action_understanding.tubes.measuring.pose import Pose

LONGEST_REST = 0.12
"""Seconds."""

CELLS = 24
"""Along the longer side of someone's box. A hand is about two cells long."""

CHANGED_LEVELS = 14


def look_of(picture: Picture, pose: Pose) -> Pixels | None:
    """Return a coarse picture of someone, or None if they are too near ever to rest."""
    x1, y1, x2, y2 = pose.box.astype(int).tolist()
    if x2 <= x1 or y2 <= y1 or is_near(pose.keypoints, picture.image.shape[1]):
        return None
    cell = max(x2 - x1, y2 - y1) / CELLS
    columns, rows = (max(round(length / cell), 1) for length in (x2 - x1, y2 - y1))
    return shrunk(picture.image[y1:y2, x1:x2], (columns, rows), 4)


def is_unchanged(picture: Picture, pose: Pose, look: Pixels | None) -> bool:
    """Tell whether someone still has the `look` that they had when their pose was measured."""
    now = None if look is None else look_of(picture, pose)
    return (
        look is not None and now is not None and cv2.norm(now, look, cv2.NORM_INF) <= CHANGED_LEVELS
    )
