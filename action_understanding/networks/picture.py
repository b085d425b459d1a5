"""A frame as the networks take it, and the squares that they cut from it."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import cv2
import numpy as np

from action_understanding.records import Floats, Pixels


@dataclass(frozen=True)
class Picture:
    """A BGR image. `uploads` holds its copy on each device, so that all networks share one."""

    image: Pixels
    stamp: float = 0.0
    uploads: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def backdrop(self) -> Pixels:
        """The median colour. A black border beside someone is taken for part of them."""
        height, width = self.image.shape[:2]
        sample = self.image[:: height // 16 + 1, :: width // 16 + 1].reshape(-1, 3)
        return np.asarray(np.sort(sample, axis=0)[len(sample) // 2])


class Cut(NamedTuple):
    """One input of a network. Whatever lies outside the picture is filled with its backdrop.

    Attributes:
        to_image: Shape (2, 3), the map from the cut-out's pixels to the picture's.
        blank: Of the cut-out's size, and 1 where it is to be filled as well.
    """

    to_image: Floats
    blank: Pixels | None = None


def square(middle: Floats, side: float, angle: float, size: int) -> Floats:
    """Return the map from a cut-out of `size` pixels to a square turned clockwise by `angle`."""
    cos, sin = math.cos(angle), math.sin(angle)
    linear = np.array([[cos, -sin], [sin, cos]]) * (side / size)
    return np.column_stack([linear, middle - linear.sum(axis=1) * (size / 2)])


def mapped(points: Floats, affine: Floats) -> Floats:
    """Return points (..., 2) under a 2 x 3 map."""
    return np.asarray(points @ affine[:, :2].T + affine[:, 2])


def shrunk(image: Pixels, size: tuple[int, int], samples: int) -> Pixels:
    """Return an image at a width and height, each pixel the mean of `samples` squared.

    Sampling first keeps the cost the same at any resolution, and averaging then removes noise.
    """
    sampled = cv2.resize(image, (samples * size[0], samples * size[1]))
    return np.asarray(cv2.resize(sampled, size, interpolation=cv2.INTER_AREA), np.uint8)
