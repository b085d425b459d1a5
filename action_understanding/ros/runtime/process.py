"""Runs nodes in this process until they are done or a signal comes."""

from __future__ import annotations

import signal
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any, Self

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from action_understanding.errors import SettingError

SIGNALS = (signal.SIGINT, signal.SIGTERM)
FLUSH_TIME = 0.2


class Process:
    """A context in which nodes are added and spun.

    rclpy's own signal handlers shut DDS down at once. These leave it up until the nodes have
    aborted their actions and answered their goals.

    Attributes:
        interrupted: Whether a signal has asked the process to stop.
    """

    def __init__(self, arguments: Sequence[str]) -> None:
        self.interrupted = False
        self._nodes: list[Any] = []
        self._resources = ExitStack()
        try:
            rclpy.init(args=["", *arguments], signal_handler_options=SignalHandlerOptions.NO)
        except RuntimeError as error:
            cause = " ".join(str(error).split()).split(", at ")[0]
            raise SettingError(f"cannot start ROS ({cause}): check --ros-args") from error
        # The multi-threaded executor spins, and starves callbacks.
        self._executor = SingleThreadedExecutor()

    def __enter__(self) -> Self:
        for number in SIGNALS:
            self._resources.callback(self._restore, number, signal.signal(number, self._on_signal))
        self._resources.callback(rclpy.try_shutdown)
        self._resources.callback(self._executor.shutdown)
        return self

    def __exit__(self, *_: object) -> None:
        with self._resources:
            self.stop()

    def add[N: Node](self, node: N) -> N:
        """Take charge of a node, which must have `start` and `stop`."""
        self._nodes.append(node)
        self._resources.callback(node.destroy_node)
        self._executor.add_node(node)
        return node

    def run(self, finished: Callable[[], bool] = lambda: False) -> None:
        """Start the nodes in the order of their adding, and spin."""
        for node in self._nodes:
            if not self.interrupted:
                node.start()
        while not (self.interrupted or finished()):
            self._executor.spin_once(0.25)

    def stop(self) -> None:
        """Stop the nodes, last first, and deliver what they say on the way out."""
        while self._nodes:
            self._nodes.pop().stop()
        deadline = time.monotonic() + FLUSH_TIME
        while time.monotonic() < deadline:
            self._executor.spin_once(0.02)

    def _on_signal(self, *_: object) -> None:
        self.interrupted = True

    def _restore(self, number: int, handler: Any) -> None:
        # A second Ctrl-C must not break into the exit that the first one began.
        signal.signal(number, signal.SIG_IGN if self.interrupted else handler)
