"""The launch file, under upstream's `launch`."""

import os
import signal
from pathlib import Path

import pytest

launch_pytest = pytest.importorskip(
    "launch_pytest", reason="needs `launch`, which only a ROS distribution has"
)

from launch.actions import IncludeLaunchDescription, RegisterEventHandler  # noqa: E402
from launch.event_handlers import OnProcessStart  # noqa: E402
from rcl_interfaces.srv import GetParameters  # noqa: E402
from sensor_msgs.msg import Image  # noqa: E402

from action_understanding.msg import (  # noqa: E402
    ActionEvent,
    ActionProgressArray,
    HiddenIntentArray,
    TubeArray,
)
from launch import LaunchDescription, LaunchService  # noqa: E402

pytestmark = pytest.mark.usefixtures("networks")

LAUNCH_FILE = Path(__file__).parents[2] / "launch" / "perception.launch.py"


def perception(*actions, **arguments):
    pairs = [(name, str(value)) for name, value in arguments.items()]
    include = IncludeLaunchDescription(str(LAUNCH_FILE), launch_arguments=pairs)
    return LaunchDescription([*actions, include, launch_pytest.actions.ReadyToTest()])


@pytest.fixture
def started():
    """The process ids of each executable, in order."""
    return {}


@launch_pytest.fixture
def on_the_clip(graph, demo_clip):
    return perception(namespace=graph.namespace, source=demo_clip, rate=0.5, loop=True)


@launch_pytest.fixture
def on_a_camera(graph, tmp_path, started):
    path = tmp_path / "robot.yaml"
    path.write_text(
        "/**/tube_node:\n  ros__parameters: {max_actors: 3, device: 'cuda:99'}\n"
        "/**/intent_node:\n  ros__parameters: {model: absent}\n"
    )

    def note(event, _):
        started.setdefault(Path(event.cmd[0]).name, []).append(event.pid)

    return perception(
        RegisterEventHandler(OnProcessStart(on_start=note)),
        namespace=graph.namespace,
        image="head/image_raw",
        params_file=path,
        device="cpu",
        intent_model="engage",
        use_sim_time="true",
        camera_info="head/calibration",
        cues="Emotion, attention",
    )


@pytest.mark.launch(fixture=on_the_clip)
def test_a_source_fills_every_topic_and_the_handshake_goes_through_its_phases(graph):
    progress = graph.record(ActionProgressArray, "action_progress")
    others = [
        graph.record(TubeArray, "action_tubes"),
        graph.record(ActionEvent, "action_events"),
        graph.record(HiddenIntentArray, "hidden_intent"),
        graph.record(Image, "action_overlay"),
    ]

    def phases_of_each_handshake():
        phases = {}
        for actor in (a for m in progress for a in m.actors if a.action == "handshake"):
            phases.setdefault(actor.action_id, {})[actor.phase] = None
        return list(map(list, phases.values()))

    graph.until(lambda: ["reaching", "shaking", "retracting"] in phases_of_each_handshake())
    assert all(others)
    assert all(graph.health(name) for name in ("tube_node", "progress_node", "intent_node"))


@pytest.mark.launch(fixture=on_a_camera)
def test_arguments_win_over_the_file_and_a_killed_node_comes_back(graph, started):
    intent = graph.record(HiddenIntentArray, "hidden_intent")
    graph.stream(graph.publisher(Image, "head/image_raw", reliable=False), lambda: graph.image(0))
    graph.until(lambda: intent)
    names = ["max_actors", "device", "use_sim_time"]
    values = graph.call(GetParameters, "tube_node/get_parameters", names=names).values
    assert (values[0].integer_value, values[1].string_value, values[2].bool_value) == (
        3,
        "cpu",
        True,
    )

    assert graph.until(lambda: graph.health("tube_node"))["features"] == "expression"
    assert graph.until(lambda: graph.health("intent_node"))["cues"] == "motion, attention, emotion"
    assert graph.node.count_subscribers(f"{graph.namespace}/head/calibration") == 1

    os.kill(started["tube_node"][0], signal.SIGKILL)
    graph.until(lambda: intent[-1].epoch != intent[0].epoch)
    assert (len(started["tube_node"]), len(started["intent_node"])) == (2, 1)


@pytest.mark.parametrize("argument", ["source", "device", "progress_model", "params_file"])
def test_launch_fails_rather_than_restart_a_node_that_cannot_start(graph, argument):
    service = LaunchService()
    service.include_launch_description(
        LaunchDescription(
            perception(namespace=graph.namespace, **{argument: "absent"}).entities[:1]
        )
    )
    assert service.run() == 1
