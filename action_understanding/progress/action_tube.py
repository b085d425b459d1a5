"""One actor's report: the decoder's decisions with their stamps, progress and forecasts."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from action_understanding.progress.decoder import Belief, BeliefFilter, Decoder, Run
from action_understanding.progress.target import PARTNER
from action_understanding.records import NOBODY, ActorProgress, Candidate, Event, Floats, Forecast

if TYPE_CHECKING:
    from action_understanding.progress.actions import Action
    from action_understanding.progress.estimator import Estimate
    from action_understanding.progress.model import Decoding

LIKELY = 0.05
"""The least probability of a candidate."""

PROTOTYPE_INTERVAL = np.array([0.5, 1.0, 2.0])
"""The earliest, expected and latest length of a phase that the robot decides, by its usual one."""


@dataclass
class _Tube:
    """What has been published of a run. `latest` is the stamp of its last event."""

    action_id: int
    latest: float
    progress: float = 0.0
    partners: Counter[int] = field(default_factory=Counter)


class ActionTracker:
    """Turns one actor's estimates into a steady report, and fires each event once."""

    def __init__(
        self,
        actor_id: int,
        actions: Sequence[Action],
        decoding: Decoding,
        action_ids: Iterator[int],
    ) -> None:
        self._actor_id, self._actions, self._action_ids = actor_id, actions, action_ids
        self._filter, self._decoder = (
            BeliefFilter(actions, decoding),
            Decoder(actions, decoding.keep),
        )
        self._newest: tuple[float, Estimate, Belief] | None = None
        self._on = np.ones(len(actions), bool)
        self._partner = NOBODY
        self._tube = _Tube(0, -math.inf)

    @property
    def run(self) -> Run | None:
        """The action under way."""
        return self._decoder.run

    def observe(
        self, stamp: float, elapsed: float, estimate: Estimate, partner: int, thresholds: Floats
    ) -> list[Event]:
        """Take in the estimate of a new pose, and return the events that it brings.

        `partner` is an actor's id or `NOBODY`, and `thresholds` is as for `Decoder.update`.
        """
        belief = self._filter.update(estimate, elapsed)
        self._newest, self._partner = (stamp, estimate, belief), partner
        self._on = thresholds[:, 0] <= 1
        fired = self._decoder.update(belief, estimate.progress, thresholds)
        events = []
        for place, (run, name) in enumerate(fired):
            # An action that is recognised late has started no later than its first event.
            dated = fired[place + 1][1] if name == "start" and fired[place + 1 :] else name
            ago = 0.0
            if dated in run.action.events[1:]:
                ago = max(
                    -float(estimate.times[run.index][run.action.events.index(dated) - 1, 1]), 0
                )
            if name == "start":
                self._tube = _Tube(next(self._action_ids), -math.inf)
            events.append(self._event(run, name, stamp - ago))
        self._tube.partners[partner] += 1
        return events

    def touch(self, stamp: float) -> list[Event]:
        """Fire `contact`, since the robot feels the hand of an offer that `awaits_robot`."""
        if not (run := self.run) or run.action.offer is None:
            return []
        run.held = True
        return [self._event(run, name, stamp) for _, name in run.fire(run.action.offer + 2)]

    def let_go(self, stamp: float) -> list[Event]:
        """End a touch, and with it the phase in which the hand is held, if there is one."""
        if not ((run := self.run) and run.held):
            return []
        run.held = False
        if run.action.hold is None:
            return []
        is_last = run.passed == len(run.action.phases)
        fired = self._decoder.close(complete=True) if is_last else run.fire(run.passed + 1)
        return [self._event(run, name, stamp) for _, name in fired]

    def abort(self, stamp: float) -> list[Event]:
        """Give up the running action, if any, as when the actor is gone."""
        self._tube.latest = min(self._tube.latest, stamp)  # The clock may have gone back.
        return [self._event(run, name, stamp) for run, name in self._decoder.close()]

    def report(self, stamp: float, box: Floats) -> ActorProgress:
        """Return what the actor is doing. No forecast lies before `stamp`."""
        if not self._newest:
            return ActorProgress(self._actor_id, box, 1.0)
        then, estimate, belief = self._newest
        if not (run := self.run):
            chances = self._decoder.chances(belief) * self._on
            likely = sorted(np.flatnonzero(chances >= LIKELY).tolist(), key=lambda i: -chances[i])
            candidates = tuple(
                self._candidate(i, float(chances[i]), stamp, self._newest) for i in likely
            )
            return ActorProgress(
                self._actor_id, box, 1 - float(chances.sum()), candidates=candidates
            )
        action, tube = run.action, self._tube
        progress = action.advance(float(estimate.progress[run.index]), stamp - then)
        low, high = action.boundaries[run.passed - 1 : run.passed + 1].tolist()
        tube.progress = max(tube.progress, low, min(progress, high))
        phase = action.phases[run.passed - 1]
        return ActorProgress(
            self._actor_id,
            box,
            float(belief.probabilities[run.index]),
            action.name,
            tube.action_id,
            tube.progress,
            float(estimate.spread[run.index]),
            phase.name,
            "telic" if phase.telic else "atelic",
            action.events[: run.passed],
            _forecasts(run, estimate.times[run.index] - (stamp - then), stamp),
            _target_id(run, tube.partners.most_common(1)[0][0]),
            run.at_robot,
        )

    def _candidate(
        self, index: int, probability: float, stamp: float, newest: tuple[float, Estimate, Belief]
    ) -> Candidate:
        then, estimate, belief = newest
        run = Run(index, self._actions[index], belief.targets)
        upcoming = _forecasts(run, estimate.times[index] - (stamp - then), stamp)
        return Candidate(
            run.action.name, probability, upcoming, _target_id(run, self._partner), run.at_robot
        )

    def _event(self, run: Run, name: str, stamp: float) -> Event:
        tube = self._tube
        tube.latest = max(tube.latest, stamp)
        return Event(tube.latest, self._actor_id, tube.action_id, run.action.name, name)


def _target_id(run: Run, partner: int) -> int:
    return partner if run.action.aimed and run.targets.argmax() == PARTNER else NOBODY


def _forecasts(run: Run, times: Floats, stamp: float) -> tuple[Forecast, ...]:
    """Return the forecasts of the events to come, given the network's seconds to each."""
    action, times = run.action, times.clip(0)
    if action.offer is not None and (run.awaits_robot or run.held):
        # The hand can be met once it is out. When it is, and for how long, is up to the robot.
        out = times[action.offer - 1] * (run.passed <= action.offer)
        lengths = np.cumsum([0, *action.durations[action.offer + 1 :]])
        times[action.offer :] = out + lengths[:, None] * PROTOTYPE_INTERVAL
    coming = stamp + np.maximum.accumulate(times[run.passed - 1 :]).astype(float)
    return tuple(
        Forecast(name, expected, earliest, latest)
        for name, (earliest, expected, latest) in zip(
            action.events[run.passed :], coming.tolist(), strict=True
        )
    )
