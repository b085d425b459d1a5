"""A depth-buffered triangle rasteriser in NumPy, suited to many small triangles."""

from __future__ import annotations

import numpy as np

from recipes.scenes.geometry import Array

NEAR = 0.08


def rasterise(
    points: Array, faces: Array, values: Array, width: int, height: int
) -> tuple[Array, Array]:
    """Return the flat indices of the covered pixels, and the nearest surface's values at each.

    `points` holds each vertex's column, row and depth, and `values` has shape (vertices, n).
    Triangles that face away or reach behind the lens are dropped. Interpolation is linear in the
    picture.
    """
    x, y, z = (axis.take(faces.T) for axis in points.T)
    area = (x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0])
    left, columns = _extent(x, width)
    top, rows = _extent(y, height)
    counts = columns * rows * ((area < -1e-6) & (z.min(axis=0) > NEAR))

    # One candidate for every pixel in every triangle's bounding box.
    face = np.repeat(np.arange(len(faces)), counts)
    ordinal = np.arange(len(face)) - np.repeat(np.cumsum(counts) - counts, counts)
    row, column = np.divmod(ordinal.astype(np.int32), np.repeat(columns, counts))
    row += np.repeat(top, counts)
    column += np.repeat(left, counts)
    dx = np.repeat(x, counts, axis=1) - column.astype(np.float32)
    dy = np.repeat(y, counts, axis=1) - row.astype(np.float32)
    areas = np.stack([dx[a] * dy[b] - dx[b] * dy[a] for a, b in ((1, 2), (2, 0), (0, 1))])
    inside = np.flatnonzero((areas <= 0).all(axis=0))

    face, pixel = face[inside], (row * width + column)[inside]
    weights = areas.take(inside, axis=1) / area[face]
    depth = (weights * z.take(face, axis=1)).sum(axis=0)
    nearest = np.full(width * height, np.inf, np.float32)
    np.minimum.at(nearest, pixel, depth)
    shown = np.flatnonzero(depth == nearest[pixel])
    corners = values.take(faces.take(face[shown], axis=0).T, axis=0)
    return pixel[shown], np.einsum("cp,cpn->pn", weights.take(shown, axis=1), corners)


def _extent(corners: Array, size: int) -> tuple[Array, Array]:
    """Return the first pixel that each triangle spans along an axis, and how many it spans."""
    first = np.ceil(corners.min(axis=0)).clip(0, size).astype(np.int32)
    beyond = (np.floor(corners.max(axis=0)) + 1).clip(0, size).astype(np.int32)
    return first, beyond - first
