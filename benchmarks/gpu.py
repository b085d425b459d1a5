"""Checks the CUDA path against 32-bit torch on the CPU, and times it against eager torch.

Eight people at 720p. It runs from a checkout that is not installed, with no ROS and no download:
python benchmarks/gpu.py
"""

from __future__ import annotations

import argparse
import json
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))

import cv2
import footage
import numpy as np
import random_networks

from action_understanding.cli.demo import CLIP
from action_understanding.errors import one_line
from action_understanding.networks.catalogue import BACKBONE, FACE, HAND, IRIS, POSE, NetworkName
from action_understanding.networks.cuda import TorchNetwork
from action_understanding.networks.definitions import build
from action_understanding.networks.known_answer import TOLERANCE, answer_of, deviation
from action_understanding.networks.network import Network
from action_understanding.networks.picture import Picture
from action_understanding.pipeline import Pipeline
from action_understanding.records import Frame, Pixels
from action_understanding.settings import TubeSettings
from action_understanding.tubes.measuring.pose import Crop, find_pose, measure_poses
from action_understanding.tubes.tracking.detection import detect_people

NAMES = (NetworkName("detector", TubeSettings.detector), POSE, HAND, FACE, IRIS, BACKBONE)
MOST_PIXELS = 1.0
"""The mean distance between the two devices' keypoints above which the check fails."""


def median_ms(work: Callable[[int], object], count: int) -> float:
    """Return the median wall time of a call. Fetching its outputs waits for the device."""
    times = []
    for index in range(count):
        began = time.perf_counter()
        work(index)
        times.append(time.perf_counter() - began)
    return 1e3 * float(np.median(times))


@contextmanager
def detecting(detector: Network, image: Pixels) -> Iterator[None]:
    """Keep the detector busy on another thread."""
    done = threading.Event()

    def detect() -> None:
        while not done.is_set():
            detect_people(detector, Picture(image))

    thread = threading.Thread(target=detect)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def crowd() -> list[Pixels]:
    """Return the demo's two people four times over. OpenCV reads them, as PyAV may be missing."""
    video = cv2.VideoCapture(str(CLIP))
    count = int(video.get(cv2.CAP_PROP_FRAME_COUNT))
    pair = [np.asarray(video.read()[1], np.uint8) for _ in range(count)]
    return footage.crowd(pair, footage.SIZES["720p"], 8)


def measure(folders: dict[str, Path], device: str, count: int, trained: bool) -> dict[str, float]:
    """Return the parity and the times of the networks in these folders."""

    def load(role: str, where: str, *, fast: bool) -> Network:
        return TorchNetwork(build(role, folders[role]), where, half=fast, graphs=fast)

    exact = {role: load(role, "cpu", fast=False) for role in folders}
    ours = {role: load(role, device, fast=True) for role in folders}
    eager = {role: load(role, device, fast=False) for role in ("detector", "pose")}
    figures = {
        f"{role}_deviation": deviation(
            answer_of(ours[role]), answer_of(exact[role]), ordered=role != "detector"
        )
        for role in folders
    }
    pictures = crowd()
    image = pictures[0]
    crops = [Crop(np.array([80.0 + 160 * index, 360.0]), 360.0) for index in range(8)]
    if trained:
        found = detect_people(exact["detector"], Picture(image)).boxes[:8]
        poses = (find_pose(exact["pose"], Picture(image), box, []) for box in found)
        crops = [pose.crop for pose in poses if pose]
        ours_at, exact_at = (
            np.array([p.keypoints[:, :2] for p in measure_poses(n["pose"], Picture(image), crops)])
            for n in (ours, exact)
        )
        figures["keypoints_px"] = float(np.linalg.norm(ours_at - exact_at, axis=-1).mean())

    def frame_ms(networks: dict[str, Network], *, detect: bool) -> float:
        def frame(_: int) -> None:
            picture = Picture(image)
            if detect:
                detect_people(networks["detector"], picture)
            measure_poses(networks["pose"], picture, crops)

        return median_ms(frame, count)

    figures["people"] = len(crops)
    figures["networks_ms"] = frame_ms(ours, detect=True)
    figures["eager_ms"] = frame_ms(eager, detect=True)
    figures["poses_ms"] = frame_ms(ours, detect=False)
    with detecting(ours["detector"], image):
        figures["poses_while_detecting_ms"] = frame_ms(ours, detect=False)
    if trained:
        pipeline = Pipeline(TubeSettings(device, pose_interval=0))
        figures["pipeline_ms"] = median_ms(
            lambda i: pipeline.update(Frame(i / footage.RATE, pictures[i % len(pictures)])), count
        )
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda:0", help="cuda:N, or cpu to try the script")
    parser.add_argument("--frames", type=int, choices=range(1, 10_001), default=200, metavar="N")
    arguments = parser.parse_args()
    trained = bool(find_spec("platformdirs")) and all(name.folder.is_dir() for name in NAMES)
    with tempfile.TemporaryDirectory() as scratch:
        if trained:
            folders: dict[str, Path] = {name.role: name.folder for name in NAMES}
        else:
            folders = {role: Path(tempfile.mkdtemp(dir=scratch)) for role in ("detector", "pose")}
            random_networks.write_detector(folders["detector"])
            random_networks.write_pose(folders["pose"])
        try:
            figures = measure(folders, arguments.device, arguments.frames, trained)
        except RuntimeError as error:
            sys.exit(f"error: {arguments.device} cannot run the networks: {one_line(error)}")
    weights = "prepared" if trained else "seeded random, and a stand-in for BlazePose's layers"
    rounded = {name: round(value, 4) for name, value in figures.items()}
    print(json.dumps({"weights": weights, **rounded}, indent=1))
    alike = all(figures[f"{role}_deviation"] <= TOLERANCE for role in folders)
    sys.exit(not (alike and figures.get("keypoints_px", 0) <= MOST_PIXELS))


if __name__ == "__main__":
    main()
