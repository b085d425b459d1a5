"""The intent scores, gathered source by source so that no frame has to be kept."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from action_understanding.data.acts import (
    HIDDEN_SECONDS,
    Act,
    acts_in,
    frame_targets,
    is_anonymous,
)
from action_understanding.evaluation.intent.classes import (
    ClassScores,
    intervals_apart,
    score_probabilities,
)
from action_understanding.evaluation.intent.retrieval import RANKS, Clip, cut_clips, retrieve
from action_understanding.evaluation.statistics import (
    FINE_DRAWS,
    Figure,
    fields_of,
    pooled,
    ratio,
)
from action_understanding.intent.network import HIDDEN, NORMAL
from action_understanding.records import Floats, Intent

if TYPE_CHECKING:
    from action_understanding.data.recordings import Recording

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


@dataclass(frozen=True)
class Recall(Figure):
    """Retrieval's recall at one rank, with what a random order would give."""

    chance: float | None = None


@dataclass(frozen=True)
class RetrievalScores:
    """The recall of so many queries at each of `RANKS`."""

    queries: int
    by_rank: dict[int, Recall]

    def layout(self) -> dict[str, Any]:
        """Return the keys of `metrics.json`."""
        return {"queries": self.queries} | {f"r_at_{k}": r for k, r in self.by_rank.items()}


@dataclass(frozen=True)
class IntentScores:
    """Of one model. docs/evaluation.md describes the figures."""

    act: str
    unit: Literal["frame", "actor"]
    classes: ClassScores
    warning_time: Figure
    false_alarms_per_minute: Figure
    onset_error: Figure
    retrieval: RetrievalScores
    acts: int
    acts_warned: int
    false_alarms: int

    def layout(self) -> dict[str, Any]:
        """Return the keys of `metrics.json`."""
        named = fields_of(self, inline=["classes"])
        own = {name: value for name, value in named.items() if isinstance(value, Figure)}
        return named | intervals_apart(self.classes.model._asdict() | own)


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


def score_tallies(tallies: Sequence[IntentTally], act: str) -> IntentScores:
    """Return the figures. Moments count whether `valid` or not; alarms must be."""
    anonymous = any(tally.anonymous for tally in tallies)
    parts = [tally.moments[anonymous] for tally in tallies]
    moments = np.concatenate([np.empty((0, 4)), *parts])
    groups = [tally.group for tally, part in zip(tallies, parts, strict=True) for _ in part]
    sources = [tally.group for tally in tallies]
    leads = [[lead for lead in tally.warnings if lead is not None] for tally in tallies]
    false_alarms = [tally.false_alarms for tally in tallies]

    def finite_median(errors: Floats) -> float:
        return median if (median := float(np.median(errors))) < math.inf else math.nan

    return IntentScores(
        act=act,
        unit="frame" if anonymous else "actor",
        classes=score_probabilities(moments[:, :3], moments[:, 3].astype(int), groups),
        warning_time=pooled(sources, leads, np.median, FINE_DRAWS),
        false_alarms_per_minute=ratio(
            sources, false_alarms, [t.seconds / 60 for t in tallies], FINE_DRAWS
        ),
        onset_error=pooled(sources, [t.onset_errors for t in tallies], finite_median, FINE_DRAWS),
        retrieval=score_retrieval([tallies]),
        acts=sum(len(tally.warnings) for tally in tallies),
        acts_warned=sum(map(len, leads)),
        false_alarms=sum(false_alarms),
    )


def score_retrieval(galleries: Sequence[Sequence[IntentTally]]) -> RetrievalScores:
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
    by_rank = {}
    for rank, column, expected in zip(RANKS, hits.T, chance.T, strict=True):
        found = pooled(groups, column.tolist(), draws=FINE_DRAWS)
        by_rank[rank] = Recall(
            found.value, found.interval, float(expected.mean()) if groups else None
        )
    return RetrievalScores(len(hits), by_rank)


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
