"""Estimates that follow a script, in place of a network's."""

import itertools
from dataclasses import replace

import numpy as np

from action_understanding.progress.action_tube import ActionTracker
from action_understanding.progress.actions import Action, Phase
from action_understanding.progress.estimator import Estimate
from action_understanding.progress.model import Decoding

STEP = 0.05
TO_ROBOT, TO_PARTNER = np.eye(3)[:2]
PHASES = (Phase("reaching"), Phase("waiting", False), Phase("shaking", False), Phase("retracting"))
EVENTS = ("start", "offered", "contact", "release", "end")
ACTIONS = (
    Action("shake", EVENTS, PHASES, (1.0, 1.0, 1.0, 1.0), at_robot=True),
    replace(Action.between("give", ["offered", "contact"]), durations=(1, 1, 1), at_robot=True),
    replace(Action.between("kick", []), durations=(2.0,)),
    Action("wave", ("start", "end"), (Phase("waving", False),), (1.0,), at_robot=True),
)
NAMES = [action.name for action in ACTIONS]


def estimate(ahead=(), progress=0.0, targets=TO_ROBOT, **chances):
    """`ahead` holds the seconds to the events of every action that is given a chance."""
    times = [np.full(len(a.phases), 9.0) for a in ACTIONS]
    for own, name in zip(times, NAMES, strict=True):
        if name in chances:
            own[: len(ahead)] = ahead[: len(own)]
    probabilities = [chances.get(name, 0) for name in NAMES]
    return Estimate(
        np.array([*probabilities, 1 - sum(probabilities)]),
        np.full(len(ACTIONS), progress),
        np.full(len(ACTIONS), 0.1),
        [own[:, None] + [-0.1, 0, 0.1] for own in times],
        (np.hstack(times) < 0).astype(float),
        targets,
    )


IDLE = [estimate()] * 20


def performed(name, moments, until=None, since=0.0, targets=TO_ROBOT, chance=1.0):
    """An action that starts at 0, with its other events at `moments`."""
    action, times = ACTIONS[NAMES.index(name)], np.array([0, *moments])
    return [
        estimate(times[1:] - t, action.progress(times, np.array([t]))[0], targets, **{name: chance})
        for t in np.arange(since, until or moments[-1] + 0.3, STEP)
    ]


class Script:
    """Feeds one tracker, and keeps what it says."""

    def __init__(self, threshold=0.7, actions=ACTIONS, decoding=None):
        self.tracker = ActionTracker(7, actions, decoding or Decoding(), itertools.count(1))
        self.thresholds = np.full((len(actions), 2), threshold)
        self.events, self.fired_at, self.reports = [], [], []

    @property
    def now(self):
        return len(self.reports) * STEP

    @property
    def names(self):
        return [event.name for event in self.events]

    def play(self, estimates):
        for each in estimates:
            now = self.now
            events = self.tracker.observe(now, STEP * bool(now), each, 3, self.thresholds)
            self.events += events
            self.fired_at += [now] * len(events)
            self.reports.append(self.tracker.report(now, np.zeros(4)))
        return self
