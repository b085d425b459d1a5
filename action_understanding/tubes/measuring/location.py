"""Where a person and their hands are, in metres in the camera's optical frame."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from action_understanding.body import (
    HIPS,
    LIFELESS,
    SEEN,
    SHOULDERS,
    WRISTS,
    hands_of,
    middle,
    palm_pixels,
    spine,
)
from action_understanding.lens import rays_of
from action_understanding.records import Floats, Frame, Location, LocationSource, Observation

# The deviations are fitted on rendered adults and children: see recipes/positions.py.
BODY_SIZE_ERROR = 0.2
"""Of a distance that is taken from body size, as a share of it. The pose network gives a child an
adult's proportions, so the picture does not tell a small person nearby from a tall one further off.
"""

REACH_ERROR = 0.1
"""Metres, of how far the pose puts a hand before the body."""

HIPS_ERRORS, HAND_ERRORS, HIDDEN_HAND_ERRORS = np.array(
    [[0.06, 0.045], [0.02, 0.025], [0.45, 0.11]]
)
"""Metres along the view and across it, given depth. A hidden hand gets the body's depth."""

HALF_TORSO, HALF_HAND, WRIST_TO_PALM = 0.19, 0.03, 0.06
"""Metres. Depth shows the surface, and the points lie behind it."""

SIZE_GAIN, REACH_GAIN = 1.08, 1.3
"""BlazePose's bodies are a little small, and its reaches short. Fitted on rendered people."""

SCALES = (2.5, 2.0)
"""How much nearer and how much further than their size suggests anyone can be."""

PATCH = 0.045
ARMS_LENGTH = 0.9
FLAT = 0.025
"""How far depth strays from a flat surface by noise alone, as a share of the distance."""

_GRID = np.mgrid[0.05:0.95:9j, 0.05:0.95:9j].reshape(2, -1).T
_PLANES = np.column_stack([_GRID, np.ones(len(_GRID))])
_OFF_PLANE = np.eye(len(_GRID)) - _PLANES @ np.linalg.pinv(_PLANES)
_FITTED = [0, 5, 6, 11, 12, 13, 14, 15, 16]


def locate(actor: Observation, camera_matrix: Floats, frame: Frame) -> Observation:
    """Return the actor with position, palms and `reach`, unless the pose gives no distance."""
    depth, size = frame.depth, frame.image.shape[1::-1]
    focal, pixels = camera_matrix.diagonal()[:2], actor.keypoints[:, :2]
    palms_at = palm_pixels(actor)
    points = np.vstack([pixels, palms_at, middle(pixels[HIPS])])
    rays = rays_of(points, camera_matrix, frame.distortion, size)
    distance = SIZE_GAIN * _distance_by_size(actor, rays)
    if not distance > 0.2:
        return actor

    def read(pixel: Floats, near: float, far: float, quantile: float) -> float | None:
        if depth is None:
            return None
        return _read_depth(
            depth, pixel / size, PATCH * focal / distance / size, near, far, quantile
        )

    # An arm may cover the chest, and lies nearer.
    chest = read(_chest(actor), distance / SCALES[0], distance * SCALES[1], 0.7)
    source: LocationSource = "depth" if chest else "body_size"
    error = HIPS_ERRORS[0] if chest else BODY_SIZE_ERROR * distance
    if chest:  # Someone who is nearer than their size suggests is small, and as much thinner.
        distance = chest + HALF_TORSO * min((chest + HALF_TORSO) / distance, 1)
    palms = []
    reaches = actor.pose_3d[WRISTS, 2] - actor.pose_3d[SHOULDERS, 2].mean() / 2 - WRIST_TO_PALM
    hidden = 1 - np.maximum(actor.keypoints[WRISTS, 2], hands_of(actor)[:, SEEN])
    spreads = HAND_ERRORS + hidden[:, None] ** 2 * (HIDDEN_HAND_ERRORS - HAND_ERRORS)
    for palm, ray, reach, (along, across) in zip(
        palms_at, rays[-3:-1], reaches, spreads, strict=True
    ):
        if surface := read(
            palm, max(distance - ARMS_LENGTH, 0.05), distance + ARMS_LENGTH / 2, 0.3
        ):
            palms.append(_at(ray, surface + HALF_HAND, along, across, "depth"))
        else:
            guess = max(distance + REACH_GAIN * reach, 0.15)
            palms.append(
                _at(ray, guess, math.hypot(error, REACH_ERROR, along), across, "body_size")
            )
    features = dict(actor.features)
    if chest:
        measured = [(1, distance - p.point[2]) if p.source == "depth" else (0, 0) for p in palms]
        features["reach"] = np.array(measured, np.float32).ravel()
    if chest and depth is not None and _is_flat(depth, actor.box / (size * 2)):
        features[LIFELESS] = np.ones(1, np.float32)
    position = _at(rays[-1], distance, error, HIPS_ERRORS[1], source)
    return replace(actor, features=features, position=position, palms=(palms[0], palms[1]))


