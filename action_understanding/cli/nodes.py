"""`action-understanding nodes`: the launch file's graph in one process."""

from __future__ import annotations

import argparse

from action_understanding.cli.progress_arguments import add_progress_arguments
from action_understanding.ros.runtime.environment import prepare_environment


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    parser.add_argument(
        "--source", help="a video, a bag or a webcam's number to play; the nodes exit at its end"
    )
    parser.add_argument("--topic", help="the image topic to play, when the bag has several")
    parser.add_argument("--rate", type=float, help="playing speed; 1 is the recorded pace")
    parser.add_argument("--loop", action="store_true", default=None, help="play again and again")
    parser.add_argument("--device", help="auto, cpu, cuda or cuda:N")
    parser.add_argument("--progress-model", metavar="M", help="a shipped model's name, or a file")
    parser.add_argument("--intent-model", metavar="M", help="a shipped model's name, or a file")
    add_progress_arguments(parser)
    parser.add_argument(
        "--ros-args",
        nargs=argparse.REMAINDER,
        default=[],
        help="the rest goes to ROS, as in: -r image:=/camera/image_raw -p max_actors:=4",
    )


def main(arguments: argparse.Namespace) -> int:
    """Run the nodes until Ctrl-C, or until their source ends."""
    prepare_environment()
    from action_understanding.ros.nodes.graph import run_graph
    from action_understanding.ros.runtime.process import Process

    parameters = {
        "source_node": {
            name: getattr(arguments, name) for name in ("source", "topic", "rate", "loop")
        },
        "tube_node": {"device": arguments.device},
        "progress_node": {
            "model": arguments.progress_model,
            "actions": list(arguments.actions or ()) or None,
            "start_threshold": arguments.start_threshold,
        },
        "intent_node": {"model": arguments.intent_model},
    }
    with Process(["--ros-args", *arguments.ros_args]) as process:
        run_graph(process, parameters)
    return 0
