"""The progress stage: tubes in, each person's action, progress, forecasts and events out."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from action_understanding.progress.action_tube import ActionTracker
from action_understanding.progress.estimator import Estimate, Estimator
from action_understanding.progress.model import ProgressModel
from action_understanding.progress.reach import Reach
from action_understanding.progress.sampling import Sample, Sampler
from action_understanding.progress.target import aimed_at
from action_understanding.records import ActorProgress, Event, Progress, Tubes
from action_understanding.settings import ProgressSettings

OLDEST_EVIDENCE = 0.15
"""Seconds. An older pose is of someone hidden or of a frozen picture, and fires no event."""


class ProgressStage:
    """Follows every actor's actions online.

    Args:
        settings: Assign new ones to `settings` to change those that are `live`.
        model: A model already in memory, in place of the one that the settings name.

    Attributes:
        actions: The model's actions by name.
        features: The named vectors that the tubes must carry.
        estimates: By actor id, the network's newest output, before any decision.
    """

    def __init__(
        self, settings: ProgressSettings = ProgressSettings(), model: ProgressModel | None = None
    ) -> None:
        self.settings = settings
        self.model = model or ProgressModel.load(settings.model)
        self.actions = {action.name: action for action in self.model.actions}
        self.features = self.model.features
        self.reset()

    def reset(self) -> None:
        """Forget everything without a word, ready for another source."""
        self._action_ids = itertools.count(1)
        self._estimator = Estimator(self.model)
        self._sampler = Sampler()
        self._trackers: dict[int, ActionTracker] = {}
        self._reaches: dict[int, Reach] = {}
        self._last: Tubes | None = None
        self.estimates: dict[int, Estimate] = {}

    def abort(self, stamp: float) -> tuple[Event, ...]:
        """Abort every running action and forget everyone, as when the tubes stop coming."""
        self._sampler, self._last = Sampler(), None
        return tuple(self._drop(self._trackers, stamp))

    def update(self, tubes: Tubes) -> Progress:
        """Return the answer for one frame."""
        stamp = tubes.stamp
        events: list[Event] = []
        if tubes.breaks_with(self._last):
            events += self.abort(stamp)
        frame_seconds = min(stamp - self._last.stamp, 0.1) if self._last else 0.0
        self._last = tubes

        samples = self._sampler.update(tubes)
        estimates = self._estimator.update(samples)
        events += self._drop(self._trackers.keys() - {a.actor_id for a in tubes.actors}, stamp)
        for sample, estimate in zip(samples, estimates, strict=True):
            actor_id = sample.actor.actor_id
            if actor_id not in self._trackers:
                tracker = ActionTracker(actor_id, self.model.actions, self._action_ids)
                self._trackers[actor_id] = tracker
            self.estimates[actor_id] = estimate
            aim = partial(aimed_at, sample, tubes)
            events += self._trackers[actor_id].observe(
                stamp, sample.elapsed, estimate, aim, self.settings.start_threshold
            )
        actors = []
        for actor in tubes.actors:
            tracker = self._trackers[actor.actor_id]
            events += tracker.advance(stamp, frame_seconds, seen=actor.pose_age <= OLDEST_EVIDENCE)
            actors.append(tracker.report(stamp, actor.box))
        return Progress(stamp, self._place(actors, tubes, samples), tuple(events))

    def _place(
        self, reports: list[ActorProgress], tubes: Tubes, samples: list[Sample]
    ) -> tuple[ActorProgress, ...]:
        """Add where everyone is, and which hand acts where."""
        self._reaches = {
            r.action_id: self._reaches.get(r.action_id) or Reach() for r in reports if r.action_id
        }
        seen = {actor.actor_id: actor for actor in tubes.actors}
        steps = {sample.actor.actor_id: sample.elapsed for sample in samples}
        placed = []
        for report, actor in zip(reports, tubes.actors, strict=True):
            if actor.position:
                report = replace(report, position=actor.position)
            if reach := self._reaches.get(report.action_id):
                if actor.actor_id in steps:
                    reach.observe(actor, steps[actor.actor_id])
                report = reach.place(report, actor, seen.get(report.target_id), tubes.stamp)
            placed.append(report)
        return tuple(placed)

    def _drop(self, actor_ids: Iterable[int], stamp: float) -> list[Event]:
        events = []
        for actor_id in sorted(actor_ids):
            events += self._trackers.pop(actor_id).abort(stamp)
            self._estimator.forget(actor_id)
            del self.estimates[actor_id]
        return events
