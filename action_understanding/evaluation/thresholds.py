"""Limits on the figures, which decide the exit status."""

from __future__ import annotations

import difflib
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from action_understanding.errors import SettingError

SECTIONS = ("progress", "compared", "intent")
_LABELLED_PARTS = ("progress.by_action.", "compared.by_action.")


@dataclass(frozen=True)
class Threshold:
    """A limit on the figure at `name`, a path in `metrics.json` with dots between its keys."""

    name: str
    kind: Literal["min", "max"]
    limit: float

    @classmethod
    def parse(cls, text: str, kind: Literal["min", "max"]) -> Threshold:
        """Read `NAME=VALUE`. A name without a section is of the first progress model."""
        name, _, number = (part.strip() for part in text.rpartition("="))
        try:
            limit = float(number)
        except ValueError:
            limit = math.nan
        if not name or not math.isfinite(limit):
            raise SettingError(f"--{kind} is {text!r}: give NAME=VALUE, such as recall=0.8")
        return cls(name if name.split(".")[0] in SECTIONS else f"progress.{name}", kind, limit)

    def check_name(self, outline: Mapping[str, Any]) -> None:
        """Refuse a name that is not in the metrics of an empty table, which have no actions."""
        names = dict(_figures(outline))
        if self.name not in names and not self.name.startswith(_LABELLED_PARTS):
            [nearest] = difflib.get_close_matches(self.name, names, 1, 0)
            raise SettingError(
                f"--{self.kind} names {self.name}, which is no figure: the nearest is {nearest}"
            )

    def judge(self, metrics: Mapping[str, Any]) -> dict[str, Any]:
        """Return the verdict. A figure that is undefined or infinite meets no limit."""
        value = dict(_figures(metrics)).get(self.name)
        met = value is not None and (
            value >= self.limit if self.kind == "min" else value <= self.limit
        )
        return {
            "name": self.name,
            "kind": self.kind,
            "limit": self.limit,
            "value": value,
            "met": met,
        }


def _figures(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, float | None]]:
    for key, branch in tree.items():
        value = branch.get("value", branch) if isinstance(branch, dict) else branch
        if isinstance(value, dict) and key != "intervals":
            yield from _figures(value, f"{prefix}{key}.")
        elif value is None or isinstance(value, (int, float)):
            yield f"{prefix}{key}", value
