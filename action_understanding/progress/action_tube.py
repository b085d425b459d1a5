"""Opens and closes action tubes on one actor's track, with no look-ahead."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from action_understanding.progress.target import ROBOT
from action_understanding.records import NOBODY, ActorProgress, Event, Floats, Forecast

if TYPE_CHECKING:
    from action_understanding.progress.actions import Action
    from action_understanding.progress.estimator import Estimate

SMOOTHING_SECONDS = 0.1
SETTLING_SECONDS = 0.15
"""No action starts on the first glimpse of someone."""

KEEP = 0.08
"""The probability below which a running action is over."""

REPLACE = 0.7
"""The probability at which another action takes over, the first having been a mistake."""

URGENCY = 1.8
"""How fast the doubt allowed about the class grows with progress, as waiting costs ever more."""

IDLE_DOUBT = 0.6
"""Whatever the progress, being idle may take only this share of the doubt that is allowed."""

EARLIEST_REACH = 0.2
REACH_IDLE = 0.45
REACH_LEAD = 0.55
"""A reach is of use only before contact, and all reaches begin alike. So it starts from this share
of its way on, once some reach is likely enough and it holds this share of their probability."""

PARTNER_LENIENCY = 1.6
"""A reach for another person has that person for evidence, and moves no arm if it is wrong."""

SHORTEST_HOLD = 0.4
"""As a share of the usual time from `contact` to the next event."""

NEARLY_DONE = 0.75
TOO_LATE = 0.85
"""An action first recognised beyond this progress is only the tail of one."""

OVERRUN = 0.15
"""The `end` waits till its whole interval is this far past, unless the action plainly stopped."""


@dataclass
class _Tube:
    index: int
    action_id: int
    passed: int = 1
    fired: float = 0.0
    estimated: tuple[float, float] = (0.0, 0.0)
    progress: float = 0.0
    targets: Counter[int] = field(default_factory=Counter)


class ActionTracker:
    """Turns one actor's estimates into a steady report, and fires each event once."""

    def __init__(self, actor_id: int, actions: Sequence[Action], action_ids: Iterator[int]) -> None:
        self._actor_id, self._actions, self._action_ids = actor_id, actions, action_ids
        self._belief: Floats | None = None
        self._age = 0.0
        self._tube: _Tube | None = None
        self._just_ended: int | None = None
        self._report = ActorProgress(actor_id, np.zeros(4), 1.0)

    def observe(
        self,
        stamp: float,
        elapsed: float,
        estimate: Estimate,
        aim: Callable[[], int],
        threshold: float,
    ) -> list[Event]:
        """Take in the network's newest estimate, and return the events that it brings.

        `aim` tells whom the actor is turned towards, and is called only once they seem to act.
        """
        gain = -math.expm1(-elapsed / SMOOTHING_SECONDS)
        before = estimate.probabilities if self._belief is None else self._belief
        belief = self._belief = before + gain * (estimate.probabilities - before)
        self._age += elapsed
        best = int(belief[:-1].argmax())

        events = []
        if (tube := self._tube) and (
            name := self._closing(tube, best, belief, estimate, threshold)
        ):
            events.append(self._close(tube, stamp, name))
            self._just_ended = tube.index if name == "end" else None
        if self._just_ended is not None and (
            belief[self._just_ended] < KEEP or estimate.progress[self._just_ended] < 0.4
        ):
            self._just_ended = None
        if self._tube is None and self._may_start(best, belief, estimate, aim, threshold):
            self._tube = _Tube(best, next(self._action_ids))
            events.append(self._event(self._tube, stamp, "start"))

        self._report = ActorProgress(self._actor_id, self._report.box, float(belief[-1]))
        if tube := self._tube:
            action = self._actions[tube.index]
            tube.estimated = (stamp, float(estimate.progress[tube.index]))
            earliest, expected, latest = np.maximum.accumulate(
                estimate.times[tube.index]
            ).T.tolist()
            tube.targets[aim() if action.aimed else NOBODY] += 1
            ((target, _),) = tube.targets.most_common(1)
            self._report = replace(
                self._report,
                confidence=float(belief[tube.index]),
                action=action.name,
                action_id=tube.action_id,
                progress_spread=float(estimate.spread[tube.index]),
                upcoming=tuple(
                    Forecast(name, stamp + expected[k], stamp + earliest[k], stamp + latest[k])
                    for k, name in enumerate(action.events[1:])
                ),
                target_id=max(target, 0),
                # Seen from a side that it was never taught from, the action is probably a mistake.
                at_robot=target == ROBOT and action.at_robot,
            )
        return events

    def _may_start(
        self,
        best: int,
        belief: Floats,
        estimate: Estimate,
        aim: Callable[[], int],
        threshold: float,
    ) -> bool:
        action, progress = self._actions[best], estimate.progress[best]
        if best == self._just_ended or progress >= TOO_LATE or self._age < SETTLING_SECONDS:
            return False
        doubt = (1 - threshold) * action.leniency
        if not action.reach:
            overdue = min(max(progress - 0.25, -0.2), 0.2)
            sure = 1 - belief[best] <= doubt + URGENCY * overdue
            return bool(sure and belief[-1] <= IDLE_DOUBT * doubt)
        reaching = sum(belief[i] for i, each in enumerate(self._actions) if each.reach)
        if progress < EARLIEST_REACH * action.reach or belief[best] < REACH_LEAD * reaching:
            return False

        def within(allowed: float) -> bool:
            return bool(1 - reaching <= allowed and belief[-1] <= REACH_IDLE * allowed)

        return within(doubt) or (within(PARTNER_LENIENCY * doubt) and aim() > NOBODY)

    def _closing(
        self, tube: _Tube, best: int, belief: Floats, estimate: Estimate, threshold: float
    ) -> str | None:
        """Return the event that closes the tube now, if one does."""
        phases = self._actions[tube.index].phases
        # Waving and the like are complete whenever they stop, and are never overdue.
        open_ended = not phases[-1].telic
        done = tube.passed == len(phases) and (open_ended or tube.progress >= NEARLY_DONE)
        replaced = best != tube.index and belief[best] >= max(REPLACE, threshold)
        stopped = belief[tube.index] < KEEP and belief[-1] > 0.5
        overdue = done and not open_ended and estimate.times[tube.index][-1, 2] < -OVERRUN
        if not (replaced or stopped or overdue):
            return None
        return "end" if done else "aborted"

    def advance(self, stamp: float, frame_seconds: float, *, seen: bool = True) -> list[Event]:
        """Move on to a frame and, if the actor is `seen`, fire the events nearest to it."""
        events: list[Event] = []
        if tube := self._tube:
            then, progress = tube.estimated
            progress = self._actions[tube.index].advance(progress, stamp - then)
            tube.progress = max(tube.progress, progress)
            for forecast in self._report.upcoming[tube.passed - 1 : -1]:
                if not seen or forecast.expected > stamp + frame_seconds / 2:
                    break
                if self._was_withdrawn(tube, stamp):
                    self._just_ended = tube.index
                    self._report = ActorProgress(
                        self._actor_id, self._report.box, 1 - self._report.confidence
                    )
                    return [*events, self._close(tube, stamp, "aborted")]
                tube.passed, tube.fired = tube.passed + 1, forecast.expected
                events.append(self._event(tube, stamp, forecast.event))
        return events

    def _was_withdrawn(self, tube: _Tube, stamp: float) -> bool:
        """Tell a hand that went out and came straight back from one that was held.

        The picture does not show a touch, so both seem to make contact.
        """
        action = self._actions[tube.index]
        holding = action.reach and tube.passed == 2 and not action.phases[1].telic
        return bool(holding and stamp - tube.fired < SHORTEST_HOLD * action.durations[1])

    def report(self, stamp: float, box: Floats) -> ActorProgress:
        """Return what the actor is doing. No forecast lies before `stamp`."""
        if not (tube := self._tube):
            return replace(self._report, box=box)
        action = self._actions[tube.index]
        phase = action.phases[tube.passed - 1]
        return replace(
            self._report,
            box=box,
            progress=tube.progress,
            phase=phase.name,
            phase_kind="telic" if phase.telic else "atelic",
            passed=action.events[: tube.passed],
            upcoming=tuple(
                Forecast(f.event, *(max(t, stamp) for t in (f.expected, f.earliest, f.latest)))
                for f in self._report.upcoming[tube.passed - 1 :]
            ),
        )

    def abort(self, stamp: float) -> list[Event]:
        """Give up the running action, if any, as when the actor is gone."""
        return [self._close(self._tube, stamp, "aborted")] if self._tube else []

    def _close(self, tube: _Tube, stamp: float, name: str) -> Event:
        self._tube = None
        return self._event(tube, stamp, name)

    def _event(self, tube: _Tube, stamp: float, name: str) -> Event:
        return Event(stamp, self._actor_id, tube.action_id, self._actions[tube.index].name, name)
