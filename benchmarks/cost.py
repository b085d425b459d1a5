"""Measures the pipeline's CPU time through the Python API, beside stock MediaPipe Pose.

The peer needs NumPy 1, and so its own environment:

    python3 -m venv peer && peer/bin/pip install mediapipe==0.10.21
    python benchmarks/cost.py VIDEO... --peer peer/bin/python
"""

from __future__ import annotations

import argparse
import json
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from action_understanding.pipeline import Pipeline
from action_understanding.progress import ProgressStage
from action_understanding.records import Frame, Result
from action_understanding.sources import open_source

SIZE = (640, 480)


def read(path: Path) -> list[Frame]:
    """Return a video's frames, fitted into 640x480."""
    frames = []
    with open_source(path) as source:
        for frame in source:
            scale = min(np.divide(SIZE, frame.image.shape[1::-1]))
            fit = np.array([[scale, 0, 0], [0, scale, 0]])
            image = cv2.warpAffine(frame.image, fit, SIZE, borderMode=cv2.BORDER_REPLICATE)
            frames.append(Frame(frame.stamp, np.asarray(image, np.uint8)))
    return frames


def timed(frames: Sequence[Frame]) -> tuple[list[Result], float]:
    """Return the results and their CPU seconds, on all threads and without the start-up."""
    pipeline = Pipeline()
    began = time.process_time()
    results = list(pipeline.run(frames))
    pipeline.tubes.close()
    return results, time.process_time() - began


def time_peer(
    python: Path, frames: Sequence[Frame], results: Sequence[Result]
) -> tuple[float, int]:
    """Return the peer's CPU seconds and poses, given a fixed crop around each person's path."""
    boxes = defaultdict(list)
    for result in results:
        for actor in result.tubes.actors:
            boxes[actor.actor_id].append(actor.box)
    crops: dict[str, Any] = {}
    for actor_id, path in boxes.items():
        if len(path) > len(frames) / 2:
            x1, y1 = np.min(path, axis=0)[:2].astype(int)
            x2, y2 = np.max(path, axis=0)[2:].astype(int)
            crops[str(actor_id)] = np.array([f.image[y1:y2, x1:x2, ::-1] for f in frames])
    with tempfile.TemporaryDirectory() as folder:
        np.savez(file := Path(folder) / "crops.npz", **crops)
        command = [python, Path(__file__).with_name("stock_pose.py"), file]
        seconds, found = subprocess.run(command, capture_output=True, check=True).stdout.split()
    return float(seconds), int(found)


def time_progress(result: Result) -> float:
    """Return the CPU seconds of one step of the progress stage for eight actors."""
    actors = tuple(
        replace(result.tubes.actors[0], actor_id=actor_id, pose_age=0) for actor_id in range(1, 9)
    )
    stage, steps = ProgressStage(), 500
    began = time.process_time()
    for step in range(steps):
        stage.update(replace(result.tubes, stamp=step / 15, actors=actors))
    return (time.process_time() - began) / steps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, nargs="+")
    parser.add_argument("--peer", type=Path, help="a Python that has mediapipe 0.10.21")
    arguments = parser.parse_args()
    ours, theirs, count, poses, peer_poses = 0.0, 0.0, 0, 0, 0
    for video in arguments.videos:
        frames = read(video)
        results, seconds = timed(frames)
        ours, count = ours + seconds, count + len(frames)
        poses += sum(actor.pose_age == 0 for result in results for actor in result.tubes.actors)
        if arguments.peer:
            seconds, found = time_peer(arguments.peer, frames, results)
            theirs, peer_poses = theirs + seconds, peer_poses + found
    empty = [Frame(index / 30, np.full((*SIZE[::-1], 3), 90, np.uint8)) for index in range(30 * 12)]
    figures = {
        "ms_per_frame": 1e3 * ours / count,
        "ms_per_pose": 1e3 * ours / poses,
        "empty_scene_share_of_a_core": timed(empty)[1] / 12,
        "progress_ms_for_eight": 1e3
        * time_progress(max(results, key=lambda r: len(r.tubes.actors))),
    }
    if arguments.peer:
        figures["peer_ms_per_frame"] = 1e3 * theirs / count
        figures["peer_ms_per_pose"] = 1e3 * theirs / peer_poses
        figures["ratio"] = ours / theirs
    print(json.dumps({name: round(value, 3) for name, value in figures.items()}, indent=1))


if __name__ == "__main__":
    main()
