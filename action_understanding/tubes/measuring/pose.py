"""Measures one person's pose in a square crop, and says where to crop next."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import cv2
import numpy as np
from scipy.special import expit

from action_understanding.body import length
from action_understanding.boxes import centre, extent, iou
from action_understanding.networks.picture import Cut, Picture, mapped, square
from action_understanding.records import Floats, Pixels

if TYPE_CHECKING:
    from action_understanding.networks.network import Network

COCO = np.array([0, 2, 5, 7, 8, 11, 12, 13, 14, 15, 16, 23, 24, 25, 26, 27, 28])
"""The BlazePose landmarks that are COCO's 17 keypoints."""

BODY_LANDMARKS = 33
"""After these come the middle of the hips and a point on the circle that encloses the body."""

CROP_MARGIN = 1.25
PRESENT = 0.2

OUTLINE = [15, 13, 11, 5, 3, 0, 4, 6, 12, 14, 16]
"""The keypoints up one side of the body and down the other."""

# Weights over the shoulders and hips, then the hips and knees, that spread points over the clothes.
_ALONG, _ACROSS = (grid.ravel() for grid in np.mgrid[0.15:0.85:5j, 0.1:0.9:4j])
_SPREAD = np.stack(
    [
        (1 - _ALONG) * (1 - _ACROSS),
        (1 - _ALONG) * _ACROSS,
        _ALONG * (1 - _ACROSS),
        _ALONG * _ACROSS,
    ],
    axis=1,
)
# How far the outline lies from each landmark, as a share of half the body's height.
_THICKNESS = np.full((BODY_LANDMARKS, 1), 0.05)
_THICKNESS[[7, 8, 11, 12, 23, 24]] = 0.15
_HEAD_TO_FEET = [OUTLINE, [5, 6, 11, 12, 5]]
_ARMS = [[5, 7, 9], [6, 8, 10]]
# Each row mixes the landmarks into one point: 40 on the clothes, the two palms, and the trunk.
_MIXES = np.zeros((2 * len(_SPREAD) + 3, BODY_LANDMARKS))
_MIXES[: len(_SPREAD), [11, 12, 23, 24]] = _MIXES[len(_SPREAD) : -3, [23, 24, 25, 26]] = _SPREAD
_MIXES[-3, [15, 17, 19]] = _MIXES[-2, [16, 18, 20]] = 1 / 3
_MIXES[-1, [11, 12, 23, 24]] = 1 / 4


@dataclass(frozen=True)
class Crop:
    """A square around the hips, `side` pixels long, turned clockwise by `angle` radians.

    `expected` is the last pose of the person sought, and `neighbours` are those of others in it.
    """

    middle: Floats
    side: float
    angle: float = 0.0
    expected: Pose | None = None
    neighbours: Sequence[Pose] = ()


@dataclass(frozen=True)
class Pose:
    """One measurement of a person.

    Attributes:
        presence: The probability that the crop held a person.
        keypoints: As in `Observation`, like `pose_3d` and `box`.
        palms: Shape (2, 2), the left and the right one in pixels.
        crop: Where to look for this person next.
        colours: Shape (6,), the BGR of the upper and the lower clothes. It tells neighbours apart
            and never leaves the tube stage.
        trunk: Shape (2,), the middle of the shoulders and hips, which arms and legs do not move.
    """

    presence: float
    keypoints: Floats
    pose_3d: Floats
    box: Floats
    palms: Floats
    crop: Crop
    colours: Floats
    trunk: Floats

    def moved(self, shift: Floats) -> Pose:
        """Return the pose elsewhere in the picture."""
        return replace(
            self,
            keypoints=self.keypoints + np.array([*shift, 0], np.float32),
            box=self.box + np.tile(shift, 2).astype(np.float32),
            palms=self.palms + shift,
            crop=replace(self.crop, middle=self.crop.middle + shift),
            trunk=self.trunk + shift,
        )


def measure_poses(network: Network, picture: Picture, crops: Sequence[Crop]) -> list[Pose]:
    """Return the pose in each crop."""
    if not crops:
        return []
    cuts = [_cut(crop, network.size[0]) for crop in crops]
    maps = np.array([cut.to_image for cut in cuts])
    return _decode(picture.image, maps, *network.on_cuts(picture, cuts))


