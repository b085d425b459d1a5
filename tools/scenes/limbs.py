"""Inverse kinematics: bone rotations that put a foot or a hand where it is wanted."""

from __future__ import annotations

from typing import Literal

import numpy as np

from scenes.body import Body, Pose
from scenes.geometry import FORWARD, LEFT, UP, Array, basis, turn, unit

Side = Literal["L", "R"]
OUTWARD: dict[Side, float] = {"L": 1.0, "R": -1.0}
"""The sign of y on each side of the body."""

LEG = ("upperleg01", "lowerleg01", "foot")
ARM = ("upperarm01", "lowerarm01", "wrist")


def limb_length(body: Body, limb: tuple[str, ...], side: Side) -> float:
    """Return the length of a straightened limb."""
    return float(np.linalg.norm(_segments(body, limb, side), axis=1).sum())


def place_foot(body: Body, pose: Pose, side: Side, ankle: Array, pitch: float) -> None:
    """Add a leg to a pose that has its pelvis. A positive pitch lifts the heel."""
    _bend(body, pose, LEG, side, ankle, towards=FORWARD, rest_hinge=LEFT)
    pose.absolute[f"foot.{side}"] = turn(LEFT, pitch)
    for toe in range(1, 6):
        pose.relative[f"toe{toe}-1.{side}"] = turn(LEFT, -max(pitch, 0.0))


def place_hand(body: Body, pose: Pose, side: Side, wrist: Array, level: float, curl: float) -> None:
    """Add an arm to a pose that has its torso, with the palm facing inwards.

    `level` turns the hand from the forearm's line (0) to straight ahead (1), and `curl` is the
    bend of each finger joint.
    """
    elbow_side = -FORWARD - 0.4 * UP + 0.25 * OUTWARD[side] * LEFT
    rest_hinge = np.cross(*_segments(body, ARM, side))
    forearm = _bend(body, pose, ARM, side, wrist, elbow_side, rest_hinge)

    rest_along = body.joint(f"finger3-1.{side}") - body.joint(f"wrist.{side}")
    knuckles = unit(body.joint(f"finger2-1.{side}") - body.joint(f"finger5-1.{side}"))
    along = (1 - level) * forearm + level * FORWARD
    hand = basis(along, np.cross(along, LEFT)) @ basis(rest_along, knuckles).T
    pose.absolute[f"wrist.{side}"] = hand
    bend = turn(knuckles, -OUTWARD[side] * curl)
    pose.relative.update({f"finger{f}-{j}.{side}": bend for f in range(2, 6) for j in (2, 3)})
    # The rest pose splays the fingers and the thumb.
    palm = unit(np.cross(rest_along, knuckles))
    for finger, closing in ((2, -0.14), (3, 0.0), (4, 0.12), (5, 0.26)):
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
    distance = min(float(np.linalg.norm(span)), upper + lower - 1e-6)
    line, bulge, normal = basis(span, towards).T
    along = (distance**2 + upper**2 - lower**2) / (2 * distance)
    middle = along * line + np.sqrt(upper**2 - along**2) * bulge
    posed = (middle, distance * line - middle)
    for bone, before, after in zip(limb[:2], rest, posed, strict=True):
        pose.absolute[f"{bone}.{side}"] = basis(after, -normal) @ basis(before, rest_hinge).T
    return unit(posed[1])
