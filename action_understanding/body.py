"""The layout of the keypoints and of the named vectors, which all stages share."""

from __future__ import annotations

import numpy as np

from action_understanding.records import Floats, Observation

# COCO's keypoints. Each pair is the person's left, then their right.
KEYPOINTS = 17
NOSE, EYES, EARS, HEAD = 0, slice(1, 3), slice(3, 5), slice(0, 5)
SHOULDERS, ELBOWS, WRISTS = slice(5, 7), slice(7, 9), slice(9, 11)
HIPS, KNEES, ANKLES = slice(11, 13), slice(13, 15), slice(15, 17)
MIRRORED = [0, 2, 1, 4, 3, 6, 5, 8, 7, 10, 9, 12, 11, 14, 13, 16, 15]

# Each hand's half of `hands`. docs/messages.md describes the named vectors.
HAND_WIDTH = 12
PALM, SEEN, SCALE, ALONG, ACROSS, CURL, THUMB = slice(0, 2), 2, 3, slice(4, 7), slice(7, 10), 10, 11

EXPRESSIONS = ("angry", "disgust", "fear", "happy", "sad", "surprise", "neutral")
FACIAL_ACTIONS = (
    "inner_brow_height", "outer_brow_height", "brow_gap", "eye_opening",
    "mouth_width", "mouth_opening", "mouth_corner_lift", "jaw_drop",
)  # fmt: skip
POOLED_WIDTH = 32
ATTENTION_MAP = (6, 8)

NOSE_REACH_PER_HALF_EAR_SPAN = 1.4
TURNED_AWAY = -0.4
"""A head whose direction has less than this towards the camera shows no face."""


def hands_of(actor: Observation) -> Floats:
    """Return both hands (2, HAND_WIDTH). Tubes without them have the palms at the wrists."""
    hands = actor.features.get("hands", ())
    if len(hands) != 2 * HAND_WIDTH:
        return np.zeros((2, HAND_WIDTH), np.float32)
    return np.asarray(hands, np.float32).reshape(2, HAND_WIDTH)


def reaches_of(actor: Observation) -> Floats:
    """Return (2, 2): for each hand, 1 if depth shows it, and its metres in front of the body."""
    reaches = actor.features.get("reach", ())
    return np.asarray(reaches if len(reaches) == 4 else np.zeros(4), np.float32).reshape(2, 2)


def head_direction(x: Floats, y: Floats) -> Floats:
    """Return the unit vector (3, ...) from between the ears to the nose, given keypoints (17, ...).

    Its parts point right and down in the picture, and toward the camera. The left ear is on the
    picture's right only when the face is turned to the camera, which tells front from back.
    """
    right = x[NOSE] - x[EARS].mean(axis=0)
    down = (y[NOSE] + y[EYES].mean(axis=0)) / 2 - y[EARS].mean(axis=0)
    toward = (x[EARS][0] - x[EARS][1]) / 2 * NOSE_REACH_PER_HALF_EAR_SPAN
    direction = np.array([right, down, toward])
    return np.asarray(direction / (np.sqrt((direction**2).sum(axis=0)) + 1e-5))
