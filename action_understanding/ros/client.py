"""A client for behaviours. It loads no network, and needs no executor of yours."""

from __future__ import annotations

import math
import secrets
import threading
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Self

import rclpy
from rclpy.action import ActionClient
from rclpy.clock import Clock, ClockType
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from rclpy.task import Future
from unique_identifier_msgs.msg import UUID

from action_understanding.action import WaitForEvent
from action_understanding.errors import SettingError
from action_understanding.interfaces.origin import Origin
from action_understanding.interfaces.reading import actor_record, intent_record, progress_record
from action_understanding.msg import ActionProgressArray, HiddenIntentArray
from action_understanding.records import ActorIntent, ActorProgress
from action_understanding.ros.goals import ACTION, NAME_BYTES, QUEUES, client_name
from action_understanding.ros.runtime.clock import Arrival
from action_understanding.ros.waiting import Goal, Outcome

__all__ = ["Answer", "Client", "Outcome"]


POLL_PERIOD, WATCH_PERIOD = 0.05, 0.25
SERVER_GRACE = 2.0
"""Seconds that the server gets, beyond its own limits, before the client gives up on it."""


@dataclass(frozen=True)
class Answer:
    """How a wait ended.

    Attributes:
        time_left: Seconds until the event; negative once it has passed. Only if `due`.
        actor: The action that was followed, as last seen. Never None if `due`.
    """

    outcome: Outcome
    time_left: float = 0.0
    actor: ActorProgress | None = None
    message: str = ""

    @property
    def due(self) -> bool:
        """Whether the event is coming, or has come: the outcome is ON_TIME or LATE."""
        return self.outcome.due


@dataclass(frozen=True)
class _Heard[T]:
    actors: tuple[T, ...]
    arrival: Arrival


