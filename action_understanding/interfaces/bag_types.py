"""The package's message types for rosbags, which needs no generated code."""

from __future__ import annotations

from array import array
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import yaml
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

PREFIX = "action_understanding/msg/"
DEFINITIONS = Path(__file__).with_name("definitions.yaml")
"""A copy of `msg/`, since only an install with ROS has that folder."""

FIRST_DEFINITIONS = DEFINITIONS.with_name("definitions-0.1.yaml")


@cache
def typestore(definitions: Path = DEFINITIONS) -> Typestore:
    """Return Humble's standard types and the package's own."""
    store = get_typestore(Stores.ROS2_HUMBLE)
    for name, text in yaml.safe_load(definitions.read_bytes()).items():
        store.register(get_types_from_msg(text, PREFIX + name))
    return store


@cache
def message_types() -> SimpleNamespace:
    """Return `Header`, `Time` and the package's classes, whose fields default as rclpy's do."""
    names = [name for name in typestore().types if name.startswith(PREFIX)]
    names += ["std_msgs/msg/Header", "builtin_interfaces/msg/Time"]
    return SimpleNamespace(**{name.rpartition("/")[2]: _with_defaults(name) for name in names})


@cache
def _with_defaults(name: str) -> type:
    plain: Any = typestore().types[name]
    defaults = {field: _default(*shape) for field, shape in typestore().fielddefs[name][1]}

    def initialise(self: Any, **values: Any) -> None:
        arrays = {key: np.asarray(each) for key, each in values.items() if isinstance(each, array)}
        plain.__init__(self, **(defaults | values | arrays))

    return type(plain.__name__, (plain,), {"__init__": initialise})


def _default(kind: Nodetype, detail: Any) -> Any:
    if kind == Nodetype.BASE:
        return "" if detail[0] == "string" else np.zeros((), detail[0]).item()
    if kind == Nodetype.NAME:
        return _with_defaults(detail)()
    element, length = detail
    length *= kind == Nodetype.ARRAY
    if element[0] == Nodetype.BASE and element[1][0] != "string":
        return np.zeros(length, element[1][0])
    return [_default(*element)] * length
