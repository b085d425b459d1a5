"""Plays rendered handshakes to the nodes in real time, and times a simulated arm against them.

The arm asks `WaitForEvent` for the contact, and arrives half a second after the answer.
"""

from __future__ import annotations

import argparse
import json
import time
from array import array
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import av
import numpy as np
from rig import Rig, run_benchmark, running_rig, to_message
from sensor_msgs.msg import CameraInfo, Image

from action_understanding.ros.client import Client
from action_understanding.sources import open_source

ARM_SECONDS = 0.5
TOLERANCE = 0.15


def depth_messages(path: Path) -> list[Image]:
    """Return a scene's depth as a camera would publish it."""
    with av.open(str(path)) as container:
        depths = [frame.to_ndarray() for frame in container.decode(video=0)]
    height, width = depths[0].shape
    fields = {"height": height, "width": width, "encoding": "16UC1", "step": 2 * width}
    return [Image(**fields, data=array("B", depth.tobytes())) for depth in depths]


def shake(rig: Rig, client: Client, clip: Path, truth: dict[str, Any]) -> dict[str, float] | None:
    """Return by how much the arm and the hand's position were off, or None if the arm stayed."""
    with open_source(clip) as source:
        images = [to_message(frame.image, False) for frame in source]
    info = CameraInfo(width=truth["width"], height=truth["height"], k=truth["k"])
    beside = [
        {"camera_info": info, "depth": d} for d in depth_messages(clip.with_suffix(".depth.mkv"))
    ]
    began = rig.cut_to(images, truth["fps"], truth["fps"], beside)
    row = truth["labels"][0]
    contact, held_out = row.get("contact", row["end"]), row["offered"]
    rig.spin(0.15)

    def ask() -> tuple[Any, float]:
        answer = client.wait_for_event(
            "handshake", "contact", lead_time=ARM_SECONDS, timeout=contact
        )
        return answer, time.time() - began

    with ThreadPoolExecutor(1) as arm:
        asked = arm.submit(ask)
        while not asked.done():
            rig.spin(0.02)
    answer, moment = asked.result()
    if not answer.due:
        return None
    # A hand that waits is met on time at any moment of its wait.
    arrival = moment + ARM_SECONDS
    errors = {"late_s": float(arrival - np.clip(arrival, held_out, contact))}
    if place := answer.actor.hand_position:
        true = truth["hand_position"][int(moment * truth["fps"])]
        errors["hand_m"] = float(np.linalg.norm(place.point - true))
    return errors


def measure(options: argparse.Namespace) -> dict[str, Any]:
    """Return the shares over all robot's-eye handshakes. One that moves no arm is a miss."""
    outcomes = []
    with (
        running_rig(3, ["depth:=depth"]) as rig,
        Client(rig.node.get_namespace(), arguments=[]) as client,
    ):
        for path in sorted(options.scenes.glob("clips/*.json")):
            truth = json.loads(path.read_bytes())
            if (truth["view"], truth["labels"][0]["action"]) == ("robot", "handshake"):
                outcomes.append(shake(rig, client, path.with_suffix(".mp4"), truth))
    late = np.array([each["late_s"] for each in outcomes if each])
    hands = np.array([each["hand_m"] for each in outcomes if each and "hand_m" in each])
    return {
        "handshakes": len(outcomes),
        "arm_moved": len(late),
        "within_150_ms": int((np.abs(late) <= TOLERANCE).sum()),
        "within_300_ms": int((np.abs(late) <= 2 * TOLERANCE).sum()),
        "late_s_quartiles": np.quantile(late, [0.25, 0.5, 0.75]).round(3).tolist(),
        "hand_m_quartiles": np.quantile(hands, [0.25, 0.5, 0.75]).round(3).tolist(),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", type=Path, help="a folder of test scenes, rendered with --depth")
    run_benchmark(parser, measure)
