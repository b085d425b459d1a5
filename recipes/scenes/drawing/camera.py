"""A pinhole camera."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from recipes.scenes.geometry import UP, Array, basis


@dataclass(frozen=True)
class Camera:
    """An upright camera. `focal` is in pixels, and pixel centres lie at whole numbers."""

    position: tuple[float, float, float]
    target: tuple[float, float, float]
    focal: float
    width: int
    height: int

    def magnified(self, factor: int) -> Camera:
        """Return the same view with more pixels."""
        return replace(
            self, focal=self.focal * factor, width=self.width * factor, height=self.height * factor
        )

    @property
    def matrix(self) -> Array:
        """The intrinsic matrix."""
        x, y = self._centre()
        return np.array([[self.focal, 0, x], [0, self.focal, y], [0, 0, 1]])

    def optical(self, points: Array) -> Array:
        """Return points in the optical frame: x right, y down and z ahead."""
        return np.asarray((points - self.position) @ self.axes)

    def project(self, points: Array) -> Array:
        """Return the column, row and depth of points in front of the camera, shape (points, 3)."""
        seen = self.optical(points)
        seen[:, :2] = self.focal * seen[:, :2] / seen[:, 2:] + self._centre()
        return np.asarray(seen, np.float32)

    def rays(self) -> Array:
        """Return each pixel's direction in the world, shape (height, width, 3)."""
        pixels = np.dstack(np.meshgrid(np.arange(self.width), np.arange(self.height)))
        seen = np.dstack([(pixels - self._centre()) / self.focal, np.ones(pixels.shape[:2])])
        return np.asarray(seen @ self.axes.T)

    def _centre(self) -> Array:
        return np.array([(self.width - 1) / 2, (self.height - 1) / 2])

    @cached_property
    def axes(self) -> Array:
        """The optical frame's axes in the world, as columns."""
        ahead, down, left = basis(np.subtract(self.target, self.position), -UP).T
        return np.column_stack([-left, down, ahead])
