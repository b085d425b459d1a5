"""A run's own events as a label table, for a person to correct."""

from __future__ import annotations

import csv
import io
import os
from dataclasses import dataclass, field
from pathlib import Path

from action_understanding.records import IDLE, Result, Tubes


@dataclass
class _Action:
    name: str
    actor_id: int
    box: list[int]
    start: float
    end: float
    events: dict[str, float] = field(default_factory=dict)
    note: str = "unfinished"


class DraftLabels:
    """Collects the actions found in one source, a row for each actor and action."""

    def __init__(self, source: Path) -> None:
        self._source = source
        self._origin: float | None = None
        self._actions: list[_Action] = []
        self._running: dict[tuple[int, int], _Action] = {}
        self._last: Tubes | None = None

    def add(self, result: Result) -> None:
        """Take in the next frame's result."""
        if self._origin is None:
            self._origin = result.tubes.stamp
        # After a jump of the clock, no stamp says when the earlier actions ended.
        if result.tubes.breaks_with(self._last):
            self._running = {}
        self._last = result.tubes
        for running in self._running.values():
            running.end = round(result.tubes.stamp - self._origin, 3)
        boxes = {actor.actor_id: actor.box for actor in result.progress.actors}
        for event in result.progress.events:
            key, time = (event.actor_id, event.action_id), round(event.stamp - self._origin, 3)
            # What was under way in the first frame has events before it, which no table can hold.
            time = max(time, 0.0) if result.tubes.stamp >= self._origin else time
            if event.name == "start":
                box = [round(float(value)) for value in boxes.get(event.actor_id, ())]
                self._running[key] = _Action(event.action, event.actor_id, box, time, time)
                self._actions.append(self._running[key])
            elif action := self._running.get(key):
                if event.name in ("end", "aborted"):
                    action.end, action.note = time, "" if event.name == "end" else event.name
                    del self._running[key]
                else:
                    action.events[event.name] = time

    def text(self, folder: Path) -> str:
        """Return the table as CSV, with the source relative to the folder that will hold it."""
        source = os.path.relpath(self._source.resolve(), folder.resolve())
        # A spreadsheet would take `=a.mp4` for a formula, and `007` for a number.
        if not (source[0].isalpha() or source.startswith("../")):
            source = f"./{source}"
        actions = [action for action in self._actions if 0 <= action.start < action.end]
        events = list(dict.fromkeys(name for action in actions for name in action.events))
        text = io.StringIO()
        table = csv.writer(text, lineterminator="\n")
        extras = [*map(_as_text, events), "x1", "y1", "x2", "y2", "actor_id", "notes"]
        table.writerow(["source", "action", "start", "end", *extras])
        table.writerows([source, *_cells(action, events)] for action in actions)
        if not actions:
            table.writerow([source, IDLE, "", "", *[""] * len(extras)])
        return text.getvalue()


def _cells(action: _Action, events: list[str]) -> list[object]:
    times = {name: min(max(time, action.start), action.end) for name, time in action.events.items()}
    box = action.box
    has_area = bool(box) and box[0] < box[2] and box[1] < box[3]
    return [
        *(_as_text(action.name), action.start, action.end),
        *(times.get(name, "") for name in events),
        *(box if has_area else [""] * 4),
        *(action.actor_id, action.note),
    ]


def _as_text(name: str) -> str:
    """Mark a name that a spreadsheet could evaluate. The label reader removes the mark."""
    return name if name[:1].isalnum() else f"'{name}"
