"""Runs the three nodes for a long time, and compares the end with the fifth minute.

Every 20 s the people of the source slide into view, act, and slide out of an empty picture, so each
minute holds the same work. One image in a hundred is damaged. The exit status is 1 if the last
median latency, or the highest memory since the fifth minute, has grown past its limit.
"""

from __future__ import annotations

import argparse
import copy
import os
import sys
import time
from collections import Counter
from typing import Any

import footage
import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from rig import add_camera_arguments, run_benchmark, running_rig, to_message

from action_understanding.msg import ActionEvent, ActionProgressArray
from action_understanding.records import Pixels

VISIT_SECONDS = 20
SLIDE_SECONDS = 2
EMPTY_SECONDS = 4
BAD_EVERY = 100
SETTLED_MINUTE = 5
GROWTH_LIMITS = {"memory_rss_mb": 5.0, "latency_p50_ms": 10.0}
"""Percent."""


def visit(options: argparse.Namespace) -> list[Pixels]:
    """Return the pictures of one coming and going."""
    staying = VISIT_SECONDS - 2 * SLIDE_SECONDS - EMPTY_SECONDS
    clip = footage.crowd(footage.read(options.source, options.topic), options.size)
    there_and_back = clip + clip[-2:0:-1]
    stay = [there_and_back[i % len(there_and_back)] for i in range(round(staying * footage.RATE))]
    shares = np.linspace(0, 1, round(SLIDE_SECONDS * footage.RATE))
    pictures = [_slide(stay[0], share - 1) for share in shares]
    pictures += stay + [_slide(stay[-1], share) for share in shares]
    empty: int = round(VISIT_SECONDS * footage.RATE) - len(pictures)
    return pictures + footage.flickering(pictures[-1], empty)


def _slide(picture: Pixels, share: float) -> Pixels:
    height, width = picture.shape[:2]
    return footage.place(picture, 1, np.array([share * width, 0]), (width, height))


def damaged(message: Any, turn: int) -> Any:
    """Return a copy with a step of 0, or with its data cut short."""
    message = copy.copy(message)
    if turn % 2 and hasattr(message, "step"):
        message.step = 0
    else:
        message.data = message.data[: len(message.data) // 2]
    return message


def measure(options: argparse.Namespace) -> dict[str, Any]:
    """Return each minute's figures, what happened in all, and the growth."""
    messages = [to_message(picture, options.jpeg) for picture in visit(options)]
    for turn, index in enumerate(range(BAD_EVERY // 2, len(messages), BAD_EVERY)):
        messages[index] = damaged(messages[index], turn)
    actors: set[int] = set()
    events: Counter[str] = Counter()
    errors: dict[str, int] = {}

    def note_errors(report: DiagnosticArray) -> None:
        for status in report.status:
            if status.hardware_id == rig.node.get_namespace():
                values = {entry.key: entry.value for entry in status.values}
                errors[status.name.rpartition("/")[2]] = int(values["errors"])

    minutes = []
    with running_rig(3, options.param, options.jpeg, options.reliable) as rig:
        rig.cut_to(messages, options.rate)
        subscribe = rig.node.create_subscription
        subscribe(DiagnosticArray, "/diagnostics", note_errors, 10)
        subscribe(ActionEvent, "action_events", lambda event: events.update([event.name]), 100)
        subscribe(
            ActionProgressArray,
            "action_progress",
            lambda result: actors.update(actor.actor_id for actor in result.actors),
            100,
        )
        began = time.monotonic()
        for minute in range(1, options.minutes + 1):
            figures = rig.measure(began + 60 * minute - time.monotonic())
            minutes.append({"minute": minute, **figures, "load": round(os.getloadavg()[0], 2)})
            print(minutes[-1], file=sys.stderr)
    settled = minutes[:SETTLED_MINUTE][-1]
    # The kernel may take back pages of the libraries, which would hide a leak from the last minute.
    peak = max(figures["memory_rss_mb"] for figures in minutes[minutes.index(settled) :])
    last = {**minutes[-1], "memory_rss_mb": peak}
    return {
        "by_minute": minutes,
        "images": len(rig.robot.sent),
        "errors": errors,
        "actors": len(actors),
        "events": events,
        "growth_percent": {n: round(100 * (last[n] / settled[n] - 1), 2) for n in GROWTH_LIMITS},
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_camera_arguments(parser)
    parser.add_argument("--minutes", type=int, choices=range(1, 1441), default=30, metavar="N")
    growth = run_benchmark(parser, measure)["growth_percent"]
    sys.exit(any(growth[name] > limit for name, limit in GROWTH_LIMITS.items()))
