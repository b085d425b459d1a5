"""The node that plays a video, bag or webcam in place of a camera."""

from __future__ import annotations

import threading
import time
from array import array
from collections.abc import Iterator
from typing import Any

from builtin_interfaces.msg import Time
from rclpy.node import Node
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from action_understanding.errors import SourceError
from action_understanding.interfaces.origin import BILLION
from action_understanding.ros.inputs.camera import IMAGE_TYPES
from action_understanding.ros.outputs.conversion import image_message
from action_understanding.ros.runtime.clock import clock_now, to_stamp
from action_understanding.ros.runtime.parameters import Parameters
from action_understanding.ros.runtime.settings import NODE_SETTINGS, SourceSettings
from action_understanding.sources import open_source
from action_understanding.sources.bag_source import BagSource

SETTLING_TIME = 0.5
"""Seconds for the tube node to renew its subscription, once it has seen this publisher."""

LAST_MESSAGES_TIME = 0.3
LONGEST_PAUSE = 5.0


class SourceNode(Node):  # type: ignore[misc]
    """Publishes `image` at the recorded pace, on a thread that slow callbacks cannot hold up."""

    def __init__(self, **options: Any) -> None:
        super().__init__("source_node", **options)
        self._settings = Parameters(self, NODE_SETTINGS["source_node"])[SourceSettings]
        if not self._settings.source:
            raise SourceError("source_node has no source: set it to a video, a bag, or 0")
        self._source = open_source(self._settings.source, self._settings.topic or None)
        self._type = Image
        if isinstance(self._source, BagSource):
            self._type = IMAGE_TYPES[self._source.topic.message_type]
        self._publisher = self.create_publisher(self._type, "image", 2)
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="source")
        self._failure: Exception | None = None
        self._began = 0

    def start(self) -> None:
        """Play as soon as the other nodes are ready."""
        self._thread.start()

    def finished(self) -> bool:
        """Return whether the source has ended, and raise whatever ended it early."""
        if self._failure:
            raise self._failure
        return not self._thread.is_alive()

    def stop(self) -> None:
        """Stop playing."""
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join()
        self._source.close()

    def _run(self) -> None:
        try:
            while not self._awaited() and not self._stopping.wait(0.1):
                continue
            self._stopping.wait(SETTLING_TIME)
            while self._play() and self._settings.loop:
                continue
            self._stopping.wait(LAST_MESSAGES_TIME)
        except Exception as error:
            self._failure = error

    def _awaited(self) -> bool:
        topics = map(self.resolve_topic_name, self._settings.wait_for)
        if self._publisher.get_subscription_count() and all(map(self.count_publishers, topics)):
            return True
        self.get_logger().warning(
            f"waiting for a subscriber to {self._publisher.topic_name}, "
            f"and for publishers of: {', '.join(self._settings.wait_for) or 'nothing'}",
            throttle_duration_sec=15.0,
            skip_first=True,
        )
        return False

    def _play(self) -> bool:
        """Play the source once, and return whether that reached its end."""
        due = previous = None
        for moment, message in self._messages():
            if due is None or previous is None:
                due = time.monotonic()
            else:
                due += min(max(moment - previous, 0.0), LONGEST_PAUSE) / self._settings.rate
            previous = moment
            if self._stopping.wait(due - time.monotonic()):
                return False
            self._publisher.publish(message)
        if previous is None:
            raise SourceError(f"{self._source.name} has no frame that can be read: record it again")
        if not self._settings.loop:
            self.get_logger().info(f"{self._source.name} has ended")
        return True

    def _messages(self) -> Iterator[tuple[float, Any]]:
        """Yield each message with its recorded time. A bag's messages go out as they came in."""
        source = self._source
        if isinstance(source, BagSource):
            for received, recorded in source.bag.messages(source.topic, source.drops.add):
                yield received, _as_rclpy(recorded, self._type)
            return
        for frame in source:
            self._began = self._began or clock_now(self)
            stamp = to_stamp(self._began + round(frame.stamp * BILLION))
            header = Header(stamp=stamp, frame_id=self._settings.frame_id)
            yield frame.stamp, image_message(frame.image, header)


def _as_rclpy(recorded: Any, kind: Any) -> Any:
    """Return an image message that rosbags has read, as one that can be published."""
    stamp = Time(sec=recorded.header.stamp.sec, nanosec=recorded.header.stamp.nanosec)
    values = {name: getattr(recorded, name) for name in kind.get_fields_and_field_types()}
    values["header"] = Header(stamp=stamp, frame_id=recorded.header.frame_id)
    values["data"] = array("B", recorded.data.tobytes())
    return kind(**values)
