"""The intent stage: a rolling window for each actor, reasoned about five times a second."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

from action_understanding.body import LIFELESS
from action_understanding.intent.model import IntentModel
from action_understanding.intent.windows import (
    LONGEST_GAP_SECONDS,
    STEP_SECONDS,
    PoseHistory,
    Timeline,
    poses_of,
    vectors_of,
)
from action_understanding.records import ActorIntent, Intent, Tubes
from action_understanding.settings import CUE_FEATURES, IntentSettings

FORGET_SECONDS = 3.0

RISING_SECONDS, FALLING_SECONDS = 0.35, 0.95
FALLING_SHARE = 2 / 3
"""`engaging` changes once the score has been past its threshold, or under this share, so long."""

_NO_WEIGHTS = dict.fromkeys(CUE_FEATURES, 0.0)


def tick_of(stamp: float) -> int:
    """Return the step of the camera's clock in which a stamp falls, forgiving rounding."""
    return math.floor(stamp / STEP_SECONDS + 1e-3)


@dataclass
class _Actor:
    answer: ActorIntent
    last_seen: float
    tick: int | None = None
    track: PoseHistory = field(default_factory=PoseHistory)
    contradicted_since: float | None = None

    def debounce(self, stamp: float, threshold: float) -> None:
        answer = self.answer
        score = (answer.hidden + answer.overt) * answer.valid
        if answer.engaging == (score >= threshold * (FALLING_SHARE if answer.engaging else 1)):
            self.contradicted_since = None
        elif self.contradicted_since is None:
            self.contradicted_since = stamp
        elif stamp - self.contradicted_since >= (
            FALLING_SECONDS if answer.engaging else RISING_SECONDS
        ):
            self.answer = replace(answer, engaging=not answer.engaging)
            self.contradicted_since = None


class IntentStage:
    """Tells, for each actor, whether the model's act is far off, about to come or under way.

    Attributes:
        model: The one that `settings` names, or the one given, less the cues that are off.
    """

    def __init__(
        self, settings: IntentSettings = IntentSettings(), model: IntentModel | None = None
    ) -> None:
        self.settings = settings
        self.model = (model or IntentModel.load(settings.model)).restricted(settings)
        self.reset()

    @property
    def features(self) -> tuple[str, ...]:
        """The named vectors that the model needs from the tube stage."""
        return self.model.features

    def reset(self) -> None:
        """Forget everyone."""
        self._actors: dict[int, _Actor] = {}
        self._last: Tubes | None = None

    def update(self, tubes: Tubes) -> Intent:
        """Take in one frame and return everyone's intent, in the order of `tubes.actors`."""
        stamp = tubes.stamp
        if not math.isfinite(stamp):
            unknown = tuple(_unknown(seen.actor_id) for seen in tubes.actors)
            return Intent(stamp, self.model.act, unknown)
        if tubes.breaks_with(self._last):
            self.reset()
        self._last = tubes
        self._actors = {
            actor_id: actor
            for actor_id, actor in self._actors.items()
            if stamp - actor.last_seen <= FORGET_SECONDS
        }

        tick, due = tick_of(stamp), []
        for seen in tubes.actors:
            if seen.actor_id not in self._actors:
                self._actors[seen.actor_id] = _Actor(_unknown(seen.actor_id), stamp)
            actor = self._actors[seen.actor_id]
            actor.last_seen = stamp
            if not 0 <= seen.pose_age <= LONGEST_GAP_SECONDS:
                actor.answer, actor.tick = replace(actor.answer, valid=False), None
                continue
            if actor.tick != tick:
                actor.tick = tick
                due.append(actor)
        actors = [self._actors[seen.actor_id] for seen in tubes.actors]
        self._remember(tubes, actors)
        if due:
            self._reason(due)
        for actor, seen in zip(actors, tubes.actors, strict=True):
            if LIFELESS in seen.features:
                actor.answer = replace(actor.answer, valid=False, engaging=False)
            actor.debounce(stamp, self.settings.engaging_threshold)
        return Intent(stamp, self.model.act, tuple(actor.answer for actor in actors))

    @staticmethod
    def _remember(tubes: Tubes, actors: list[_Actor]) -> None:
        moments = [tubes.stamp - seen.pose_age for seen in tubes.actors]
        fresh = [
            i for i, a in enumerate(actors) if a.tick is not None and a.track.takes(moments[i])
        ]
        if fresh:
            poses, vectors = poses_of(tubes), vectors_of(tubes)
            for i in fresh:
                actors[i].track.add(moments[i], poses[i], vectors[i])

    def _reason(self, actors: list[_Actor]) -> None:
        for actor in actors:
            actor.track.trim()
        timeline = Timeline([actor.track for actor in actors])
        prediction = self.model.predict(timeline.windows(timeline.bounds[1:] - 1))
        probabilities, weights, valid = (part.tolist() for part in prediction[:3])
        for i, actor in enumerate(actors):
            normal, hidden, overt = probabilities[i]
            named = dict(zip(self.model.cues, weights[i], strict=True))
            actor.answer = ActorIntent(
                actor.answer.actor_id,
                valid[i],
                normal,
                hidden,
                overt,
                _NO_WEIGHTS | named,
                actor.answer.engaging,
                prediction.embeddings[i],
            )


def _unknown(actor_id: int) -> ActorIntent:
    return ActorIntent(actor_id, False, 1.0, 0.0, 0.0, dict(_NO_WEIGHTS))
