"""A short straight walk from standing to standing. Footprints come first, so feet cannot slide."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from recipes.scenes.geometry import FORWARD, LEFT, UP, Amount, Array, ease, scaled, turn
from recipes.scenes.people.body import Body, Pose
from recipes.scenes.people.limbs import LEG, OUTWARD, Side, limb_length, place_foot

_SWING = 0.74
"""The share of a step's time that its foot is in the air."""


@dataclass(frozen=True)
class Walk:
    """A walk along x from the origin. The feet alternate, and the last two footprints stay."""

    begin: float
    step_time: float
    first: Side
    footprints: tuple[float, ...]

    @property
    def distance(self) -> float:
        """How far the pelvis travels."""
        return sum(self.footprints[-2:]) / 2

    def advance(self, time: Amount) -> Array:
        """Return how far the pelvis has come."""
        # The mean of the feet stalls whenever both are down; averaged over a step it does not.
        moments = np.add.outer(self.step_time * np.linspace(-0.45, 0.45, 10), time)
        return np.asarray(np.mean([self.foot(side, moments)[0] for side in OUTWARD], axis=(0, 1)))

    def lead(self, side: Side, time: Amount) -> Array:
        """Return how far a foot is ahead of the other."""
        other: Side = "R" if side == "L" else "L"
        return np.asarray(self.foot(side, time)[0] - self.foot(other, time)[0])

    def foot(self, side: Side, time: Amount) -> tuple[Array, Array, Array]:
        """Return a foot's distance from the origin, its clearance and its pitch."""
        place, clearance, pitch = (np.zeros(np.shape(time)) for _ in range(3))
        previous = 0.0
        for index in range(0 if side == self.first else 1, len(self.footprints), 2):
            phase = ((time - self.begin) / self.step_time - index - (1 - _SWING)) / _SWING
            stride = self.footprints[index] - previous
            previous = self.footprints[index]
            swing = np.clip(phase, 0.0, 1.0)
            place += stride * (1 - np.cos(np.pi * swing)) / 2
            clearance += 0.035 * 4 * swing * (1 - swing)
            push_off = ease(phase, -0.6 if index else -0.3, 0.1) - ease(phase, 0.1, 0.8)
            heel_strike = ease(phase, 0.55, 0.95) - ease(phase, 0.95, 1.3)
            pitch += min(stride, 0.9) * 0.8 * push_off
            if index < len(self.footprints) - 1:
                pitch -= 0.26 * heel_strike
        return place, clearance, pitch

    def pose(self, body: Body, time: Amount, offset: Array | None = None) -> Pose:
        """Pose the pelvis and legs. `offset` moves the pelvis, as in swaying or sitting."""
        feet = {side: self.foot(side, time) for side in OUTWARD}
        ankles = {side: _ankle(body, side, *foot) for side, foot in feet.items()}
        steps = (time - self.begin) / self.step_time
        count = len(self.footprints)
        walking = ease(steps, -0.3, 0.5) - ease(steps, count - 0.5, count + 0.3)
        sway = -0.02 * OUTWARD[self.first] * walking * np.sin(np.pi * (steps - 0.1))
        shift = scaled(self.advance(time), FORWARD) + scaled(sway, LEFT)
        if offset is not None:
            shift = shift + offset * [1, 1, 0]

        # The pelvis rides as high as both legs allow, which gives a walk its rise and fall.
        ceilings = []
        for side, ankle in ankles.items():
            leg = body.joint(f"{LEG[0]}.{side}") + shift - ankle
            reach = 0.999 * limb_length(body, LEG, side)
            ceilings.append(np.sqrt(reach**2 - leg[..., 0] ** 2 - leg[..., 1] ** 2) - leg[..., 2])
        softness = 0.004
        rise = -softness * logsumexp(-np.array(ceilings) / softness, axis=0)
        if offset is not None:
            rise = np.minimum(rise, offset[..., 2])

        pose = Pose(body.joint("root") + shift + scaled(rise, UP))
        for side, ankle in ankles.items():
            place_foot(body, pose, side, ankle, feet[side][2])
        return pose


def _ankle(body: Body, side: Side, place: Array, clearance: Array, pitch: Array) -> Array:
    """Roll the foot over its ball or its heel, whichever is on the floor."""
    rest = body.joint(f"foot.{side}")
    ball = (body.joint(f"toe2-1.{side}") - rest) * [1, 0, 1]
    pivot = np.where(np.asarray(pitch > 0)[..., None], ball, [-0.05, 0, -rest[2]])
    flat = scaled(place - 0.02, FORWARD) + 0.1 * OUTWARD[side] * LEFT
    flat = flat + scaled(rest[2] + clearance, UP)
    return np.asarray(flat + pivot - (turn(LEFT, pitch) @ pivot[..., None])[..., 0])
