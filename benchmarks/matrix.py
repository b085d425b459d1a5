"""Measures every interface over numbers of people, sizes and rates. It takes about ten minutes.

The source must show two people, one in each half. Other numbers are made by halving and tiling it.
"""

from __future__ import annotations

import argparse
import itertools
import sys
import time
from pathlib import Path
from typing import Any

import cost
import footage
from rig import Rig, add_source_arguments, positive, run_benchmark, running_rig, to_message
from topics import measure_once

from action_understanding.records import Pixels
from action_understanding.settings import IntentSettings

PEOPLE, RATES = (0, 1, 2, 4, 8), (10, 15, 30, 60)
MOST_LOST_PERCENT = 5
ENTRIES = 3
HEIGHT_SHARES = {"near": 0.9, "far": 0.25}

type Cases = list[tuple[str, int, tuple[int, ...]]]
"""Size, people and rates."""

USUAL: dict[tuple[int, bool], Cases] = {
    (1, False): [
        ("480p", 0, (30,)), ("480p", 1, (30, 60)), ("480p", 2, (10, 30, 60)),
        ("480p", 4, (30, 60)), ("480p", 8, (15, 30)),
        ("720p", 2, (30, 60)), ("1080p", 2, (30, 60)),
    ],
    (1, True): [(size, 2, (30,)) for size in footage.SIZES],
    (3, False): [
        ("480p", 0, (30,)), ("480p", 2, (30, 60)), ("480p", 4, (30,)), ("480p", 8, (30,)),
        ("1080p", 2, (30,)),
    ],
}  # fmt: skip
"""By the number of processes, and whether the images are JPEG."""

FULL: dict[tuple[int, bool], Cases] = {
    nodes: [(size, people, RATES) for size in footage.SIZES for people in PEOPLE]
    for nodes in itertools.product((1, 3), (False, True))
}


def through_topics(pair: list[Pixels], options: argparse.Namespace) -> dict[str, Any]:
    """Return each case's figures by rate, with the highest of those rates that lost little."""
    report: dict[str, Any] = {}
    for (count, jpeg), cases in (FULL if options.full else USUAL).items():
        name = f"{count} process(es), {'JPEG' if jpeg else 'raw'}"
        with running_rig(count, options.param, jpeg, options.reliable) as rig:
            report[name] = {"first_result_s": round(rig.start_up, 2)}
            for size, people, rates in cases:
                print(f"{name}, {size}, {people} people", file=sys.stderr)
                pictures = footage.crowd(pair, footage.SIZES[size], people)
                runs = {rate: measure_once(rig, pictures, rate, options.seconds) for rate in rates}
                kept = [r for r, run in runs.items() if run["lost_percent"] < MOST_LOST_PERCENT]
                case = {"highest_rate": max(kept, default=None), "by_rate": runs}
                report[name][f"{size}, {people} people"] = case
            if (count, jpeg) == (3, False):
                report["newcomer_s"] = newcomers(rig, pair)
    return report


def newcomers(rig: Rig, pair: list[Pixels]) -> dict[str, list[float | None]]:
    """Return the seconds from half of someone being in view to the first result that holds them."""
    picture = footage.crowd(pair[:1], footage.SIZES["480p"])[0]
    actors = cost.timed(cost.as_frames(footage.flickering(picture, 2), 0.5), IntentSettings())[0][
        -1
    ].tubes.actors
    delays: dict[str, list[float | None]] = {}
    for (name, share), entry in itertools.product(HEIGHT_SHARES.items(), range(ENTRIES)):
        pictures, half_in = footage.walk_in(picture, actors[entry % len(actors)].box, share)
        wait = footage.RATE * 2 + 4 * entry
        messages = [to_message(each, False) for each in pictures]
        empty = [to_message(each, False) for each in footage.flickering(pictures[0], wait)]
        began = rig.cut_to(empty + messages, footage.RATE)
        seen = began + (wait + half_in) / footage.RATE
        rig.spin(began + (wait + len(messages) - 1) / footage.RATE - time.time())
        found = [at / 1e9 for s, (at, n) in rig.robot.progress.items() if n and s / 1e9 > began]
        delays.setdefault(name, []).append(round(min(found) - seen, 2) if found else None)
    return delays


def measure(options: argparse.Namespace) -> dict[str, Any]:
    """Return the figures of the Python API, the command line and the topics."""
    pair = footage.read(options.source, options.topic)
    report: dict[str, Any] = {"python": {}, "command_line": {}}
    cases = [("480p", people) for people in PEOPLE] + [("720p", 2), ("1080p", 2)]
    for size, people in cases:
        name = f"{size}, {people} people"
        print(f"Python, {name}", file=sys.stderr)
        frames = cost.as_frames(footage.crowd(pair, footage.SIZES[size], people), options.seconds)
        peer = options.peer if size == "480p" else None
        report["python"][name] = cost.through_python([frames], peer and Path(peer))
        if people == 2:
            report["command_line"][name] = cost.through_command_line(frames)
        if (size, people) == ("480p", 2):
            report["parts_ms"] = cost.of_parts(frames)
    return {**cost.rounded(report), "topics": through_topics(pair, options)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_source_arguments(parser)
    parser.add_argument("--seconds", type=positive, default=8.0, help="measured, for each case")
    parser.add_argument("--peer", help="a Python that has mediapipe 0.10.21")
    parser.add_argument("--full", action="store_true", help="every combination: about an hour")
    run_benchmark(parser, measure)
