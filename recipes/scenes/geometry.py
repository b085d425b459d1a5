"""Vectors, rotations and easing curves."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

Array = NDArray[Any]
Amount = float | Array
"""One number, or one for each frame."""
type Colour = tuple[float, float, float]
"""Red, green and blue, from 0 to 255."""

FORWARD, LEFT, UP = np.eye(3)


def unit(vectors: Array) -> Array:
    """Scale vectors along the last axis to length one."""
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12))


def scaled(amount: Amount, vectors: Array) -> Array:
    """Multiply vectors by one number each."""
    return np.asarray(np.asarray(amount)[..., None] * vectors)


def mix(first: Array, second: Array, share: Amount) -> Array:
    """Return the points a share of the way from `first` to `second`."""
    return np.asarray(scaled(1 - share, first) + scaled(share, second))


def turn(axis: Array, angle: Amount) -> Array:
    """Return the matrix of a right-handed rotation about a unit axis."""
    return np.asarray(Rotation.from_rotvec(scaled(angle, axis)).as_matrix())


def basis(along: Array, across: Array) -> Array:
    """Return orthonormal columns: the first is `along`, and the second is nearest `across`."""
    first = unit(along)
    second = unit(across - scaled((across * first).sum(axis=-1), first))
    return np.stack(np.broadcast_arrays(first, second, np.cross(first, second)), axis=-1)


def ease(time: Amount, begin: float, end: float) -> Array:
    """Rise from 0 to 1 on the minimum-jerk curve, which human reaches follow closely."""
    share = np.clip((time - begin) / (end - begin), 0.0, 1.0)
    return np.asarray(share**3 * (10 - 15 * share + 6 * share**2))


def vertex_normals(vertices: Array, faces: Array) -> Array:
    """Return area-weighted unit normals, shape (vertices, 3)."""
    first, second, third = (vertices.take(corner, axis=0) for corner in faces.T)
    normals = np.cross(second - first, third - first)
    sums = [np.bincount(faces.ravel(), np.repeat(axis, 3), len(vertices)) for axis in normals.T]
    return unit(np.column_stack(sums))
