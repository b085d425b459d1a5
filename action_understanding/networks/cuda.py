"""Runs a network's torch module on a GPU: cut out there, batched, in half precision, as a graph."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from action_understanding.errors import one_line
from action_understanding.networks.definitions import LandmarkNetwork, PictureNetwork
from action_understanding.records import Floats

if TYPE_CHECKING:
    from action_understanding.networks.picture import Cut, Picture

logger = logging.getLogger(__name__)

BATCHES = (1, 2, 4, 8)
"""A graph has one shape, so a batch is padded to the next of these."""

WARM_UP_RUNS = 3


class TorchNetwork:
    """A `Network` on a torch device. On CUDA it has its own stream, so it waits for no other.

    Args:
        module: Is moved to the device.
        device: `cuda:N`, or `cpu` for a reference.
        half: Compute in 16 bits.
        graphs: On CUDA, record the kernels once and replay them with one launch.
    """

    def __init__(
        self, module: PictureNetwork, device: str, *, half: bool = True, graphs: bool = True
    ) -> None:
        self.size = module.size
        self._device = device
        self._dtype = torch.float16 if half else torch.float32
        self._runs: dict[int, Callable[[Tensor], Tensor]] = {}
        self._shapes: list[torch.Size] = []
        per_person = isinstance(module, LandmarkNetwork)
        # Results wait for the landmarks, so their kernels go ahead of the detector's.
        self._stream = None
        if device != "cpu":
            self._stream = torch.cuda.Stream(device, -int(per_person))  # type: ignore[no-untyped-call]
        with self._running():
            self._module = module.to(device, self._dtype)
            rows, columns = (torch.arange(n, dtype=torch.float32, device=device) for n in self.size)
            x, y = torch.meshgrid(columns, rows, indexing="xy")
            self._pixels = torch.stack([x, y, torch.ones_like(x)], dim=-1)
            for batch in BATCHES if per_person else (1,):
                self._runs[batch] = self._record(batch) if graphs and self._stream else self._eager

    def on_cuts(self, picture: Picture, cuts: Sequence[Cut]) -> list[Floats]:
        """Return the outputs for each cut-out."""
        with self._running():
            return self._infer(self._cut_out(picture, cuts))

    def on_whole(self, picture: Picture, fitted: tuple[int, int]) -> list[Floats]:
        """Return the outputs for the picture at the height and width `fitted`, padded black."""
        padding = (0, self.size[1] - fitted[1], 0, self.size[0] - fitted[0])
        with self._running():
            small = functional.interpolate(self._upload(picture), fitted, mode="area")
            return self._infer(functional.pad(small, padding))

    @contextmanager
    def _running(self) -> Iterator[None]:
        with torch.no_grad(), torch.cuda.stream(self._stream) if self._stream else nullcontext():
            yield

    def _cut_out(self, picture: Picture, cuts: Sequence[Cut]) -> Tensor:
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
        return cutouts + backdrop

    def _upload(self, picture: Picture) -> Tensor:
        if self._device not in picture.uploads:
            pixels = torch.tensor(np.ascontiguousarray(picture.image), device=self._device)
            upload = pixels.permute(2, 0, 1)[None].float()
            if self._stream:
                self._stream.synchronize()  # Other streams may read it from now on.
            picture.uploads[self._device] = upload
        return torch.as_tensor(picture.uploads[self._device])

    def _infer(self, images: Tensor) -> list[Floats]:
        """Run pictures (n, 3, height, width), and fetch all outputs of a batch in one copy."""
        rows = []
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

    def _record(self, batch: int) -> Callable[[Tensor], Tensor]:
        inputs = torch.zeros((batch, *self.size, 3), dtype=self._dtype, device=self._device)
        for _ in range(WARM_UP_RUNS):
            self._eager(inputs)
        graph = torch.cuda.CUDAGraph()
        try:
            with torch.cuda.graph(graph, stream=self._stream, capture_error_mode="thread_local"):
                outputs = self._eager(inputs)
        except RuntimeError as error:  # A user's detector may branch on its data.
            kind = type(self._module).__name__
            logger.warning("%s runs slower, without a CUDA graph: %s", kind, one_line(error))
            return self._eager
        return partial(_replay, graph, inputs, outputs)


def _replay(graph: torch.cuda.CUDAGraph, inputs: Tensor, outputs: Tensor, images: Tensor) -> Tensor:
    inputs[: len(images)] = images
    graph.replay()
    return outputs[: len(images)]
