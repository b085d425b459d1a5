"""Measures the nodes through their topics, as a camera and a planner would meet them.

The source is held in memory and played forwards and backwards, so that nobody jumps. CPU time and
memory are those of the nodes' processes with all their threads, without this camera and subscriber.
"""

from __future__ import annotations

import argparse
from typing import Any

import footage
from rig import Rig, add_camera_arguments, positive, run_benchmark, running_rig, to_message

from action_understanding.records import Pixels

WARM_UP = 2.0


def measure_once(rig: Rig, pictures: list[Pixels], rate: float, seconds: float) -> dict[str, float]:
    """Play the pictures to and fro to nodes that have forgotten everyone."""
    messages = [to_message(picture, rig.robot.jpeg) for picture in pictures]
    rig.cut_to(messages + messages[-2:0:-1], rate)
    rig.spin(WARM_UP)
    return rig.measure(seconds)


def measure(options: argparse.Namespace) -> dict[str, Any]:
    """Return the figures for each number of processes."""
    pictures = footage.crowd(footage.read(options.source, options.topic), options.size)
    runs = []
    for count in options.processes:
        with running_rig(count, options.param, options.jpeg, options.reliable) as rig:
            figures = measure_once(rig, pictures, options.rate, options.seconds)
        runs.append({"processes": count, **figures, "first_result_s": round(rig.start_up, 2)})
    return {"runs": runs}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_camera_arguments(parser)
    parser.add_argument("--seconds", type=positive, default=20.0, help="measured, for each run")
    parser.add_argument("--processes", type=int, nargs="+", choices=(1, 3), default=[1, 3])
    run_benchmark(parser, measure)
