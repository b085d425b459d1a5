"""Scores of an intent model: the paper's metrics, and those that a planner needs."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.stats import rankdata

from action_understanding.evaluation.statistics import bootstrap_interval
from action_understanding.intent.network import CLASSES, HIDDEN, NORMAL
from action_understanding.training.intent_labels import (
    Act,
    acts_in,
    frame_targets,
    is_anonymous,
)

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from action_understanding.intent import IntentStage
    from action_understanding.records import Floats, Intent
    from action_understanding.training.recordings import Recording

    Labels = NDArray[np.integer[Any]]

CALIBRATION_BINS = 10
ALARM_THRESHOLD = 0.5
ALARM_GAP_SECONDS = 1.0
"""An actor's alarm that comes back within this time is still the same alarm."""


def auroc(scores: Floats, positive: NDArray[np.bool_]) -> float:
    """Return the chance that a positive outscores a negative, or NaN if either is absent."""
    count = int(positive.sum())
    if count in (0, len(positive)):
        return math.nan
    wins = rankdata(scores)[positive].sum() - count * (count + 1) / 2
    return float(wins / (count * (len(positive) - count)))


def calibration_error(scores: Floats, positive: NDArray[np.bool_]) -> float:
    """Return the mean gap between probability and frequency, over ten equally wide bins."""
    bins = np.clip((scores * CALIBRATION_BINS).astype(int), 0, CALIBRATION_BINS - 1)
    return float(np.abs(np.bincount(bins, scores - positive)).sum() / len(scores))


def class_metrics(probabilities: Floats, labels: Labels) -> dict[str, float]:
    """Return the metrics of probabilities (n, 3), with NaN for those that are not defined.

    Macro averages are over the classes that occur in `labels`. The Average Hidden Effect
    (equation 6) is over the hidden moments. AUROC and calibration error are of hidden plus overt.
    """
    count = len(CLASSES)
    confusion = np.bincount(labels * count + probabilities.argmax(axis=1), minlength=count**2)
    confusion = confusion.reshape(count, count)
    right, true, said = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    right, true, said = right[true > 0], true[true > 0], said[true > 0]
    hidden = probabilities[labels == HIDDEN]
    effect = hidden[:, HIDDEN] - hidden[:, NORMAL]
    scores, positive = 1 - probabilities[:, NORMAL], labels != NORMAL
    return {
        "accuracy": float(right.sum() / len(labels)),
        "precision": float((right / np.maximum(said, 1)).mean()),
        "recall": float((right / true).mean()),
        "f1": float((2 * right / (true + said)).mean()),
        "ahe": float(np.abs(effect).mean()) if len(effect) else math.nan,
        "ahe_signed": float(effect.mean()) if len(effect) else math.nan,
        "auroc": auroc(scores, positive),
        "calibration_error": calibration_error(scores, positive),
    }


def score_probabilities(
    probabilities: Floats, labels: Labels, groups: Sequence[str]
) -> dict[str, Any]:
    """Return `class_metrics` ready for JSON, with `intervals` over groups and `chance`.

    Chance is a model that always answers with the classes' shares.
    """
    counts = np.bincount(labels, minlength=len(CLASSES))
    moments = dict(zip(CLASSES, counts.tolist(), strict=True))
    if not len(labels):
        undefined = dict.fromkeys(class_metrics(np.eye(len(CLASSES)), np.arange(len(CLASSES))))
        return {**undefined, "moments": moments, "intervals": undefined, "chance": undefined}

    # Every metric's interval takes the same seeded draws, so each draw is scored once.
    draws: dict[int, dict[str, float]] = {}

    def on_draws(name: str) -> Callable[[NDArray[np.intp]], float]:
        def statistic(chosen: NDArray[np.intp]) -> float:
            if (key := hash(chosen.tobytes())) not in draws:
                draws[key] = class_metrics(probabilities[chosen], labels[chosen])
            return draws[key][name]

        return statistic

    metrics = class_metrics(probabilities, labels)
    shares = np.broadcast_to(counts / len(labels), probabilities.shape)
    return {
        **_defined(metrics),
        "moments": moments,
        "intervals": {name: bootstrap_interval(groups, on_draws(name)) for name in metrics},
        "chance": _defined(class_metrics(shares, labels)),
    }


def score_intent(recordings: Sequence[Recording], stage: IntentStage) -> dict[str, Any]:
    """Run the stage over recordings and score it by the paper's rule. The result fits JSON.

    Only labels of the model's own act count, so on other recordings the one telling figure is
    `false_alarms_per_minute`. Moments are scored whether `valid` or not; alarms must be valid.
    """
    act = stage.model.act
    anonymous = is_anonymous(recordings, act)
    probabilities, labels, groups = [], [], []
    leads: list[float | None] = []
    false_alarms, seconds = 0, 0.0
    for recording in recordings:
        stage.reset()
        intents = [stage.update(tubes) for tubes in recording.tubes]
        for intent, targets in zip(intents, frame_targets(recording, act, anonymous), strict=True):
            answers = {
                each.actor_id: (each.normal, each.hidden, each.overt) for each in intent.actors
            }
            for target in targets:
                probabilities.append(min(answers[i] for i in target.actor_ids))
                labels.append(target.label)
                groups.append(recording.group)
        acts, alarms = acts_in(recording, act), _alarms(intents)
        leads += [_warning_time(each, alarms) for each in acts]
        false_alarms += _false_alarms(acts, alarms)
        seconds += intents[-1].stamp - intents[0].stamp if intents else 0
    warned = [lead for lead in leads if lead is not None]
    return {
        "act": act,
        "unit": "frame" if anonymous else "actor",
        **score_probabilities(np.array(probabilities), np.array(labels, dtype=int), groups),
        "acts": len(leads),
        "acts_warned": len(warned),
        "warning_time": float(np.median(warned)) if warned else None,
        "false_alarms": false_alarms,
        "false_alarms_per_minute": 60 * false_alarms / seconds if seconds else None,
    }


def _alarms(intents: Sequence[Intent]) -> list[tuple[float, int]]:
    """Return the stamp and actor of every answer that would alert a planner, in time order."""
    return [
        (intent.stamp, actor.actor_id)
        for intent in intents
        for actor in intent.actors
        if actor.valid and actor.hidden + actor.overt >= ALARM_THRESHOLD
    ]


def _warning_time(act: Act, alarms: Sequence[tuple[float, int]]) -> float | None:
    """Return the seconds from the first alarm in the hidden period to the act."""
    timely = (t for t, actor_id in alarms if act.label_at(t) == HIDDEN and act.may_be_by(actor_id))
    return next((act.start - stamp for stamp in timely), None)


def _false_alarms(acts: Sequence[Act], alarms: Sequence[tuple[float, int]]) -> int:
    """Count the alarms that begin while their actor is normal."""
    count = 0
    latest: dict[int, float] = {}
    for stamp, actor_id in alarms:
        if stamp - latest.get(actor_id, -math.inf) > ALARM_GAP_SECONDS:
            count += all(a.label_at(stamp) == NORMAL for a in acts if a.may_be_by(actor_id))
        latest[actor_id] = stamp
    return count


def _defined(metrics: dict[str, float]) -> dict[str, float | None]:
    return {name: None if math.isnan(value) else value for name, value in metrics.items()}
