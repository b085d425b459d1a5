"""What ProgressNet reads from a pose and the partner's pose.

Lengths are in torsos and measured from the hips, so where people stand in the picture, and its
resolution, say nothing. Any leading dimensions are kept.
"""

from __future__ import annotations

import numpy as np

from action_understanding.body import (
    ACROSS,
    ALONG,
    CURL,
    PALM,
    SCALE,
    SEEN,
    SHOULDERS,
    THUMB,
    TORSO_METRES,
    WRISTS,
    body_frame,
    hands_of,
    length,
    reaches_of,
)
from action_understanding.records import Floats, Observation

LEFT, RIGHT = slice(5, 17, 2), slice(6, 17, 2)

TIME_WIDTH = 2
HAND_INPUTS = 26
BY_DEPTH = slice(22, 26)
"""The hand inputs that need a depth image."""

HOLDING_INPUTS = 2

FRAME = 3
"""A posture starts with the hips' x and y and the body's size, in pixels."""


def with_depth(actor: Observation) -> Floats:
    """Return the keypoints (17, 4), with each one's depth beyond the hips as a fourth value."""
    return np.hstack([actor.keypoints, actor.pose_3d[:, 2:] / TORSO_METRES])


def posture(own: Floats, partner: Floats) -> Floats:
    """Describe one moment, from two sets of keypoints (..., 17, 4). No partner is all zeros."""
    both = np.stack([own, partner]).astype(np.float32)
    hips, size, facing = body_frame(both)
    present = partner[..., 2].any(axis=-1, keepdims=True)
    points = (both[..., :2] - hips[..., None, :]) / size[..., None, None]
    apart = (hips[1] - hips[0]) / size[0][..., None]
    side = np.tanh(2 * apart[..., 0])

    # From the side, left and right are often mixed up. The larger and the smaller of each pair,
    # measured the way that the person faces, are free of that and of mirroring.
    ahead = points.copy()
    ahead[..., 0] *= np.stack([facing[0], -side])[..., None]
    left, right = ahead[..., LEFT, :], ahead[..., RIGHT, :]
    limbs = np.concatenate(
        [np.maximum(left, right), np.minimum(left, right), ahead[..., :1, :]], axis=-2
    ).reshape(*facing.shape, -1)
    reach = length(points[..., WRISTS, :] - points[..., SHOULDERS, :])
    # A reach towards the camera hardly shows in the picture.
    depth = both[0, ..., 7:11, 3] - both[0, ..., 5:7, 3].mean(axis=-1, keepdims=True)
    spread = np.abs(points[..., LEFT, 0] - points[..., RIGHT, 0])

    # How near this person's hands and feet come to the partner's hands, head, chest and hips.
    theirs = (both[1, ..., :2] - hips[0][..., None, :]) / size[0][..., None, None]
    targets = theirs[..., [9, 10, 0, 5, 6, 11], :]
    gaps = length(points[0][..., [9, 10, 15, 16], None, :] - targets[..., None, :, :])
    nearest = np.minimum(gaps[..., ::2, :], gaps[..., 1::2, :])
    nearest[..., 1] = np.minimum(nearest[..., 0], nearest[..., 1])
    closeness = np.exp(-nearest[..., 1:]).reshape(*side.shape, -1)
    relation = np.stack(
        [np.exp(-np.abs(apart[..., 0]) / 2), np.tanh(apart[..., 1]), side * facing[0],
         side * facing[1], np.ones_like(side)],
        axis=-1,
    )  # fmt: skip
    return np.concatenate(
        [
            hips[0],
            size[0][..., None],
            facing[0][..., None],
            points[0][..., [0, *range(5, 11), *range(13, 17)], :].reshape(*side.shape, -1),
            limbs[0],
            np.sort(reach[0]),
            spread[0],
            depth,
            np.sort(depth[..., :2]),
            np.sort(depth[..., 2:]),
            np.maximum(both[0][..., LEFT, 2], both[0][..., RIGHT, 2])[..., [2, 3, 5]],
            np.concatenate([limbs[1], np.sort(reach[1]), closeness, relation], axis=-1) * present,
        ],
        axis=-1,
    )


def pose_inputs(now: Floats, before: Floats, elapsed: Floats) -> Floats:
    """Return the network's pose input from two postures, `elapsed` seconds apart (0 at first)."""
    rate = ((elapsed > 0) / np.maximum(elapsed, 0.05)).astype(np.float32)[..., None]
    change = (now - before) * rate
    travel = change[..., :FRAME] / now[..., FRAME - 1 : FRAME]
    forward = travel[..., :1] * now[..., FRAME : FRAME + 1]
    speeds = np.concatenate([forward, np.abs(travel[..., :1]), travel, change[..., FRAME:]], -1)
    # Squashing keeps one wild pose from swamping the state.
    return np.concatenate([now[..., FRAME:].clip(-4, 4), np.tanh(speeds / 4)], axis=-1)


def hand_inputs(actor: Observation) -> Floats:
    """Describe the one measured hand and its arm, alike for left and right. All zero for none."""
    hands = hands_of(actor)
    side = int(hands[:, SEEN].argmax())
    hand, inputs = hands[side], np.zeros(HAND_INPUTS, np.float32)
    if hand[SEEN] <= 0:
        return inputs
    points = with_depth(actor)
    _, size, _ = body_frame(points)
    outward = np.array([1 - 2 * side, 1, 1])
    shoulder, elbow, wrist = points[5 + side : 11 : 2]
    arm = np.array([elbow[:2], wrist[:2], wrist[:2] + hand[PALM]]) - shoulder[:2]
    inputs[:9] = (
        *(arm * outward[:2] / size).ravel(),
        *(points[7 + side : 11 : 2, 3] - shoulder[3]),
        hand[SEEN],
    )
    if hand[SCALE] > 0:
        along, across = hand[ALONG] * outward, hand[ACROSS] * outward
        magnified = np.log(hand[SCALE] * TORSO_METRES / size)
        inputs[9:22] = 1, magnified, *along, *across, *np.cross(along, across), *hand[[CURL, THUMB]]
    inputs[BY_DEPTH] = (reaches_of(actor)[[side, 1 - side]] * (1, 4)).ravel()
    return inputs.clip(-3, 3)


def holding_inputs(actor: Observation) -> Floats:
    """Return whether a raised hand was looked at, and how surely it holds something."""
    holding = np.sum(actor.features.get("holding", 0.0))
    return np.array([holding != 0, holding], np.float32)


VECTOR_INPUTS = {"hand": hand_inputs, "holding": holding_inputs}
"""The inputs that are all zero where they were not measured."""


def time_inputs(elapsed: Floats) -> Floats:
    """Return the network's sense of time: whether this is the first step, and the step's length."""
    return np.stack([elapsed == 0, np.minimum(elapsed, 0.5) * 10], axis=-1).astype(np.float32)
