"""The layout of the keypoints and the named vectors, and the body's geometry, for all stages."""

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

TORSO_METRES = 0.5
LEG_TORSOS = 1.4

NEAR_TORSO = 0.13
"""As a share of the picture's width: under two metres, through a 90-degree lens."""

FACING = 0.35
"""The least width of the shoulders, in torsos, of someone who is turned to the camera."""

HANGING, RAISED = 1.1, 0.45
"""Torsos from the shoulder down to a hanging wrist, and from there to one that is out."""

LIFELESS = "lifeless"
"""The named vector that marks someone who may be a picture of a person."""

NOSE_REACH_PER_HALF_EAR_SPAN = 1.4
TURNED_AWAY = -0.4
"""A head whose direction has less than this towards the camera shows no face."""


def middle(pair: Floats) -> Floats:
    """Return the point between two, given as (..., 2, coordinates)."""
    return (pair[..., 0, :] + pair[..., 1, :]) / 2


def length(vectors: Floats) -> Floats:
    """Return the lengths in the picture of vectors (..., 2 or more)."""
    return np.sqrt(vectors[..., 0] ** 2 + vectors[..., 1] ** 2)


def spine(keypoints: Floats) -> Floats:
    """Return the vector from the neck to the hips, given keypoints (..., 17, coordinates)."""
    return middle(keypoints[..., HIPS, :] - keypoints[..., SHOULDERS, :])


def torso_length(keypoints: Floats) -> Floats:
    """Return the spine's length in pixels, and at least 1 so that one can divide by it."""
    return np.maximum(length(spine(keypoints).astype(float)), 1)


def body_frame(keypoints: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the hips (..., 2), the size of a torso, and the facing from -1 (left) to 1 (right)."""
    points = keypoints[..., :2]
    knees = points[..., KNEES, :]
    legs = length(knees - points[..., HIPS, :]) + length(points[..., ANKLES, :] - knees)
    # The legs steady the size when the torso leans towards the camera.
    trust = 0.5 * np.maximum(keypoints[..., 15, 2], keypoints[..., 16, 2])
    torso = torso_length(points).astype(points.dtype)
    size = (1 - trust) * torso + trust * legs.max(axis=-1) / LEG_TORSOS
    nose = points[..., NOSE, 0] - middle(points[..., EARS, :])[..., 0]
    return middle(points[..., HIPS, :]), size, np.tanh(nose / (0.07 * size))


def is_near(keypoints: Floats, width: int) -> bool:
    """Tell whether someone is within a step or two of the camera, in a picture of that width."""
    return bool(torso_length(keypoints) >= NEAR_TORSO * width)


def stands_before_camera(keypoints: Floats, width: int) -> bool:
    """Tell whether someone is near and turned to the camera, and so might reach for it."""
    left, right = keypoints[SHOULDERS, 0]
    return is_near(keypoints, width) and bool(left - right >= FACING * torso_length(keypoints))


def hands_of(actor: Observation) -> Floats:
    """Return both hands (2, HAND_WIDTH). Tubes without them have the palms at the wrists."""
    hands = actor.features.get("hands", ())
    if len(hands) != 2 * HAND_WIDTH:
        return np.zeros((2, HAND_WIDTH), np.float32)
    return np.asarray(hands, np.float32).reshape(2, HAND_WIDTH)


def palm_pixels(actor: Observation) -> Floats:
    """Return where both palms are in the picture, (2, 2)."""
    return actor.keypoints[WRISTS, :2] + hands_of(actor)[:, PALM]


def lifts(keypoints: Floats, pose_3d: Floats) -> Floats:
    """Return how far each wrist is from where it would hang, in torsos."""
    arms = (keypoints[WRISTS, :2] - keypoints[SHOULDERS, :2]) / torso_length(keypoints)
    ahead = (pose_3d[SHOULDERS, 2] - pose_3d[WRISTS, 2]).clip(0) / TORSO_METRES
    # The pose network's depth is its least sure part, so it counts half.
    return np.asarray(np.hypot(np.hypot(arms[:, 0], (HANGING - arms[:, 1]).clip(0)), ahead / 2))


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
