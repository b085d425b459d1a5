"""Measures the nodes through their topics, as a camera and a planner would meet them.

The source is held in memory and played forwards and backwards, so that nobody jumps. CPU time and
memory are those of the nodes' processes with all their threads, without this camera and subscriber.
"""

from __future__ import annotations

import argparse
from typing import Any

from rig import load_pictures, positive, run_benchmark, running_rig, to_message

WARM_UP = 3.0


def measure(options: argparse.Namespace) -> dict[str, Any]:
    """Return the figures for each number of processes."""
    pictures = load_pictures(options, options.seconds + WARM_UP)
    messages = [to_message(picture, options.jpeg) for picture in pictures]
    del pictures
    runs = []
    for count in options.processes:
        with running_rig(count, messages + messages[-2:0:-1], options) as rig:
            rig.spin(WARM_UP)
            figures = rig.measure(options.seconds)
        runs.append({"processes": count, **figures, "first_result_s": round(rig.start_up, 2)})
    return {"runs": runs}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=positive, default=20.0, help="measured, for each run")
    parser.add_argument("--processes", type=int, nargs="+", choices=(1, 3), default=[1, 3])
    run_benchmark(parser, measure)
