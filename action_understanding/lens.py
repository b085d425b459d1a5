"""The camera model, which turns pixels into rays."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Points = NDArray[np.floating[Any]]

_STEPS = 20


@dataclass(frozen=True)
class Distortion:
    """How a lens bends a raw picture.

    Attributes:
        radial: k1, k2, k3, and the denominator's k4, k5, k6. A fisheye has k1 to k4.
        tangential: p2 and p1, which is a vector in the picture.
        fisheye: The `equidistant` model, and not `plumb_bob` or `rational_polynomial`.
    """

    radial: tuple[float, ...]
    tangential: tuple[float, float] = (0.0, 0.0)
    fisheye: bool = False

    def turned(self, turn: Points) -> Distortion:
        """Return that of the picture after a rotation (2, 2)."""
        x, y = turn @ self.tangential
        return replace(self, tangential=(float(x), float(y)))

    def undo(self, bent: Points) -> Points:
        """Return the true rays (n, 2) of points that are given in focal lengths from the centre."""
        import cv2  # The records, which planners import, hold this class.

        points, eye = bent.astype(float)[:, None], np.eye(3)
        if self.fisheye:
            return np.asarray(cv2.fisheye.undistortPoints(points, eye, np.array(self.radial))[:, 0])
        (k1, k2, *rest), (p2, p1) = self.radial, self.tangential
        coefficients = np.array([k1, k2, p1, p2, *rest])
        # OpenCV stops after five steps, which leaves a wide lens's corners centimetres off.
        rays = np.asarray(cv2.undistortPoints(points, eye, coefficients)[:, 0], float)
        for _ in range(_STEPS):
            ahead = np.column_stack([rays, np.ones(len(rays))])
            error = (
                bent
                - cv2.projectPoints(ahead, np.zeros(3), np.zeros(3), eye, coefficients)[0][:, 0]
            )
            if np.abs(error).max() < 1e-4:
                break
            rays += error
        return rays


def rays_of(
    pixels: Points, camera_matrix: Points, distortion: Distortion | None, size: Sequence[int]
) -> Points:
    """Return x and y at a distance of 1, for pixels (n, 2) of a picture of that size."""
    focal, centre = camera_matrix.diagonal()[:2], camera_matrix[:2, 2]
    if distortion is None:
        return np.asarray((pixels - centre) / focal)
    # A calibration holds only inside the picture, and joints are guessed beyond it.
    inside = pixels.clip(0, size)
    return np.asarray(distortion.undo((inside - centre) / focal) + (pixels - inside) / focal)
