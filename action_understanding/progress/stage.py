"""The progress stage: tubes in, each person's action, progress, forecasts and events out."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from action_understanding.body import LIFELESS
from action_understanding.errors import SettingError
from action_understanding.progress.action_tube import ActionTracker
from action_understanding.progress.estimator import Estimate, Estimator
from action_understanding.progress.hand import Hands
from action_understanding.progress.model import ProgressModel
from action_understanding.progress.sampling import Sampler
from action_understanding.progress.touch import Touch
from action_understanding.records import (
    CONTACT,
    NOBODY,
    OFFERED,
    TOUCH,
    ActorProgress,
    Event,
    Observation,
    Progress,
    Tubes,
)
from action_understanding.settings import ALL, ProgressSettings


@dataclass
class _Actor:
    tracker: ActionTracker
    hands: Hands = field(default_factory=Hands)


class ProgressStage:
    """Follows every actor's actions online.

    Args:
        settings: Assign new ones to `settings` to change those that are `live`.
        model: A model already in memory, in place of the one that the settings name.

    Attributes:
        actions: The model's actions by name.
        published: The names of those that are on.
        features: The named vectors that the tubes must carry.
        estimates: By actor id, the network's newest output, before any decision.
    """

    def __init__(
        self, settings: ProgressSettings = ProgressSettings(), model: ProgressModel | None = None
    ) -> None:
        self.settings = settings
        self.model = model or ProgressModel.load(settings.model)
        self.actions = {action.name: action for action in self.model.actions}
        self.published = _chosen(self.model, settings.actions)
        self.features = self.model.features
        self._fitted = self.model.decoding.thresholds(self.model.actions)
        self._off = np.array([[0 if name in self.published else math.inf] for name in self.actions])
        self.reset()

    def reset(self) -> None:
        """Forget everything without a word, ready for another source."""
        self._action_ids = itertools.count(1)
        self._estimator = Estimator(self.model)
        self._sampler, self._touch = Sampler(), Touch()
        self._actors: dict[int, _Actor] = {}
        self._last: Tubes | None = None
        self.estimates: dict[int, Estimate] = {}

    def touch(self, stamp: float, touching: bool) -> None:
        """Say whether the robot's hand feels contact from `stamp` on, for the next frame."""
        self._touch.report(stamp, touching)

    def abort(self, stamp: float) -> tuple[Event, ...]:
        """Abort every running action and forget everyone, as when the tubes stop coming."""
        self._sampler, self._last = Sampler(), None
        return tuple(self._drop(self._actors, stamp))

    def update(self, tubes: Tubes) -> Progress:
        """Return the answer for one frame."""
        stamp = tubes.stamp
        events: list[Event] = []
        if tubes.breaks_with(self._last):
            events += self.abort(stamp)
        self._last = tubes
        if TOUCH in tubes.features:
            self.touch(stamp, bool(tubes.features[TOUCH].any()))

        samples = self._sampler.update(tubes)
        estimates = self._estimator.update(samples)
        events += self._drop(self._actors.keys() - {a.actor_id for a in tubes.actors}, stamp)
        given = self.settings.start_threshold
        thresholds = (np.full_like(self._fitted, given) if given else self._fitted) + self._off
        for sample, estimate in zip(samples, estimates, strict=True):
            seen, actor = sample.actor, self._actor(sample.actor.actor_id)
            self.estimates[seen.actor_id] = estimate
            if sample.fresh:
                actor.hands.observe(seen, sample.elapsed)
                events += actor.tracker.observe(
                    stamp,
                    sample.elapsed,
                    estimate,
                    sample.partner.actor_id if sample.partner else NOBODY,
                    thresholds + (math.inf if LIFELESS in seen.features else 0),
                )
        nearest_first = sorted(tubes.actors, key=lambda seen: seen.box[1] - seen.box[3])
        events += self._touch.apply(
            [self._actors[a.actor_id].tracker for a in nearest_first], stamp
        )
        return Progress(stamp, tuple(self._report(a, tubes) for a in tubes.actors), tuple(events))

    def _actor(self, actor_id: int) -> _Actor:
        if actor_id not in self._actors:
            model = self.model
            tracker = ActionTracker(actor_id, model.actions, model.decoding, self._action_ids)
            self._actors[actor_id] = _Actor(tracker)
        return self._actors[actor_id]

    def _report(self, seen: Observation, tubes: Tubes) -> ActorProgress:
        """Return what someone is doing, with which hand and where."""
        actor = self._actors[seen.actor_id]
        report = actor.tracker.report(tubes.stamp, seen.box)
        seen = actor.hands.unobstructed(seen, waiting=report.waiting)
        if seen.position:
            report = replace(report, position=seen.position)
        doing = report if report.action_id else next(iter(report.candidates), None)
        if doing is None:
            return report
        meets = CONTACT in self.actions[doing.action].events
        hand = actor.hands.name(meets=meets)
        if hand == "unknown" or not (report.action_id or meets):
            return report
        contact = None
        if any(forecast.event == CONTACT for forecast in doing.upcoming):
            out = next(f.expected for f in doing.upcoming if f.event in (OFFERED, CONTACT))
            others = (a.position for a in tubes.actors if a.actor_id == doing.target_id)
            toward = other.point if (other := next(others, None)) else np.zeros(3)
            contact = actor.hands.stop(seen, toward, out - tubes.stamp)
        palm = seen.palms[actor.hands.side] if seen.palms else None
        return replace(report, hand=hand, hand_position=palm, contact_position=contact)

    def _drop(self, actor_ids: Iterable[int], stamp: float) -> list[Event]:
        events = []
        for actor_id in sorted(actor_ids):
            events += self._actors.pop(actor_id).tracker.abort(stamp)
            self._estimator.forget(actor_id)
            del self.estimates[actor_id]
        return events


def _chosen(model: ProgressModel, wanted: tuple[str, ...]) -> tuple[str, ...]:
    names = [action.name for action in model.actions]
    if unknown := [name for name in wanted if name not in (*names, ALL)]:
        raise SettingError(
            f"the model has no action {unknown[0]!r}: choose actions from {', '.join(names)}, "
            f"or give {ALL}"
        )
    if not wanted:
        return tuple(name for name in names if name not in model.decoding.off)
    return tuple(name for name in names if name in wanted or ALL in wanted)
