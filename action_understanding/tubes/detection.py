"""Finds people in a whole picture."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import cv2
import numpy as np

from action_understanding.boxes import extent, iou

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
    canvas = np.full((1, rows, columns, 3), 114, np.uint8)
    canvas[0, : fitted[1], : fitted[0]] = cv2.resize(image, fitted, interpolation=cv2.INTER_AREA)
    (scores,), (found,) = network(canvas)

    middles, sizes = found[:, :2], found[:, 2:]
    boxes = np.hstack([middles - sizes / 2, middles + sizes / 2]) * ([columns, rows] * 2) / scale
    boxes = boxes.clip(0, [width, height] * 2)
    usable = (scores >= LOWEST_SCORE) & (extent(boxes).max(axis=1) >= SMALLEST_PIXELS)
    kept: list[int] = []
    for index in sorted(np.flatnonzero(usable), key=lambda i: -scores[i]):
        if not (iou(boxes[index], boxes[kept]) > SAME_PERSON_IOU).any():
            kept.append(index)
    return Detections(boxes[kept], scores[kept])
