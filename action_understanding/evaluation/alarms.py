"""The intent scores, gathered source by source so that no frame has to be kept."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from action_understanding.evaluation.intent import score_probabilities
from action_understanding.evaluation.statistics import bootstrap_interval
from action_understanding.intent.network import HIDDEN, NORMAL
from action_understanding.training.intent_labels import Act, acts_in, frame_targets, is_anonymous

if TYPE_CHECKING:
    from action_understanding.records import Floats, Intent
    from action_understanding.training.recordings import Recording

NO_ANSWER = (1.0, 0.0, 0.0)
ALARM_THRESHOLD = 0.5
ALARM_GAP_SECONDS = 1.0
"""An actor's alarm that comes back within this time is still the same alarm."""


@dataclass(frozen=True)
class IntentTally:
    """What is scored of one source's intent.

    Attributes:
        anonymous: Whether a label leaves it open who acted, so that whole frames must be scored.
        moments: Three probabilities and the true class, (n, 4): by actor, and by whole frame.
        warnings: For each act, the seconds from the first alarm to it, or None without one.
    """

    group: str
    seconds: float
    anonymous: bool
    moments: tuple[Floats, Floats]
    warnings: list[float | None]
    false_alarms: int


def tally_intent(recording: Recording, intents: Sequence[Intent], act: str) -> IntentTally:
    """Reduce the answers for each frame of a recording."""

    def moments(anonymous: bool) -> Floats:
        rows = []
        for intent, targets in zip(intents, frame_targets(recording, act, anonymous), strict=True):
            answers = {a.actor_id: (a.normal, a.hidden, a.overt) for a in intent.actors}
            rows += [
                (*min(answers.get(i, NO_ANSWER) for i in target.actor_ids), target.label)
                for target in targets
            ]
        return np.array(rows, float).reshape(-1, 4)

    acts, alarms = acts_in(recording, act), _alarms(intents)
    return IntentTally(
        recording.group,
        intents[-1].stamp - intents[0].stamp,
        is_anonymous([recording], act),
        (moments(False), moments(True)),
        [_warning_time(each, alarms) for each in acts],
        _false_alarms(acts, alarms),
    )


def score_tallies(tallies: Sequence[IntentTally], act: str) -> dict[str, Any]:
    """Return the figures, ready for JSON. Moments count whether `valid` or not; alarms must be."""
    anonymous = any(tally.anonymous for tally in tallies)
    parts = [tally.moments[anonymous] for tally in tallies]
    moments = np.concatenate([np.empty((0, 4)), *parts])
    groups = [tally.group for tally, part in zip(tallies, parts, strict=True) for _ in part]
    scores = score_probabilities(moments[:, :3], moments[:, 3].astype(int), groups)

    def warned(chosen: Any) -> list[float]:
        return [lead for i in chosen for lead in tallies[i].warnings if lead is not None]

    def warning_time(chosen: Any) -> float:
        return float(np.median(leads)) if (leads := warned(chosen)) else np.nan

    def false_alarms_per_minute(chosen: Any) -> float:
        seconds = sum(tallies[i].seconds for i in chosen)
        return 60 * sum(tallies[i].false_alarms for i in chosen) / seconds if seconds else np.nan

    everything, intervals = range(len(tallies)), dict(scores["intervals"])
    for statistic in (warning_time, false_alarms_per_minute):
        value = statistic(everything)
        scores[statistic.__name__] = None if np.isnan(value) else value
        intervals[statistic.__name__] = bootstrap_interval([t.group for t in tallies], statistic)
    return {
        "act": act,
        "unit": "frame" if anonymous else "actor",
        **scores,
        "intervals": intervals,
        "acts": sum(len(tally.warnings) for tally in tallies),
        "acts_warned": len(warned(everything)),
        "false_alarms": sum(tally.false_alarms for tally in tallies),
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
