"""Finds people in a whole picture."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import cv2
import numpy as np

from action_understanding.boxes import area, extent, intersection, iou, share_inside

if TYPE_CHECKING:
    from action_understanding.networks.runtime import Network
    from action_understanding.records import Floats, Pixels

LOWEST_SCORE = 0.3
"""Too low to start a track, but enough to confirm one."""

SAME_PERSON_IOU = 0.75
SMALLEST_PIXELS = 24


@dataclass(frozen=True)
class Detections:
    """Boxes (n, 4) and their scores (n,), best first."""

    boxes: Floats
    scores: Floats


def detect_people(network: Network, image: Pixels) -> Detections:
    """Run the detector on the picture, shrunk to fit with its proportions kept."""
    rows, columns = network.size
    height, width = image.shape[:2]
    scale = min(rows / height, columns / width)
    fitted = (max(round(width * scale), 1), max(round(height * scale), 1))
    # Not grey: DETR takes that for its own padding, and then misplaces its boxes.
    canvas = np.zeros((1, rows, columns, 3), np.uint8)
    canvas[0, : fitted[1], : fitted[0]] = cv2.resize(image, fitted, interpolation=cv2.INTER_AREA)
    (scores,), (found,) = network(canvas)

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
