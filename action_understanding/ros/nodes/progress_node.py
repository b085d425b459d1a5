"""The node that tells what people are doing and when its events will come."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any

from rclpy.qos import qos_profile_sensor_data
from std_msgs.msg import Bool
from visualization_msgs.msg import MarkerArray

from action_understanding.interfaces.origin import Origin
from action_understanding.msg import ActionEvent, ActionProgressArray
from action_understanding.progress import ProgressStage
from action_understanding.records import ActorProgress, Event, Tubes
from action_understanding.ros.nodes.tube_consumer import TubeConsumer
from action_understanding.ros.outputs.conversion import event_message, progress_message
from action_understanding.ros.outputs.event_server import EventServer
from action_understanding.ros.outputs.markers import markers_message
from action_understanding.settings import ProgressSettings


class ProgressNode(TubeConsumer):
    """Turns `action_tubes` into `action_progress` and `action_events`; serves `wait_for_event`."""

    def __init__(self, **options: Any) -> None:
        super().__init__("progress_node", **options)
        self._server = EventServer(self)
        self._running: dict[int, ActorProgress] = {}

    def load(self, resources: ExitStack) -> None:
        """Read the model."""
        self._stage = ProgressStage(self.settings[ProgressSettings])
        resources.callback(delattr, self, "_stage")
        self._server.events = {
            name: tuple(self._stage.actions[name].events) for name in self._stage.published
        }
        self._events = self.add_publisher(resources, ActionEvent, "action_events", 100)
        self._progress = self.add_publisher(resources, ActionProgressArray, "action_progress", 10)
        self._markers = self.add_publisher(resources, MarkerArray, "action_markers", 2)

    def listen(self, resources: ExitStack) -> None:
        """Subscribe to the robot's touch as well."""
        super().listen(resources)
        touch = self.create_subscription(Bool, "touch", self._on_touch, qos_profile_sensor_data)
        resources.callback(self.destroy_subscription, touch)
        resources.callback(self._stage.touch, 0.0, False)

    def process(self, tubes: Tubes, origin: Origin) -> None:
        """Publish everyone's progress, and answer the goals that are due."""
        self._stage.settings = self.settings[ProgressSettings]
        progress = self._stage.update(tubes)
        running = {actor.action_id: actor for actor in progress.actors if actor.action_id}
        self._running |= running
        self._announce(progress.events, origin)
        self._running = running
        self._progress.publish(progress_message(progress, origin))
        self._server.observe(progress, origin)
        if self._markers.get_subscription_count():
            self._markers.publish(markers_message(progress, origin.header))

    def restart(self) -> None:
        """Abort every action."""
        if self.origin:
            self._announce(self._stage.abort(self.origin.seconds), self.origin)
        self._running = {}
        self._server.forget_people()

    def interrupt(self) -> None:
        """End every goal, and abort every action."""
        self._server.end_as_stale()
        super().interrupt()

    def watch(self) -> None:
        """Look after the goals' clients."""
        self._server.drop_orphans()

    def details(self) -> dict[str, object]:
        """Name the model and its actions, and count the goals."""
        return {
            "model": self._stage.settings.model,
            "actions": ", ".join(self._stage.published),
            "waiting_goals": len(self._server),
        }

    def destroy_node(self) -> None:
        """Release the action server too, which rclpy does not."""
        self.stop()
        self._server.destroy()
        super().destroy_node()

    def _on_touch(self, message: Bool) -> None:
        self._stage.touch(self._server.camera_now, message.data)

    def _announce(self, events: Iterable[Event], origin: Origin) -> None:
        for event in events:
            self._events.publish(event_message(event, self._running.get(event.action_id), origin))
