"""Finds people in a whole picture."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from action_understanding.boxes import area, extent, intersection, iou, share_inside
from action_understanding.records import Floats

if TYPE_CHECKING:
    from action_understanding.networks.network import Network
    from action_understanding.networks.picture import Picture

LOWEST_SCORE = 0.3
"""Too low to start a track, but enough to confirm one."""

SAME_PERSON_IOU = 0.75
SMALLEST_PIXELS = 24


@dataclass(frozen=True)
class Detections:
    """Boxes (n, 4) and their scores (n,), best first."""

    boxes: Floats
    scores: Floats


def detect_people(network: Network, picture: Picture) -> Detections:
    """Run the detector on the picture, shrunk to fit with its proportions kept."""
    rows, columns = network.size
    height, width = picture.image.shape[:2]
    scale = min(rows / height, columns / width)
    fitted = (max(round(height * scale), 1), max(round(width * scale), 1))
    # Padded black, because DETR takes grey for its own padding and then misplaces its boxes.
    (scores,), (found,) = network.on_whole(picture, fitted)

    middles, sizes = found[:, :2], found[:, 2:]
    boxes = np.hstack([middles - sizes / 2, middles + sizes / 2]) * ([columns, rows] * 2) / scale
    return select_people(boxes, scores, width, height)


def select_people(boxes: Floats, scores: Floats, width: int, height: int) -> Detections:
    """Keep one box for each person whose pose can be measured, out of any detector's boxes."""
    boxes = boxes.clip(0, [width, height] * 2)
    usable = (scores >= LOWEST_SCORE) & (extent(boxes).max(axis=1) >= SMALLEST_PIXELS)
    # Legs at the top edge have no pose to measure.
    usable &= (boxes[:, 1] > 0.01 * height) | (boxes[:, 3] > 0.55 * height)
    usable &= extent(boxes).min(axis=1) > 0
    kept: list[int] = []
    for index in sorted(np.flatnonzero(usable).tolist(), key=lambda i: -scores[i]):
        if not (iou(boxes[index], boxes[kept]) > SAME_PERSON_IOU).any():
            kept.append(index)
    kept = [index for index in kept if not _is_group(boxes[index], boxes[kept])]
    return Detections(boxes[kept], scores[kept])


def _is_group(box: Floats, boxes: Floats) -> bool:
    """Tell a box drawn around two people, which detectors give when hands join."""
    tall = extent(boxes)[:, 1] > 0.7 * extent(box)[1]
    members = boxes[tall & (share_inside(boxes, box) > 0.8) & (area(boxes) < 0.7 * area(box))]
    shared = intersection(members[:, None], members[None])
    return bool((shared < 0.4 * np.minimum.outer(area(members), area(members))).any())
