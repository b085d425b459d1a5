"""The two small networks that every progress model shares: for the target, and for the hand."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from action_understanding.model_file import ModelFile
from action_understanding.records import Floats


@cache
def shipped_weights(name: str) -> dict[str, Floats]:
    """Return the weights of `target` or `hand`."""
    weights = ModelFile.load(name, "aim").weights
    return {key: value.astype(np.float32) for key, value in weights.items()}


def perceive(weights: Mapping[str, Any], inputs: Any) -> Any:
    """Return the outputs after one hidden layer, on NumPy arrays or on torch tensors."""
    scaled = (inputs - weights["mean"]) * weights["gain"]
    hidden = (scaled @ weights["hidden.weight"] + weights["hidden.bias"]).clip(min=0)
    return hidden @ weights["output.weight"] + weights["output.bias"]
