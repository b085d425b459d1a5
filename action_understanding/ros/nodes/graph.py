"""The launch file's graph, in one process."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from rclpy.parameter import Parameter

from action_understanding.ros.nodes.intent_node import IntentNode
from action_understanding.ros.nodes.progress_node import ProgressNode
from action_understanding.ros.nodes.source_node import SourceNode
from action_understanding.ros.nodes.tube_node import TubeNode
from action_understanding.ros.runtime.process import Process
from action_understanding.settings import MOTION, IntentSettings, ProgressSettings


def run_graph(process: Process, parameters: Mapping[str, Mapping[str, Any]]) -> None:
    """Run the nodes until a signal comes or their source ends.

    Args:
        process: Where they run.
        parameters: Values by node and name, which win over the ROS arguments. None is no value.
            `source_node` runs only if it has a source here.
    """

    def options(node: str, **further: Any) -> dict[str, Any]:
        given = {**parameters.get(node, {}), **further}.items()
        overrides = [Parameter(name, value=value) for name, value in given if value is not None]
        return {"parameter_overrides": overrides}

    source = None
    played = parameters.get("source_node", {}).get("source")
    if played:
        source = process.add(SourceNode(**options("source_node")))
    progress = process.add(ProgressNode(**options("progress_node")))
    intent = process.add(IntentNode(**options("intent_node")))
    models = {
        "progress_model": progress.settings[ProgressSettings].model,
        "intent_model": intent.settings[IntentSettings].model,
        "cues": [MOTION, *intent.settings[IntentSettings].cues],
    }
    # A recording starts again with this process, so its people get the same short ids each time.
    first_id = 1 if played and not played.isdecimal() else None
    process.add(TubeNode(first_id, **options("tube_node", **models)))
    process.run(lambda: source is not None and source.finished())