def _cut(crop: Crop, size: int) -> Cut:
    """Paint the neighbours over, or the network would wander onto them."""
    to_image = square(crop.middle, crop.side, crop.angle, size)
    if not crop.neighbours:
        return Cut(to_image)
    to_crop = np.asarray(cv2.invertAffineTransform(to_image), float)
    mask = np.zeros((size, size), np.uint8)

    def paint(pose: Pose, strokes: list[list[int]], width: float, value: int) -> None:
        points = mapped(pose.keypoints[:, :2], to_crop).astype(np.int32)
        thickness = int(min(max(width * size * pose.crop.side / crop.side, 1), size))
        cv2.polylines(mask, [points[stroke] for stroke in strokes], False, value, thickness)

    for neighbour in crop.neighbours:
        paint(neighbour, _HEAD_TO_FEET, 0.11, 1)
    if crop.expected:
        paint(crop.expected, _HEAD_TO_FEET, 0.1, 0)
        paint(crop.expected, _ARMS, 0.075, 0)
    return Cut(to_image, mask)


def find_pose(
    network: Network, picture: Picture, box: Floats, neighbours: Sequence[Pose]
) -> Pose | None:
    """Return the pose of the person in a detector's box, or None if it cannot be measured."""

    def fit(pose: Pose) -> float:
        return float(iou(pose.box, box)) * (pose.presence >= PRESENT)

    best = None
    for crop in _first_crops(box, picture.image.shape[0]):
        (pose,) = measure_poses(network, picture, [replace(crop, neighbours=neighbours)])
        refined = replace(pose.crop, expected=pose, neighbours=neighbours)
        (pose,) = measure_poses(network, picture, [refined])
        if best is None or fit(pose) > fit(best):
            best = pose
        if fit(best) > 0.6:
            break
    return best if best and fit(best) > 0.35 else None


def _first_crops(box: Floats, image_height: int) -> list[Crop]:
    """Guess where the hips are, which for someone near is below the picture."""
    (x, y), (width, height) = centre(box), extent(box)
    whole = Crop(np.array([x, y]), max(width, height) * 1.4)
    if width > 1.2 * height and box[3] < 0.97 * image_height:
        return [Crop(whole.middle, whole.side, turn * math.pi / 2) for turn in (0, 1, -1)]
    cut_off = [
        Crop(np.array([x, box[1] + hips * height]), hips * height * 2.7) for hips in (0.85, 1.4)
    ]
    return [whole, *cut_off] if height > 1.9 * width else [cut_off[0], whole, cut_off[1]]


def _decode(
    image: Pixels, maps: Floats, raw: Floats, presence: Floats, world: Floats
) -> list[Pose]:
    """Read everyone's outputs at once, as NumPy's cost lies in the number of its calls."""
    count, limits = len(maps), np.array(image.shape[1::-1])
    landmarks, turns = raw.reshape(count, -1, 5), maps[:, :, :2].swapaxes(1, 2)
    points = landmarks[..., :2] @ turns + maps[:, None, :, 2]
    keypoints = np.empty((count, len(COCO), 3), np.float32)
    keypoints[..., :2] = points[:, COCO]
    keypoints[..., 2] = expit(landmarks[:, COCO, 3:].min(axis=2))  # Not hidden, and in the picture.
    pose_3d = world.reshape(count, -1, 3)[:, COCO]
    pose_3d[..., :2] = pose_3d[..., :2] @ (turns / length(turns[:, :1])[..., None])

    body, hips = points[:, :BODY_LANDMARKS], points[:, BODY_LANDMARKS]
    up = points[:, BODY_LANDMARKS + 1] - hips
    radius = np.maximum(length(up), 4.0)[:, None, None]
    near = (np.abs(body - limits / 2) < limits / 2 + 0.3 * radius).all(axis=2, keepdims=True)
    near |= ~near.any(axis=1, keepdims=True)
    reach = np.where(near, _THICKNESS * radius, -np.inf)
    corners = np.stack([(body - reach).min(axis=1), (body + reach).max(axis=1)], axis=1)
    boxes = np.minimum(np.maximum(corners, 0), limits).reshape(count, 4).astype(np.float32)

    mixed = _MIXES @ body
    clothes = np.minimum(np.maximum(mixed[:, :-3], 0), limits - 1).astype(int)
    samples = image[clothes[..., 1], clothes[..., 0]].reshape(count, 2, -1, 3)
    colours = np.sort(samples, axis=2)[:, :, len(_SPREAD) // 2].reshape(count, 6).astype(np.float32)
    return [
        Pose(
            presence=float(presence[i, 0]),
            keypoints=keypoints[i],
            pose_3d=pose_3d[i],
            box=boxes[i],
            palms=mixed[i, -3:-1],
            crop=Crop(hips[i], 2 * radius.item(i) * CROP_MARGIN, math.atan2(x, -y)),
            colours=colours[i],
            trunk=mixed[i, -1],
        )
        for i, (x, y) in enumerate(up.tolist())
    ]
