"""Tells whether whoever sent a goal is still there, which ROS does not say."""

from __future__ import annotations

from collections.abc import Mapping

from rclpy.node import Node

from action_understanding.ros.goals import ACTION, client_name

DISCOVERY_SECONDS = 3.0
"""A goal may arrive this much sooner than the news of its client."""


def present_clients(node: Node) -> dict[bytes, str]:
    """Return the node name of each action client, by the id of its feedback subscription."""
    topic = node.resolve_topic_name(f"{ACTION}/_action/feedback")
    return {
        bytes(each.endpoint_gid): each.node_name
        for each in node.get_subscriptions_info_by_topic(topic)
    }


class Sender:
    """The clients that a goal may have come from: all that were there, unless its id names one."""

    def __init__(self, goal_id: bytes) -> None:
        self._name = client_name(goal_id)
        self._suspects: dict[bytes, str] = {}

    def is_gone(self, present: Mapping[bytes, str], age: float) -> bool:
        """Tell whether all of them have left, given `present_clients` and the goal's seconds."""
        if age < DISCOVERY_SECONDS:
            self._suspects.update(present)
            return False
        named = {gid for gid, name in self._suspects.items() if name == self._name}
        return bool(self._suspects) and present.keys().isdisjoint(named or self._suspects)
