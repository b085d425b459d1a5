"""Features of people and of the scene, pooled from one shared convolutional map."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy.fft import dct

from action_understanding.body import POOLED_WIDTH
from action_understanding.records import Floats

if TYPE_CHECKING:
    from action_understanding.networks.network import Network
    from action_understanding.networks.picture import Picture

REGION_LEVELS = (2,)
PYRAMID_LEVELS = (1, 2)


def scene_cells(network: Network, picture: Picture) -> Floats:
    """Return the backbone's map as (rows, columns, channels)."""
    (features,) = network.on_whole(picture, network.size)
    return np.ascontiguousarray(features[0].transpose(1, 2, 0))


def describe_appearance(cells: Floats, region: Floats) -> Floats:
    """Return the ROI pooling of a box from 0 to 1, followed by the picture's pyramid pooling."""
    context = max_pool(cells, np.array([0.0, 0.0, 1.0, 1.0]), PYRAMID_LEVELS)
    return np.hstack([max_pool(cells, region, REGION_LEVELS), context])


def mean_pool(cells: Floats, weights: Floats) -> Floats:
    """Return the weighted mean of the cells, shortened by a fixed orthogonal projection."""
    mean = weights.ravel() @ cells.reshape(weights.size, -1) / (weights.sum() + 1e-6)
    return np.asarray(dct(np.sqrt(mean.clip(0)), norm="ortho")[1 : POOLED_WIDTH + 1], np.float32)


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
