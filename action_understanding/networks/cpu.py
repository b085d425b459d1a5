"""Runs a prepared network with OpenVINO, which loads no torch."""

from __future__ import annotations

import platform
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

import cv2
import numpy as np

from action_understanding.networks.quiet_openvino import openvino
from action_understanding.records import Floats, Pixels

if TYPE_CHECKING:
    from action_understanding.networks.catalogue import NetworkName
    from action_understanding.networks.picture import Cut, Picture


ONE_LANE = 2
"""So many cut-outs are done soon enough on one core, where they share its cache."""

FAST_IN_INTEGERS = platform.machine() in ("x86_64", "AMD64")
"""Elsewhere, OpenVINO only imitates integer arithmetic."""


def arithmetic() -> str:
    """Name the runtime, and the precisions that it uses on this CPU."""
    floats = openvino.Core().get_property("CPU", "INFERENCE_PRECISION_HINT")
    return f"OpenVINO {openvino.get_version()} in {floats}" + " and integers" * FAST_IN_INTEGERS


class CpuNetwork:
    """A `Network` whose every inference stays on one thread, since more cost more than they save.

    The pose network has a second copy, which takes half of a crowd onto another core.

    Args:
        name: Which network.
        integer: Run its integer copy, if it has one.
    """

    def __init__(self, name: NetworkName, *, integer: bool = FAST_IN_INTEGERS) -> None:
        integer = integer and name.compiled(integer=True).exists()
        options: dict[str, object] = {"INFERENCE_NUM_THREADS": 1, "ENABLE_CPU_PINNING": False}
        # Boxes only seed the pose, so a float detector may use a CPU's 16-bit arithmetic. What the
        # trained models read must be the same on every CPU.
        if integer or name.role != "detector":
            options["INFERENCE_PRECISION_HINT"] = "f32"
        core = openvino.Core()
        copies = [
            core.compile_model(name.compiled(integer=integer), "CPU", options)
            for _ in range(2 if name.role == "pose" else 1)
        ]
        self._lanes = [copy.create_infer_request() for copy in copies]
        self._helper = ThreadPoolExecutor(1, thread_name_prefix=name.role)
        _, height, width, _ = copies[0].input().shape
        self.size = (height, width)

    def on_cuts(self, picture: Picture, cuts: Sequence[Cut]) -> list[Floats]:
        """Return the outputs for each cut-out."""

        def infer(lane: int, part: Sequence[Cut]) -> list[tuple[Floats, ...]]:
            return [self.infer(self._cut_out(picture, cut), lane) for cut in part]

        own = max(-(-len(cuts) // len(self._lanes)), ONE_LANE)
        others = self._helper.submit(infer, 1, cuts[own:]) if cuts[own:] else None
        results = infer(0, cuts[:own]) + (others.result() if others else [])
        return [np.concatenate(output) for output in zip(*results, strict=True)]

    def on_whole(self, picture: Picture, fitted: tuple[int, int]) -> list[Floats]:
        """Return the outputs for the picture at the height and width `fitted`, padded black."""
        canvas = np.zeros((*self.size, 3), np.uint8)
        canvas[: fitted[0], : fitted[1]] = cv2.resize(
            picture.image, fitted[::-1], interpolation=cv2.INTER_AREA
        )
        return list(self.infer(canvas))

    def _cut_out(self, picture: Picture, cut: Cut) -> Pixels:
        warped = cv2.warpAffine(
            picture.image,
            cut.to_image,
            self.size[::-1],
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderValue=picture.backdrop.tolist(),
        )
        cutout = np.asarray(warped, np.uint8)
        if cut.blank is not None:
            plain = cv2.repeat(picture.backdrop[None, None], *self.size)
            cv2.copyTo(plain, cut.blank, cutout)
        return cutout

    def infer(self, image: Pixels, lane: int = 0) -> tuple[Floats, ...]:
        """Return the outputs for a picture of the network's size. Each lane takes one at a time."""
        return tuple(self._lanes[lane].infer([image[None]], share_inputs=True).to_tuple())
