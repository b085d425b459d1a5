"""Which hand acts, where it is, and where it will stop."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import replace
from typing import Any

import numpy as np

from action_understanding.body import RAISED, TORSO_METRES, lifts, reaches_of
from action_understanding.progress.perceptron import perceive, shipped_weights
from action_understanding.records import Floats, Hand, Location, Observation

LIFT_SECONDS, MOTION_SECONDS = 0.25, 0.15
"""Lags: of how far each hand is out, and of the places against which movement is measured."""

BOTH = 0.7
"""Both hands act when the lower one is out by this share of the other."""

REMEMBERED = 7
IN_FRONT = 0.06
"""Metres. What depth finds this far before the readings of a waiting hand is something else."""

VECTORS = 5
_PAIRS = np.triu_indices(VECTORS)


class Hands:
    """Follows one person's hands."""

    def __init__(self) -> None:
        self._lift = np.zeros(2)
        self._lagging: Floats | None = None
        self._readings: deque[Location] = deque(maxlen=REMEMBERED)

    @property
    def side(self) -> int:
        """0 if the left hand is further out, and 1 if the right one is."""
        return int(self._lift.argmax())

    def observe(self, actor: Observation, elapsed: float) -> None:
        """Take in a new pose."""
        shown, metres = reaches_of(actor).T
        lift = lifts(actor.keypoints, actor.pose_3d) + shown * metres.clip(0) / TORSO_METRES
        gain = -math.expm1(-elapsed / LIFT_SECONDS) if elapsed else 1
        self._lift += gain * (np.nan_to_num(lift) - self._lift)
        points = _points(actor)
        if points is None or self._lagging is None:
            self._lagging = points
        else:
            self._lagging -= math.expm1(-elapsed / MOTION_SECONDS) * (points - self._lagging)

    def name(self, *, meets: bool) -> Hand:
        """Name the acting hand. An action that `meets` another hand always has exactly one."""
        lower, higher = sorted(self._lift)
        if not meets and higher < RAISED:
            return "unknown"
        if not meets and lower > BOTH * higher:
            return "both"
        return "right" if self.side else "left"

    def unobstructed(self, actor: Observation, *, waiting: bool) -> Observation:
        """Return the actor, with a waiting palm left in place when an arm comes in front of it."""
        if not (waiting and actor.palms):
            self._readings.clear()
            return actor
        palms, ranked = list(actor.palms), sorted(self._readings, key=_distance)
        palm, usual = palms[self.side], ranked[len(ranked) // 2] if ranked else None
        if palm.source != "depth":
            return actor
        if usual and len(ranked) == REMEMBERED and _distance(palm) < _distance(usual) - IN_FRONT:
            palms[self.side] = replace(palm, point=palm.point * _distance(usual) / _distance(palm))
        else:
            self._readings.append(palm)
        return replace(actor, palms=(palms[0], palms[1]))

    def describe(
        self, actor: Observation, toward: Floats, seconds: float
    ) -> tuple[Floats, Floats] | None:
        """Return the vectors (VECTORS, 3) that the palm may go along, and the network's inputs.

        The inputs are lengths and angles, so the answer turns with the frame.

        Args:
            actor: As last observed.
            toward: Where the robot or the partner is.
            seconds: Until the hand is out.
        """
        if (points := _points(actor)) is None or self._lagging is None or not actor.palms:
            return None
        own, heading = self.side, toward - points[2]
        moved, distance = points - self._lagging, float(np.linalg.norm(heading)) + 1e-6
        vectors = np.array(
            [heading / distance / 4, moved[own], moved[2], *(points[[own, 1 - own]] - points[2])]
        )
        products = (vectors @ vectors.T)[_PAIRS]
        scalars = [
            min(seconds, 1.0),
            min(distance, 3.0),
            self._lift[own],
            actor.palms[own].source == "depth",
            toward.any(),
        ]
        return vectors, np.hstack(
            [np.sign(products) * np.sqrt(np.abs(products)), np.array(scalars, float)]
        )

    def stop(self, actor: Observation, toward: Floats, seconds: float) -> Location | None:
        """Return where the acting palm will come to rest. The arguments are as for `describe`."""
        if not ((described := self.describe(actor, toward, seconds)) and actor.palms):
            return None
        palm = actor.palms[self.side]
        if seconds <= 0:
            return palm
        shift, log_deviation = read_stop(
            perceive(shipped_weights("hand"), described[1]), described[0]
        )
        doubt = np.eye(3) * math.exp(2 * min(log_deviation, 0))
        return Location(palm.point + shift, palm.covariance + doubt, palm.source)


def read_stop(outputs: Any, vectors: Any) -> tuple[Any, Any]:
    """Return the palm's further travel (..., 3), and the log of each coordinate's deviation."""
    return (outputs[..., :VECTORS, None] * vectors).sum(-2), outputs[..., VECTORS]


def _points(actor: Observation) -> Floats | None:
    """Return the left palm, the right one and the hips."""
    if not (actor.position and actor.palms):
        return None
    return np.array([place.point for place in (*actor.palms, actor.position)], float)


def _distance(place: Location) -> float:
    return float(np.linalg.norm(place.point))
