"""Makes one pair of poses look like other bodies, seen from elsewhere by a noisier camera."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from action_understanding.progress.features import MIRRORED, body_frame

if TYPE_CHECKING:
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


def disturb(own: Floats, partner: Floats, random: np.random.Generator) -> tuple[Floats, Floats]:
    """Return changed copies of keypoints (windows, steps, 17, 4). An absent partner stays zero."""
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
