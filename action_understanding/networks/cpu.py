"""Runs a prepared network with OpenVINO, which loads no torch."""

from __future__ import annotations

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


def arithmetic() -> str:
    """Name the runtime, and the precision that it gives the detector on this CPU."""
    precision = openvino.Core().get_property("CPU", "INFERENCE_PRECISION_HINT")
    return f"OpenVINO {openvino.get_version()} in {precision}"


class CpuNetwork:
    """A `Network` whose every inference stays on one thread, since more cost more than they save.

    The pose network has a second copy, which takes half of the people onto another core.
    """

    def __init__(self, name: NetworkName) -> None:
        options: dict[str, object] = {"INFERENCE_NUM_THREADS": 1, "ENABLE_CPU_PINNING": False}
        # Boxes only seed the pose, so the detector may use a CPU's 16-bit arithmetic. What the
        # trained models read must be the same on every CPU.
        if name.role != "detector":
            options["INFERENCE_PRECISION_HINT"] = "f32"
        core = openvino.Core()
        copies = [
            core.compile_model(name.compiled, "CPU", options)
            for _ in range(2 if name.role == "pose" else 1)
        ]
        self._lanes = [copy.create_infer_request() for copy in copies]
        self._helper = ThreadPoolExecutor(1, thread_name_prefix=name.role)
        _, height, width, _ = copies[0].input().shape
        self.size = (height, width)

    def on_cuts(self, picture: Picture, cuts: Sequence[Cut]) -> list[Floats]:
        """Return the outputs for each cut-out."""

        def infer(lane: int, part: Sequence[Cut]) -> list[tuple[Floats, ...]]:
            return [self._infer(lane, self._cut_out(picture, cut)) for cut in part]

        own = -(-len(cuts) // len(self._lanes))
        others = self._helper.submit(infer, 1, cuts[own:]) if cuts[own:] else None
        results = infer(0, cuts[:own]) + (others.result() if others else [])
        return [np.concatenate(output) for output in zip(*results, strict=True)]

    def on_whole(self, picture: Picture, fitted: tuple[int, int]) -> list[Floats]:
        """Return the outputs for the picture at the height and width `fitted`, padded black."""
        canvas = np.zeros((*self.size, 3), np.uint8)
        canvas[: fitted[0], : fitted[1]] = cv2.resize(
            picture.image, fitted[::-1], interpolation=cv2.INTER_AREA
        )
        return list(self._infer(0, canvas))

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

    def _infer(self, lane: int, image: Pixels) -> tuple[Floats, ...]:
        return tuple(self._lanes[lane].infer([image[None]], share_inputs=True).to_tuple())
