"""Random changes of camera, pose model and pace, which should not change an intent."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from action_understanding.body import (
    EARS,
    ELBOWS,
    EYES,
    HEAD,
    HIPS,
    MIRRORED,
    SHOULDERS,
    WRISTS,
)
from action_understanding.intent.windows import (
    BOX,
    NEIGHBOUR,
    POINTS,
    STEPS,
    VECTOR_WIDTHS,
    Timeline,
    Windows,
)

LEFT_FOR_RIGHT = [*MIRRORED, *range(len(MIRRORED), POINTS)]

SPEED = 1.5
ZOOM = 1.4
PAN_DIAGONALS = 0.2
ROLL_RADIANS = 0.04
LATE_SHARE = 0.25
UNREAD_SHARE = 0.25
POOLED = ("attention", "scene", "looks")
POOLED_NOISE = 0.4
"""About their own spread between places, or a few recordings would be learnt by heart."""

MISSING_SHARES = ((HEAD, 0.15), (slice(ELBOWS.start, WRISTS.stop), 0.1), (NEIGHBOUR, 0.2))


def augmented_windows(
    timeline: Timeline, ends: NDArray[np.intp], random: np.random.Generator
) -> Windows:
    """Return the windows that end at the given poses, each changed in its own way."""
    n = len(ends)
    cut = timeline.windows(ends, SPEED ** random.uniform(-1, 1, (n, 1)))
    windows = cut.poses
    mirrored = random.random(n) < 0.5
    windows[mirrored] = windows[mirrored][:, :, LEFT_FOR_RIGHT] * np.array([-1, 1, 1])
    cut.vector("gaze")[mirrored, :, 0] *= -1
    known = windows[..., 2] > 0
    # As complex numbers, zoom and roll are one multiplication.
    points = windows[..., 0] + 1j * windows[..., 1]
    _change_pose_model(points, random)
    lens = ZOOM ** random.uniform(-1, 1, n) * np.exp(1j * random.normal(0, ROLL_RADIANS, n))
    points *= lens[:, None, None].astype(np.complex64)
    points += random.uniform(-PAN_DIAGONALS, PAN_DIAGONALS, (n, 1, 1)).astype(np.float32)

    first = np.where(random.random(n) < LATE_SHARE, random.integers(STEPS - 2, size=n), 0)
    in_view = (np.arange(STEPS) >= first[:, None])[..., None]
    known &= in_view
    for name in VECTOR_WIDTHS:
        cut.vector(name)[random.random(n) < UNREAD_SHARE] = 0
    for name in POOLED:
        pooled = cut.vector(name)[..., :-1]
        pooled += random.normal(0, POOLED_NOISE, (n, 1, pooled.shape[-1]))
    for part, share in MISSING_SHARES:
        known[random.random(n) < share, :, part] = False
    poses = np.stack([points.real * known, points.imag * known, known], axis=-1, dtype=np.float32)
    return Windows(poses, cut.vectors * in_view)


def _change_pose_model(points: NDArray[np.complex64], random: np.random.Generator) -> None:
    """Pose models disagree steadily on where a joint lies, and each has its own jitter."""
    n = len(points)
    for pair, spread in ((EYES, 0.1), (EARS, 0.12), (SHOULDERS, 0.06), (HIPS, 0.15)):
        middle = points[:, :, pair].mean(axis=2, keepdims=True)
        points[:, :, pair] += (points[:, :, pair] - middle) * random.normal(0, spread, (n, 1, 1))
    height = np.abs(np.diff(points[:, :, BOX].imag))
    points[:, :, EARS] += 1j * height * random.normal(0, 0.004, (n, 1, 1))
    points[:, :, HEAD] += 1j * height * random.normal(0, 0.008, (n, 1, 1))
    jitter = random.standard_normal((n, STEPS, 2 * POINTS), dtype=np.float32).view(np.complex64)
    points += jitter * (height * random.uniform(0, 0.003, (n, 1, 1)).astype(np.float32))
