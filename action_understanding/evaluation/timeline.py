"""What a source's timeline shows, thinned so that it can be kept for every source."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from action_understanding.records import IDLE, Floats, Intent, Progress

STEP_SECONDS = 0.1
INTENT_LEVELS = 5


@dataclass(frozen=True)
class Curve:
    """One published action: `points` are stamp and progress, and `events` are by name."""

    actor_id: int
    action: str
    points: Floats
    events: dict[str, float]


@dataclass(frozen=True)
class Suspicion:
    """A stretch in which an actor's `hidden` plus `overt` stays near `level`, above 0."""

    actor_id: int
    start: float
    end: float
    level: float


def published_curves(results: Sequence[Progress]) -> list[Curve]:
    """Return each action that was published."""
    points: dict[tuple[int, int, str], list[tuple[float, float]]] = defaultdict(list)
    events: dict[int, dict[str, float]] = defaultdict(dict)
    for result in results:
        for event in result.events:
            events[event.action_id][event.name] = event.stamp
        for actor in result.actors:
            if actor.action != IDLE:
                key = actor.action_id, actor.actor_id, actor.action
                points[key].append((result.stamp, actor.progress))
    return [
        Curve(actor_id, action, thin(np.array(line)), events[action_id])
        for (action_id, actor_id, action), line in points.items()
    ]


def thin(points: Floats) -> Floats:
    """Keep the first point of each step in time, and the last of all."""
    firsts = np.unique(points[:, 0] // STEP_SECONDS, return_index=True)[1]
    return np.asarray(points[np.union1d(firsts, [len(points) - 1])])


def suspicions(intents: Sequence[Intent]) -> list[Suspicion]:
    """Return the stretches of valid answers that are not plainly normal."""
    stretches = []
    running: dict[int, tuple[float, float]] = {}
    for index, intent in enumerate(intents, 1):
        levels = {
            actor.actor_id: round((actor.hidden + actor.overt) * INTENT_LEVELS) / INTENT_LEVELS
            for actor in intent.actors
            if actor.valid and index < len(intents)
        }
        for actor_id, (start, level) in list(running.items()):
            if levels.get(actor_id) != level:
                stretches.append(Suspicion(actor_id, start, intent.stamp, level))
                del running[actor_id]
        for actor_id, level in levels.items():
            if level:
                running.setdefault(actor_id, (intent.stamp, level))
    return stretches
