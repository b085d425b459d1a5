"""What the action server and its Python client agree on."""

from __future__ import annotations

from rclpy.qos import QoSProfile

ACTION = "wait_for_event"
MAX_GOALS = 256

QUEUES = {
    f"{service}_service_qos_profile": QoSProfile(depth=4 * MAX_GOALS)
    for service in ("goal", "result", "cancel")
}
"""The default queues hold ten messages, and lose the rest when many goals begin or end at once."""

NAME_BYTES = 4


def client_name(goal_id: bytes) -> str:
    """Return the name of the `Client` node whose goals' ids begin like this one."""
    return f"action_client_{goal_id[:NAME_BYTES].hex()}"
