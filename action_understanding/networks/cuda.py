"""Runs a network's torch module on a GPU: cut out there, batched, in half precision, as a graph."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from action_understanding.networks.definitions import build

if TYPE_CHECKING:
    from action_understanding.networks.catalogue import NetworkName
    from action_understanding.networks.picture import Cut, Picture
    from action_understanding.records import Floats

logger = logging.getLogger(__name__)

BATCHES = (1, 2, 4, 8)
"""A graph has one shape, so a batch is padded to the next of these."""

WARM_UP_RUNS = 3


class TorchNetwork:
    """A `Network` on a torch device.

    Args:
        name: Which network.
        device: `cuda:N`, or `cpu` to test this code without a GPU.
        half: Compute in 16 bits.
        graphs: On CUDA, record the kernels once and replay them with one launch.
    """

    def __init__(
        self, name: NetworkName, device: str, *, half: bool = True, graphs: bool = True
    ) -> None:
        self._device = device
        self._dtype = torch.float16 if half else torch.float32
        self._module = build(name.role, name.folder).to(device, self._dtype)
        self.size = self._module.size
        rows, columns = (torch.arange(n, dtype=torch.float32, device=device) for n in self.size)
        x, y = torch.meshgrid(columns, rows, indexing="xy")
        self._pixels = torch.stack([x, y, torch.ones_like(x)], dim=-1)
        self._runs: dict[int, Callable[[Tensor], Tensor]] = {}
        self._shapes: list[torch.Size] = []
        with torch.no_grad():
            for batch in (1,) if name.role in ("detector", "backbone") else BATCHES:
                self._runs[batch] = self._eager
                if graphs and device.startswith("cuda"):
                    self._record(name, batch)

    def on_cuts(self, picture: Picture, cuts: Sequence[Cut]) -> list[Floats]:
        """Return the outputs for each cut-out."""
        image = self._upload(picture)
        height, width = picture.image.shape[:2]
        # `grid_sample` counts from -1 to 1 between the picture's outer edges.
        maps = np.array([cut.to_image for cut in cuts]) * [[2 / width], [2 / height]]
        maps[:, :, 2] += 1 / width - 1, 1 / height - 1
        affines = torch.tensor(maps, dtype=torch.float32, device=self._device)
        grid = (self._pixels[None, :, :, None] * affines[:, None, None]).sum(-1)
        backdrop = torch.tensor(picture.backdrop, device=self._device).view(1, 3, 1, 1)
        stacked = functional.grid_sample(
            image - backdrop, grid.flatten(0, 1)[None], align_corners=False
        )
        cutouts = stacked.reshape(3, len(cuts), *self.size).transpose(0, 1)
        if any(cut.blank is not None for cut in cuts):
            clear = np.zeros(self.size, np.uint8)
            blanks = np.array([clear if cut.blank is None else cut.blank for cut in cuts])
            cutouts = cutouts * (1 - torch.from_numpy(blanks).to(self._device))[:, None]
        return self._infer(cutouts + backdrop)

    def on_whole(self, picture: Picture, fitted: tuple[int, int]) -> list[Floats]:
        """Return the outputs for the picture at the height and width `fitted`, padded black."""
        small = functional.interpolate(self._upload(picture), fitted, mode="area")
        padding = (0, self.size[1] - fitted[1], 0, self.size[0] - fitted[0])
        return self._infer(functional.pad(small, padding))

    def _upload(self, picture: Picture) -> Tensor:
        if self._device not in picture.uploads:
            pixels = torch.tensor(np.ascontiguousarray(picture.image), device=self._device)
            picture.uploads[self._device] = pixels.permute(2, 0, 1)[None].float()
        return torch.as_tensor(picture.uploads[self._device])

    def _infer(self, images: Tensor) -> list[Floats]:
        """Run pictures (n, 3, height, width), and fetch all outputs of a batch in one copy."""
        rows = []
        with torch.no_grad():
            for part in torch.split(images.permute(0, 2, 3, 1), max(self._runs)):
                run = self._runs[min(batch for batch in self._runs if batch >= len(part))]
                rows.append(run(part).cpu().numpy())
        edges = np.cumsum([shape.numel() for shape in self._shapes])[:-1]
        outputs = np.split(np.concatenate(rows), edges, axis=1)
        return [o.reshape(-1, *shape) for o, shape in zip(outputs, self._shapes, strict=True)]

    def _eager(self, images: Tensor) -> Tensor:
        outputs = self._module(images)
        self._shapes = [output.shape[1:] for output in outputs]
        return torch.cat([output.flatten(1).float() for output in outputs], dim=1)

    def _record(self, name: NetworkName, batch: int) -> None:
        with torch.cuda.device(self._device):
            inputs = torch.zeros((batch, *self.size, 3), dtype=self._dtype, device=self._device)
            stream = torch.cuda.Stream()  # type: ignore[no-untyped-call,unused-ignore]
            stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(stream):
                for _ in range(WARM_UP_RUNS):
                    self._eager(inputs)
            torch.cuda.current_stream().wait_stream(stream)
            graph = torch.cuda.CUDAGraph()
            try:
                # Networks that shared a stream would share its cuBLAS workspace, across threads.
                with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
                    outputs = self._eager(inputs)
            except RuntimeError as error:  # A user's detector may branch on its data.
                logger.warning("%s runs slower, without a CUDA graph: %s", name.origin, error)
            else:
                self._runs[batch] = partial(_replay, graph, inputs, outputs)


def _replay(graph: torch.cuda.CUDAGraph, inputs: Tensor, outputs: Tensor, images: Tensor) -> Tensor:
    inputs[: len(images)] = images
    graph.replay()
    return outputs[: len(images)]
