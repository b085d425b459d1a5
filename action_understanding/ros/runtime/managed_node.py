"""What the three lifecycle nodes share: transitions, parameters, the watchdog and diagnostics."""

from __future__ import annotations

import gc
import time
import traceback
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from lifecycle_msgs.srv import ChangeState
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.publisher import Publisher

from action_understanding.errors import ActionUnderstandingError
from action_understanding.ros.runtime.health import Health, Level
from action_understanding.ros.runtime.parameters import Parameters
from action_understanding.ros.runtime.settings import NODE_SETTINGS, NodeSettings

WATCH_PERIOD = 0.1
START_GRACE = 5.0
"""Seconds for which a first input is awaited without complaint: other nodes are still loading."""


class ManagedNode(LifecycleNode):  # type: ignore[misc]
    """A lifecycle node around one stage. Subclasses fill in the hooks from `load` on.

    Attributes:
        steady_clock: For timers that must run on when sim time stops, or never starts.
    """

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, **options)
        self.settings = Parameters(self, NODE_SETTINGS[name])
        self.health = Health(self)
        self.steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self.active = False
        self._loaded = False
        self._failure: Exception | None = None
        self._starting = False
        self._while_configured = ExitStack()
        self._while_active = ExitStack()
        self._activated = 0.0
        self._results_when_interrupted = 0
        self._logged_silence = ""
        self.create_timer(1.0, self._report, clock=self.steady_clock)
        # rclpy raises out of the executor when asked for a transition that its state lacks.
        self._change_state = self._service_change_state.callback
        self._service_change_state.callback = self._change_state_or_refuse

    def start(self) -> None:
        """Become active if `autostart` is set, and raise whatever prevents that."""
        if self.settings[NodeSettings].autostart:
            self._starting = True
            for transition in (self.trigger_configure, self.trigger_activate):
                transition()
                if self._failure:
                    raise self._failure
            self._starting = False

    def stop(self) -> None:
        """End whatever is running. The publishers stay, to deliver the last messages."""
        if self.active:
            self.trigger_deactivate()

    def destroy_node(self) -> None:
        """Release the stage as well as the node."""
        self._release()
        super().destroy_node()

    def load(self, resources: ExitStack) -> None:
        """Make the stage and its publishers, and put their undoing on `resources`."""
        raise NotImplementedError

    def listen(self, resources: ExitStack) -> None:
        """Subscribe to the input, and put the undoing on `resources`."""
        raise NotImplementedError

    def describe_silence(self) -> str:
        """Say where the input was expected, and what is there instead."""
        raise NotImplementedError

    def interrupt(self) -> None:
        """Drop the state that must not outlast a stop of the input."""

    def watch(self) -> None:
        """Do periodic work while active."""

    def details(self) -> dict[str, object]:
        """Return further values for diagnostics, once the stage is loaded."""
        return {}

    def warning(self) -> str:
        """Return what is amiss although results flow, if anything."""
        return ""

    def add_publisher(self, resources: ExitStack, kind: type, topic: str, depth: int) -> Publisher:
        """Return a reliable publisher that lasts as long as `resources`."""
        publisher = self.create_publisher(kind, topic, depth)
        resources.callback(self.destroy_publisher, publisher)
        return publisher

    def describe_publishers(self, topic: str) -> str:
        """Name the nodes that publish a resolved topic."""
        names = sorted(
            f"{info.node_namespace.rstrip('/')}/{info.node_name}"
            for info in self.get_publishers_info_by_topic(topic)
        )
        return f"published by {', '.join(names)}" if names else "which has no publisher"

    def why_no_results(self) -> str:
        """Name the error that spoils the input, or else describe its absence."""
        return self.health.recent_error or self.describe_silence()

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Load the stage."""
        self._loaded = self._attempt("configure", self.load, self._while_configured)
        return _verdict(self._loaded)

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Start to take input."""
        self._activated = time.monotonic()
        self.active = self._attempt("activate", self._begin, self._while_active)
        return _verdict(self.active)

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Stop taking input, and end whatever is running."""
        self._end()
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Free the stage."""
        self._release()
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_error = on_cleanup

    def _begin(self, resources: ExitStack) -> None:
        resources.callback(self.interrupt)
        self.listen(resources)
        timer = self.create_timer(WATCH_PERIOD, self._watch, clock=self.steady_clock)
        resources.callback(self.destroy_timer, timer)

    def _end(self) -> None:
        self.active = False
        self._while_active.close()

    def _release(self) -> None:
        self._end()
        self._loaded = False
        self._while_configured.close()
        gc.collect()

    def _attempt(self, verb: str, step: Callable[[ExitStack], None], resources: ExitStack) -> bool:
        self._failure = None
        try:
            step(resources)
        except Exception as error:  # rclpy would swallow it without a word.
            self._failure = error
            resources.close()
            if not self._starting:
                foreseen = isinstance(error, ActionUnderstandingError)
                cause = error if foreseen else traceback.format_exc()
                self.get_logger().error(f"cannot {verb}: {cause}")
        return self._failure is None

    def _change_state_or_refuse(
        self, request: ChangeState.Request, response: ChangeState.Response
    ) -> ChangeState.Response:
        try:
            return self._change_state(request, response)
        except RuntimeError:
            self.get_logger().error(
                f"transition {request.transition.id} is not possible now: "
                f"see `ros2 lifecycle list {self.get_fully_qualified_name()}`"
            )
            return ChangeState.Response(success=False)

    @property
    def _silent(self) -> bool:
        since = time.monotonic() - max(self.health.last_result, self._activated)
        return since > self.settings[NodeSettings].input_timeout

    def _watch(self) -> None:
        self.watch()
        if self._silent and self.health.results != self._results_when_interrupted:
            self._results_when_interrupted = self.health.results
            self.interrupt()

    def _report(self) -> None:
        self.health.report(*self._status(), self.details() if self._loaded else {})

    def _status(self) -> tuple[Level, str]:
        if self._failure:
            return DiagnosticStatus.ERROR, str(self._failure)
        if not self.active:
            return DiagnosticStatus.WARN, "inactive" if self._loaded else "unconfigured"
        if self._silent:
            return DiagnosticStatus.ERROR, self.health.recent_error or self._complain()
        self._logged_silence = ""
        warning = self.health.recent_error or self.warning()
        if self.health.last_result < self._activated:
            warning = warning or "waiting for the first input"
        return (DiagnosticStatus.WARN, warning) if warning else (DiagnosticStatus.OK, "running")

    def _complain(self) -> str:
        text = self.describe_silence()
        if text != self._logged_silence and (
            self.health.results or time.monotonic() - self._activated > START_GRACE
        ):
            self._logged_silence = text
            self.get_logger().warning(text)
        return text


def _verdict(success: bool) -> TransitionCallbackReturn:
    return TransitionCallbackReturn.SUCCESS if success else TransitionCallbackReturn.FAILURE
