"""An image subscription that suits itself to whoever publishes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image

from action_understanding.ros.runtime.managed_node import ManagedNode

IMAGE_TYPES = {"sensor_msgs/msg/Image": Image, "sensor_msgs/msg/CompressedImage": CompressedImage}


class Camera:
    """Subscribes to images, raw or compressed, reliably where that is possible.

    Best effort matches every publisher, but loses a large image whenever it loses one of its
    fragments. A reliable subscription gets those again, and matches reliable publishers only.
    """

    def __init__(
        self, node: ManagedNode, name: str, reliability: str, take: Callable[[Any], None]
    ) -> None:
        self.topic: str = node.resolve_topic_name(name)
        self._name = name
        self.reliable = reliability == "reliable"
        self._node = node
        self._automatic = reliability == "auto"
        self._take = take
        self._type = (
            CompressedImage if self.topic.endswith(("/compressed", "/compressedDepth")) else Image
        )
        self._type, self.reliable = self._suitable()
        self._subscribe()

    def follow_publishers(self) -> None:
        """Subscribe anew if the present publishers call for another type or reliability."""
        suitable = self._suitable()
        if suitable != (self._type, self.reliable):
            self.close()
            self._type, self.reliable = suitable
            self._subscribe()

    def _suitable(self) -> tuple[Any, bool]:
        publishers = [
            info
            for info in self._node.get_publishers_info_by_topic(self.topic)
            if info.topic_type in IMAGE_TYPES
        ]
        types = {IMAGE_TYPES[info.topic_type] for info in publishers}
        kind = types.pop() if len(types) == 1 else self._type
        reliable = self.reliable
        if self._automatic and publishers:
            reliable = all(
                info.qos_profile.reliability == ReliabilityPolicy.RELIABLE for info in publishers
            )
        return kind, reliable

    def describe_silence(self) -> str:
        """Name the topic, its publishers and the image topics that do have one."""
        node = self._node
        others = sorted(
            name
            for name, types in node.get_topic_names_and_types()
            if name not in (self.topic, node.resolve_topic_name("action_overlay"))
            and IMAGE_TYPES.keys() & types
            and "depth" not in name.lower()
            and node.count_publishers(name)
        )
        fix = "check that the camera runs, with the same ROS_DOMAIN_ID"
        if others:
            fix += f", or set image:= to one of {', '.join(others)}"
        return f"no usable images on {self.topic}, {node.describe_publishers(self.topic)}: {fix}"

    def close(self) -> None:
        """Unsubscribe."""
        self._node.destroy_subscription(self._subscription)

    def _subscribe(self) -> None:
        policy = ReliabilityPolicy.RELIABLE if self.reliable else ReliabilityPolicy.BEST_EFFORT
        self._subscription = self._node.create_subscription(
            self._type, self._name, self._take, QoSProfile(depth=2, reliability=policy)
        )
