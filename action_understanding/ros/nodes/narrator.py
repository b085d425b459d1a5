"""The demo's subscriber."""

from __future__ import annotations

import math

from rclpy.node import Node
from sensor_msgs.msg import Image

from action_understanding.interfaces.origin import BILLION, Origin, to_nanoseconds
from action_understanding.interfaces.reading import intent_record, progress_record
from action_understanding.msg import ActionEvent, ActionProgressArray, HiddenIntentArray
from action_understanding.msg import ActorProgress as ActorMessage
from action_understanding.records import IDLE, ActorProgress, Frame, Intent
from action_understanding.sources import decode_image

PRINT_INTERVAL = 0.4


class Narrator(Node):  # type: ignore[misc]
    """Prints every event and phase and a sample of the results, and keeps the overlay."""

    def __init__(self) -> None:
        super().__init__("narrator")
        self.results = 0
        self.pictures: list[Frame] = []
        self._intent = Intent(0.0, "", ())
        self._first = math.inf
        self._printed = -math.inf
        self._phases: list[str] = []

    def start(self) -> None:
        """Subscribe."""
        self.create_subscription(ActionProgressArray, "action_progress", self._on_progress, 10)
        self.create_subscription(ActionEvent, "action_events", self._on_event, 100)
        self.create_subscription(HiddenIntentArray, "hidden_intent", self._on_intent, 10)
        self.create_subscription(Image, "action_overlay", self._on_overlay, 10)

    def stop(self) -> None:
        """Stay subscribed, to hear the other nodes stop."""

    def _elapsed(self, stamp: float) -> str:
        self._first = min(self._first, stamp)
        return f"{stamp - self._first:5.2f} s"

    def _on_progress(self, message: ActionProgressArray) -> None:
        self.results += 1
        progress = progress_record(message)
        phases = [actor.phase for actor in progress.actors]
        if phases == self._phases and progress.stamp - self._printed < PRINT_INTERVAL:
            return
        self._printed, self._phases = progress.stamp, phases
        lines = [self._describe(actor, progress.stamp) for actor in progress.actors]
        for line in lines or ["nobody is followed"]:
            print(f"{self._elapsed(progress.stamp)}  {line}", flush=True)

    def _describe(self, actor: ActorProgress, stamp: float) -> str:
        doing = coming = ""
        if actor.action != IDLE:
            doing = f"{actor.phase:<11}{actor.progress:4.0%}"
        if actor.upcoming and not actor.waiting:
            coming = f"{actor.upcoming[0].event} in {actor.upcoming[0].expected - stamp:.2f} s"
        chance = "unknown"
        for intent in self._intent.actors:
            if intent.actor_id == actor.actor_id and intent.valid:
                chance = f"{intent.hidden + intent.overt:.0%}"
        return (
            f"person {actor.actor_id}  {actor.action:<11}{doing:<17}{coming:<19}"
            f"intent to {self._intent.act}: {chance}"
        )

    def _on_event(self, event: ActionEvent) -> None:
        when = self._elapsed(Origin.of(event).seconds)
        whom = {
            ActorMessage.TARGET_ROBOT: " with the robot",
            ActorMessage.TARGET_ACTOR: f" with person {event.target_id}",
        }
        what = f"{event.action}{whom.get(event.target, '')}"
        print(f"{when}  person {event.actor_id}  {what}, event: {event.name}", flush=True)

    def _on_intent(self, message: HiddenIntentArray) -> None:
        self._intent = intent_record(message)

    def _on_overlay(self, message: Image) -> None:
        stamp = to_nanoseconds(message.header.stamp) / BILLION
        self.pictures.append(Frame(stamp, decode_image(message)))
