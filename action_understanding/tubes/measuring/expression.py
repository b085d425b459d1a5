"""Seven expression scores for a face, by a small classifier on its mesh, texture and edges.

They describe how a face looks, and not what a person feels.
"""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np
from scipy.special import softmax

from action_understanding.model_file import ModelFile
from action_understanding.networks.picture import Picture, square
from action_understanding.records import Floats, Pixels
from action_understanding.tubes.measuring.face import MARGIN, Face, measure_faces

if TYPE_CHECKING:
    from action_understanding.networks.network import Network

TILE = 48
"""The classifier learnt from small grey pictures of the face alone, so it is shown the same."""

CELL = 4
EDGE_ANGLES = np.arange(12, dtype=np.float32) * np.float32(np.pi / 6)
SHIPPED_NAME = "faces"


class ExpressionReader:
    """Holds a classifier. `network` is the face mesh."""

    def __init__(self, network: Network, model: str | Path = SHIPPED_NAME) -> None:
        self._network = network
        weights = ModelFile.load(model, "expression").weights
        self._weights = {name: value.astype(np.float32) for name, value in weights.items()}

    def scores(self, picture: Picture, face: Face) -> Floats:
        """Return the probabilities of `EXPRESSIONS` for a face in the picture."""
        middle, side, angle = face.next_crop()
        to_image = square(middle, 1.05 * side / MARGIN, angle, 4 * TILE)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        large = cv2.warpAffine(picture.image, to_image, (4 * TILE, 4 * TILE), flags=flags)
        tile = cv2.resize(large, (TILE, TILE), interpolation=cv2.INTER_AREA)
        return self.scores_of_tile(np.asarray(cv2.cvtColor(tile, cv2.COLOR_BGR2GRAY), np.uint8))

    def scores_of_tile(self, tile: Pixels) -> Floats:
        """Return the probabilities for a grey picture of `TILE` pixels a side."""
        inputs = project(self._weights, describe_tile(self._network, tile))
        logits = classify(self._weights, inputs.mean(axis=0, keepdims=True))
        return np.asarray(softmax(logits, axis=-1).mean(axis=(0, 1)), np.float32)


def describe_tile(network: Network, tile: Pixels) -> dict[str, Floats]:
    """Return `texture` (2, cells, channels), `shape` and `edges`: of the tile and its mirror."""
    tiles = tile, tile[:, ::-1]
    pictures = [Picture(np.repeat(each[..., None], 3, axis=2)) for each in tiles]
    whole = (np.full(2, TILE / 2), MARGIN * TILE * 0.95, 0.0)
    middle, side, angle = measure_faces(network, pictures[0], [whole])[0][0].next_crop()
    crops = (middle, side, angle), (np.array([TILE - 1 - middle[0], middle[1]]), side, -angle)
    faces = [measure_faces(network, p, [c])[0][0] for p, c in zip(pictures, crops, strict=True)]
    shapes = np.array([face.upright[:, :2].ravel() for face in faces], np.float32)
    return {
        "texture": np.array([face.texture.reshape(len(face.texture), -1).T for face in faces]),
        "shape": np.nan_to_num(shapes).clip(-3, 3),
        "edges": np.array([oriented_edges(each) for each in tiles]),
    }


def oriented_edges(tile: Pixels) -> Floats:
    """Return each cell's share of the edges around it, by direction: wrinkles and teeth."""
    down, right = np.gradient(tile.astype(np.float32)[..., None], axis=(0, 1))
    strength = np.hypot(down, right) + 1e-3
    along = (right * np.cos(EDGE_ANGLES) + down * np.sin(EDGE_ANGLES)) / strength
    spread = cv2.blur(along.clip(0) ** 8 * strength, (3, 3))
    cells = spread.reshape(TILE // CELL, CELL, TILE // CELL, CELL, -1).mean(axis=(1, 3))
    around = cv2.blur(cells.sum(axis=-1), (3, 3))[..., None]
    return np.asarray(np.sqrt(np.abs(cells / (around + 2))).ravel(), np.float32)


def project(weights: Mapping[str, Floats], described: Mapping[str, Floats]) -> Floats:
    """Return the leading components of what `describe_tile` gave, side by side."""
    texture = described["texture"] @ weights["channels"]
    parts = {**described, "texture": texture.reshape(*texture.shape[:-2], -1)}
    return np.concatenate(
        [(parts[n] - weights[f"{n}.mean"]) @ weights[f"{n}.axes"] for n in sorted(parts)], axis=-1
    )


def classify(weights: Mapping[str, Any], inputs: Any) -> Any:
    """Return logits (members, n, 7), on NumPy arrays or on torch tensors."""
    hidden = (inputs @ weights["hidden.weight"] + weights["hidden.bias"]).clip(min=0)
    return hidden @ weights["classes.weight"] + weights["classes.bias"]
