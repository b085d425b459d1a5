"""Checks the CUDA path against the CPU's results, and times it against eager PyTorch.

Eight people at 720p, with the detector on every frame. It needs no ROS: python benchmarks/gpu.py
"""

from __future__ import annotations

import argparse
import json
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

import footage
import numpy as np

from action_understanding.cli.demo import CLIP
from action_understanding.errors import ActionUnderstandingError
from action_understanding.networks.catalogue import POSE, NetworkName
from action_understanding.networks.cuda import TorchNetwork
from action_understanding.networks.picture import Picture
from action_understanding.networks.runtime import Network, choose_device, load_network
from action_understanding.pipeline import Pipeline
from action_understanding.records import Frame
from action_understanding.settings import TubeSettings
from action_understanding.tubes.detection import detect_people
from action_understanding.tubes.pose import Crop, find_pose, measure_poses

if TYPE_CHECKING:
    from action_understanding.records import Floats, Pixels

NAMES = (NetworkName("detector", TubeSettings.detector), POSE)
MOST_PIXELS = 1.0
"""The mean distance between the two devices' keypoints above which the check fails."""


def one_frame(detector: Network, pose: Network, image: Pixels, crops: list[Crop]) -> Floats:
    """Upload the picture, detect, and return everyone's keypoints."""
    picture = Picture(image)
    detect_people(detector, picture)
    return np.array([each.keypoints[:, :2] for each in measure_poses(pose, picture, crops)])


def median_ms(work: Callable[[int], object], count: int) -> float:
    """Return the median wall time of a call. Fetching its outputs waits for the device."""
    times = []
    for index in range(count):
        began = time.perf_counter()
        work(index)
        times.append(time.perf_counter() - began)
    return 1e3 * float(np.median(times))


def measure(device: str, count: int) -> dict[str, float]:
    """Return the parity and the times."""
    pictures = footage.crowd(footage.read(str(CLIP)), footage.SIZES["720p"], 8)
    image, (detector, pose) = pictures[0], (load_network(name, "cpu") for name in NAMES)
    found = detect_people(detector, Picture(image)).boxes[:8]
    crops = [p.crop for box in found if (p := find_pose(pose, Picture(image), box, []))]
    ours = [TorchNetwork(name, device) for name in NAMES]
    eager = [TorchNetwork(name, device, half=False, graphs=False) for name in NAMES]
    apart = one_frame(ours[0], ours[1], image, crops) - one_frame(detector, pose, image, crops)
    figures = {
        "people": len(crops),
        "keypoint_difference_px": float(np.linalg.norm(apart, axis=-1).mean()),
        "networks_ms": median_ms(lambda _: one_frame(ours[0], ours[1], image, crops), count),
        "eager_ms": median_ms(lambda _: one_frame(eager[0], eager[1], image, crops), count),
    }
    every_frame = TubeSettings(device, detection_interval=0, detection_delay=0, pose_interval=0)
    pipeline = Pipeline(every_frame)
    figures["pipeline_ms"] = median_ms(
        lambda i: pipeline.update(Frame(i / footage.RATE, pictures[i % len(pictures)])), count
    )
    return figures | {"speed_up": figures["eager_ms"] / figures["networks_ms"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda", help="cuda:N, or cpu to try the script")
    parser.add_argument("--frames", type=int, choices=range(1, 10_001), default=200, metavar="N")
    arguments = parser.parse_args()
    try:
        figures = measure(choose_device(TubeSettings(arguments.device).device), arguments.frames)
    except ActionUnderstandingError as error:
        sys.exit(f"error: {error}")
    print(json.dumps({name: round(value, 3) for name, value in figures.items()}, indent=1))
    sys.exit(not figures["keypoint_difference_px"] <= MOST_PIXELS)


if __name__ == "__main__":
    main()
