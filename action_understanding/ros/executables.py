"""The nodes as programs of their own, for `ros2 run` and the launch file."""

from __future__ import annotations

import importlib
import os
import signal
import sys

from action_understanding.errors import ActionUnderstandingError
from action_understanding.ros.runtime.environment import prepare_environment


def main(name: str) -> int:
    """Run the node of that name with the command line's ROS arguments."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # No traceback from within the slow imports.
    try:
        prepare_environment()
        from action_understanding.ros.runtime.process import Process

        module = importlib.import_module(f"{__package__}.nodes.{name}")
        with Process(sys.argv[1:]) as process:
            node = process.add(getattr(module, name.title().replace("_", ""))())
            process.run(getattr(node, "finished", lambda: False))
    except ActionUnderstandingError as error:
        print(f"error: {error}", file=sys.stderr)
        return os.EX_CONFIG  # A restart cannot help.
    return 0
