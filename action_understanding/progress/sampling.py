"""Picks the moments at which the network steps, and each actor's partner at them.

Training and the running stage both read tubes through this, so they see the same thing.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from action_understanding.body import body_frame, torso_length
from action_understanding.records import Observation, Tubes

LONGEST_STEP = 0.09
"""Someone who is hidden still steps this often, with the pose they last had."""

SHORTEST_STEP = 0.028
FARTHEST_PARTNER = 9.0
"""In torso lengths, about 4.5 m."""


@dataclass(frozen=True)
class Sample:
    """One step for one actor, `elapsed` seconds after their last, or 0 at their first.

    Attributes:
        nearness: The actor's torso, as a share of the picture's width.
        fresh: Whether the pose was measured since the last step.
    """

    actor: Observation
    partner: Observation | None
    elapsed: float
    nearness: float = 0.0
    fresh: bool = True


class Sampler:
    """Gives a sample whenever an actor's pose is new."""

    def __init__(self) -> None:
        self._stepped: dict[int, float] = {}

    def update(self, tubes: Tubes) -> list[Sample]:
        """Return the samples that this frame brings."""
        self._stepped = {
            a.actor_id: self._stepped[a.actor_id]
            for a in tubes.actors
            if a.actor_id in self._stepped
        }
        due = [i for i, actor in enumerate(tubes.actors) if self._is_due(actor, tubes.stamp)]
        if not due:
            return []
        partners = _partners(tubes.actors)
        samples = []
        for index in due:
            actor = tubes.actors[index]
            # The last bits of a stamp depend on the date, and the results must not.
            elapsed = round(tubes.stamp - self._stepped.get(actor.actor_id, tubes.stamp), 5)
            self._stepped[actor.actor_id] = tubes.stamp
            nearness = float(torso_length(actor.keypoints)) / tubes.width
            fresh = not elapsed or _is_new(actor, elapsed)
            samples.append(Sample(actor, partners[index], elapsed, nearness, fresh))
        return samples

    def _is_due(self, actor: Observation, stamp: float) -> bool:
        elapsed = stamp - self._stepped.get(actor.actor_id, -np.inf)
        return elapsed >= (SHORTEST_STEP if _is_new(actor, elapsed) else LONGEST_STEP)


def _is_new(actor: Observation, elapsed: float) -> bool:
    return actor.pose_age < elapsed - 1e-3


def _partners(actors: tuple[Observation, ...]) -> list[Observation | None]:
    """Return whom each actor is likeliest to deal with: near, as far away, and in front."""
    if len(actors) < 2:
        return [None] * len(actors)
    hips, size, facing = body_frame(np.array([actor.keypoints for actor in actors]))
    across, down = ((hips[None] - hips[:, None]) / size[:, None, None]).transpose(2, 0, 1)
    # A step in depth moves someone only a little in the picture, and changes their size.
    distance = np.hypot(across, 3 * down) + 4 * np.abs(np.log(size[None] / size[:, None]))
    distance += 1.5 * np.maximum(-np.tanh(across) * facing[:, None], 0)
    np.fill_diagonal(distance, np.inf)
    return [actors[row.argmin()] if row.min() < FARTHEST_PARTNER else None for row in distance]
