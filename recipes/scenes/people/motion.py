"""People who walk up to each other and shake hands."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from recipes.scenes.geometry import FORWARD, LEFT, UP, Array, ease, turn, unit
from recipes.scenes.people.body import Body, Pose
from recipes.scenes.people.gait import Walk
from recipes.scenes.people.limbs import ARM, OUTWARD, Side, limb_length, place_hand

_RELAXED_CURL = 0.25


@dataclass(frozen=True)
class Handshake:
    """What both partners share: the times of the events, and the path of the clasped hands."""

    start: float
    contact: float
    release: float
    end: float
    height: float = 1.08
    pumps: int = 3
    amplitude: float = 0.045

    def clasp(self, time: float) -> Array:
        """Return where the palms meet, which is above the world's origin."""
        share = (time - self.contact) / (self.release - self.contact)
        strength = ease(share, 0.0, 0.2) - ease(share, 0.7, 1.0)
        pump = self.amplitude * strength * np.sin(2 * np.pi * self.pumps * share)
        return np.asarray((self.height + pump) * UP)

    def extension(self, time: float) -> float:
        """Return how far the hand is on its way, from 0 (hanging) to 1 (held out)."""
        # A cosine, because the minimum-jerk curve's long tails would hide when the events happen.
        # The arm is up before contact: the rest of the approach is the closing of `gap`.
        raised = self.start + 0.8 * (self.contact - self.start)
        share = np.interp(time, [self.start, raised, self.release, self.end], [0, 1, 1, 0])
        return float(1 - np.cos(np.pi * share)) / 2

    def gap(self, time: float) -> float:
        """Return how far short of the clasp each hand aims, so that none touches early or late."""
        apart = max(self.contact - time, time - self.release, 0.0)
        return float(0.17 * np.tanh(apart / 0.2))

    def grip(self, time: float) -> float:
        """Return how far the fingers are closed, from 0 to 1."""
        closing = ease(time, self.contact - 0.05, self.contact + 0.2)
        return float(closing - ease(time, self.release - 0.2, self.release + 0.05))


@dataclass(frozen=True)
class Partner:
    """One of the two, who walks towards the world's origin and stops `standoff` short of it."""

    body: Body
    walk: Walk
    heading: float
    standoff: float
    lean: float

    def vertices(self, handshake: Handshake, time: float) -> Array:
        """Return the posed mesh in the world."""
        origin = (self.walk.distance + self.standoff) * FORWARD
        pose = self.walk.pose(self.body, time)
        extension = handshake.extension(time)
        self._pose_torso(pose, extension, time)
        place_hand(self.body, pose, "L", self._hanging(pose, "L", time), 0.0, _RELAXED_CURL)

        # The wrist is behind the palm's centre, and beside it by half a hand's thickness.
        palm = origin + handshake.clasp(time) - handshake.gap(time) * FORWARD
        offered = palm - 0.075 * FORWARD - 0.022 * LEFT + 0.01 * UP
        hanging = self._hanging(pose, "R", time)
        # Blending about the shoulder makes the hand rise in an arc.
        shoulder = self.body.locate(pose, f"{ARM[0]}.R")
        ends = np.array([hanging, offered]) - shoulder
        shares = np.array([1 - extension, extension])
        radii = np.linalg.norm(ends, axis=1)
        radii[1] = min(radii[1], 0.94 * limb_length(self.body, ARM, "R"))
        wrist = shoulder + (shares @ radii) * unit(shares @ unit(ends))
        curl = _RELAXED_CURL * (1 - extension) + 0.55 * handshake.grip(time)
        place_hand(self.body, pose, "R", wrist, 0.8 * extension**2, curl)
        return np.asarray((self.body.skin(pose) - origin) @ turn(UP, self.heading).T)

    def _pose_torso(self, pose: Pose, extension: float, time: float) -> None:
        breath = 0.006 * np.sin(1.7 * time + self.heading)
        lean = 0.03 + self.lean * extension + breath
        twist = 0.22 * extension + 0.12 * self.walk.lead("L", time) * (1 - extension)
        for bone, share in (("spine05", 0.4), ("spine03", 0.8), ("spine01", 1.0)):
            pose.absolute[bone] = turn(LEFT, share * lean) @ turn(UP, share * twist)
        pose.absolute["neck02"] = turn(LEFT, 0.6 * lean)
        for side, outward in OUTWARD.items():
            # The rest pose holds the arms out, with the shoulders raised to match.
            pose.relative[f"shoulder01.{side}"] = turn(FORWARD, -0.2 * outward)

    def _hanging(self, pose: Pose, side: Side, time: float) -> Array:
        """Return the wrist of an arm that swings against the leg on its side."""
        swing = 0.05 - 0.42 * self.walk.lead(side, time - 0.05)
        direction = turn(LEFT, -swing) @ unit(0.14 * OUTWARD[side] * LEFT - UP)
        shoulder = self.body.locate(pose, f"{ARM[0]}.{side}")
        return np.asarray(shoulder + 0.985 * limb_length(self.body, ARM, side) * direction)
