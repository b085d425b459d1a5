"""Measures `run` and `evaluate` on a 640x480 bag of two people, and on one ten times as long.

The bags loop the embedded clip. Each command runs in a new process, with an empty cache of tubes.
A bag of one frame shows the start-up, and the time of each loop shows whether the pace holds.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
from rosbags.rosbag2 import StoragePlugin, Writer

from action_understanding.cli.demo import CLIP
from action_understanding.data.labels import read_labels
from action_understanding.data.workers import usable_cores
from action_understanding.files import cache_folder
from action_understanding.interfaces.bag_types import message_types, typestore
from action_understanding.interfaces.origin import BILLION, stamp_fields
from action_understanding.pipeline import Pipeline
from action_understanding.settings import TubeSettings
from action_understanding.sources import open_source

SIZE = (640, 480)
RATE = 30
FIRST_STAMP = 1_700_000_000 * BILLION
IMAGE = "sensor_msgs/msg/CompressedImage"


def write_bag(path: Path, jpegs: list[Any], frames: int) -> None:
    """Write that many frames, going round the pictures."""
    types = message_types()
    with Writer(path, version=9, storage_plugin=StoragePlugin.MCAP) as writer:
        connection = writer.add_connection("/image/compressed", IMAGE, typestore=typestore())
        image: Any = typestore().types[IMAGE]
        for index in range(frames):
            stamp = FIRST_STAMP + index * BILLION // RATE
            header = types.Header(stamp=types.Time(**stamp_fields(stamp)), frame_id="camera")
            message = image(header, "jpeg", jpegs[index % len(jpegs)])
            writer.write(connection, stamp, typestore().serialize_cdr(message, IMAGE))


def write_labels(path: Path, bag: Path, loops: int, seconds: float) -> None:
    """Label the clip's action in each loop."""
    [label] = read_labels(CLIP.with_suffix(".csv"))
    times = {"start": label.start, "end": label.end, **label.events}
    lines = [",".join(["source", "action", *times]), f"{bag.name},none"]
    for loop in range(loops):
        cells = (f"{moment + loop * seconds:.3f}" for moment in times.values())
        lines.append(",".join([bag.name, label.action, *cells]))
    path.write_text("\n".join(lines))


def measure(*words: object) -> dict[str, float]:
    """Run a command, and return its time and the peak memory of its largest process."""
    with TemporaryDirectory() as home:
        Path(home, "networks").symlink_to(cache_folder() / "networks")
        began = time.perf_counter()
        child = subprocess.Popen(
            [sys.executable, "-m", "action_understanding", *map(str, words), "--device", "cpu"],
            env=os.environ | {"ACTION_UNDERSTANDING_HOME": home},
            stdout=subprocess.DEVNULL,
        )
        _, child.returncode, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - began
    if child.returncode:
        raise SystemExit(f"{words[0]} failed")
    return {
        "seconds": seconds,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "peak_mb": usage.ru_maxrss / 1024,
    }


def time_each_loop(jpegs: list[Any], loops: int) -> list[float]:
    """Return the CPU seconds that reading and the three stages take on each loop of one bag."""
    with TemporaryDirectory() as name:
        write_bag(Path(name, "bag"), jpegs, loops * len(jpegs))
        pipeline = Pipeline(TubeSettings(device="cpu"))
        with open_source(Path(name, "bag")) as source:
            marks = [time.process_time()]
            for count, _ in enumerate(pipeline.run(source), 1):
                if count % len(jpegs) == 0:
                    marks.append(time.process_time())
    return [round(later - earlier, 2) for earlier, later in pairwise(marks)]


def main() -> None:
    """Print a line of JSON for each command and length."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--loops", type=int, nargs="+", default=[1, 10], help="the bags' lengths")
    options = parser.parse_args()
    with open_source(CLIP) as source:
        jpegs = [cv2.imencode(".jpg", cv2.resize(f.image, SIZE))[1].ravel() for f in source]
    for loops in (0, *options.loops):
        with TemporaryDirectory() as name:
            bag, labels = Path(name, "bag"), Path(name, "labels.csv")
            write_bag(bag, jpegs, max(loops * len(jpegs), 1))
            write_labels(labels, bag, loops, len(jpegs) / RATE)
            for command, *words in (
                ("run", bag, "--jsonl", Path(name, "results.jsonl")),
                ("evaluate", labels, "--out", Path(name, "report")),
            ):
                figures = measure(command, *words)
                footage = loops * len(jpegs) / RATE
                figures["times_real_time"] = footage / figures["seconds"]
                line = {"command": command, "cores": usable_cores(), "footage_seconds": footage}
                print(json.dumps(line | {k: round(v, 2) for k, v in figures.items()}), flush=True)
    # This comes last, because a child's peak memory starts from its parent's.
    print(json.dumps({"cpu_seconds_by_loop": time_each_loop(jpegs, max(options.loops))}))


if __name__ == "__main__":
    main()
