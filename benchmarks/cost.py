"""Measures CPU time through the Python API and the command line, beside the peers. It needs no ROS.

MediaPipe needs NumPy 1, and so its own environment:

    python3 -m venv peer && peer/bin/pip install mediapipe==0.10.21
    python benchmarks/cost.py VIDEO... --peer peer/bin/python
"""

from __future__ import annotations

import argparse
import itertools
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import footage
import numpy as np

from action_understanding.cli.demo import ROBOT_CLIP
from action_understanding.intent import IntentStage
from action_understanding.networks.catalogue import NetworkName
from action_understanding.networks.picture import Picture
from action_understanding.networks.runtime import load_on_cpu
from action_understanding.outputs.video import VideoWriter
from action_understanding.pipeline import Pipeline
from action_understanding.progress import ProgressStage
from action_understanding.progress.estimator import Estimator
from action_understanding.progress.sampling import Sample
from action_understanding.records import IDLE, Frame, Pixels, Result
from action_understanding.settings import CUE_FEATURES, IntentSettings, TubeSettings
from action_understanding.tubes.tracking.detection import detect_people

EVERY_CUE = IntentSettings("theft", tuple(CUE_FEATURES))


def as_frames(pictures: Sequence[Pixels], seconds: float = 0) -> list[Frame]:
    """Stamp the pictures, playing them to and fro if they are to last longer."""
    count = max(len(pictures), round(seconds * footage.RATE))
    looped = itertools.islice(itertools.cycle([*pictures, *pictures[-2:0:-1]]), count)
    return [Frame(index / footage.RATE, picture) for index, picture in enumerate(looped)]


def timed(
    frames: Sequence[Frame], intent: IntentSettings, features: Iterable[str] = ()
) -> tuple[list[Result], float]:
    """Return the results and their CPU seconds, on all threads and without the start-up."""
    pipeline = Pipeline(TubeSettings(features=tuple(features)), intent=intent)
    began = time.process_time()
    results = list(pipeline.run(frames))
    pipeline.tubes.close()
    return results, time.process_time() - began


def run_peer(python: Path | str, name: str, arrays: Sequence[Any]) -> tuple[float, int]:
    """Return a peer's CPU seconds and inferences, on arrays of BGR pictures."""
    with tempfile.TemporaryDirectory() as folder:
        np.savez(file := Path(folder) / "pictures.npz", *(array[..., ::-1] for array in arrays))
        command = [python, Path(__file__).with_name("peers.py"), name, file]
        seconds, count = subprocess.run(command, capture_output=True, check=True).stdout.split()
    return float(seconds), int(count)


def crops_of(frames: Sequence[Frame], results: Sequence[Result]) -> list[Any]:
    """Return a fixed crop around the path of each person who is there for most of the frames."""
    boxes = defaultdict(list)
    for result in results:
        for actor in result.tubes.actors:
            boxes[actor.actor_id].append(actor.box)
    crops = []
    for path in (path for path in boxes.values() if len(path) > len(frames) / 2):
        (x1, y1), (x2, y2) = np.min(path, 0)[:2].astype(int), np.max(path, 0)[2:].astype(int)
        crops.append(np.array([frame.image[y1:y2, x1:x2] for frame in frames]))
    return crops


def through_python(clips: Sequence[Sequence[Frame]], peer: Path | None) -> dict[str, float]:
    """Return the cost of the default pipeline, and that of stock pose on the same people."""
    sums: dict[str, float] = defaultdict(float)
    ages = []
    for frames in clips:
        results, seconds = timed(frames, IntentSettings())
        counts = Counter(a.pose_age == 0 for result in results for a in result.tubes.actors)
        totals = {
            "s": seconds,
            "frames": len(frames),
            "poses": counts[True],
            "seen": counts.total(),
        }
        if peer and (crops := crops_of(frames, results)):
            totals["peer_s"], totals["peer_poses"] = run_peer(peer, "pose", crops)
        for name, value in totals.items():
            sums[name] += value
        ages += [
            seen.pose_age
            for result in results
            for seen, doing in zip(result.tubes.actors, result.progress.actors, strict=True)
            if doing.action != IDLE
        ]
    figures = {
        "people_mean": sums["seen"] / sums["frames"],
        "cpu_ms_per_frame": 1e3 * sums["s"] / sums["frames"],
    }
    if sums["poses"]:
        figures["cpu_ms_per_pose"] = 1e3 * sums["s"] / sums["poses"]
    if ages:
        figures["acting_pose_age_p95_ms"] = 1e3 * float(np.percentile(ages, 95))
    if sums["peer_poses"]:
        figures["peer_ms_per_frame"] = 1e3 * sums["peer_s"] / sums["frames"]
        figures["ratio"] = sums["s"] / sums["peer_s"]
        figures["ratio_per_pose"] = figures["ratio"] * sums["peer_poses"] / sums["poses"]
    return figures


