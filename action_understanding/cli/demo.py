"""`action-understanding demo`: the real nodes on the embedded clips."""

from __future__ import annotations

import argparse
import os
from dataclasses import replace
from pathlib import Path

from action_understanding.errors import ActionUnderstandingError
from action_understanding.ros.runtime.environment import prepare_environment
from action_understanding.settings import TubeSettings

CLIP = Path(__file__).parents[1] / "clips" / "handshake.mp4"
ROBOT_CLIP = CLIP.with_name("handshake_robot.mp4")
CLIPS = {ROBOT_CLIP: "a visitor who shakes the robot's hand", CLIP: "two people who shake hands"}
PAUSE = 0.1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    parser.add_argument(
        "--video",
        type=Path,
        default=Path("demo.mp4"),
        metavar="FILE",
        help="where to save the annotated video (default: %(default)s)",
    )
    parser.add_argument("--device", help="auto, cpu, cuda or cuda:N")


def main(arguments: argparse.Namespace) -> int:
    """Prepare the networks if need be, play the clips, and print what a subscriber receives."""
    prepare_environment()
    # A robot on the same network must not take the clip for someone in front of it.
    os.environ.setdefault("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    namespace = f"/action_understanding_demo_{os.getpid()}"

    from action_understanding.networks.preparing.prepare import prepare
    from action_understanding.outputs.video import VideoWriter
    from action_understanding.ros.nodes.graph import run_graph
    from action_understanding.ros.nodes.narrator import Narrator
    from action_understanding.ros.runtime.process import Process

    with VideoWriter(arguments.video) as video:
        prepare(TubeSettings().detector)
        results, end = 0, 0.0
        for clip, content in CLIPS.items():
            print(f"Playing a rendered clip of {content}.", flush=True)
            with Process(
                ["--ros-args", "-r", f"__ns:={namespace}", "--log-level", "warn"]
            ) as process:
                narrator = process.add(Narrator())
                run_graph(
                    process,
                    {
                        "source_node": {"source": str(clip)},
                        "tube_node": {"device": arguments.device},
                    },
                )
            if process.interrupted:
                raise KeyboardInterrupt
            if not narrator.pictures:
                raise ActionUnderstandingError("no result arrived: see docs/troubleshooting.md")
            # Encoding while the nodes ran would have taken their processor time.
            shift = end + PAUSE - narrator.pictures[0].stamp
            for frame in narrator.pictures:
                video.write(replace(frame, stamp=(end := frame.stamp + shift)))
            results += narrator.results
    print(f"Received {results} results. The annotated video is {arguments.video}.")
    return 0
