"""The `action-understanding` command.

Each command's module has `add_arguments(parser)` and `main(arguments) -> int`. Only the chosen one
is imported, so that no command pays for another's libraries.
"""

from __future__ import annotations

import argparse
import importlib
import logging
import os
import sys
from collections.abc import Sequence

from action_understanding import __version__
from action_understanding.errors import ActionUnderstandingError

COMMANDS = {
    "setup": "Download and prepare the pretrained networks.",
    "demo": "Run the ROS nodes on the embedded clips and print what a subscriber receives.",
    "run": "Process every frame of a video, bag or webcam, without ROS.",
    "nodes": "Run all the ROS nodes in one process, without `ros2 launch`.",
    "train": "Learn a progress or intent model from labelled recordings.",
    "evaluate": "Score the models on labelled recordings.",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    words = sys.argv[1:] if argv is None else list(argv)
    parser = argparse.ArgumentParser(
        prog="action-understanding",
        description="Tell what people are doing, how far along they are and what comes next.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if words[:1] == [name]:
            module = importlib.import_module(f"{__name__}.{name}")
            module.add_arguments(command)
            command.set_defaults(main=module.main)
    arguments = parser.parse_args(words)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("action_understanding").setLevel(logging.INFO)
    try:
        return int(arguments.main(arguments))
    except ActionUnderstandingError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
