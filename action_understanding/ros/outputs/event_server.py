"""The `wait_for_event` action server."""

from __future__ import annotations

import math
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.task import Future

from action_understanding.action import WaitForEvent
from action_understanding.interfaces.origin import BILLION, Origin
from action_understanding.records import Progress
from action_understanding.ros.goals import ACTION, MAX_GOALS, QUEUES
from action_understanding.ros.outputs.conversion import actor_message
from action_understanding.ros.outputs.senders import Sender, present_clients
from action_understanding.ros.runtime.clock import Arrival
from action_understanding.ros.runtime.managed_node import ManagedNode
from action_understanding.ros.runtime.settings import NodeSettings
from action_understanding.ros.waiting import Goal, Outcome, Scene, Wait

FORECAST_LIFE = 0.3
"""Seconds after its arrival for which a forecast may answer a goal, with no newer one behind it."""


@dataclass
class _Waiter:
    handle: ServerGoalHandle
    wait: Wait
    sender: Sender
    result: Future = field(default_factory=Future)
    began: float = field(default_factory=time.monotonic)


class EventServer:
    """Answers goals from the results it is shown, and by a timer between two results.

    Attributes:
        events: The events of each action that is published.
    """

    def __init__(self, node: ManagedNode) -> None:
        self.events: Mapping[str, tuple[str, ...]] = {}
        self._node = node
        self._waiters: list[_Waiter] = []
        self._scene: Scene | None = None
        self._arrival: Arrival | None = None
        self._timer = node.create_timer(1.0, self._settle, clock=node.steady_clock)
        self._timer.cancel()
        self._server = ActionServer(
            node,
            WaitForEvent,
            ACTION,
            self._execute,
            cancel_callback=self._cancel,
            result_timeout=10,  # Each status message lists every goal that is still kept.
            **QUEUES,
        )

    def __len__(self) -> int:
        return len(self._waiters)

    @property
    def camera_now(self) -> float:
        """The present on the camera's clock, or infinity while no result tells of that clock."""
        return self._arrival.camera_now() if self._arrival else math.inf

    def observe(self, progress: Progress, origin: Origin) -> None:
        """Take a new result."""
        self._scene = Scene.after(self._scene, progress)
        self._arrival = Arrival(self._node, origin)
        for waiter in self._waiters[:]:
            self._finish(waiter, waiter.wait.observe(self._scene))
        self._settle()
        for waiter in self._waiters:
            if math.isfinite(waiter.wait.moment):
                waiter.handle.publish_feedback(WaitForEvent.Feedback(**self._state(waiter.wait)))

    def forget_people(self) -> None:
        """End the goals that depend on ids, because those have lost their meaning."""
        for waiter in self._waiters[:]:
            self._finish(waiter, waiter.wait.forget_people())
        self._scene = self._arrival = None

    def drop_orphans(self) -> None:
        """Free the slots of goals whose client has died."""
        present = present_clients(self._node) if self._waiters else {}
        for waiter in self._waiters[:]:
            if waiter.sender.is_gone(present, time.monotonic() - waiter.began):
                self._finish(waiter, Outcome.CANCELED)

    def end_as_stale(self) -> None:
        """End every goal."""
        for waiter in self._waiters[:]:
            self._finish(waiter, Outcome.STALE)

    def destroy(self) -> None:
        """Withdraw the action."""
        self._server.destroy()

    async def _execute(self, handle: ServerGoalHandle) -> WaitForEvent.Result:
        goal = Goal(**{entry.name: getattr(handle.request, entry.name) for entry in fields(Goal)})
        result = self._refusal(goal)
        if result is None:
            waiter = _Waiter(handle, Wait(goal, self._scene), Sender(bytes(handle.goal_id.uuid)))
            self._waiters.append(waiter)
            if handle.is_cancel_requested:
                self._finish(waiter, Outcome.CANCELED)
            elif self._scene:
                self._finish(waiter, waiter.wait.observe(self._scene))
            self._settle()
            result = await waiter.result
        if handle.is_cancel_requested:
            result.outcome = Outcome.CANCELED.value
            handle.canceled()
        elif Outcome(result.outcome).due:
            handle.succeed()
        else:
            handle.abort()
        return result

    def _refusal(self, goal: Goal) -> WaitForEvent.Result | None:
        """Answer a hopeless goal. To reject it instead would not tell the client why."""
        if not self._node.active:
            message = f"{self._node.get_name()} is not active: activate it"
            return WaitForEvent.Result(outcome=Outcome.STALE.value, message=message)
        fault = goal.fault(self.events)
        if len(self) >= MAX_GOALS:
            fault = f"{MAX_GOALS} goals are waiting already: cancel some, or give them a timeout"
        return WaitForEvent.Result(outcome=Outcome.INVALID.value, message=fault) if fault else None

    def _cancel(self, handle: ServerGoalHandle) -> CancelResponse:
        for waiter in self._waiters[:]:
            if waiter.handle is handle:
                self._finish(waiter, Outcome.CANCELED)
        return CancelResponse.ACCEPT

    def _settle(self) -> None:
        """End the goals whose time has come, and set the timer for the next one."""
        soonest = min(map(self._check, self._waiters[:]), default=math.inf)
        if math.isfinite(soonest):
            self._timer.timer_period_ns = round(max(soonest, 0.001) * BILLION)
            self._timer.reset()
        else:
            self._timer.cancel()

    def _check(self, waiter: _Waiter) -> float:
        """End one goal, or else return the seconds until it must be looked at again."""
        wait, waited = waiter.wait, time.monotonic() - waiter.began
        quiet = self._arrival.seconds_ago if self._arrival else math.inf
        to_stale = self._node.settings[NodeSettings].input_timeout - min(quiet, waited)
        to_timeout = (wait.goal.timeout or math.inf) - waited
        to_event, outcome = math.inf, None
        if self._arrival and quiet <= FORECAST_LIFE:
            now = self._arrival.camera_now()
            to_event, outcome = wait.moment - now - wait.goal.lead_time, wait.judge(now)
        if outcome is None and min(to_stale, to_timeout) <= 0:
            outcome = Outcome.STALE if to_stale <= 0 else Outcome.TIMED_OUT
        self._finish(waiter, outcome)
        return math.inf if outcome else min(to_event, to_timeout, to_stale)

    def _finish(self, waiter: _Waiter, outcome: Outcome | None) -> None:
        if outcome is not None:
            self._waiters.remove(waiter)
            message = self._node.why_no_results() if outcome is Outcome.STALE else ""
            state = self._state(waiter.wait)
            waiter.result.set_result(
                WaitForEvent.Result(outcome=outcome.value, message=message, **state)
            )

    def _state(self, wait: Wait) -> dict[str, Any]:
        if not (wait.actor and self._arrival):
            return {}
        time_left = wait.moment - self._arrival.camera_now()
        return {
            "actor": actor_message(wait.actor, self._arrival.origin),
            "time_left": time_left if math.isfinite(time_left) else 0.0,
        }
