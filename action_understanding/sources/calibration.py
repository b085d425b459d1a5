"""The camera model that a `CameraInfo` gives, and how it changes when a picture is turned."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from action_understanding.errors import SourceError
from action_understanding.lens import Distortion
from action_understanding.records import Floats, Location, Tubes


@dataclass(frozen=True)
class CameraModel:
    """Of an upright picture. `name` says which part of the calibration it is."""

    matrix: Floats
    distortion: Distortion | None
    name: str


def is_rectified(topic: str) -> bool:
    """Tell by its name whether a topic's images are rectified, as `image_rect_color` says."""
    return bool(re.search(r"(?<![a-z])(rect|rectified|undistorted)(?![a-z])", topic.lower()))


def camera_model(
    info: Any, upright: Sequence[int], degrees: int, *, rectified: bool
) -> CameraModel:
    """Return the model of a picture that was turned clockwise to the width and height `upright`.

    P describes rectified pictures, and K with D raw ones. Where one is empty, the other serves.
    """
    matrices = {"K": np.array(info.k, float).reshape(3, 3), "P": np.reshape(info.p, (3, 4))[:, :3]}
    given = [n for n, m in matrices.items() if np.isfinite(m).all() and m.diagonal().min() > 0]
    if not given:
        raise SourceError("no positions: the calibration is empty: calibrate the camera")
    name = given[-1] if rectified else given[0]
    distortion = _distortion(info) if name == "K" and not rectified else None
    matrix, roi = matrices[name].astype(float), info.roi
    matrix[:2, 2] -= roi.x_offset, roi.y_offset
    size = roi.width or info.width, roi.height or info.height
    return CameraModel(
        upright_matrix(matrix, size, upright, degrees),
        distortion and distortion.turned(_turn(degrees)[:2, :2]),
        f"{name}{f' with {info.distortion_model} distortion' if distortion else ''}, "
        f"for {'rectified' if rectified else 'raw'} images",
    )


def _distortion(info: Any) -> Distortion | None:
    if not np.any(info.d):
        return None
    values, model = tuple(map(float, info.d)), (info.distortion_model, len(info.d))
    if np.isfinite(values).all():
        if model[0] == "equidistant" and model[1] >= 4:
            return Distortion(values[:4], fisheye=True)
        if model[0] in ("plumb_bob", "rational_polynomial") and model[1] in (4, 5, 8, 12, 14):
            k1, k2, p1, p2, *rest = values
            return Distortion((k1, k2, *rest), (p2, p1))
    raise SourceError(
        f"no positions: cannot undo the distortion {model[0]!r} with {model[1]} values: "
        "use the rectified image"
    )


def upright_matrix(
    matrix: Floats, calibrated: Sequence[int], upright: Sequence[int], degrees: int
) -> Floats:
    """Return the camera matrix of a picture that was scaled, and turned clockwise by `degrees`.

    `calibrated` is the width and height that `matrix` is for, and `upright` those of the result.
    """
    size = np.array(upright[::-1] if degrees % 180 else upright)
    scale = size / calibrated if all(calibrated) else np.ones(2)
    if not np.isclose(scale[0], scale[1], rtol=0.02):
        raise SourceError(
            f"no positions: the calibration is for {calibrated[0]}x{calibrated[1]} and the picture "
            f"is {size[0]}x{size[1]}: give the camera_info of this image topic"
        )
    turn = _turn(degrees)[:2, :2]
    focal = np.abs(turn) @ (matrix.diagonal()[:2] * scale)
    centre = turn @ ((matrix[:2, 2] + 0.5) * scale - size / 2) + np.divide(upright, 2) - 0.5
    return np.array([[focal[0], 0, centre[0]], [0, focal[1], centre[1]], [0, 0, 1]])


def in_optical_frame(tubes: Tubes, degrees: int) -> Tubes:
    """Return tubes of a picture turned by `degrees`, with positions on the camera's own axes."""
    if not degrees:
        return tubes
    back = _turn(degrees).T

    def turned(place: Location) -> Location:
        return Location(back @ place.point, back @ place.covariance @ back.T, place.source)

    actors = tuple(
        replace(a, position=turned(a.position), palms=(turned(a.palms[0]), turned(a.palms[1])))
        if a.position and a.palms
        else a
        for a in tubes.actors
    )
    return replace(tubes, actors=actors)


def _turn(degrees: int) -> Floats:
    cos, sin = np.cos(np.radians(degrees)).round(), np.sin(np.radians(degrees)).round()
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
