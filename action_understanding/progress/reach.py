"""Which hand acts, where it is, and where it will meet the other one."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from action_understanding.body import (
    PALM,
    SEEN,
    SHOULDERS,
    TORSO_METRES,
    WRISTS,
    body_frame,
    hands_of,
    reaches_of,
)
from action_understanding.progress.actions import CONTACT
from action_understanding.records import ActorProgress, Floats, Hand, Location, Observation

LIFT_SECONDS = 0.4
RAISED = 0.15
"""Torsos by which a hand must have left its hanging place, to count as acting."""

FULL_REACH = 0.48
REACHING_SPEED = 0.3
FORECAST_ERROR = 0.12
"""Metres from the hips to a hand that is held out; then two speeds, in metres a second."""

TO_CAMERA = np.array([0.0, 0.0, -1.0])


class Reach:
    """Follows the hands through one action."""

    def __init__(self) -> None:
        self._lift = np.zeros(2)

    def observe(self, actor: Observation, elapsed: float) -> None:
        """Take in a new pose."""
        hands = hands_of(actor)
        _, torso, _ = body_frame(actor.keypoints)
        drop = actor.keypoints[WRISTS, 1] + hands[:, PALM][:, 1] - actor.keypoints[SHOULDERS, 1]
        ahead = actor.pose_3d[SHOULDERS, 2] - actor.pose_3d[WRISTS, 2]
        # Only someone who faces the camera has a measured hand, and only there is depth a reach.
        lift = 1.15 - drop / torso + hands[:, SEEN].any() * ahead
        shown, metres = reaches_of(actor).T
        lift += shown * metres / TORSO_METRES
        gain = -math.expm1(-elapsed / LIFT_SECONDS) if self._lift.any() else 1
        self._lift += gain * (lift - self._lift)

    def place(
        self, report: ActorProgress, actor: Observation, other: Observation | None, stamp: float
    ) -> ActorProgress:
        """Return the report with the hand and its places. `other` is the action's target."""
        side = int(self._lift.argmax())
        meets = CONTACT in (*report.passed, *(forecast.event for forecast in report.upcoming))
        hand: Hand = "right" if side else "left"
        if not meets and self._lift[side] < RAISED:
            return report
        if not meets and self._lift[1 - side] > 0.7 * self._lift[side]:
            hand = "both"
        if not (actor.position and actor.palms):
            return replace(report, hand=hand)
        palm, contact = actor.palms[side], None
        for forecast in report.upcoming:
            if forecast.event == CONTACT:
                hips = actor.position.point
                heading = other.position.point - hips if other and other.position else TO_CAMERA
                contact = _at_contact(palm, hips, heading, min(forecast.expected - stamp, 1.0))
        return replace(report, hand=hand, hand_position=palm, contact_position=contact)


def _at_contact(palm: Location, hips: Floats, heading: Floats, seconds: float) -> Location:
    """Carry the palm on towards the partner, for the time left and at most to a full reach."""
    heading = heading / (np.linalg.norm(heading) + 1e-6)
    further = np.clip(FULL_REACH - (palm.point - hips) @ heading, 0, REACHING_SPEED * seconds)
    doubt = np.eye(3) * (FORECAST_ERROR * seconds) ** 2
    return Location(palm.point + further * heading, palm.covariance + doubt, palm.source)
