"""The intent stage: a rolling window for each actor, reasoned about five times a second."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

from action_understanding.intent.cues import CUE_SIZES
from action_understanding.intent.model import IntentModel
from action_understanding.intent.windows import (
    LONGEST_GAP_SECONDS,
    STEP_SECONDS,
    Timeline,
    Track,
    poses_of,
)
from action_understanding.records import ActorIntent, Intent, Tubes
from action_understanding.settings import IntentSettings

FORGET_SECONDS = 3.0


def tick_of(stamp: float) -> int:
    """Return the step of the camera's clock in which a stamp falls, forgiving rounding."""
    return math.floor(stamp / STEP_SECONDS + 1e-3)


@dataclass
class _Actor:
    answer: ActorIntent
    last_seen: float
    tick: int | None = None
    track: Track = field(default_factory=Track)


class IntentStage:
    """Tells, for each actor, whether the model's act is far off, about to come or under way.

    Attributes:
        model: The model in use. It is the one that `settings` names, unless another is given.
    """

    def __init__(
        self, settings: IntentSettings = IntentSettings(), model: IntentModel | None = None
    ) -> None:
        self.settings = settings
        self.model = model or IntentModel.load(settings.model)
        self.reset()

    @property
    def features(self) -> tuple[str, ...]:
        """The named vectors that the model needs from the tube stage."""
        return self.model.features

    def reset(self) -> None:
        """Forget everyone."""
        self._actors: dict[int, _Actor] = {}
        self._epoch: int | None = None
        self._stamp = -math.inf

    def update(self, tubes: Tubes) -> Intent:
        """Take in one frame and return everyone's intent, in the order of `tubes.actors`."""
        stamp = tubes.stamp
        if not math.isfinite(stamp):
            unknown = tuple(_unknown(seen.actor_id) for seen in tubes.actors)
            return Intent(stamp, self.model.act, unknown)
        if tubes.epoch != self._epoch or stamp < self._stamp:
            self.reset()
        self._epoch, self._stamp = tubes.epoch, stamp
        self._actors = {
            actor_id: actor
            for actor_id, actor in self._actors.items()
            if stamp - actor.last_seen <= FORGET_SECONDS
        }

        tick, due = tick_of(stamp), []
        for seen, pose in zip(tubes.actors, poses_of(tubes), strict=True):
            if seen.actor_id not in self._actors:
                self._actors[seen.actor_id] = _Actor(_unknown(seen.actor_id), stamp)
            actor = self._actors[seen.actor_id]
            actor.last_seen = stamp
            if not 0 <= seen.pose_age <= LONGEST_GAP_SECONDS:
                actor.answer, actor.tick = replace(actor.answer, valid=False), None
                continue
            actor.track.add(stamp - seen.pose_age, pose)
            if actor.tick != tick:
                actor.tick = tick
                due.append(actor)
        if due:
            self._reason(due)
        answers = tuple(self._actors[seen.actor_id].answer for seen in tubes.actors)
        return Intent(stamp, self.model.act, answers)

    def _reason(self, actors: list[_Actor]) -> None:
        for actor in actors:
            actor.track.trim()
        timeline = Timeline([actor.track for actor in actors])
        prediction = self.model.predict(timeline.windows(timeline.bounds[1:] - 1))
        for actor, (normal, hidden, overt), weights, valid in zip(
            actors, *(part.tolist() for part in prediction), strict=True
        ):
            named = dict.fromkeys(CUE_SIZES, 0.0) | dict(zip(self.model.cues, weights, strict=True))
            actor.answer = ActorIntent(actor.answer.actor_id, valid, normal, hidden, overt, named)


def _unknown(actor_id: int) -> ActorIntent:
    return ActorIntent(actor_id, False, 1.0, 0.0, 0.0, dict.fromkeys(CUE_SIZES, 0.0))