def through_command_line(frames: Sequence[Frame]) -> dict[str, float]:
    """Return the cost of `run --jsonl`, with its start-up and the decoding of H.264."""
    with tempfile.TemporaryDirectory() as folder:
        with VideoWriter(video := Path(folder) / "video.mp4") as writer:
            for frame in frames:
                writer.write(frame)
        command = ["-m", "action_understanding", "run", video, "--jsonl", Path(folder) / "out"]
        before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
        subprocess.run([sys.executable, *map(str, command)], capture_output=True, check=True)
        wall, after = time.monotonic() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = sum(after[:2]) - sum(before[:2])
    return {"frames_per_second": len(frames) / wall, "cpu_ms_per_frame": 1e3 * cpu / len(frames)}


def cost_of_cues(frames: Sequence[Frame]) -> dict[str, float]:
    """Return what the default cues and all of them add, as a share of the cost without any."""
    without = timed(frames, IntentSettings(cues=()))[1]
    return {
        "default": timed(frames, IntentSettings())[1] / without - 1,
        "all": timed(frames, EVERY_CUE, EVERY_CUE.features)[1] / without - 1,
    }


def of_parts(frames: Sequence[Frame]) -> dict[str, float]:
    """Return the CPU milliseconds of one step for eight actors, and of one detection."""
    tubes = max(
        (r.tubes for r in timed(frames[:30], IntentSettings())[0]), key=lambda t: len(t.actors)
    )
    actors = tuple(replace(tubes.actors[0], actor_id=i, pose_age=0) for i in range(1, 9))
    progress, intent = ProgressStage(), IntentStage()
    estimator, samples = Estimator(progress.model), [Sample(a, actors[0], 1 / 30) for a in actors]
    detector = load_on_cpu(NetworkName("detector", TubeSettings.detector))

    def each(count: int, work: Callable[[int], object]) -> float:
        began = time.process_time()
        for step in range(count):
            work(step)
        return 1e3 * (time.process_time() - began) / count

    figures = {
        "progressnet_step": each(500, lambda _: estimator.update(samples)),
        "progress_stage": each(
            500, lambda i: progress.update(replace(tubes, stamp=i / 30, actors=actors))
        ),
        "intent_stage": each(
            500, lambda i: intent.update(replace(tubes, stamp=i / 30, actors=actors))
        ),
        "detector": each(5, lambda i: detect_people(detector, Picture(frames[i].image))),
    }
    for name, count in (("ssdlite", 10), ("faster_rcnn", 2)):
        seconds, runs = run_peer(
            sys.executable, name, [np.array([f.image for f in frames[:count]])]
        )
        figures[name] = 1e3 * seconds / runs
        figures[f"detector_over_{name}"] = figures["detector"] / figures[name]
    return figures


def rounded(figures: Any) -> Any:
    """Return nested figures to three decimals."""
    if isinstance(figures, dict):
        return {name: rounded(value) for name, value in figures.items()}
    return round(figures, 3)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("videos", nargs="+")
    parser.add_argument("--peer", type=Path, help="a Python that has mediapipe 0.10.21")
    arguments = parser.parse_args()
    size = footage.SIZES["480p"]
    clips = [as_frames(footage.crowd(footage.read(video), size)) for video in arguments.videos]
    near = as_frames(footage.read(str(ROBOT_CLIP)))
    figures = {
        "python": through_python(clips, arguments.peer),
        "cues": cost_of_cues(clips[0]),
        "cues_near": cost_of_cues(near),
    }
    print(json.dumps(rounded(figures), indent=1))


if __name__ == "__main__":
    main()
