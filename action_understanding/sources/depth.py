"""Depth images and camera matrices, and how both change when a picture is turned upright."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from action_understanding.errors import SourceError
from action_understanding.records import Floats, Location, Tubes

_TYPES = {"16uc1": "u2", "mono16": "u2", "32fc1": "f4"}


def decode_depth(message: Any) -> NDArray[Any]:
    """Return a view of a depth Image: unsigned millimetres, or float metres."""
    kind = _TYPES.get(getattr(message, "encoding", "").lower())
    if not kind:
        raise SourceError("the depth image is not 16UC1 or 32FC1: use the raw depth topic")
    dtype = np.dtype(("<", ">")[bool(message.is_bigendian)] + kind)
    shape, row = (message.height, message.width), message.width * dtype.itemsize
    if not (message.height and 0 < row <= message.step <= len(message.data) / message.height):
        raise SourceError("the depth image's size, step and data disagree: check its driver")
    return np.ndarray(shape, dtype, message.data, strides=(message.step, dtype.itemsize))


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
