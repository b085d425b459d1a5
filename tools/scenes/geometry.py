"""Vectors, rotations and easing curves."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

Array = NDArray[Any]
Colour = tuple[float, float, float]
"""Red, green and blue, from 0 to 255."""

FORWARD, LEFT, UP = np.eye(3)


def unit(vectors: Array) -> Array:
    """Scale vectors along the last axis to length one."""
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12))


def turn(axis: Array, angle: float) -> Array:
    """Return the matrix of a right-handed rotation about a unit axis."""
    return np.asarray(Rotation.from_rotvec(axis * angle).as_matrix())


def basis(along: Array, across: Array) -> Array:
    """Return orthonormal columns: the first is `along`, and the second is nearest `across`."""
    first = unit(along)
    second = unit(across - first * (across @ first))
    return np.column_stack([first, second, np.cross(first, second)])


def ease(time: float, begin: float, end: float) -> float:
    """Rise from 0 to 1 on the minimum-jerk curve, which human reaches follow closely."""
    share = min(max((time - begin) / (end - begin), 0.0), 1.0)
    return share**3 * (10 - 15 * share + 6 * share**2)


def vertex_normals(vertices: Array, faces: Array) -> Array:
    """Return area-weighted unit normals, shape (vertices, 3)."""
    first, second, third = (vertices.take(corner, axis=0) for corner in faces.T)
    normals = np.cross(second - first, third - first)
    sums = [np.bincount(faces.ravel(), np.repeat(axis, 3), len(vertices)) for axis in normals.T]
    return unit(np.column_stack(sums))
