"""Geometry of boxes given as x1, y1, x2, y2. Leading dimensions broadcast."""

from __future__ import annotations

import numpy as np

from action_understanding.records import Floats


def centre(boxes: Floats) -> Floats:
    """Return x and y of each box's middle."""
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def extent(boxes: Floats) -> Floats:
    """Return each box's width and height."""
    return boxes[..., 2:] - boxes[..., :2]


def area(boxes: Floats) -> Floats:
    """Return each box's area, which is 0 for an inverted box."""
    return np.asarray(np.maximum(extent(boxes), 0).prod(axis=-1))


def intersection(first: Floats, second: Floats) -> Floats:
    """Return the area that two boxes share."""
    sides = np.minimum(first[..., 2:], second[..., 2:]) - np.maximum(
        first[..., :2], second[..., :2]
    )
    return np.asarray(np.maximum(sides, 0).prod(axis=-1))


def iou(first: Floats, second: Floats) -> Floats:
    """Return the intersection over the union."""
    shared = intersection(first, second)
    return np.asarray(shared / np.maximum(area(first) + area(second) - shared, 1e-9))


def share_inside(inner: Floats, outer: Floats) -> Floats:
    """Return how much of `inner` lies within `outer`, from 0 to 1."""
    return np.asarray(intersection(inner, outer) / np.maximum(area(inner), 1e-9))
