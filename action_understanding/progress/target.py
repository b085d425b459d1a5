"""Whom an actor is turned towards: the robot, another actor, or nobody."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from action_understanding.progress.features import body_frame
from action_understanding.records import Tubes

if TYPE_CHECKING:
    from action_understanding.progress.sampling import Sample

NOBODY, ROBOT = 0, -1

WIDEST_TURN = math.radians(55)
PROFILE = 0.95
"""The facing of a head that is turned by about 40 degrees."""

SMALLEST_TORSO = 0.12
"""As a share of the picture's width. Through a 90-degree lens, this is about two metres away."""

ARMS_LENGTH = 1.5
"""In torso lengths."""


def aimed_at(sample: Sample, tubes: Tubes) -> int:
    """Return `ROBOT`, the partner's id or `NOBODY`. In doubt it is not the robot."""
    actor = sample.actor
    hips, sizes, facings = body_frame(
        np.array([actor.keypoints, *(a.keypoints for a in tubes.actors)])
    )
    across = (hips[1:, 0] - hips[0, 0]) / sizes[0]
    others = np.array([other.actor_id != actor.actor_id for other in tubes.actors])
    # Someone with their back to the camera may be the one whose hand is shaken.
    in_between = others & (np.abs(across) < ARMS_LENGTH * sizes[1:] / sizes[0])
    in_between &= sizes[1:] > 0.9 * sizes[0]
    left, right = actor.pose_3d[5], actor.pose_3d[6]
    turn = abs(math.atan2(left[2] - right[2], left[0] - right[0]))
    is_near = sizes[0] >= SMALLEST_TORSO * tubes.width
    # A kick or a punch turns the chest to the side, but not the face.
    is_facing = actor.pose_3d.any() and turn < WIDEST_TURN and abs(facings[0]) < PROFILE
    if is_facing and is_near and not in_between.any():
        return ROBOT
    if sample.partner:
        index = [other.actor_id for other in tubes.actors].index(sample.partner.actor_id)
        if across[index] * facings[0] > 0 or in_between[index]:
            return sample.partner.actor_id
    return NOBODY
