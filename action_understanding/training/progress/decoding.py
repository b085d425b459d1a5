"""Fits the decoder to what a network made of groups that it did not see."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.optimize import minimize

from action_understanding.evaluation.progress.matching import Span, pair_up
from action_understanding.progress.decoder import (
    Belief,
    BeliefFilter,
    Decoder,
    calibrated,
)
from action_understanding.progress.estimator import Estimate, Estimator
from action_understanding.progress.model import UNFITTED, Decoding
from action_understanding.records import Floats
from action_understanding.training.progress.steps import History, histories_of

if TYPE_CHECKING:
    from action_understanding.data.recordings import Recording
    from action_understanding.progress import ProgressModel
    from action_understanding.progress.actions import Action

SMOOTHINGS, KEEPS = (0.1, 0.05, 0.2), (0.15, 0.05, 0.3)
THRESHOLDS = np.array([0.5, 0.6, 0.7, 0.8, 0.87, 0.93, 0.97])
"""The values that are tried."""

FALSE_COST, FALSE_OFFER_COST, LATE_COST = 1.0, 2.0, 1.0
"""Against the 1 of an action that is found at once: a false start, one that could move the robot's
arm, and a start that waits for the action's end."""

PRIOR = 2.0
"""Seconds of evidence, and actions, that it takes to move a value far from its unfitted one."""

AT_ONCE = 64


@dataclass(frozen=True)
class Heard:
    """A history, and the network's estimate at each of its new poses."""

    history: History
    stamps: Floats
    elapsed: list[float]
    estimates: list[Estimate]


def hear(model: ProgressModel, recordings: Sequence[Recording]) -> list[Heard]:
    """Run the network over every actor, many of them at a time."""
    histories = [each for r in recordings for each in histories_of(r, model.actions)]
    heard = []
    for batch in itertools.batched(sorted(histories, key=lambda h: len(h.stamps)), AT_ONCE):
        estimator = Estimator(model)
        estimates: list[list[Estimate]] = [[] for _ in batch]
        for step in range(len(batch[-1].stamps)):
            rows = [row for row, history in enumerate(batch) if step < len(history.stamps)]
            samples = [
                replace(sample, actor=replace(sample.actor, actor_id=row))
                for row, sample in ((row, batch[row].samples[step]) for row in rows)
            ]
            for row, estimate in zip(rows, estimator.update(samples), strict=True):
                estimates[row].append(replace(estimate, times=()))
        for history, own in zip(batch, estimates, strict=True):
            fresh = [i for i, sample in enumerate(history.samples) if sample.fresh]
            elapsed = [history.samples[i].elapsed for i in fresh]
            heard.append(Heard(history, history.stamps[fresh], elapsed, [own[i] for i in fresh]))
    return heard


def fit_decoding(
    heard: Sequence[Heard], actions: Sequence[Action], first: Decoding, kept: Collection[str] = ()
) -> Decoding:
    """Return a decoding that is calibrated, and finds most actions soonest for its false starts.

    If there are `kept` actions, all that bears on them stays as it is in `first`.
    """
    plain = [replace(action, leniency=1.0) for action in actions]
    decoding = _calibrate(heard, plain, first, kept)
    if not kept:
        trials = [replace(decoding, smoothing=seconds) for seconds in SMOOTHINGS]
        usual = decoding.thresholds(plain)
        decoding = max(
            trials,
            key=lambda d: _worth(heard, beliefs_of(heard, plain, d), plain, d.keep, usual).sum(),
        )
        decoding = _calibrate(heard, plain, decoding, kept)
    beliefs = beliefs_of(heard, plain, decoding)
    worths = np.array(
        [
            _worth(heard, beliefs, plain, decoding.keep, np.full((len(plain), 2), t))
            for t in THRESHOLDS
        ]
    )
    best = THRESHOLDS[
        (worths - PRIOR * np.abs(THRESHOLDS - UNFITTED)[:, None, None] * 2).argmax(axis=0)
    ]
    starts = {
        a.name: own for a, own in zip(plain, best.tolist(), strict=True) if a.name not in kept
    }
    decoding = replace(decoding, starts={**first.starts, **starts})
    if kept:
        return decoding
    chosen = decoding.thresholds(plain)
    keep = max(KEEPS, key=lambda keep: _worth(heard, beliefs, plain, keep, chosen).sum())
    return replace(decoding, keep=keep)


def beliefs_of(
    heard: Sequence[Heard], actions: Sequence[Action], decoding: Decoding
) -> list[list[Belief]]:
    """Return what is believed at each pose of each history."""
    return [
        list(map(BeliefFilter(actions, decoding).update, each.estimates, each.elapsed))
        for each in heard
    ]