class Client:
    """The newest results of one camera's nodes, and waits for events. Any thread may use it.

    Args:
        namespace: The nodes' namespace.
        max_age: Seconds after their arrival at which results are stale.
        use_sim_time: Follow `/clock`.
        arguments: ROS arguments; the command line's by default.
    """

    def __init__(
        self,
        namespace: str = "",
        *,
        max_age: float = 0.5,
        use_sim_time: bool = False,
        arguments: Sequence[str] | None = None,
    ) -> None:
        self._max_age = max_age
        self._progress: _Heard[ActorProgress] | None = None
        self._intent: _Heard[ActorIntent] | None = None
        self._closed = threading.Event()
        self._id = secrets.token_bytes(NAME_BYTES)
        self._context = Context()
        rclpy.init(
            args=None if arguments is None else list(arguments),
            context=self._context,
            signal_handler_options=SignalHandlerOptions.NO,
        )
        self._node = node = rclpy.create_node(
            client_name(self._id),
            context=self._context,
            namespace=namespace,
            parameter_overrides=[Parameter("use_sim_time", value=True)] if use_sim_time else [],
            start_parameter_services=False,
        )
        node.create_subscription(ActionProgressArray, "action_progress", self._on_progress, 1)
        node.create_subscription(HiddenIntentArray, "hidden_intent", self._on_intent, 1)
        self._goals = ActionClient(node, WaitForEvent, ACTION, **QUEUES)
        self._known_servers: frozenset[bytes] = frozenset()
        node.create_timer(
            WATCH_PERIOD, self._watch_servers, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(node)
        self._thread = threading.Thread(target=self._spin, name="action_client", daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Leave the ROS graph."""
        if not self._closed.is_set():
            self._closed.set()
            self._executor.wake()
            self._thread.join()
            self._executor.shutdown()
            self._goals.destroy()
            self._node.destroy_node()
            self._context.try_shutdown()

    @property
    def stale(self) -> bool:
        """Whether progress has stopped coming, or has not started to."""
        return self._fresh(self._progress) is None

    @property
    def actors(self) -> tuple[ActorProgress, ...]:
        """What everyone is doing; nobody when that is stale."""
        heard = self._fresh(self._progress)
        return heard.actors if heard else ()

    @property
    def intents(self) -> tuple[ActorIntent, ...]:
        """The valid intents; none when they are stale."""
        heard = self._fresh(self._intent)
        return tuple(actor for actor in heard.actors if actor.valid) if heard else ()

    def time_until(self, actor_id: int, event: str) -> float | None:
        """Return the seconds from now to a person's coming event, if there is a fresh forecast."""
        if heard := self._fresh(self._progress):
            for actor in heard.actors:
                for forecast in actor.upcoming:
                    if (actor.actor_id, forecast.event) == (actor_id, event):
                        return forecast.expected - heard.arrival.camera_now()
        return None

    def wait_for_event(
        self,
        action: str,
        event: str,
        *,
        lead_time: float = 0.0,
        timeout: float = 30.0,
        actor_id: int = 0,
        action_id: int = 0,
        any_target: bool = False,
        min_probability: float = 0.0,
    ) -> Answer:
        """Block until an event is `lead_time` seconds away, or will not come.

        The arguments are the fields of `WaitForEvent.Goal`. Ctrl-C cancels the goal.

        Raises:
            SettingError: No such action or event is published, or a number is out of range.
        """
        goal = Goal(
            action,
            event,
            float(lead_time),
            float(timeout),
            actor_id,
            action_id,
            any_target,
            float(min_probability),
        )
        began = time.monotonic()
        # On a busy machine, results may flow for seconds before their node's server is found.
        while not self._goals.wait_for_server(POLL_PERIOD):
            if outcome := self._give_up(time.monotonic() - began, goal):
                return Answer(outcome, message=f"nobody serves {ACTION}: start progress_node")
        servers = self._known_servers | self._servers()
        answered = threading.Event()
        results: list[WaitForEvent.Result] = []

        def on_result(future: Future) -> None:
            results.append(future.result().result)
            answered.set()

        def on_accepted(future: Future) -> None:
            future.result().get_result_async().add_done_callback(on_result)

        def send() -> Future:
            own = UUID(uuid=list(self._id + secrets.token_bytes(16 - NAME_BYTES)))
            accepted = self._goals.send_goal_async(WaitForEvent.Goal(**asdict(goal)), goal_uuid=own)
            accepted.add_done_callback(on_accepted)
            return accepted

        # From another thread, a quick reply could overtake rclpy's record of the request.
        sent = self._executor.create_task(send)
        try:
            while not answered.wait(POLL_PERIOD):
                if outcome := self._give_up(time.monotonic() - began, goal):
                    return Answer(outcome, message="progress_node did not answer")
                if servers and self._known_servers - servers:
                    return Answer(
                        Outcome.STALE, message="progress_node was started again: ask anew"
                    )
        finally:
            if not answered.is_set():
                self._cancel(sent)
        return _answer(results[0])

    def _servers(self) -> frozenset[bytes]:
        """Return the ids of the servers. One that was killed is listed for some seconds more."""
        topic = self._node.resolve_topic_name(f"{ACTION}/_action/status")
        return frozenset(
            bytes(each.endpoint_gid) for each in self._node.get_publishers_info_by_topic(topic)
        )

    def _watch_servers(self) -> None:
        self._known_servers = self._servers()

    def _give_up(self, waited: float, goal: Goal) -> Outcome | None:
        """Return the outcome for a goal whose server has died, or has been left."""
        quiet = self._progress.arrival.seconds_ago if self._progress else math.inf
        if self._closed.is_set():
            return Outcome.CANCELED
        if min(quiet, waited) > self._max_age + SERVER_GRACE:
            return Outcome.STALE
        return Outcome.TIMED_OUT if 0 < goal.timeout < waited - SERVER_GRACE else None

    def _cancel(self, sent: Future) -> None:
        if not self._closed.is_set() and sent.done() and sent.result().done():
            confirmed = threading.Event()
            handle = sent.result().result()
            self._executor.create_task(
                lambda: handle.cancel_goal_async().add_done_callback(lambda _: confirmed.set())
            )
            confirmed.wait(self._max_age)

    def _fresh[T](self, heard: _Heard[T] | None) -> _Heard[T] | None:
        return heard if heard and heard.arrival.seconds_ago <= self._max_age else None

    def _spin(self) -> None:
        while not self._closed.is_set():
            self._executor.spin_once(2 * POLL_PERIOD)

    def _on_progress(self, message: ActionProgressArray) -> None:
        arrival = Arrival(self._node, Origin.of(message))
        self._progress = _Heard(progress_record(message).actors, arrival)

    def _on_intent(self, message: HiddenIntentArray) -> None:
        arrival = Arrival(self._node, Origin.of(message))
        self._intent = _Heard(intent_record(message).actors, arrival)


def _answer(result: WaitForEvent.Result) -> Answer:
    outcome = Outcome(result.outcome)
    if outcome is Outcome.INVALID:
        raise SettingError(result.message)
    actor = actor_record(result.actor) if result.actor.actor_id else None
    return Answer(outcome, result.time_left, actor, result.message)
