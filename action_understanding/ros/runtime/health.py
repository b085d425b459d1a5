"""What a node counts about itself, and its report on `/diagnostics`."""

from __future__ import annotations

import math
import statistics
import time
import traceback
from collections.abc import Mapping

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from action_understanding.errors import ActionUnderstandingError

ERROR_LOG_INTERVAL = 5.0

type Level = bytes


class Health:
    """Counts of inputs, results and errors since the node started.

    Attributes:
        dropped: Good inputs that were passed over, for a newer one or for their stamp.
        last_result: On the monotonic clock.
    """

    def __init__(self, node: Node) -> None:
        self.inputs = self.results = self.dropped = self.errors = 0
        self.last_error = ""
        self.last_result = self._failed = self._logged = -math.inf
        self._node = node
        self._latencies: list[float] = []
        self._previous = (time.monotonic(), 0)
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)

    @property
    def recent_error(self) -> str:
        """The last error, unless that is some seconds old."""
        return self.last_error if time.monotonic() - self._failed < ERROR_LOG_INTERVAL else ""

    def add_result(self, latency: float) -> None:
        """Count a result that was published `latency` seconds after its image."""
        self.results += 1
        self.last_result = time.monotonic()
        self._latencies.append(latency)

    def add_error(self, error: Exception) -> None:
        """Count an input that could not be used, and log it at a limited rate."""
        self.errors += 1
        self._failed = time.monotonic()
        foreseen = isinstance(error, ActionUnderstandingError)
        self.last_error = str(error) if foreseen else repr(error)
        if self._failed - self._logged >= ERROR_LOG_INTERVAL:
            self._logged = self._failed
            text = self.last_error if foreseen else "".join(traceback.format_exception(error))
            self._node.get_logger().error(f"dropped an input ({self.errors} so far): {text}")

    def report(self, level: Level, summary: str, details: Mapping[str, object]) -> None:
        """Publish the counts, with rates and latencies since the last report."""
        now, (then, inputs_then) = time.monotonic(), self._previous
        self._previous = (now, self.inputs)
        latencies, self._latencies = self._latencies, []
        values = {
            "input_rate_hz": f"{(self.inputs - inputs_then) / (now - then):.1f}",
            "result_rate_hz": f"{len(latencies) / (now - then):.1f}",
            "latency_median_ms": f"{1000 * statistics.median(latencies):.1f}" if latencies else "",
            "latency_max_ms": f"{1000 * max(latencies):.1f}" if latencies else "",
            "inputs": self.inputs,
            "dropped": self.dropped,
            "errors": self.errors,
            "last_error": self.last_error,
            **details,
        }
        status = DiagnosticStatus(
            level=level,
            name=self._node.get_fully_qualified_name(),
            hardware_id=self._node.get_namespace(),
            message=summary,
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)
