"""Prepares a process for running nodes. This comes before rclpy or NumPy is imported."""

from __future__ import annotations

import os
import sys
from importlib.util import find_spec
from pathlib import Path

from action_understanding.errors import ActionUnderstandingError

PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
RECEIVE_BUFFER = 4 * 2**20
"""Bytes, as asked for in config/fastdds.xml."""


def prepare_environment() -> None:
    """Check that ROS is there, and set the defaults that the user has not."""
    if not find_spec("rclpy"):
        raise ActionUnderstandingError(
            "ROS 2 is not installed: source your ROS setup file, "
            "or run `make` in the checkout, which installs it for Python 3.14"
        )
    if not find_spec("action_understanding.msg"):
        raise ActionUnderstandingError(
            "the ROS messages are not built: build with colcon and run from outside the source "
            "folder, or install again with pip and a C++ compiler, on x86_64 Linux"
        )
    # The stages' matrices are small, and further threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    chosen = os.environ.keys() & {*PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS"} or any(
        Path(f"DEFAULT_{name}_PROFILES.xml").exists() for name in ("FASTRTPS", "FASTDDS")
    )
    # That setting confines the built-in transport only, and the profile brings its own.
    confined = os.environ.get("ROS_LOCALHOST_ONLY") == "1"
    if not (chosen or confined) and _large_buffers_allowed():
        prefixes = [*os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep), sys.prefix]
        profiles = (Path(p, "share/action_understanding/config/fastdds.xml") for p in prefixes)
        if profile := next(filter(Path.is_file, profiles), None):
            os.environ.update(dict.fromkeys(PROFILE_VARIABLES, str(profile)))


def _large_buffers_allowed() -> bool:
    """Whether a socket can hold whole images. If not, the DDS profile would lose more of them."""
    limit = Path("/proc/sys/net/core/rmem_max")
    return limit.exists() and int(limit.read_text()) >= RECEIVE_BUFFER
