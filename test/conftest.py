import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).parents[1]

# The checkout comes last, here and in child processes. In a colcon workspace it has no generated
# messages, and must not shadow the installed package.
sys.path[:] = [*(entry for entry in sys.path if Path(entry).resolve() != ROOT), str(ROOT)]
os.environ["PYTHONSAFEPATH"] = "1"

# rclpy checks the fields of its messages only when asked, and reads this as each is made.
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets, which is not part of the repository."""
    folder = Path(os.environ.get("ACTION_UNDERSTANDING_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"needs the public data sets in {folder}, or ACTION_UNDERSTANDING_DATA")
    return folder


@pytest.fixture(scope="session")
def networks():
    """Prepare the pretrained networks, unless that was done before."""
    from action_understanding.networks.preparing.prepare import prepare
    from action_understanding.settings import TubeSettings

    prepare(TubeSettings().detector)


@pytest.fixture(scope="session")
def demo_clip():
    """The embedded clip of two rendered people who shake hands."""
    return ROOT / "action_understanding" / "clips" / "handshake.mp4"


@pytest.fixture(scope="session")
def robot_clip(demo_clip):
    """The embedded clip of a rendered visitor who shakes the robot's hand."""
    return demo_clip.with_name("handshake_robot.mp4")


@pytest.fixture(scope="session")
def demo_recording(networks, demo_clip):
    """The embedded clip's tubes and its label."""
    from action_understanding.data.labels import read_labels
    from action_understanding.data.recordings import load_recordings
    from action_understanding.settings import TubeSettings

    return load_recordings(read_labels(demo_clip.with_suffix(".csv")), TubeSettings())[0]
