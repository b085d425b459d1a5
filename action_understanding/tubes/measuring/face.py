"""Reads a face that is large enough: its mesh, where head and eyes point, and how it moves."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from action_understanding.body import EARS, EYES, NOSE, head_direction
from action_understanding.networks.picture import Cut, mapped, square
from action_understanding.records import Floats

if TYPE_CHECKING:
    from action_understanding.networks.network import Network
    from action_understanding.networks.picture import Picture

SMALLEST_FACE = 48.0
SMALLEST_FACE_FOR_EYES = 110.0
"""Pixels from the forehead to the chin. Below this an iris is under 7 pixels across."""

MARGIN = 1.5
EYEBALL_PER_EYE_WIDTH = 0.42
RESTING_EYES = (0.0, -0.08)
KEYPOINT_GAIN = (2.0, 1.0, 1.0)
"""BlazePose's keypoints show half of a head's turn to the side."""

# Points of the mesh, each pair from the picture's left to its right.
_EYE_CORNERS = [[33, 133], [362, 263]]
_PAIRS = np.array([[33, 263], [133, 362], [234, 454], [127, 356], [93, 323], [61, 291], [58, 288]])
_FOREHEAD, _CHIN = 10, 152


@dataclass(frozen=True)
class Face:
    """One face.

    Attributes:
        mesh: Shape (468, 3), in pixels: right, down and away from the camera.
        texture: An inner map of the mesh network, from which expressions are read.
    """

    mesh: Floats
    texture: Floats

    @property
    def size(self) -> float:
        """Pixels from the forehead to the chin."""
        return float(np.linalg.norm(self.mesh[_CHIN] - self.mesh[_FOREHEAD]))

    @property
    def axes(self) -> Floats:
        """The head's own right, down and back as rows, which are the camera's when it faces it."""
        across = _unit((self.mesh[_PAIRS[:, 1]] - self.mesh[_PAIRS[:, 0]]).sum(axis=0))
        back = _unit(np.cross(across, self.mesh[_CHIN] - self.mesh[_FOREHEAD]))
        return np.array([across, np.cross(back, across), back])

    @property
    def upright(self) -> Floats:
        """The mesh as seen from the front, in units of the distance between the outer eyes."""
        points = (self.mesh - self.mesh[_PAIRS[0]].mean(axis=0)) @ self.axes.T
        return np.asarray(points / np.ptp(points[_PAIRS[0], 0]))

    def direction(self, eyes: Floats | None = None) -> Floats:
        """Return where the head points or, given `turn_of_eyes`, the gaze: right, down, toward."""
        own = [0, 0, -1] if eyes is None else [*eyes, -math.sqrt(1 - eyes @ eyes)]
        return np.asarray(own @ self.axes * [1, 1, -1])

    def next_crop(self) -> tuple[Floats, float, float]:
        """Return the middle, side and angle of the square that suits the network."""
        low, high = self.mesh[:, :2].min(axis=0), self.mesh[:, :2].max(axis=0)
        x, y, _ = self.mesh[263] - self.mesh[33]
        return (low + high) / 2, MARGIN * float((high - low).max()), math.atan2(y, x)


def direction_by_keypoints(keypoints: Floats) -> Floats:
    """Return where a head points when its face cannot be read: right, down, toward."""
    return _unit(head_direction(*keypoints[:, :2].T) * KEYPOINT_GAIN)


def find_faces(network: Network, picture: Picture, people: Sequence[Floats]) -> list[Face | None]:
    """Return the face of each person, given by their keypoints, where one can be read."""
    limits = picture.image.shape[1::-1]
    crops = {
        index: crop
        for index, keypoints in enumerate(people)
        if (crop := _first_crop(keypoints, limits)) and crop[1] >= MARGIN * SMALLEST_FACE
    }
    faces: dict[int, Face] = {}
    for least_logit in (-3.0, 0.0):  # The pose places a face roughly, and the first mesh well.
        measured = measure_faces(network, picture, list(crops.values()))
        faces = {i: f for i, (f, logit) in zip(crops, measured, strict=True) if logit > least_logit}
        crops = {index: face.next_crop() for index, face in faces.items()}
    return [faces.get(index) for index in range(len(people))]


def measure_faces(
    network: Network, picture: Picture, crops: Sequence[tuple[Floats, float, float]]
) -> list[tuple[Face, float]]:
    """Return the face in each square, with the logit of there being one."""
    if not crops:
        return []
    maps = [square(*crop, network.size[0]) for crop in crops]
    outputs = network.on_cuts(picture, [Cut(to_image) for to_image in maps])
    faces = []
    for to_image, raw, logit, texture in zip(maps, *outputs, strict=True):
        points = raw.reshape(-1, 3)
        depth = points[:, 2] * np.hypot(*to_image[0, :2])
        mesh = np.column_stack([mapped(points[:, :2], to_image), depth])
        faces.append((Face(mesh, texture), float(logit.ravel()[0])))
    return faces


def turn_of_eyes(network: Network, picture: Picture, face: Face) -> Floats | None:
    """Return the sines of the eyes' turn in the head, right and down, or None if they are unread.

    The eyes are unread when they are small, shut, or seen from far aside.
    """
    if face.size < SMALLEST_FACE_FOR_EYES or face.direction()[2] < 0.88:
        return None
    size, cuts = network.size[0], []
    for flipped, (left, right) in zip((True, False), face.mesh[_EYE_CORNERS, :2], strict=True):
        x, y = right - left
        to_image = square((left + right) / 2, 2.3 * math.hypot(x, y), math.atan2(y, x), size)
        if flipped:  # The network knows one eye, and takes the other in a mirror.
            to_image = to_image @ [[-1, 0, size], [0, 1, 0], [0, 0, 1]]
        cuts.append(Cut(to_image))
    contours, irises = network.on_cuts(picture, cuts)
    lids = contours.reshape(2, -1, 3)[:, :16, :2]
    widths = np.ptp(lids[..., 0], axis=1)
    if (np.ptp(lids[..., 1], axis=1) / widths).mean() < 0.15:
        return None
    offsets = irises.reshape(2, 5, 3)[:, :, :2].mean(axis=1) - lids.mean(axis=1)
    offsets[0, 0] *= -1
    sines = offsets.mean(axis=0) / (widths.mean() * EYEBALL_PER_EYE_WIDTH)
    return np.asarray((sines - RESTING_EYES).clip(-0.6, 0.6))


def facial_actions(face: Face) -> Floats:
    """Return the distances that `FACIAL_ACTIONS` names. They are measures, and not action units."""
    x, y, _ = face.upright.T
    return np.array(
        [
            -y[[107, 336]].mean(),
            -y[[70, 300]].mean(),
            x[336] - x[107],
            (y[[145, 374]] - y[[159, 386]]).mean(),
            x[291] - x[61],
            y[14] - y[13],
            y[[13, 14]].mean() - y[[61, 291]].mean(),
            y[_CHIN] - y[2],
        ],
        np.float32,
    )


def _first_crop(keypoints: Floats, limits: Sequence[int]) -> tuple[Floats, float, float] | None:
    points = keypoints[:, :2]
    nose, ears = points[NOSE], points[EARS]
    if not ((nose > 0) & (nose < limits)).all() or head_direction(*points.T)[2] < 0.15:
        return None
    # As the head turns, the ears close up and the nose leaves their middle.
    half_span, nose_reach = math.dist(*ears) / 2, math.dist(nose, ears.mean(axis=0))
    height = 2.3 * math.hypot(half_span, nose_reach / 1.4)
    x, y = points[EYES][0] - points[EYES][1]
    return 0.65 * nose + 0.35 * ears.mean(axis=0), MARGIN * height, math.atan2(y, x)


def _unit(vector: Floats) -> Floats:
    return np.asarray(vector / (np.linalg.norm(vector) + 1e-9))
