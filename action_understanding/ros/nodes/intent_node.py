"""The node that tells who is about to act."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Any

from action_understanding.intent import IntentStage
from action_understanding.interfaces.origin import Origin
from action_understanding.msg import HiddenIntentArray
from action_understanding.records import Tubes
from action_understanding.ros.nodes.tube_consumer import TubeConsumer
from action_understanding.ros.outputs.conversion import intent_message
from action_understanding.settings import IntentSettings


class IntentNode(TubeConsumer):
    """Turns `action_tubes` into `hidden_intent`."""

    def __init__(self, **options: Any) -> None:
        super().__init__("intent_node", **options)

    def load(self, resources: ExitStack) -> None:
        """Read the model."""
        self._stage = IntentStage(self.settings[IntentSettings])
        resources.callback(delattr, self, "_stage")
        self._publisher = self.add_publisher(resources, HiddenIntentArray, "hidden_intent", 10)

    def process(self, tubes: Tubes, origin: Origin) -> None:
        """Publish everyone's intent."""
        self._stage.settings = self.settings[IntentSettings]
        self._publisher.publish(intent_message(self._stage.update(tubes), origin))

    def restart(self) -> None:
        """Forget everyone."""
        self._stage.reset()

    def details(self) -> dict[str, object]:
        """Name the model and its cues in use."""
        return {"model": self._stage.settings.model, "cues": ", ".join(self._stage.model.cues)}