def _calibrate(
    heard: Sequence[Heard], actions: Sequence[Action], decoding: Decoding, kept: Collection[str]
) -> Decoding:
    """Fit the sharpness and the biases to the class at each moment, by maximum likelihood."""
    raw = beliefs_of(heard, actions, replace(decoding, sharpness=1.0, bias={}))
    probabilities = np.array([belief.probabilities for own in raw for belief in own])
    truth, seconds = np.hstack([_truth(each, len(actions)) for each in heard])
    free = np.array([not kept, *(action.name not in kept for action in actions)])
    known = [np.log(decoding.sharpness), *(decoding.bias.get(a.name, 0) for a in actions)]
    right = np.eye(len(actions) + 1)[truth.astype(int)]
    logs = np.log(np.maximum(probabilities, 1e-6))

    def loss(values: Floats) -> tuple[float, Floats]:
        values = np.where(free, values, known)
        said = calibrated(probabilities, np.exp(values[0]), np.append(values[1:], 0))
        pull = seconds[:, None] * (said - right)
        slope = np.hstack([np.exp(values[0]) * (pull * logs).sum(), pull.sum(axis=0)[:-1]])
        surprise = -seconds @ np.log((said * right).sum(axis=1) + 1e-30)
        return float(surprise + PRIOR * values @ values), (slope + 2 * PRIOR * values) * free

    fitted = minimize(
        loss, np.zeros(len(free)), jac=True, method="L-BFGS-B", bounds=[(-3, 3)] * len(free)
    )
    values = np.where(free, fitted.x, known)
    bias = {action.name: value for action, value in zip(actions, values[1:].tolist(), strict=True)}
    return replace(decoding, sharpness=float(np.exp(values[0])), bias=bias)


def _truth(heard: Heard, idle: int) -> Floats:
    """Return (2, poses): the true class, and the seconds that each pose counts for."""
    classes, seconds = np.full(len(heard.stamps), idle), np.array(heard.elapsed)
    for performance in heard.history.performances:
        classes[_within(heard.stamps, *performance.times[[0, -1]])] = performance.action
    for start, end in heard.history.doubtful:
        seconds[_within(heard.stamps, start, end) & (classes == idle)] = 0
    return np.array([classes, seconds])


def _within(stamps: Floats, start: float, end: float) -> np.typing.NDArray[np.bool_]:
    return (stamps >= start) & (stamps <= end)


def _worth(
    heard: Sequence[Heard],
    beliefs: Sequence[Sequence[Belief]],
    actions: Sequence[Action],
    keep: float,
    thresholds: Floats,
) -> Floats:
    """Return what the decoder's starts are worth, as (actions, aimed elsewhere or at the robot)."""
    worth = np.zeros((len(actions), 2))
    for each, own in zip(heard, beliefs, strict=True):
        said, aims = decode(each, own, Decoder(actions, keep), thresholds)
        true = [
            (p.action, p.times[0], min(p.times[-1], each.stamps[-1]))
            for p in each.history.performances
        ]
        true = [span for span in true if span[1] < span[2]]
        found = {column: row for row, column in pair_up(true, said).items()} if said else {}
        for column, ((_, start, _), (index, at_robot)) in enumerate(zip(said, aims, strict=True)):
            if column in found:
                _, first, last = true[found[column]]
                worth[index, at_robot] += 1 - LATE_COST * max(start - first, 0) / (last - first)
            elif not any(first <= start <= last for first, last in each.history.doubtful):
                moves_arm = at_robot and actions[index].offer is not None
                worth[index, at_robot] -= FALSE_OFFER_COST if moves_arm else FALSE_COST
    return worth


def decode(
    heard: Heard, beliefs: Sequence[Belief], decoder: Decoder, thresholds: Floats
) -> tuple[list[Span], list[tuple[int, int]]]:
    """Return the span of each run, and its action with whether it began aimed at the robot."""
    spans: list[Span] = []
    aims, busy = [], 1 - thresholds.min()
    for stamp, estimate, belief in zip(heard.stamps, heard.estimates, beliefs, strict=True):
        if decoder.run is None and belief.probabilities[-1] > busy:
            continue
        for run, name in decoder.update(belief, estimate.progress, thresholds):
            if name == "start":
                spans.append((run.index, stamp, heard.stamps[-1]))
                aims.append((run.index, int(run.at_robot)))
            elif name in ("end", "aborted"):
                spans[-1] = (*spans[-1][:2], stamp)
    return spans, aims
