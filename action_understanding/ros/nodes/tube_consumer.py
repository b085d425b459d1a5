"""What the nodes that read `action_tubes` share."""

from __future__ import annotations

from contextlib import ExitStack

from action_understanding.interfaces.origin import Origin
from action_understanding.interfaces.reading import tubes_record
from action_understanding.msg import TubeArray
from action_understanding.records import Tubes
from action_understanding.ros.runtime.clock import clock_now
from action_understanding.ros.runtime.managed_node import ManagedNode


class TubeConsumer(ManagedNode):
    """Hands `process` observations whose stamps rise, and calls `restart` wherever they do not.

    Attributes:
        origin: Of the last observations that were processed; None after an interruption.
    """

    origin: Origin | None = None
    _last: Tubes | None = None

    def process(self, tubes: Tubes, origin: Origin) -> None:
        """Run the stage and publish its answer."""
        raise NotImplementedError

    def restart(self) -> None:
        """Drop the stage's state, because what follows is of other people or another time."""
        raise NotImplementedError

    def interrupt(self) -> None:
        """Drop the stage's state."""
        self.restart()
        self.origin = self._last = None

    def listen(self, resources: ExitStack) -> None:
        """Subscribe to the observations."""
        subscription = self.create_subscription(TubeArray, "action_tubes", self._on_tubes, 10)
        resources.callback(self.destroy_subscription, subscription)

    def describe_silence(self) -> str:
        """Point to the tube node."""
        topic = self.resolve_topic_name("action_tubes")
        return (
            f"no input on {topic}, {self.describe_publishers(topic)}: "
            "check that tube_node is active and gets images"
        )

    def _on_tubes(self, message: TubeArray) -> None:
        self.health.inputs += 1
        origin = Origin.of(message)
        try:
            tubes = tubes_record(message)
            if tubes.repeats(self._last):
                self.health.dropped += 1
                return
            if tubes.breaks_with(self._last):
                self.restart()
            self.origin, self._last = origin, tubes
            self._process_or_restart(tubes, origin)
        except Exception as error:
            self.health.add_error(error)
        else:
            self.health.add_result(origin.age(clock_now(self)))

    def _process_or_restart(self, tubes: Tubes, origin: Origin) -> None:
        try:
            self.process(tubes, origin)
        except Exception:
            self.restart()  # A half-made update would otherwise spoil every later one.
            raise
