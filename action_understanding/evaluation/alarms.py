"""The intent scores, gathered source by source so that no frame has to be kept."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from action_understanding.evaluation.intent import score_probabilities
from action_understanding.evaluation.retrieval import RANKS, Clip, cut_clips, retrieve
from action_understanding.evaluation.statistics import bootstrap_interval
from action_understanding.intent.network import HIDDEN, NORMAL
from action_understanding.records import Floats, Intent
from action_understanding.training.intent_labels import (
    HIDDEN_SECONDS,
    Act,
    acts_in,
    frame_targets,
    is_anonymous,
)

if TYPE_CHECKING:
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
        onset_errors: For each act, the seconds between the start of its hidden period and the
            nearest start of an alarm; infinite without one.
        clips: For retrieval. Recorded results have none.
    """

    group: str
    seconds: float
    anonymous: bool
    moments: tuple[Floats, Floats]
    warnings: list[float | None]
    false_alarms: int
    onset_errors: list[float]
    clips: list[Clip]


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
    onsets = _onsets(alarms)
    return IntentTally(
        recording.group,
        intents[-1].stamp - intents[0].stamp,
        is_anonymous([recording], act),
        (moments(False), moments(True)),
        [_warning_time(each, alarms) for each in acts],
        sum(
            all(each.label_at(stamp) == NORMAL for each in acts if each.may_be_by(actor_id))
            for stamp, actor_id in onsets
        ),
        [_onset_error(each, onsets) for each in acts],
        list(cut_clips(_embedded(recording, intents, act))),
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

    def onset_error(chosen: Any) -> float:
        errors = [error for i in chosen for error in tallies[i].onset_errors]
        return median if errors and (median := float(np.median(errors))) < math.inf else np.nan

    everything, intervals = range(len(tallies)), dict(scores["intervals"])
    for statistic in (warning_time, false_alarms_per_minute, onset_error):
        value = statistic(everything)
        scores[statistic.__name__] = None if np.isnan(value) else value
        intervals[statistic.__name__] = bootstrap_interval([t.group for t in tallies], statistic)
    return {
        "act": act,
        "unit": "frame" if anonymous else "actor",
        **scores,
        "intervals": intervals,
        "retrieval": score_retrieval([tallies]),
        "acts": sum(len(tally.warnings) for tally in tallies),
        "acts_warned": len(warned(everything)),
        "false_alarms": sum(tally.false_alarms for tally in tallies),
    }


def score_retrieval(galleries: Sequence[Sequence[IntentTally]]) -> dict[str, Any]:
    """Return recall at each rank with its interval and chance. A query searches its own gallery."""
    parts = [retrieve([clip for tally in each for clip in tally.clips]) for each in galleries]
    hits, chance = (np.concatenate(column) for column in zip(*parts, strict=True))
    groups = [
        tally.group
        for gallery, (found, _) in zip(galleries, parts, strict=True)
        for tally in (gallery if len(found) else ())
        for clip in tally.clips
        if clip.label == HIDDEN
    ]
    return {"queries": len(hits)} | {
        f"r_at_{rank}": {
            "value": float(column.mean()) if groups else None,
            "interval": bootstrap_interval(groups, partial(_mean_of, column)),
            "chance": float(expected.mean()) if groups else None,
        }
        for rank, column, expected in zip(RANKS, hits.T, chance.T, strict=True)
    }


def _mean_of(values: Floats, chosen: Any) -> float:
    return float(values[chosen].mean())


def _embedded(recording: Recording, intents: Sequence[Intent], act: str) -> list[Clip]:
    """Return each step's class, with the feature of its least normal candidate."""
    moments = []
    for intent, targets in zip(intents, frame_targets(recording, act, True), strict=True):
        for label, actor_ids in targets:
            actors = [a for a in intent.actors if a.actor_id in actor_ids]
            chosen = min(actors, key=lambda actor: actor.normal, default=None)
            if chosen and chosen.embedding is not None:
                moments.append(Clip(intent.stamp, label, chosen.embedding))
    return moments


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


def _onsets(alarms: Sequence[tuple[float, int]]) -> list[tuple[float, int]]:
    """Return the stamp and actor at which each alarm begins."""
    onsets = []
    latest: dict[int, float] = {}
    for stamp, actor_id in alarms:
        if stamp - latest.get(actor_id, -math.inf) > ALARM_GAP_SECONDS:
            onsets.append((stamp, actor_id))
        latest[actor_id] = stamp
    return onsets


def _onset_error(act: Act, onsets: Sequence[tuple[float, int]]) -> float:
    true = max(act.start - HIDDEN_SECONDS, 0)
    return min((abs(t - true) for t, actor in onsets if act.may_be_by(actor)), default=math.inf)
