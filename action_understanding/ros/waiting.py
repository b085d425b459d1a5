"""Decides when a wait for an event is over. It has no clock of its own, and no ROS."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum

from action_understanding.records import OFFERED, ActorProgress, Candidate, Progress

LATE_AFTER = 0.1
"""Seconds by which an answer may miss its lead time and still be on time."""


class Outcome(IntEnum):
    """Why a wait ended. The values are the constants of `WaitForEvent.Result`."""

    UNKNOWN = 0
    ON_TIME = 1
    LATE = 2
    WITHDRAWN = 3
    LOST = 4
    STALE = 5
    TIMED_OUT = 6
    CANCELED = 7
    INVALID = 8

    @property
    def due(self) -> bool:
        """Whether the event is coming, or has come."""
        return self in (Outcome.ON_TIME, Outcome.LATE)


@dataclass(frozen=True)
class Goal:
    """The fields of `WaitForEvent.Goal`."""

    action: str
    event: str
    lead_time: float = 0.0
    timeout: float = 0.0
    actor_id: int = 0
    action_id: int = 0
    any_target: bool = False
    min_probability: float = 0.0

    def fault(self, events: Mapping[str, tuple[str, ...]]) -> str:
        """Say why a model with these actions and events can never meet the goal, if so."""
        if self.action not in events:
            return (
                f"no action {self.action!r} is published: choose from {', '.join(events)}, "
                "or add it to the `actions` of progress_node"
            )
        if self.event not in events[self.action]:
            known = ", ".join(events[self.action])
            return f"{self.action} has no event {self.event!r}: choose from {known}"
        if not (0 <= self.lead_time < math.inf and self.timeout >= 0):
            return "lead_time or timeout is negative or not a number: give seconds, from 0"
        return "" if 0 <= self.min_probability <= 1 else "give min_probability from 0 to 1"

    def doing(self, actor: ActorProgress) -> ActorProgress | Candidate | None:
        """Return the person's action or candidate, if it is of the kind that is waited for."""
        if self.actor_id not in (0, actor.actor_id) or self.action_id not in (0, actor.action_id):
            return None
        likely = (c for c in actor.candidates if 0 < self.min_probability <= c.probability)
        options: list[ActorProgress | Candidate] = [actor, *likely]
        return next(
            (o for o in options if o.action == self.action and (self.any_target or o.at_robot)),
            None,
        )


@dataclass(frozen=True)
class Scene:
    """The newest progress, with the stamp of each event so far, by action id and name."""

    progress: Progress
    fired: Mapping[tuple[int, str], float] = field(default_factory=dict)

    @classmethod
    def after(cls, earlier: Scene | None, progress: Progress) -> Scene:
        """Return the scene in which `progress` follows an earlier one."""
        running = {actor.action_id for actor in progress.actors}
        before = earlier.fired if earlier else {}
        fired = {key: stamp for key, stamp in before.items() if key[0] in running}
        return cls(progress, fired | {(e.action_id, e.name): e.stamp for e in progress.events})

    def when(self, actor: ActorProgress, goal: Goal) -> float:
        """Return when a goal's event came or is expected; infinity if neither."""
        if goal.event == OFFERED and actor.waiting:
            return self.progress.stamp
        doing = goal.doing(actor) or actor
        forecasts = (each.expected for each in doing.upcoming if each.event == goal.event)
        unforeseen = self.progress.stamp if goal.event == "start" else math.inf
        return self.fired.get((actor.action_id, goal.event), next(forecasts, unforeseen))


class Wait:
    """One goal, which follows whichever matching action will reach its event first.

    Attributes:
        actor: The action that is followed, as last seen.
        moment: When its event is expected, on the camera's clock; infinity while unknown.
    """

    def __init__(self, goal: Goal, scene: Scene | None) -> None:
        self.goal = goal
        self.actor: ActorProgress | None = None
        self.moment = math.inf
        # Without this, asking again after an answer would be answered by the same handshake.
        before = scene.fired if scene and not goal.action_id else {}
        self._over = {action_id for action_id, name in before if name == goal.event}

    def observe(self, scene: Scene) -> Outcome | None:
        """Follow the scene, and return an outcome if the event is no longer to be expected."""
        goal, followed, actors = self.goal, self.actor, scene.progress.actors
        matching = [
            actor
            for actor in actors
            if goal.doing(actor)
            and (actor.action_id not in self._over or (goal.event == OFFERED and actor.waiting))
        ]
        running = {0, *(actor.action_id for actor in actors)}
        gone = followed is not None and followed.action_id not in running
        if followed and gone and (followed.action_id, goal.event) in scene.fired:
            matching.append(followed)  # Whoever has just reached `end` is idle already.
        self.moment = math.inf
        if matching:
            self.actor = min(matching, key=lambda actor: scene.when(actor, goal))
            self.moment = scene.when(self.actor, goal)
            return None
        in_view = {actor.actor_id for actor in actors}
        if followed and gone:
            return Outcome.WITHDRAWN if followed.actor_id in in_view else Outcome.LOST
        if goal.actor_id not in {0, *in_view} or goal.action_id not in running:
            return Outcome.LOST
        self.actor = None
        return None

    def forget_people(self) -> Outcome | None:
        """Return LOST if the wait depends on ids, which have just lost their meaning."""
        self._over = set()
        return Outcome.LOST if self.actor or self.goal.actor_id or self.goal.action_id else None

    def judge(self, now: float) -> Outcome | None:
        """Return an outcome if the event is within the lead time of `now`."""
        margin = self.moment - now - self.goal.lead_time
        if margin > 0:
            return None
        return Outcome.ON_TIME if margin >= -LATE_AFTER else Outcome.LATE
