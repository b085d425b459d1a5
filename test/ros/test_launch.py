"""The launch file, under the `ros2` command."""

import logging
import os
import re
import runpy
import shutil
import signal
from pathlib import Path

import pytest
from rcl_interfaces.srv import GetParameters
from sensor_msgs.msg import Image

from action_understanding.msg import ActionEvent, ActionProgressArray, HiddenIntentArray, TubeArray
from action_understanding.settings import TubeSettings

pytestmark = [
    pytest.mark.skipif(not shutil.which("ros2"), reason="needs a ROS distribution's `ros2`"),
    pytest.mark.usefixtures("networks"),
]


def launch(graph, **arguments):
    words = [f"{name}:={value}" for name, value in arguments.items()]
    return graph.execute(
        "ros2", "launch", "--noninteractive", "action_understanding", "perception.launch.py",
        f"namespace:={graph.namespace}", *words,
    )  # fmt: skip


def process_ids(program, node):
    return re.findall(rf"\[{node}-\d+\]: process started with pid \[(\d+)\]", program.output)


@pytest.fixture(scope="module")
def parameters_in_file():
    # Importing `launch` would cut every later logger off from the root, where pytest listens.
    plain = logging.getLoggerClass()
    names = runpy.run_path(str(Path(__file__).parents[2] / "launch" / "perception.launch.py"))
    logging.setLoggerClass(plain)
    return names["parameters_in_file"]


def test_a_source_fills_every_topic_and_the_handshake_goes_through_its_phases(graph, demo_clip):
    progress = graph.record(ActionProgressArray, "action_progress")
    others = [
        graph.record(TubeArray, "action_tubes"),
        graph.record(ActionEvent, "action_events"),
        graph.record(HiddenIntentArray, "hidden_intent"),
        graph.record(Image, "action_overlay"),
    ]
    launch(graph, source=demo_clip, rate=0.5, loop=True)

    def phases_of_each_handshake():
        phases = {}
        for actor in (a for m in progress for a in m.actors if a.action == "handshake"):
            phases.setdefault(actor.action_id, {})[actor.phase] = None
        return list(map(list, phases.values()))

    graph.until(lambda: ["reaching", "shaking", "retracting"] in phases_of_each_handshake())
    assert all(others)
    assert all(graph.health(name) for name in ("tube_node", "progress_node", "intent_node"))


def test_arguments_win_over_the_file_and_a_killed_node_comes_back(graph, tmp_path):
    path = tmp_path / "robot.yaml"
    path.write_text(
        "/**/tube_node:\n  ros__parameters: {max_actors: 3, device: 'cuda:99'}\n"
        "/**/intent_node:\n  ros__parameters: {model: absent}\n"
    )
    program = launch(
        graph,
        image="head/image_raw",
        params_file=path,
        device="cpu",
        intent_model="engage",
        use_sim_time="true",
        camera_info="head/calibration",
        cues="Emotion, attention",
    )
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

    os.kill(int(process_ids(program, "tube_node")[0]), signal.SIGKILL)
    graph.until(lambda: intent[-1].epoch != intent[0].epoch)
    assert [len(process_ids(program, node)) for node in ("tube_node", "intent_node")] == [2, 1]


@pytest.mark.parametrize("argument", ["source", "device", "progress_model", "params_file"])
def test_launch_fails_rather_than_restart_a_node_that_cannot_start(graph, argument):
    program = launch(graph, **{argument: "absent"})
    assert program.wait() == 1
    assert "absent" in program.output


def test_the_chosen_actions_and_the_touch_topic_reach_the_progress_node(graph):
    launch(graph, actions="Handshake,wave", start_threshold=0.9, touch="wrist/felt")
    assert graph.until(lambda: graph.health("progress_node").get("actions")) == "handshake, wave"
    graph.until(lambda: graph.node.count_subscribers(f"{graph.namespace}/wrist/felt"))
    asked = graph.call(GetParameters, "progress_node/get_parameters", names=["start_threshold"])
    assert asked.values[0].double_value == 0.9


def test_the_tube_node_computes_what_the_files_cues_read(graph, tmp_path):
    path = tmp_path / "robot.yaml"
    path.write_text("/**/intent_node:\n  ros__parameters: {cues: [emotion]}\n")
    launch(graph, params_file=path)
    assert graph.until(lambda: graph.health("tube_node").get("features")) == "expression"


@pytest.mark.parametrize(
    "heading",
    ["/**:", "/**/tube_node:", "/*/tube_node:", "/head/tube_node:", "head:\n tube_node:"],
)
@pytest.mark.parametrize("namespace", ["", "/head", "/robot/chest"])
def test_the_launch_file_reads_a_parameter_file_as_ros_does(
    parameters_in_file, declare, tmp_path, heading, namespace
):
    path = tmp_path / "robot.yaml"
    path.write_text(f"{heading}\n  ros__parameters:\n    max_actors: 3\n")
    _, parameters = declare("tube_node", "--params-file", str(path), namespace=namespace)
    read = parameters_in_file(path, f"{namespace}/tube_node")
    assert read.get("max_actors", 8) == parameters[TubeSettings].max_actors


@pytest.mark.parametrize("text", ["", "- a list", "tube_node: 3", "a: [", "ros__parameters: 3"])
def test_a_file_that_holds_no_parameters_is_refused(parameters_in_file, tmp_path, text):
    (tmp_path / "bad.yaml").write_text(text)
    with pytest.raises(RuntimeError, match="cannot read"):
        parameters_in_file(tmp_path / "bad.yaml", "/tube_node")
