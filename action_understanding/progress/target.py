"""Whom an actor is turned towards: the robot, another actor, or nobody."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from action_understanding.body import body_frame, stands_before_camera
from action_understanding.records import NOBODY, Tubes

if TYPE_CHECKING:
    from action_understanding.progress.sampling import Sample

ROBOT = -1

PROFILE = 0.95
"""The facing of a head that is turned by about 40 degrees."""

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
    # A kick or a punch turns the chest to the camera, but not the face.
    is_facing = stands_before_camera(actor.keypoints, tubes.width) and abs(facings[0]) < PROFILE
    if is_facing and not in_between.any():
        return ROBOT
    if sample.partner:
        index = [other.actor_id for other in tubes.actors].index(sample.partner.actor_id)
        if across[index] * facings[0] > 0 or in_between[index]:
            return sample.partner.actor_id
    return NOBODY
