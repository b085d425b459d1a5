"""Publishes `action_overlay` from the tube node, which is the one node that has the pictures."""

from __future__ import annotations

import threading
from contextlib import ExitStack
from dataclasses import dataclass

from rclpy.publisher import Publisher

from action_understanding.interfaces.origin import Origin
from action_understanding.interfaces.reading import intent_record, progress_record
from action_understanding.msg import ActionProgressArray, HiddenIntentArray
from action_understanding.outputs.overlay import draw_overlay
from action_understanding.records import Intent, Pixels, Progress, Tubes
from action_understanding.ros.outputs.conversion import image_message
from action_understanding.ros.runtime.managed_node import ManagedNode

MAX_HELD = 4
"""Pictures that wait for their results. The oldest is then drawn with whatever has come."""


@dataclass
class _Held:
    origin: Origin
    image: Pixels
    tubes: Tubes
    progress: Progress | None = None
    intent: Intent | None = None


class Overlay:
    """Draws each picture with its own results. Without a subscriber it holds and hears nothing."""

    def __init__(self, node: ManagedNode, publisher: Publisher) -> None:
        self._node = node
        self._publisher = publisher
        self._subscriptions = ExitStack()
        self._wanted = False
        self._held: list[_Held] = []
        self._lock = threading.Lock()

    def follow_subscribers(self) -> None:
        """Listen to the results exactly while someone wants the overlay."""
        if not self._publisher.get_subscription_count():
            self.close()
        elif not self._wanted:
            self._wanted = True
            for kind, topic, callback in (
                (ActionProgressArray, "action_progress", self._on_progress),
                (HiddenIntentArray, "hidden_intent", self._on_intent),
            ):
                subscription = self._node.create_subscription(kind, topic, callback, MAX_HELD)
                self._subscriptions.callback(self._node.destroy_subscription, subscription)

    def hold(self, image: Pixels, tubes: Tubes, origin: Origin) -> None:
        """Keep a picture until its results arrive. Any thread may call this."""
        with self._lock:
            if self._wanted:
                self._held.append(_Held(origin, image, tubes))
                self._publish(len(self._held) - MAX_HELD)

    def close(self) -> None:
        """Drop the pictures and the subscriptions."""
        with self._lock:
            self._wanted, self._held = False, []
        self._subscriptions.close()

    def _on_progress(self, message: ActionProgressArray) -> None:
        self._attach(Origin.of(message), "progress", progress_record(message))

    def _on_intent(self, message: HiddenIntentArray) -> None:
        self._attach(Origin.of(message), "intent", intent_record(message))

    def _attach(self, origin: Origin, name: str, result: Progress | Intent) -> None:
        with self._lock:
            for index, held in enumerate(self._held):
                if held.origin == origin:
                    setattr(held, name, result)
                    if held.progress and held.intent:
                        self._publish(index + 1)
                    return

    def _publish(self, count: int) -> None:
        for _ in range(count):
            held = self._held.pop(0)
            try:
                picture = draw_overlay(held.image, held.tubes, held.progress, held.intent)
                self._publisher.publish(image_message(picture, held.origin.header))
            except Exception as error:  # A picture for people must not stop a planner's results.
                self._node.health.add_error(error)
