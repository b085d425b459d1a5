"""ProgressNet's region and context features, pooled from one shared convolutional map."""

from __future__ import annotations

from typing import TYPE_CHECKING

import cv2
import numpy as np

if TYPE_CHECKING:
    from action_understanding.networks.runtime import Network
    from action_understanding.records import Floats, Pixels

REGION_LEVELS = (2,)
PYRAMID_LEVELS = (1, 2)


def describe_appearance(network: Network, image: Pixels, boxes: Floats) -> Floats:
    """Return, for each box (n, 4), its ROI pooling followed by the picture's pyramid pooling."""
    small = cv2.resize(image, network.size[::-1], interpolation=cv2.INTER_AREA)
    (features,) = network(np.asarray(small, np.uint8)[None])
    cells = np.ascontiguousarray(features[0].transpose(1, 2, 0))
    context = max_pool(cells, np.array([0.0, 0.0, 1.0, 1.0]), PYRAMID_LEVELS)
    regions = boxes / (image.shape[1::-1] * 2)
    return np.array([np.hstack([max_pool(cells, box, REGION_LEVELS), context]) for box in regions])


def max_pool(cells: Floats, box: Floats, levels: tuple[int, ...]) -> Floats:
    """Return the maxima of a map (rows, columns, channels) over grids laid on a box from 0 to 1."""

    def spans(low: float, high: float, count: int, length: int) -> list[slice]:
        edges = np.linspace(low, high, count + 1) * length
        starts = np.floor(edges[:-1]).clip(0, length - 1).astype(int)
        return list(map(slice, starts, np.maximum(np.ceil(edges[1:]).astype(int), starts + 1)))

    return np.hstack(
        [
            cells[rows, columns].max(axis=(0, 1))
            for level in levels
            for rows in spans(box[1], box[3], level, cells.shape[0])
            for columns in spans(box[0], box[2], level, cells.shape[1])
        ]
    )
