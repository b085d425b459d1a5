"""Event times that come from a topic in the bag, such as a button or a force sensor."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from action_understanding.data.labels.cells import parse_number
from action_understanding.errors import LabelError

_COMPARISONS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_SYNTAX = re.compile(r"(/[\w/]+)((?:\.[A-Za-z]\w*|\[\d{1,6}\])*)\s*(?:([<>]=?)\s*(\S+))?")


@dataclass(frozen=True)
class Trigger:
    """A cell such as `/button`, `/wrist/force>5` or `/joy.buttons[2]`."""

    topic: str
    field: str = ""
    comparison: str = ""
    threshold: float = 0.0

    @classmethod
    def parse(cls, text: str) -> Trigger | None:
        """Read a cell; None if it is something else."""
        match = _SYNTAX.fullmatch(text.removeprefix("'"))
        threshold = parse_number(match[4] or "0") if match else None
        if match is None or threshold is None:
            return None
        return cls(match[1], match[2], match[3] or "", threshold)

    def times(self, messages: Iterable[tuple[float, Any]]) -> list[float]:
        """Return the times at which the condition turns true, taking the value to start at 0."""
        before = self._holds(0)
        edges, presses = [], []
        ever_false = False
        for time, message in messages:
            now = self._holds(self._value(message))
            if now and not before:
                edges.append(time)
            ever_false |= not now
            if not ever_false and not self.comparison:
                presses.append(time)
            before = now
        # A button that never reports its release sends one message for each press.
        return sorted(edges if ever_false or self.comparison else presses)

    def _holds(self, value: Any) -> bool:
        if self.comparison:
            if not isinstance(value, Real):
                raise LabelError(
                    f"{self.topic}{self.field} is not a number: add one of its fields, "
                    f"as in {self.topic}{self.field}.FIELD, from {_fields(value)}"
                )
            return bool(_COMPARISONS[self.comparison](float(value), self.threshold))
        if isinstance(value, Real) and not isinstance(value, Integral):
            raise LabelError(
                f"{self.topic}{self.field} is a measurement: "
                f"add a threshold, as in {self.topic}{self.field}>5"
            )
        return bool(value) if isinstance(value, Integral) else True

    def _value(self, message: Any) -> Any:
        value = message
        for name, index in re.findall(r"\.(\w+)|\[(\d+)\]", self.field):
            try:
                value = getattr(value, name) if name else value[int(index)]
            except (AttributeError, IndexError, TypeError) as error:
                raise LabelError(
                    f"{self.topic} has no {self.field}: choose from {_fields(value)}"
                ) from error
        for name in ("data", "wrench", "force", "vector"):
            if name in getattr(value, "__dataclass_fields__", ()):
                value = getattr(value, name)
        if getattr(value, "__msgtype__", "") == "geometry_msgs/msg/Vector3":
            return math.hypot(value.x, value.y, value.z)
        # NumPy's booleans are no numbers to Python.
        return value.item() if getattr(value, "ndim", None) == 0 else value


def _fields(value: Any) -> str:
    if names := getattr(value, "__dataclass_fields__", None):
        return ", ".join(name for name in names if name.islower() and not name.startswith("_"))
    is_array = hasattr(value, "__len__") and not isinstance(value, str)
    return f"[0] to [{len(value) - 1}]" if is_array else "another topic"
