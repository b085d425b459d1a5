"""Makes one pair of poses look like other bodies, seen from elsewhere by a noisier camera."""

from __future__ import annotations

import numpy as np

from action_understanding.body import HIPS, MIRRORED, SHOULDERS, body_frame
from action_understanding.progress.features import BY_DEPTH
from action_understanding.records import Floats

# In torso lengths. The face moves as one, since the facing is read from its small distances.
PARTS = [0, 0, 0, 0, 0, *range(1, 13)]
BUILD = 0.05
JITTER = 0.03
WANDER = 0.45
LOOSENESS = np.repeat([0.2, 0.6, 1, 0.2, 0.4, 0.6], 2).astype(np.float32)[:, None]
"""Of the shoulders, elbows, wrists, hips, knees and ankles."""

ALONE = 0.1
CUT_OFF = 0.15
WIDEST_TURN = 0.7
NO_HAND, NO_DEPTH, DEPTH_HOLES = 0.15, 0.5, 0.05
NO_HOLDING = 0.2
FRONTAL_NOISE = 0.4
"""Someone who is near is measured well, and their reach moves the keypoints very little."""


def turn(
    own: Floats, partner: Floats, random: np.random.Generator, *, to_camera: bool
) -> tuple[Floats, Floats]:
    """Return one window's keypoints (steps, 17, 4) as seen from further round.

    With `to_camera` the actor comes to face it, and the camera takes the partner's place.
    """
    both = np.stack([own, partner])
    hips, sizes, facings = body_frame(both)
    angle = random.uniform(-WIDEST_TURN, WIDEST_TURN)
    if to_camera:
        angle = 0.5 * angle + 1.3 * np.median(facings[0])
        both[1] = 0
    size = np.median(sizes[0])
    across, up = ((both[..., :2] - hips[..., None, :]) / size).transpose(3, 0, 1, 2)
    # BlazePose tilts everyone towards the camera, which a turn would show as a lean.
    tilt = both[..., SHOULDERS, 3].mean(axis=-1, keepdims=True)
    tilted = -tilt * up.clip(-1.5, 1)
    depth = both[..., 3] - tilted
    cos, sin = np.cos(angle), np.sin(angle)
    middle = np.median(hips[0, :, 0])
    path = (both[..., HIPS, 0].mean(axis=-1, keepdims=True) - middle) * cos
    present = both[..., 2].any(axis=-1, keepdims=True)
    both[..., 0] = (middle + path + (across * cos + depth * sin) * size) * present
    both[..., 3] = (depth * cos - across * sin + tilted) * present
    return both[0], both[1]


def disturb_hands(hands: Floats, random: np.random.Generator) -> Floats:
    """Return hand inputs (windows, steps, width) with other errors, and some windows without."""
    windows, steps, width = hands.shape
    noise = 0.04 * random.standard_normal(hands.shape, np.float32)
    noise += random.normal(0, 0.06, (windows, 1, width))
    kept = (hands != 0) & (random.random((windows, 1, 1)) > NO_HAND)
    kept[..., BY_DEPTH] &= random.random((windows, 1, 1)) > NO_DEPTH
    kept[..., BY_DEPTH] &= random.random((windows, steps, 1)) > DEPTH_HOLES
    return np.asarray((hands + noise) * kept)


def disturb_holding(holding: Floats, random: np.random.Generator) -> Floats:
    """Return holding inputs (windows, steps, 2) that are less sure, and some windows without."""
    windows = (len(holding), 1, 1)
    off = holding[..., :1] * random.normal(0, 0.35, windows) * (0, 1)
    return np.asarray((holding + off).clip(-1, 1) * (random.random(windows) > NO_HOLDING))


DISTURBANCES = {"hand": disturb_hands, "holding": disturb_holding}


def disturb(
    own: Floats, partner: Floats, frontal: Floats, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """Return changed copies of keypoints (windows, steps, 17, 4). An absent partner stays zero.

    `frontal` is 1 for each window whose actor stands before the camera.
    """
    both = np.stack([own, partner]).astype(np.float32)
    windows, steps = own.shape[:2]

    def chance(share: float) -> Floats:
        return np.asarray(random.random(windows) < share, np.float32)

    hips, sizes, _ = body_frame(own)
    size = np.median(sizes, axis=1)[:, None, None, None].astype(np.float32)
    present = partner[..., 2].any(axis=-1) * (1 - chance(ALONE))[:, None]
    noise = random.standard_normal((2, windows, steps, 13, 2), np.float32)
    noise *= random.uniform(0, JITTER, (windows, 1, 1, 1))
    noise += random.normal(0, BUILD, (2, windows, 1, 13, 2))
    noise[1] += random.normal(0, 0.12, (windows, 1, 1, 2))
    # A hidden limb wanders, and now and then a visible one does.
    knots = random.standard_normal((2, windows, steps // 6 + 2, 12, 2), np.float32)
    knots *= np.where(random.random((*knots.shape[:-1], 1)) < 0.1, WANDER, 0.2 * WANDER)
    knot, along = np.divmod(np.arange(steps), 6)
    blend = (along / 6).astype(np.float32)[:, None, None]
    wander = knots[:, :, knot] * (1 - blend) + knots[:, :, knot + 1] * blend
    noise[..., 1:, :] += wander * (1.3 - both[..., 5:, 2:3]) * LOOSENESS
    # Legs below the picture are guessed, unless they are what acts.
    feet = np.ptp(own[..., 15:, 1] - hips[..., 1:], axis=1).max(axis=-1)
    cut_off = (chance(CUT_OFF) > 0) & (feet < 0.4 * size[:, 0, 0, 0])
    noise[:, cut_off, :, -4:] *= 4
    both[:, cut_off, :, 13:, 2] *= 0.02
    noise[0] *= 1 - (1 - FRONTAL_NOISE) * frontal[:, None, None, None]
    points = both[..., :2] + noise[..., PARTS, :] * size

    mirror = chance(0.5)
    stretch = random.uniform(0.75, 1.2, windows) * (1 - 2 * mirror)
    lean, slope = random.normal(0, 0.05, windows), random.normal(0, 0.08, windows)
    view = np.array([[stretch, slope], [lean, np.ones(windows)]], np.float32).transpose(2, 0, 1)
    both[..., :2] = (points.reshape(2, windows, -1, 2) @ view).reshape(points.shape)
    both[..., 2] **= np.exp(random.normal(0, 0.5, (2, windows, 1, 17))).astype(np.float32)
    both[..., 3] *= random.uniform(0.7, 1.3, (windows, 1, 1))
    both[..., 3] += random.normal(0, 2 * BUILD, (2, windows, 1, 17))
    swapped = mirror != chance(0.2)
    both[:, swapped] = both[:, swapped][..., MIRRORED, :]
    return both[0], both[1] * present[..., None, None]
