"""Random changes of camera, pose model and pace, which should not change an intent."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from action_understanding.intent.windows import (
    BOX,
    EARS,
    ELBOWS,
    EYES,
    HEAD,
    HIPS,
    KEYPOINTS,
    NEIGHBOUR,
    POINTS,
    SHOULDERS,
    STEPS,
    WRISTS,
    Timeline,
)

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from action_understanding.records import Floats

LEFT_FOR_RIGHT = [0, *(i + 1 if i % 2 else i - 1 for i in range(1, KEYPOINTS)), 17, 18, 19, 20]

SPEED = 1.5
ZOOM = 2.0
PAN_DIAGONALS = 0.2
ROLL_RADIANS = 0.04
LATE_SHARE = 0.25
MISSING_SHARES = ((HEAD, 0.15), (slice(ELBOWS.start, WRISTS.stop), 0.1), (NEIGHBOUR, 0.2))


def augmented_windows(
    timeline: Timeline, ends: NDArray[np.intp], random: np.random.Generator
) -> Floats:
    """Return the windows that end at the given poses, each changed in its own way."""
    n = len(ends)
    windows = timeline.windows(ends, SPEED ** random.uniform(-1, 1, (n, 1)))
    mirrored = random.random(n) < 0.5
    windows[mirrored] = windows[mirrored][:, :, LEFT_FOR_RIGHT] * np.array([-1, 1, 1])
    known = windows[..., 2] > 0
    # As complex numbers, zoom and roll are one multiplication.
    points = windows[..., 0] + 1j * windows[..., 1]
    _change_pose_model(points, random)
    lens = ZOOM ** random.uniform(-1, 1, n) * np.exp(1j * random.normal(0, ROLL_RADIANS, n))
    points *= lens[:, None, None].astype(np.complex64)
    points += random.uniform(-PAN_DIAGONALS, PAN_DIAGONALS, (n, 1, 1)).astype(np.float32)

    first = np.where(random.random(n) < LATE_SHARE, random.integers(STEPS - 2, size=n), 0)
    known &= (np.arange(STEPS) >= first[:, None])[..., None]
    for part, share in MISSING_SHARES:
        known[random.random(n) < share, :, part] = False
    return np.stack([points.real * known, points.imag * known, known], axis=-1, dtype=np.float32)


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
