"""Starts the perception nodes for one camera, or for a video or bag in its place."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.events.process import ProcessExited
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from action_understanding.errors import SettingError
from action_understanding.ros.executables import UNUSABLE_CONFIGURATION
from action_understanding.ros.features import needed_features, parameters_in_file
from action_understanding.settings import MOTION, IntentSettings, ProgressSettings, cue_names
from launch import Action, LaunchContext, LaunchDescription

ARGUMENTS = {
    "image": ("image", "The camera's Image or CompressedImage topic."),
    "camera_info": ("", "The CameraInfo topic, if it is not the one beside the image."),
    "depth": ("", "A depth topic that is aligned to the image, for exact distances."),
    "detections": ("", "A vision_msgs/Detection2DArray topic, in place of the built-in detector."),
    "source": ("", "A video, a bag or a webcam's number, to play in place of a camera."),
    "topic": ("", "The image topic to play, when the bag has several."),
    "rate": ("", "Playing speed of the source; 1 is the recorded pace."),
    "loop": ("", "Play the source again and again: true or false."),
    "namespace": ("", "The namespace of the nodes and their topics."),
    "params_file": ("", "A parameter file. The other arguments win over it."),
    "device": ("", "Where the networks run: auto, cpu, cuda or cuda:N."),
    "progress_model": ("", "A shipped progress model's name, or a model file."),
    "intent_model": ("", "A shipped intent model's name, or a model file."),
    "cues": ("", "The intent cues to compute, such as gaze,attention,emotion, or none."),
    "use_sim_time": ("", "Follow /clock: true or false."),
}

PARAMETERS: dict[str, dict[str, tuple[str, type]]] = {
    "tube_node": {name: (name, str) for name in ("device", "detections", "camera_info", "depth")},
    "progress_node": {"model": ("progress_model", str)},
    "intent_node": {"model": ("intent_model", str)},
    "source_node": {
        "source": ("source", str),
        "topic": ("topic", str),
        "rate": ("rate", float),
        "loop": ("loop", bool),
    },
}
"""For each node's parameter, the argument that sets it and its type."""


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
    features = _features(given, files)
    nodes: list[Action] = []
    for name, sources in PARAMETERS.items():
        if name == "source_node" and not given["source"]:
            continue
        values: dict[str, Any] = {
            key: ParameterValue(LaunchConfiguration(argument), value_type=kind)
            for key, (argument, kind) in {**sources, "use_sim_time": ("use_sim_time", bool)}.items()
            if given[argument]
        }
        if name == "tube_node" and features:
            values["features"] = features
        if name == "intent_node" and given["cues"]:
            values["cues"] = list(cue_names(given["cues"])) or [MOTION]
        nodes.append(
            Node(
                package="action_understanding",
                executable=name,
                name=name,
                namespace=given["namespace"] or None,
                parameters=[*files, *([values] if values else [])],
                remappings=[("image", given["image"])],
                output="screen",
                respawn=name != "source_node",
                respawn_delay=1.0,
                on_exit=_fail_if_unusable,
            )
        )
    return nodes


def _features(given: dict[str, str], files: list[Path]) -> list[str]:
    namespace = "".join(f"/{part}" for part in given["namespace"].split("/") if part)

    def from_file(node: str, name: str, default: Any) -> Any:
        values = parameters_in_file(files[0], f"{namespace}/{node}") if files else {}
        return values.get(name, default)

    cues = from_file("intent_node", "cues", IntentSettings.cues)
    intent = IntentSettings(
        given["intent_model"] or from_file("intent_node", "model", IntentSettings.model),
        cue_names(given["cues"] or " ".join(cues)),
    )
    needed = needed_features(
        given["progress_model"] or from_file("progress_node", "model", ProgressSettings.model),
        intent,
    )
    return sorted(needed.union(from_file("tube_node", "features", ())) - {""})


def _fail_if_unusable(event: ProcessExited, _: LaunchContext) -> None:
    # Only an exception gives `ros2 launch` a failing exit status.
    if event.returncode == UNUSABLE_CONFIGURATION:
        raise SettingError(f"{event.process_name} cannot start: see its error above")
