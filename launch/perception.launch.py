"""Starts the perception nodes for one camera, or for a video or bag in its place.

`ros2` runs this under the system's Python, which has none of the package's libraries. So it may
import only the standard library, YAML and ROS.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.events.process import ProcessExited
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import Action, LaunchContext, LaunchDescription

ARGUMENTS = {
    "image": ("image", "The camera's Image or CompressedImage topic."),
    "camera_info": ("", "The CameraInfo topic, if it is not the one beside the image."),
    "depth": ("", "A depth topic that is aligned to the image, for exact distances."),
    "detections": ("", "A vision_msgs/Detection2DArray topic, in place of the built-in detector."),
    "touch": ("touch", "A std_msgs/Bool topic that is true while the robot's hand feels contact."),
    "source": ("", "A video, a bag or a webcam's number, to play in place of a camera."),
    "topic": ("", "The image topic to play, when the bag has several."),
    "rate": ("", "Playing speed of the source; 1 is the recorded pace."),
    "loop": ("", "Play the source again and again: true or false."),
    "namespace": ("", "The namespace of the nodes and their topics."),
    "params_file": ("", "A parameter file. The other arguments win over it."),
    "device": ("", "Where the networks run: auto, cpu, cuda or cuda:N."),
    "progress_model": ("", "A shipped progress model's name, or a model file."),
    "actions": ("", "The actions to publish, such as handshake,wave,stop, or all."),
    "start_threshold": ("", "The confidence at which an action starts, from 0 to 1."),
    "intent_model": ("", "A shipped intent model's name, or a model file."),
    "cues": ("", "The intent cues to compute, such as gaze,attention,emotion, or none."),
    "use_sim_time": ("", "Follow /clock: true or false."),
}

PARAMETERS: dict[str, dict[str, tuple[str, type]]] = {
    "tube_node": {name: (name, str) for name in ("device", "detections", "camera_info", "depth")},
    "progress_node": {
        "model": ("progress_model", str),
        "start_threshold": ("start_threshold", float),
    },
    "intent_node": {"model": ("intent_model", str)},
    "source_node": {
        "source": ("source", str),
        "topic": ("topic", str),
        "rate": ("rate", float),
        "loop": ("loop", bool),
    },
}
"""For each node's parameter, the argument that sets it and its type."""

MODELS = {
    "progress_model": ("progress_node", "model"),
    "intent_model": ("intent_node", "model"),
    "cues": ("intent_node", "cues"),
}
"""Parameters of `tube_node` that repeat another node's, so that it computes what those read."""


def generate_launch_description() -> LaunchDescription:
    """Declare the arguments, and make the nodes once they have values."""
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=_nodes)])


def _nodes(context: LaunchContext) -> list[Action]:
    given = {name: LaunchConfiguration(name).perform(context) for name in ARGUMENTS}
    files = [Path(given["params_file"]).expanduser()] if given["params_file"] else []
    values = {name: _from_arguments(name, given) for name in PARAMETERS}
    namespace = "".join(f"/{part}" for part in given["namespace"].split("/") if part)
    for own, (node, parameter) in MODELS.items():
        theirs = parameters_in_file(files[0], f"{namespace}/{node}") if files else {}
        if value := (theirs | values[node]).get(parameter):
            values["tube_node"][own] = value
    nodes: list[Action] = []
    for name in PARAMETERS:
        if name == "source_node" and not given["source"]:
            continue
        nodes.append(
            Node(
                package="action_understanding",
                executable=name,
                name=name,
                namespace=given["namespace"] or None,
                parameters=[*files, *([values[name]] if values[name] else [])],
                remappings=[(topic, given[topic] or topic) for topic in ("image", "touch")],
                output="screen",
                respawn=name != "source_node",
                respawn_delay=1.0,
                on_exit=_fail_if_unusable,
            )
        )
    return nodes


def _from_arguments(node: str, given: Mapping[str, str]) -> dict[str, Any]:
    sources = {**PARAMETERS[node], "use_sim_time": ("use_sim_time", bool)}
    values: dict[str, Any] = {
        key: ParameterValue(LaunchConfiguration(argument), value_type=kind)
        for key, (argument, kind) in sources.items()
        if given[argument]
    }
    if node == "intent_node" and given["cues"]:
        # ROS cannot pass an empty list, and motion is always on.
        values["cues"] = _names(given["cues"]) or ["motion"]
    if node == "progress_node" and (actions := _names(given["actions"])):
        values["actions"] = actions
    return values


def _names(text: str) -> list[str]:
    return [word for word in re.findall(r"\w+", text.lower()) if word != "none"]


def parameters_in_file(path: Path, node: str) -> dict[str, Any]:
    """Return what a ROS parameter file gives the node of that full name."""
    try:
        sections = list(_sections(yaml.safe_load(path.read_bytes()), ""))
    except (OSError, yaml.YAMLError, AttributeError, TypeError, ValueError) as error:
        raise RuntimeError(
            f"cannot read {path} as ROS parameters ({type(error).__name__}): "
            "start from a copy of config/perception.yaml"
        ) from error
    values: dict[str, Any] = {}
    for name, section in sections:
        pattern = re.escape(name).replace(r"/\*\*", r"(/\w+)*").replace(r"/\*", r"/\w+")
        if re.fullmatch(pattern, node):
            values |= section
    return values


def _sections(tree: Mapping[str, Any], name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for key, branch in tree.items():
        if key == "ros__parameters":
            yield name, dict(branch)
        else:
            yield from _sections(branch, f"{name}/{key.strip('/')}")


def _fail_if_unusable(event: ProcessExited, _: LaunchContext) -> None:
    # Only an exception gives `ros2 launch` a failing exit status.
    if event.returncode == os.EX_CONFIG:
        raise RuntimeError(f"{event.process_name} cannot start: see its error above")
