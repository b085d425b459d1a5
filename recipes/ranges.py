"""Measures how far the integer networks are from the float ones; --ship measures their ranges anew.

The ranges come from some data sets and people, and the figures from others.
"""

from __future__ import annotations

import json
import math
import random
import time
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import save_file

from action_understanding.evaluation.statistics import for_json
from action_understanding.networks.catalogue import HAND, POSE, NetworkName, Role
from action_understanding.networks.cpu import CpuNetwork
from action_understanding.networks.preparing.quantising import RANGES, Layer, Ranges, layers_of
from action_understanding.networks.quiet_openvino import openvino
from action_understanding.networks.runtime import Networks
from action_understanding.records import Floats, Pixels
from action_understanding.settings import TubeSettings
from action_understanding.sources import open_source
from action_understanding.tubes import TubeStage
from action_understanding.tubes.measuring.pose import COCO
from recipes.folder import figure_parser, write_metrics

CLIPS = {
    "calibration": {
        "ut_interaction/clips/*_[1-9]_*.mp4": 15,
        "gestures/clips/s[134]_*.mp4": 20,
        "jhmdb/videos/*/*.mp4": 40,
        "tv_interactions/clips/*.mp4": 15,
    },
    "test": {
        "ut_interaction/clips/*_1[1-9]_*.mp4": 12,
        "gestures/clips/s[679]_*.mp4": 14,
        "staged_theft/**/*.mp4": 8,
        "gmdcsa24/**/*.mp4": 6,
        "golfdb/**/*.mp4": 6,
    },
}
"""How many clips are drawn from each pattern."""

NAMES = (NetworkName("detector", TubeSettings.detector), POSE, HAND)
KEPT = {"detector": 2, "pose": 8, "hand": 6}
"""Inputs from each clip."""

LEAST_PRODUCTS = 2**25
LEAST_CELLS = 16


class Recorder(CpuNetwork):
    """A float network that keeps its inputs."""

    def __init__(self, name: NetworkName) -> None:
        super().__init__(name, integer=False)
        self.inputs: list[Pixels] = []

    def infer(self, image: Pixels, lane: int = 0) -> tuple[Floats, ...]:
        self.inputs.append(image.copy())
        return super().infer(image, lane)


def gather(data: Path, patterns: Mapping[str, int]) -> dict[Role, list[Pixels]]:
    """Return some of what the tube stage shows each network, in the first seconds of the clips."""
    chance, recorders = random.Random(0), {name.role: Recorder(name) for name in NAMES}
    stage = TubeStage(networks=Networks("cpu", recorders))
    kept: dict[Role, list[Pixels]] = {role: [] for role in recorders}
    for pattern, count in patterns.items():
        for clip in chance.sample(sorted(data.glob(pattern)), count):
            stage.reset()
            with open_source(clip) as source:
                for frame in islice(source, 0, 60, 6):
                    stage.update(frame)
            for role, recorder in recorders.items():
                inputs, recorder.inputs = recorder.inputs, []
                inputs.sort(key=lambda image: int(image.sum()))  # Threads added them in any order.
                kept[role] += chance.sample(inputs, min(len(inputs), KEPT[role]))
    return kept


def is_worth_it(layer: Layer) -> bool:
    """Leave in float the last, small maps, whose rounding no neighbouring cells average out.

    Small dense layers gain nothing either.
    """
    cells = math.prod(layer.node.get_output_shape(0)) // len(layer.weights)
    return cells >= LEAST_CELLS and (
        layer.axis == 1 or cells * layer.weights.size >= LEAST_PRODUCTS
    )


def measure_ranges(model: Any, pictures: Iterable[Pixels]) -> Ranges:
    """Return what each layer's input takes on these pictures."""
    probed = model.clone()
    layers = list(filter(is_worth_it, layers_of(probed)))
    inputs = [layer.node.input_value(0) for layer in layers]
    options = {"INFERENCE_PRECISION_HINT": "f32"}
    run = openvino.compile_model(openvino.Model(inputs, probed.get_parameters()), "CPU", options)
    seen: list[list[Floats]] = [[] for _ in layers]
    for picture in pictures:
        for layer, own, values in zip(layers, seen, run(picture[None]).to_tuple(), strict=True):
            rows = np.moveaxis(values, layer.axis, 0).reshape(values.shape[layer.axis], -1)
            own.append(np.array([rows.min(axis=1), rows.mean(axis=1), rows.max(axis=1)]))
    ranges = {}
    for layer, own in zip(layers, seen, strict=True):
        lows, means, highs = np.array(own).transpose(1, 0, 2)
        ranges[layer.name] = np.array([lows.min(axis=0), means.mean(axis=0), highs.max(axis=0)])
    return ranges


def compare(name: NetworkName, pictures: Sequence[Pixels]) -> dict[str, Any]:
    """Return how far the integer network's answers lie from the float one's, and both times."""
    figures: dict[str, Any] = {}
    outputs = []
    for kind, network in (
        ("float", CpuNetwork(name, integer=False)),
        ("integer", CpuNetwork(name)),
    ):
        began = time.process_time()
        outputs.append([np.concatenate(o) for o in zip(*map(network.infer, pictures), strict=True)])
        figures[f"{kind}_ms"] = 1e3 * (time.process_time() - began) / len(pictures)
    exact, ours = outputs
    if name.role == "detector":
        sure = [scores >= TubeSettings.detection_threshold for scores in (exact[0], ours[0])]
        return figures | {
            "people": int(sure[0].sum()),
            "differing": int((sure[0] != sure[1]).sum()),
        }
    there = exact[1][:, 0] > 0.5
    points, width = (COCO, 5) if name == POSE else (list(range(21)), 3)
    moved = (ours[0] - exact[0])[there].reshape(there.sum(), -1, width)[:, points, :2]
    in_3d = (ours[2] - exact[2])[there].reshape(there.sum(), -1, 3)[:, points]
    shares = np.linalg.norm(moved, axis=-1) / len(pictures[0])
    return figures | {
        "crops": int(there.sum()),
        "share_of_crop_50_95": np.percentile(shares, [50, 95]).tolist(),
        "metres_50_95": np.percentile(np.linalg.norm(in_3d, axis=-1), [50, 95]).tolist(),
    }


def main() -> None:
    parser = figure_parser(__doc__, "ranges")
    parser.add_argument("--ship", action="store_true", help="write the shipped ranges instead")
    arguments = parser.parse_args()
    inputs = gather(arguments.data, CLIPS["calibration" if arguments.ship else "test"])
    if arguments.ship:
        ranges: dict[str, Floats] = {}
        for name in NAMES:
            ranges |= measure_ranges(openvino.Core().read_model(name.compiled()), inputs[name.role])
        save_file({name: values.astype(np.float16) for name, values in ranges.items()}, RANGES)
        print(f"wrote {RANGES}: raise catalogue.REVISION, and run `setup`")
    else:
        metrics: dict[str, Any] = {name.role: compare(name, inputs[name.role]) for name in NAMES}
        print(json.dumps(for_json(metrics), indent=1))
        write_metrics(arguments.out, metrics)


if __name__ == "__main__":
    main()
