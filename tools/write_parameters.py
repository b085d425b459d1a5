"""Writes config/perception.yaml and the parameter tables of docs/nodes.md from the settings."""

from __future__ import annotations

import json
import re
import textwrap
from dataclasses import Field, fields
from pathlib import Path
from typing import Any

from action_understanding.files import atomic_write
from action_understanding.ros.runtime.settings import NODE_SETTINGS

ROOT = Path(__file__).parents[1]
CONFIG = ROOT / "config" / "perception.yaml"
PAGE = ROOT / "docs" / "nodes.md"

TYPES = {bool: "bool", int: "integer", float: "double", str: "string", tuple: "string array"}
TABLE = re.compile(r"(<!-- parameters of (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def entries(node: str) -> list[Field[Any]]:
    """Return a node's settings."""
    return [entry for group in NODE_SETTINGS[node] for entry in fields(group)]


def default(entry: Field[Any]) -> str:
    """Return a default as YAML. ROS cannot read an empty list."""
    return json.dumps([""] if entry.default == () else entry.default)


def limits(entry: Field[Any]) -> str:
    """Return a range in words, if there is one."""
    return "{} to {}".format(*entry.metadata["limits"]) if entry.metadata["limits"] else ""


def config() -> str:
    """Return the parameter file."""
    lines = [
        "# Every parameter at its default. Copy this file, and pass the copy as params_file:=.",
        "# The names match in any namespace, so several cameras can share one file.",
        "# Written by `make parameters`.",
    ]
    for node in NODE_SETTINGS:
        lines += ["", f"/**/{node}:", "  ros__parameters:"]
        for entry in entries(node):
            text = entry.metadata["description"] + (limits(entry) and f" From {limits(entry)}.")
            lines += textwrap.wrap(text, 100, initial_indent="    # ", subsequent_indent="    # ")
            lines.append(f"    {entry.name}: {default(entry)}")
    return "\n".join(lines) + "\n"


def table(node: str) -> str:
    """Return a node's parameters as Markdown."""
    rows = [("Parameter", "Type", "Default", "Range", "Live", "Meaning"), ("---",) * 6]
    rows += [
        (
            f"`{entry.name}`",
            TYPES[type(entry.default)],
            f"`{default(entry)}`",
            limits(entry),
            "yes" if entry.metadata["live"] else "",
            entry.metadata["description"],
        )
        for entry in entries(node)
    ]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def contents() -> dict[Path, str]:
    """Return what each file should hold."""
    page = TABLE.sub(lambda found: found[1] + table(found[2]) + found[3], PAGE.read_text())
    return {CONFIG: config(), PAGE: page}


if __name__ == "__main__":
    for path, text in contents().items():
        with atomic_write(path) as partial:
            partial.write_text(text)
