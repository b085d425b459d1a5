"""A torch module built from a plain list of layers, which is what TFLite files are turned into."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional

type Layer = Mapping[str, Any]
"""`op`, the names of its `inputs` and its `output`, and the op's own `options`."""


def _convolve(image: Tensor, weight: Tensor, bias: Tensor, **options: Any) -> Tensor:
    return functional.conv2d(image, weight, bias, **options)


OPERATIONS: Mapping[str, Any] = {
    "convolve": _convolve,
    "pad": functional.pad,
    "max_pool": functional.max_pool2d,
    "add": torch.add,
    "clamp": functional.hardtanh,
    "relu": torch.relu,
    "prelu": functional.prelu,
    "mean": lambda image: image.mean(dim=(2, 3)),
    "dense": functional.linear,
    "sigmoid": torch.sigmoid,
    "flatten": lambda image: image.permute(0, 2, 3, 1).flatten(1),
}


class LayerGraph(nn.Module):
    """Runs layers in order on a batch of pictures (n, channels, height, width) named `input`."""

    def __init__(
        self, layers: Sequence[Layer], outputs: Sequence[str], weights: Mapping[str, Tensor]
    ) -> None:
        super().__init__()
        self.layers, self.outputs = layers, outputs
        for name, weight in weights.items():
            self.register_buffer(name, weight)

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        values = {"input": images, **dict(self.named_buffers())}
        for layer in self.layers:
            inputs = [values[name] for name in layer["inputs"]]
            values[layer["output"]] = OPERATIONS[layer["op"]](*inputs, **layer["options"])
        return tuple(values[name] for name in self.outputs)

    def save(self, path: Path) -> None:
        """Write the weights, with the layers in the header."""
        graph = json.dumps({"layers": self.layers, "outputs": self.outputs})
        save_file(dict(self.named_buffers()), path, {"graph": graph})

    @classmethod
    def load(cls, path: Path) -> LayerGraph:
        """Read what `save` wrote."""
        with safe_open(path, "pt") as file:  # type: ignore[no-untyped-call,unused-ignore]
            weights = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
            return cls(weights=weights, **json.loads(file.metadata()["graph"]))
