"""Makes a node's ROS parameters from the fields of its settings classes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import Field, fields, replace
from typing import Any, cast

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.exceptions import ParameterException
from rclpy.node import Node
from rclpy.parameter import Parameter

from action_understanding.errors import SettingError
from action_understanding.settings import Settings

EXPECTED = {
    bool: "true or false",
    int: "a whole number",
    float: "a number with a decimal point",
    str: "text",
    tuple: "a list of names",
}


class Parameters:
    """Declares the parameters, and holds their current values as settings.

    Attributes:
        groups: One instance of each class. An accepted change replaces the instance.
    """

    def __init__(self, node: Node, classes: Sequence[type[Settings]]) -> None:
        self.groups = {
            group: group(**{entry.name: _declare(node, entry) for entry in fields(group)})
            for group in classes
        }
        node.add_on_set_parameters_callback(self._on_set)

    def __getitem__[S: Settings](self, group: type[S]) -> S:
        return cast("S", self.groups[group])

    def _on_set(self, parameters: Sequence[Parameter]) -> SetParametersResult:
        changes = {parameter.name: _from_ros(parameter.value) for parameter in parameters}
        try:
            self.groups = {
                group: replace(
                    settings,
                    **{e.name: changes[e.name] for e in fields(group) if e.name in changes},
                )
                for group, settings in self.groups.items()
            }
        except (SettingError, TypeError) as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)


def _declare(node: Node, entry: Field[Any]) -> Any:
    default, limits = entry.default, entry.metadata["limits"]
    descriptor = ParameterDescriptor(
        description=entry.metadata["description"], read_only=not entry.metadata["live"]
    )
    if limits and isinstance(default, float):
        low, high = map(float, limits)
        descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
    elif limits:
        descriptor.integer_range = [IntegerRange(from_value=limits[0], to_value=limits[1])]
    # ROS cannot tell the type of an empty list, so one empty name stands for it.
    value = (list(default) or [""]) if isinstance(default, tuple) else default
    try:
        return _from_ros(node.declare_parameter(entry.name, value, descriptor).value)
    except ParameterException as error:
        span = f" from {limits[0]} to {limits[1]}" if limits else ""
        raise SettingError(
            f"the parameter {entry.name} of {node.get_name()} has an unusable value: "
            f"give {EXPECTED[type(default)]}{span}"
        ) from error


def _from_ros(value: Any) -> Any:
    return tuple(filter(None, value)) if isinstance(value, list) else value
