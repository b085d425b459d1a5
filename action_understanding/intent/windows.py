"""Each actor's recent poses, resampled onto one time grid whatever the frame rate.

A pose is an array (21, 3) of points: the 17 COCO keypoints, then two corners of the actor's box
and two of their nearest neighbour's. A point is x and y from the middle of the picture, in
picture diagonals, and 1 if it is known. One that is not known is all zero.

Beside each pose go the tube stage's vectors, in one row: each one's values, then 1 if it is known.
"""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from action_understanding.body import (
    EXPRESSIONS,
    FACIAL_ACTIONS,
    HIPS,
    KEYPOINTS,
    POOLED_WIDTH,
    SHOULDERS,
)
from action_understanding.records import Floats, Tubes

STEP_SECONDS = 0.2
STEPS = 25
WINDOW_SECONDS = STEPS * STEP_SECONDS
LONGEST_GAP_SECONDS = 1.05
"""Poses further apart than this are not joined by interpolation."""

SHORTEST_GAP_SECONDS = 0.02
"""Poses closer together than this are thinned out, which bounds a track's length."""

POINTS = 21
BOX, NEIGHBOUR = slice(17, 19), slice(19, 21)

VECTOR_WIDTHS = {
    "gaze": 3,
    "attention": POOLED_WIDTH,
    "expression": len(EXPRESSIONS),
    "facial_actions": len(FACIAL_ACTIONS),
    "scene": POOLED_WIDTH,
    "looks": POOLED_WIDTH,
}
"""How many of each vector's first values are read."""

_EDGES = np.cumsum([0, *(width + 1 for width in VECTOR_WIDTHS.values())]).tolist()
_COLUMNS = dict(zip(VECTOR_WIDTHS, map(slice, _EDGES, _EDGES[1:]), strict=True))
NO_VECTORS = np.zeros(_EDGES[-1], np.float32)

_AGES = STEP_SECONDS * np.arange(STEPS)[::-1]
_KEPT_OUTSIDE = np.zeros(POINTS, dtype=bool)
_KEPT_OUTSIDE[np.r_[SHOULDERS, HIPS, BOX, NEIGHBOUR]] = True


def poses_of(tubes: Tubes) -> Floats:
    """Return the pose of everyone in a frame, as (actors, 21, 3).

    Confidences differ in meaning from one pose model to the next, so all that is read from them
    is whether a point was located at all. Outside the picture only the torso is believed,
    because it gives the actor's size.
    """
    poses = np.zeros((len(tubes.actors), POINTS, 3), dtype=np.float32)
    size = np.array([max(tubes.width, 1), max(tubes.height, 1)], dtype=np.float32)
    with np.errstate(over="ignore", invalid="ignore"):
        for pose, actor in zip(poses, tubes.actors, strict=True):
            pose[:KEYPOINTS] = actor.keypoints
            pose[BOX, :2] = actor.box.reshape(2, 2)
        poses[:, BOX, 2] = 1
        if len(poses) > 1:
            boxes = poses[:, BOX, :2]
            apart = np.abs(boxes[:, None] - boxes).sum(axis=(2, 3))
            np.fill_diagonal(apart, np.inf)
            poses[:, NEIGHBOUR] = poses[apart.argmin(axis=1), BOX]
        poses[..., :2] -= size / 2
        reach = np.abs(poses[..., :2] / size).max(axis=-1)
    known = (poses[..., 2] > 0) & (reach < np.where(_KEPT_OUTSIDE, 3.0, 0.499))
    poses[..., :2] /= math.hypot(*size)
    poses[..., 2] = 1
    poses[~known] = 0
    return poses


def vectors_of(tubes: Tubes) -> Floats:
    """Return everyone's row of vectors."""
    rows = np.tile(NO_VECTORS, (len(tubes.actors), 1))
    for row, actor in zip(rows, tubes.actors, strict=True):
        for name, values in {**tubes.features, **actor.features}.items():
            if name in _COLUMNS and len(values) >= (width := VECTOR_WIDTHS[name]):
                row[_COLUMNS[name]][:-1], row[_COLUMNS[name]][-1] = values[:width], 1
    return np.where(np.abs(rows) < 1e4, rows, 0)


class Windows(NamedTuple):
    """Poses (n, STEPS, 21, 3) and rows of vectors (n, STEPS, width), oldest step first."""

    poses: Floats
    vectors: Floats

    def vector(self, name: str) -> Floats:
        """Return a view of one vector's values and its flag."""
        return self.vectors[..., _COLUMNS[name]]


@dataclass
class PoseHistory:
    """One actor's poses, with the times at which they were measured. Vectors may be left out."""

    stamps: list[float] = field(default_factory=list)
    poses: list[Floats] = field(default_factory=list)
    vectors: list[Floats] = field(default_factory=list)

    def takes(self, stamp: float) -> bool:
        """Tell a new pose from one that was held over from an earlier frame."""
        return not self.stamps or stamp > self.stamps[-1] + SHORTEST_GAP_SECONDS

    def add(self, stamp: float, pose: Floats, vectors: Floats) -> None:
        """Append a pose, if it is new."""
        if self.takes(stamp):
            self.stamps.append(stamp)
            self.poses.append(pose)
            self.vectors.append(vectors)

    def trim(self) -> None:
        """Drop the poses that no later window can reach."""
        first = max(bisect_right(self.stamps, self.stamps[-1] - WINDOW_SECONDS) - 1, 0)
        del self.stamps[:first], self.poses[:first], self.vectors[:first]


class Timeline:
    """Histories laid end to end, far apart in time, so that many windows are cut in one go.

    Attributes:
        bounds: History i holds the poses from `bounds[i]` up to `bounds[i + 1]`.
    """

    def __init__(self, tracks: Sequence[PoseHistory]) -> None:
        stamps, start = [], 0.0
        for track in tracks:
            stamps.append(np.array(track.stamps) - track.stamps[0] + start)
            start = stamps[-1][-1] + 10 * WINDOW_SECONDS
        self._stamps = np.concatenate(stamps)
        self._poses = np.array([pose for track in tracks for pose in track.poses])
        self._vectors = np.array(
            [row for track in tracks for row in track.vectors or [NO_VECTORS] * len(track.stamps)]
        )
        self.bounds = np.cumsum([0, *map(len, stamps)])

    def windows(self, ends: Sequence[int] | np.ndarray, speed: float | Floats = 1.0) -> Windows:
        """Return the windows that end at the given poses.

        Args:
            ends: Indices of poses. Nothing later than a window's end enters it.
            speed: How many times faster than life the motion is played; one number or (n, 1).
        """
        times = self._stamps[ends][:, None] - _AGES * speed
        after = np.searchsorted(self._stamps, times - 1e-4)
        before = np.maximum(after - 1, 0)
        ahead = self._stamps[after] - times
        gap = self._stamps[after] - self._stamps[before]
        exact = ahead < 1e-4
        share = np.where(exact, 0, ahead / np.maximum(gap, 1e-4)).astype(np.float32)
        later = self._poses[after]
        windows = later + share[..., None, None] * (self._poses[before] - later)
        covered = exact | ((after > 0) & (gap <= LONGEST_GAP_SECONDS))
        known = (windows[..., 2] == 1) & covered[..., None]
        vectors = self._vectors[np.where(exact, after, before)]
        return Windows(windows * known[..., None], vectors * covered[..., None])
