"""Inverse kinematics: bone rotations that put a foot or a hand where it is wanted."""

from __future__ import annotations

from typing import Literal

import numpy as np

from recipes.scenes.geometry import FORWARD, LEFT, Amount, Array, basis, mix, scaled, turn, unit
from recipes.scenes.people.body import Body, Pose

type Side = Literal["L", "R"]
OUTWARD: dict[Side, float] = {"L": 1.0, "R": -1.0}
"""The sign of y on each side of the body."""

LEG = ("upperleg01", "lowerleg01", "foot")
ARM = ("upperarm01", "lowerarm01", "wrist")
ELBOW = np.array([-1, 0.25, -0.4])
"""Where a low arm's elbow points: forward, outward and up."""


def limb_length(body: Body, limb: tuple[str, ...], side: Side) -> float:
    """Return the length of a straightened limb."""
    return float(np.linalg.norm(_segments(body, limb, side), axis=1).sum())


def place_foot(body: Body, pose: Pose, side: Side, ankle: Array, pitch: Amount) -> None:
    """Add a leg to a pose that has its pelvis. A positive pitch lifts the heel."""
    _bend(body, pose, LEG, side, ankle, towards=FORWARD, rest_hinge=LEFT)
    pose.absolute[f"foot.{side}"] = turn(LEFT, pitch)
    for toe in range(1, 6):
        pose.relative[f"toe{toe}-1.{side}"] = turn(LEFT, -np.maximum(pitch, 0.0))


def place_hand(
    body: Body,
    pose: Pose,
    side: Side,
    wrist: Array,
    level: Amount,
    curl: Amount,
    *,
    aim: Array = FORWARD,
    roll: Amount = 0.0,
    elbow: Array = ELBOW,
    index: Amount = 0.0,
) -> None:
    """Add an arm to a pose that has its torso.

    `level` turns the hand from the forearm's line (0) to `aim` (1), and `curl` is the bend of each
    finger joint, of which the first finger is spared the share `index`. The palm faces inwards; a
    `roll` of a quarter turn brings a level palm up.
    """
    elbow_side = elbow * [1, OUTWARD[side], 1]
    rest_hinge = np.cross(*_segments(body, ARM, side))
    forearm = _bend(body, pose, ARM, side, wrist, elbow_side, rest_hinge)

    rest_along = body.joint(f"finger3-1.{side}") - body.joint(f"wrist.{side}")
    knuckles = unit(body.joint(f"finger2-1.{side}") - body.joint(f"finger5-1.{side}"))
    along = mix(forearm, aim, level)
    hand = basis(along, np.cross(along, LEFT)) @ basis(rest_along, knuckles).T
    twist = -OUTWARD[side] * roll
    pose.absolute[f"wrist.{side}"] = turn(unit(along), twist) @ hand
    # The forearm takes half of the twist, or the skin at the wrist would collapse.
    lower = pose.absolute[f"{ARM[1]}.{side}"]
    pose.absolute[f"lowerarm02.{side}"] = turn(forearm, twist / 2) @ lower
    # The rest pose splays the fingers and the thumb.
    palm = unit(np.cross(rest_along, knuckles))
    for finger, closing in ((2, -0.14), (3, 0.0), (4, 0.12), (5, 0.26)):
        bend = turn(knuckles, -OUTWARD[side] * curl * (1 - index if finger == 2 else 1))
        pose.relative.update({f"finger{finger}-{joint}.{side}": bend for joint in (2, 3)})
        pose.relative[f"finger{finger}-1.{side}"] = bend @ turn(palm, closing)
    pose.relative[f"finger1-2.{side}"] = turn(palm, -0.55)


def _segments(body: Body, limb: tuple[str, ...], side: Side) -> Array:
    return np.diff([body.joint(f"{bone}.{side}") for bone in limb], axis=0)


def _bend(
    body: Body,
    pose: Pose,
    limb: tuple[str, ...],
    side: Side,
    target: Array,
    towards: Array,
    rest_hinge: Array,
) -> Array:
    """Solve two bones, with the joint between them pointing `towards`; return the second's line."""
    rest = _segments(body, limb, side)
    upper, lower = np.linalg.norm(rest, axis=1)
    span = target - body.locate(pose, f"{limb[0]}.{side}")
    distance = np.clip(
        np.linalg.norm(span, axis=-1), abs(upper - lower) + 0.02, upper + lower - 1e-6
    )
    line, bulge, normal = np.moveaxis(basis(span, towards), -1, 0)
    along = (distance**2 + upper**2 - lower**2) / (2 * distance)
    middle = scaled(along, line) + scaled(np.sqrt(upper**2 - along**2), bulge)
    posed = (middle, scaled(distance, line) - middle)
    for bone, before, after in zip(limb[:2], rest, posed, strict=True):
        pose.absolute[f"{bone}.{side}"] = basis(after, -normal) @ basis(before, rest_hinge).T
    return unit(posed[1])