def depth_fault(frame: Frame, actors: Sequence[Observation]) -> str:
    """Say why a frame's depth is of no use, as the end of a sentence about it, or else nothing."""
    placed = [(actor, actor.position) for actor in actors if actor.position]
    if frame.depth is None or any(position.source == "depth" for _, position in placed):
        return ""
    sample = frame.depth[:: len(frame.depth) // 30 + 1, :: len(frame.depth) // 30 + 1]
    if not (valid := sample[np.isfinite(sample) & (sample > 0)]).size:
        return "holds no distance, only zeros or NaN: check the depth sensor and its range"
    units = "publish 16UC1 in millimetres, or 32FC1 in metres"
    size = frame.image.shape[1::-1]
    for actor, position in placed:
        reading = _read_depth(frame.depth, _chest(actor) / size, np.full(2, 0.01), 0, np.inf, 0.5)
        if reading:
            return (
                f"puts someone {reading:.3g} m away whose size says {position.point[2]:.1f} m, "
                f"so it has another scale or is not aligned: {units}"
            )
    if placed:
        return "has holes where the people are: check the depth sensor's range"
    if not 0.05 < (typical := float(np.median(_in_metres(valid)))) < 100:
        return f"puts the scene {typical:.3g} m away, so it has another scale: {units}"
    return ""


def _is_flat(depth: NDArray[Any], box: Floats) -> bool:
    """Tell whether a box, given from 0 to 1, shows one plane: a person stands out from a wall."""
    x, y = (
        ((box[:2] + _GRID * (box[2:] - box[:2])) * (np.array(depth.shape[::-1]) - 1)).astype(int).T
    )
    metres = _in_metres(depth[y, x])
    valid = np.isfinite(metres) & (metres > 0)
    if valid.mean() < 0.9:
        return False
    # On a plane, inverse depth is linear in the picture.
    nearness = 1 / np.where(valid, metres, np.median(metres[valid]))
    return bool(np.mean(np.abs(_OFF_PLANE @ nearness)[valid] < FLAT * nearness[valid]) > 0.95)


def _at(
    direction: Floats, z: float, along: float, across: float, source: LocationSource
) -> Location:
    ray = np.append(direction, 1)
    return Location(
        ray * z, np.outer(ray, ray) * along**2 + np.diag([across**2, across**2, 0]), source
    )


def _chest(actor: Observation) -> Floats:
    return (middle(actor.keypoints[SHOULDERS]) + 0.35 * spine(actor.keypoints))[:2]


def _in_metres(depth: NDArray[Any]) -> Floats:
    return np.asarray(depth / 1000 if depth.dtype.kind == "u" else depth)


def _distance_by_size(actor: Observation, rays: Floats) -> float:
    """Return the distance at which the 3D pose, which is of an average adult, fits the picture."""
    weights = actor.keypoints[_FITTED, 2:] + 0.02
    seen, body = (
        points - (points * weights).sum(axis=0) / weights.sum()
        for points in (rays[_FITTED], actor.pose_3d[_FITTED, :2])
    )
    return float((weights * seen * body).sum() / ((weights * seen**2).sum() + 1e-9))


def _read_depth(
    depth: NDArray[Any], place: Floats, radius: Floats, near: float, far: float, quantile: float
) -> float | None:
    """Return a quantile of the plausible depths around a place, given from 0 to 1."""
    if not ((place >= 0) & (place < 1)).all():
        return None
    (x1, y1), (x2, y2) = (
        np.array([(place - radius).clip(0), place + radius]) * depth.shape[::-1]
    ).astype(int)
    stride = (x2 - x1) // 12 + 1
    patch = depth[y1 : y2 + 1 : stride, x1 : x2 + 1 : stride]
    metres = _in_metres(patch)
    plausible = np.sort(metres[(metres > near) & (metres < far)])
    return float(plausible[int(quantile * len(plausible))]) if len(plausible) >= 3 else None
