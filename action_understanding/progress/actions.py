"""Actions as chains of events and phases, and the progress that each moment stands for."""

from __future__ import annotations

import bisect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from action_understanding.records import CONTACT, OFFERED, Floats


@dataclass(frozen=True)
class Phase:
    """The stretch between two events. A telic one heads for a goal; an atelic one just goes on."""

    name: str
    telic: bool = True


@dataclass(frozen=True)
class Action:
    """A class of action.

    Attributes:
        events: The punctual phases, from `start` to `end`.
        phases: The durative phases between them, so one fewer.
        durations: The prototype: each phase's mean length in seconds over the training set.
        at_robot: Whether it was taught with people who aimed it at the camera.
        aimed: Whether it can be aimed at anyone, which sitting down cannot.
        leniency: Multiplies its odds, where it is commoner or rarer than in training.
    """

    name: str
    events: tuple[str, ...]
    phases: tuple[Phase, ...]
    durations: tuple[float, ...] = ()
    at_robot: bool = False
    aimed: bool = True
    leniency: float = 1.0

    @cached_property
    def boundaries(self) -> Floats:
        """The progress at each event: linear progress on the prototype, where waiting is none."""
        lengths = [seconds * (k != self.offer) for k, seconds in enumerate(self.durations)]
        return np.asarray(np.cumsum([0.0, *lengths]) / sum(lengths))

    @cached_property
    def offer(self) -> int | None:
        """For an offer, the place of `offered` among the events, and of its waiting phase."""
        pairs = list(pairwise(self.events))
        return pairs.index((OFFERED, CONTACT)) if (OFFERED, CONTACT) in pairs else None

    @cached_property
    def hold(self) -> int | None:
        """The place of `contact`, if an atelic phase follows it, in which a touch can be seen."""
        place = self.events.index(CONTACT) if CONTACT in self.events else None
        return None if place is None or self.phases[place].telic else place

    @property
    def telic(self) -> bool:
        """Whether any phase is telic, so that there is progress to learn."""
        return any(phase.telic for phase in self.phases)

    @property
    def reach(self) -> float | None:
        """The progress at which the hand is out, for an action that opens with a reach."""
        return float(self.boundaries[1]) if self.events[1] in (OFFERED, CONTACT) else None

    def progress(self, event_times: Floats, times: Floats) -> Floats:
        """Return the true progress at `times` in an instance whose events are at `event_times`.

        A telic phase runs evenly from one boundary's value to the next over its own length, and an
        atelic one stays halfway between them.
        """
        progress = np.interp(times, event_times, self.boundaries)
        for k, phase in enumerate(self.phases):
            if not phase.telic:
                within = (times > event_times[k]) & (times < event_times[k + 1])
                progress[within] = self.boundaries[k : k + 2].mean()
        return np.asarray(progress)

    def advance(self, progress: float, seconds: float) -> float:
        """Return the progress a moment later at the prototype's pace, for frames between poses."""
        phase = self.phases[bisect.bisect(self.boundaries, progress, 1, len(self.phases)) - 1]
        return min(progress + phase.telic * seconds / sum(self.durations), 1.0)

    @classmethod
    def between(cls, name: str, events: Sequence[str]) -> Action:
        """Return an action whose phases are telic, but for the wait of an offer."""
        phases = [f"to_{event}" for event in (*events, "end")] if events else [name]
        action = cls(name, ("start", *events, "end"), tuple(map(Phase, phases)))
        waiting = Phase("waiting", telic=False)
        return replace(
            action,
            phases=tuple(waiting if k == action.offer else p for k, p in enumerate(action.phases)),
        )

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Action:
        """Undo `dataclasses.asdict`."""
        phases = tuple(Phase(**phase) for phase in fields["phases"])
        tuples = {key: tuple(fields[key]) for key in ("events", "durations")}
        return cls(**{**fields, **tuples, "phases": phases})
