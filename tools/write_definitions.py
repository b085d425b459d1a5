"""Copies msg/*.msg into the Python package, for reading and writing bags without ROS."""

from __future__ import annotations

from pathlib import Path

from action_understanding.files import atomic_write
from action_understanding.interfaces.bag_types import DEFINITIONS

MESSAGES = Path(__file__).parents[1] / "msg"


def definitions() -> str:
    """Return the file's text. Comments are left out, as they are from bags."""
    lines = ["# Written from msg/ by tools/write_definitions.py."]
    for path in sorted(MESSAGES.glob("*.msg")):
        fields = (line.partition("#")[0].strip() for line in path.read_text().splitlines())
        lines += [f"{path.stem}: |", *(f"  {field}" for field in fields if field)]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    with atomic_write(DEFINITIONS) as partial:
        partial.write_text(definitions())
