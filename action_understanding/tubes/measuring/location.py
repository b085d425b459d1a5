"""Where a person and their hands are, in metres in the camera's optical frame."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from action_understanding.body import HIPS, PALM, SHOULDERS, WRISTS, hands_of
from action_understanding.records import Floats, Frame, Location, LocationSource, Observation

BODY_SIZE_ERROR = 0.1
"""The deviation of a distance that is taken from body size, as a share of it."""

REACH_ERROR = 0.1
DEPTH_ERROR = 0.02
SIDEWAYS_ERROR = 0.03
"""Deviations in metres: of a hand's depth by the pose, of a depth reading, and across the view."""

HALF_TORSO, HALF_HAND, WRIST_TO_PALM = 0.14, 0.03, 0.06
"""Metres. Depth shows the surface, and the points lie behind it."""

SIZE_GAIN, REACH_GAIN = 1.08, 1.3
"""BlazePose's bodies are a little small, and its reaches short. Fitted on rendered people."""

PATCH = 0.045
ARMS_LENGTH = 0.9
_FITTED = [0, 5, 6, 11, 12, 13, 14, 15, 16]


def locate(actor: Observation, camera_matrix: Floats, frame: Frame) -> Observation:
    """Return the actor with position, palms and `reach`, unless the pose gives no distance."""
    depth, size = frame.depth, frame.image.shape[1::-1]
    focal, centre = camera_matrix.diagonal()[:2], camera_matrix[:2, 2]
    pixels = actor.keypoints[:, :2]
    distance = SIZE_GAIN * _distance_by_size(actor, (pixels - centre) / focal)
    if not distance > 0.2:
        return actor

    def read(pixel: Floats, near: float, far: float, quantile: float) -> float | None:
        if depth is None:
            return None
        return _read_depth(
            depth, pixel / size, PATCH * focal / distance / size, near, far, quantile
        )

    def at(pixel: Floats, z: float, error: float, source: LocationSource) -> Location:
        ray = np.append((pixel - centre) / focal, 1)
        covariance = np.outer(ray, ray) * error**2 + np.diag([1.0, 1, 0]) * SIDEWAYS_ERROR**2
        return Location(ray * z, covariance, source)

    hips, neck = pixels[HIPS].mean(axis=0), pixels[SHOULDERS].mean(axis=0)
    # An arm may cover the chest, and lies nearer.
    chest = read(0.65 * neck + 0.35 * hips, distance / 2.5, distance * 2, 0.7)
    source: LocationSource = "depth" if chest else "body_size"
    error = 3 * DEPTH_ERROR if chest else BODY_SIZE_ERROR * distance
    distance = chest + HALF_TORSO if chest else distance
    palms = []
    reaches = actor.pose_3d[WRISTS, 2] - actor.pose_3d[SHOULDERS, 2].mean() / 2 - WRIST_TO_PALM
    for palm, reach in zip(pixels[WRISTS] + hands_of(actor)[:, PALM], reaches, strict=True):
        if surface := read(palm, distance - ARMS_LENGTH, distance + ARMS_LENGTH / 2, 0.3):
            palms.append(at(palm, surface + HALF_HAND, DEPTH_ERROR, "depth"))
        else:
            guess = max(distance + REACH_GAIN * reach, 0.15)
            palms.append(at(palm, guess, float(np.hypot(error, REACH_ERROR)), "body_size"))
    features = dict(actor.features)
    if chest:
        measured = [(1, distance - p.point[2]) if p.source == "depth" else (0, 0) for p in palms]
        features["reach"] = np.array(measured, np.float32).ravel()
    position = at(hips, distance, error, source)
    return replace(actor, features=features, position=position, palms=(palms[0], palms[1]))


def _distance_by_size(actor: Observation, rays: Floats) -> float:
    """Return the distance at which the 3D pose, which is of an average adult, fits the picture."""
    weights = actor.keypoints[_FITTED, 2:] + 0.02
    seen, body = (
        points - (points * weights).sum(axis=0) / weights.sum()
        for points in (rays[_FITTED], actor.pose_3d[_FITTED, :2])
    )
    return float((weights * seen * body).sum() / ((weights * seen**2).sum() + 1e-9))


def _read_depth(
    depth: NDArray[Any], middle: Floats, radius: Floats, near: float, far: float, quantile: float
) -> float | None:
    """Return a quantile of the plausible depths around a place, given from 0 to 1."""
    if not ((middle >= 0) & (middle < 1)).all():
        return None
    (x1, y1), (x2, y2) = (
        np.array([(middle - radius).clip(0), middle + radius]) * depth.shape[::-1]
    ).astype(int)
    stride = (x2 - x1) // 12 + 1
    patch = depth[y1 : y2 + 1 : stride, x1 : x2 + 1 : stride]
    metres = patch / 1000 if depth.dtype.kind == "u" else patch
    plausible = np.sort(metres[(metres > max(near, 0.05)) & (metres < far)])
    return float(plausible[int(quantile * len(plausible))]) if len(plausible) >= 3 else None
