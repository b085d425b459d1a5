"""Decides online which action one person is in, and which of its events have been seen.

A belief follows the network's estimates of action and phase. An action starts when its calibrated
probability reaches a threshold, and goes on while that stays above a lower one. An event fires when
the action and the event are each more likely than not. `Decoding` holds every number, and training
fits them on groups that the network did not see.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from action_understanding.progress.network import event_offsets
from action_understanding.progress.target import ROBOT
from action_understanding.records import Floats

if TYPE_CHECKING:
    from action_understanding.progress.actions import Action
    from action_understanding.progress.estimator import Estimate
    from action_understanding.progress.model import Decoding

EVEN = 0.5


@dataclass(frozen=True)
class Belief:
    """What is believed of one actor after one of their poses.

    Attributes:
        probabilities: Calibrated: of each action, and lastly of being idle.
        passed: For all actions' events after `start`: that each is past, given its action.
        targets: As in `Estimate`.
    """

    probabilities: Floats
    passed: Floats
    targets: Floats


def calibrated(probabilities: Floats, sharpness: float, bias: Floats) -> Floats:
    """Return probabilities (..., classes) after a change of temperature and of the prior."""
    odds = np.maximum(probabilities, 1e-6) ** sharpness * np.exp(bias)
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


class BeliefFilter:
    """Smooths one actor's estimates. Everyone is idle at first, so one glimpse starts nothing."""

    def __init__(self, actions: Sequence[Action], decoding: Decoding) -> None:
        self._decoding = decoding
        priors = [decoding.bias.get(a.name, 0) + math.log(a.leniency) for a in actions]
        self._bias = np.array([*priors, 0])
        self._owners = np.repeat(np.arange(len(actions)), [len(a.phases) for a in actions])
        self._classes = np.eye(len(actions) + 1)[-1]
        self._joint = np.zeros(len(self._owners))
        self._targets: Floats | None = None

    def update(self, estimate: Estimate, elapsed: float) -> Belief:
        """Take in the estimate that a new pose gave."""
        gain = -math.expm1(-elapsed / self._decoding.smoothing)
        self._classes += gain * (estimate.probabilities - self._classes)
        self._joint += gain * (estimate.probabilities[self._owners] * estimate.passed - self._joint)
        before = estimate.targets if self._targets is None else self._targets
        self._targets = before + gain * (estimate.targets - before)
        return Belief(
            calibrated(self._classes, self._decoding.sharpness, self._bias),
            self._joint / (self._classes[self._owners] + 1e-9),
            self._targets,
        )


@dataclass
class Run:
    """One performance of an action.

    Attributes:
        index: The action's place in the model.
        targets: The beliefs about its target, added up.
        passed: How many of its events have fired, with `start`.
        held: Whether the robot feels the hand, which outweighs whatever is seen.
    """

    index: int
    action: Action
    targets: Floats
    passed: int = 1
    progress: float = 0.0
    held: bool = False

    @property
    def at_robot(self) -> bool:
        """Whether it is aimed at the robot."""
        return aims_at_robot(self.action, self.targets)

    @property
    def awaits_robot(self) -> bool:
        """Whether it is an offer to the robot that has not been met."""
        offer = self.action.offer
        return offer is not None and self.passed <= offer + 1 and self.at_robot

    def fire(self, count: int) -> list[tuple[Run, str]]:
        """Pass events until `count` have fired, and return them."""
        names = self.action.events[self.passed : count]
        self.passed += len(names)
        return [(self, name) for name in names]


def aims_at_robot(action: Action, targets: Floats) -> bool:
    """Tell whether the robot is meant. From a side that it was never taught from, no action is."""
    return action.aimed and action.at_robot and int(targets.argmax()) == ROBOT


class Decoder:
    """Turns one actor's beliefs into events.

    Attributes:
        run: The action under way.
    """

    def __init__(self, actions: Sequence[Action], keep: float) -> None:
        self._actions, self._keep, self._offsets = actions, keep, event_offsets(actions)
        # The event after which it is too late to start: the end, or that of a held contact.
        self._closing = np.add(self._offsets[:-1], [a.hold or len(a.phases) - 1 for a in actions])
        self.run: Run | None = None

    def chances(self, belief: Belief) -> Floats:
        """Return the probability that each action is under way, or 0 if it is likelier over."""
        over = belief.passed[self._closing]
        return np.asarray(belief.probabilities[:-1] * (1 - over) * (over < EVEN))

    def update(self, belief: Belief, progress: Floats, thresholds: Floats) -> list[tuple[Run, str]]:
        """Return the events that a belief brings, each with its run.

        Args:
            belief: From a pose that is new.
            progress: Of each action, if that is the one under way.
            thresholds: As `Decoding.thresholds` gives them. Above 1 an action never starts.
        """
        events: list[tuple[Run, str]] = []
        chances = self.chances(belief)
        index = int((chances - (thresholds[:, 0] > 1)).argmax())
        action = self._actions[index]
        due = chances[index] >= thresholds[index, int(aims_at_robot(action, belief.targets))]
        if run := self.run:
            run.targets = run.targets + belief.targets
            keep = min(self._keep, thresholds[run.index].min() / 2)
            replaced = due and index != run.index and chances[index] >= EVEN
            if not run.held and (replaced or belief.probabilities[run.index] < keep):
                events += self.close(complete=_is_complete(run))
        if self.run is None and due:
            self.run = Run(index, action, belief.targets)
            events.append((self.run, "start"))
        if (run := self.run) and not run.held and belief.probabilities[run.index] >= EVEN:
            run.progress = max(run.progress, float(progress[run.index]))
            events += self._advance(run, belief.passed[self._offsets[run.index] :])
        return events

    def close(self, *, complete: bool = False) -> list[tuple[Run, str]]:
        """End the running action, if there is one."""
        run, self.run = self.run, None
        return [(run, "end" if complete else "aborted")] if run else []

    def _advance(self, run: Run, passed: Floats) -> list[tuple[Run, str]]:
        action = run.action
        events: list[tuple[Run, str]] = []
        while passed[run.passed - 1] >= EVEN:
            if run.passed == len(action.phases):
                return events + self.close(complete=True)
            if run.passed == action.hold:
                # A hand that goes down untouched looks like one that was let go.
                if passed[run.passed] >= EVEN:
                    return events + self.close()
                if passed[run.passed - 1] - passed[run.passed] < EVEN:
                    break
            elif run.awaits_robot and run.passed > (action.offer or 0):
                break  # A brief touch of the robot's hand does not show in anyone's pose.
            events += run.fire(run.passed + 1)
        return events


def _is_complete(run: Run) -> bool:
    """Tell whether an action that is no longer seen was done, and not broken off."""
    phases = run.action.phases
    if run.passed < len(phases):
        return False
    return len(phases) > 1 or not phases[0].telic or run.progress >= EVEN
