"""Runs ProgressNet online, with one recurrent state per actor and one step for all of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from action_understanding.errors import ModelError
from action_understanding.progress.features import (
    VECTOR_INPUTS,
    pose_inputs,
    posture,
    time_inputs,
    with_depth,
)
from action_understanding.progress.network import TIME_SCALE, Heads, event_offsets, step
from action_understanding.progress.target import targets_of
from action_understanding.records import Floats, Observation

if TYPE_CHECKING:
    from action_understanding.progress.model import ProgressModel
    from action_understanding.progress.sampling import Sample

STRIDE = 0.06
"""The network learnt from about 15 poses a second. Where they come faster, each step goes on from
the newest one that is this many seconds old, so that every pose is read and none comes too soon."""

NOISE_WIDTH = 32
NO_PARTNER = np.zeros((17, 4), np.float32)


@dataclass(frozen=True)
class Estimate:
    """What the network makes of one actor at one step, before any decision.

    Attributes:
        probabilities: Of each action, and lastly of being idle.
        progress: Of each action, if that is the one under way. So is `spread`.
        times: For each action, the seconds to its events after `start` as (events, 3): earliest,
            expected and latest. They are negative once past.
        passed: For all those events in a row, the probability that each is past.
        targets: The probabilities that an action is aimed at the robot, the partner and nobody.
    """

    probabilities: Floats
    progress: Floats
    spread: Floats
    times: Sequence[Floats]
    passed: Floats
    targets: Floats

    @property
    def expected_progress(self) -> float:
        """The progress if some action is under way, whichever it is."""
        weights = self.probabilities[:-1] + 1e-9
        return float(weights @ self.progress / weights.sum())


class _Step(NamedTuple):
    """Where the network stood after one of an actor's samples, `age` seconds after their first."""

    age: float
    state: Floats
    posture: Floats | None


class Estimator:
    """Holds each actor's state from their first sample until `forget`."""

    def __init__(self, model: ProgressModel) -> None:
        self._model = model
        offsets = event_offsets(model.actions)
        self._events = list(map(slice, offsets, offsets[1:]))
        shape = (len(model.members["fc7.bias"]), 2 * sum(model.architecture.widths))
        self._fresh = np.zeros(shape, np.float32)
        self._steps: dict[int, list[_Step]] = {}
        self._random = np.random.default_rng(0)

    def forget(self, actor_id: int) -> None:
        """Drop an actor's state."""
        self._steps.pop(actor_id, None)

    def update(self, samples: Sequence[Sample]) -> list[Estimate]:
        """Step the samples' actors, who must differ, and return an estimate for each."""
        if not samples:
            return []
        model = self._model
        ages, earlier = zip(*map(self._resume, samples), strict=True)
        elapsed = np.subtract(ages, [each.age for each in earlier])
        now = posture(*paired_keypoints(samples))
        before = [n if e.posture is None else e.posture for n, e in zip(now, earlier, strict=True)]
        parts = [
            pose_inputs(now, np.array(before), elapsed)
            if name == "pose"
            else self._read(name, samples)
            for name in model.architecture.inputs
        ]
        inputs = np.concatenate([time_inputs(elapsed), *parts], axis=1)
        inputs = np.nan_to_num(
            (inputs - model.scaling["mean"]) * model.scaling["gain"], False, 0, 0, 0
        )
        state = np.stack([each.state for each in earlier], axis=1)
        output, state = step(model.architecture, model.members, inputs, state)
        for index, sample in enumerate(samples):
            own = _Step(ages[index], state[:, index], now[index])
            self._steps.setdefault(sample.actor.actor_id, []).append(own)

        heads = Heads.split(output.mean(axis=0), len(model.actions))
        odds = np.exp(heads.classes - heads.classes.max(axis=-1, keepdims=True))
        probabilities = odds / odds.sum(axis=-1, keepdims=True)
        each = Heads.split(output, len(model.actions))
        progress = 0.5 + 0.5 * np.tanh(0.5 * each.progress).mean(axis=0)
        passed = 0.5 + 0.5 * np.tanh(0.5 * heads.passed)
        spread = np.exp(np.minimum(heads.spread, 0)) * model.calibration.spread
        targets = targets_of(now, np.array([sample.nearness for sample in samples]))
        scaled = np.sort(heads.times, axis=-1)
        scaled += (scaled - scaled[..., 1:2]) * (model.calibration.interval - 1)
        times = TIME_SCALE * np.sinh(scaled.clip(-8, 8))
        return [
            Estimate(
                probabilities[i],
                progress[i],
                spread[i],
                [times[i, e] for e in self._events],
                passed[i],
                targets[i],
            )
            for i in range(len(samples))
        ]

    def _resume(self, sample: Sample) -> tuple[float, _Step]:
        """Return a sample's age and the step to go on from, and drop the steps before that."""
        if not (steps := self._steps.get(sample.actor.actor_id)):
            return 0.0, _Step(0.0, self._fresh, None)
        age = steps[-1].age + sample.elapsed
        while len(steps) > 1 and age - steps[1].age >= STRIDE:
            del steps[0]
        return age, steps[0]

    def _read(self, name: str, samples: Sequence[Sample]) -> Floats:
        if name == "noise":
            return self._random.standard_normal((len(samples), NOISE_WIDTH), np.float32)
        if read := VECTOR_INPUTS.get(name):
            return np.array([read(sample.actor) for sample in samples])
        return project_appearance(self._model.scaling["fc6"], [s.actor for s in samples])


def paired_keypoints(samples: Sequence[Sample]) -> tuple[Floats, Floats]:
    """Return the actors' keypoints and their partners', each (samples, 17, 4)."""
    return (
        np.array([with_depth(s.actor) for s in samples]),
        np.array([with_depth(s.partner) if s.partner else NO_PARTNER for s in samples]),
    )


def project_appearance(fc6: Floats, actors: Sequence[Observation]) -> Floats:
    """Return the actors' appearance, reduced by the frozen FC6."""
    if any(len(actor.features.get("appearance", ())) != len(fc6) for actor in actors):
        raise ModelError(
            "the progress model needs the feature `appearance`, which the tubes lack: "
            "add it to the tube node's `features`"
        )
    return np.array([actor.features["appearance"] for actor in actors], np.float32) @ fc6
