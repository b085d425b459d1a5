"""Who is in whose way. A pixel shows one person, and whoever stands lower is nearer."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from action_understanding.body import length
from action_understanding.boxes import share_inside
from action_understanding.tubes.measuring.pose import OUTLINE, Pose

HALF_WIDTH = 0.045
"""How far a body reaches from its bones, in crop sides."""

LEVEL = 0.06
"""Feet that are this near in height, in crop sides, do not tell who is in front."""

COVERED = 0.35
"""The share of a box that must lie in another's, for two people to be in each other's way."""


def overlaps(pose: Pose, other: Pose) -> bool:
    """Tell whether much of a pose's box lies in another's."""
    return bool(share_inside(pose.box, other.box) > COVERED)


def hides(front: Pose, pose: Pose) -> bool:
    """Tell whether a pose's trunk lies on someone who is no further away."""
    x, y = pose.trunk.tolist()
    x1, y1, x2, y2 = front.box.tolist()
    if not (x1 < x < x2 and y1 < y < y2) or y2 < pose.box[3] - LEVEL * pose.crop.side:
        return False
    outline = front.keypoints[OUTLINE, :2]
    starts, strokes = outline[:-1], np.diff(outline, axis=0)
    along = ((pose.trunk - starts) * strokes).sum(axis=1) / ((strokes**2).sum(axis=1) + 1e-6)
    gaps = length(starts + along.clip(0, 1)[:, None] * strokes - pose.trunk)
    return bool(
        min(float(gaps.min()), math.dist(pose.trunk, front.trunk)) < HALF_WIDTH * front.crop.side
    )


def touches(other: Pose, pose: Pose) -> bool:
    """Tell whether two people overlap and stand level, as in a hug."""
    return abs(other.box[3] - pose.box[3]) < 2 * LEVEL * pose.crop.side and overlaps(pose, other)


def stand_clear(poses: Sequence[Pose]) -> list[bool]:
    """Tell for each pose whether it is out of every other's way."""
    boxes = np.reshape([pose.box for pose in poses], (-1, 4))
    shared = share_inside(boxes[:, None], boxes) > COVERED
    return list(((shared | shared.T).sum(axis=1) <= 1).tolist())
