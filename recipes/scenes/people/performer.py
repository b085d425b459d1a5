"""One person through a whole clip: layers of movement, and the posed mesh that results."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from recipes.scenes.dice import Dice
from recipes.scenes.geometry import FORWARD, LEFT, UP, Amount, Array, mix, scaled, turn, unit
from recipes.scenes.people.body import Pose
from recipes.scenes.people.cast import Person
from recipes.scenes.people.gait import Walk
from recipes.scenes.people.limbs import ARM, ELBOW, OUTWARD, Side, limb_length, place_hand

LOW_ELBOW = (0.0, 0.45, -1.0)


@dataclass(frozen=True)
class Gesture:
    """Where an arm goes. Vectors are forward, outward and up, so they suit either side.

    Attributes:
        weight: For each frame, from 0 (not at all) to 1 (there).
        wrist: From the shoulder, or if `fixed` from the floor where the person stops.
        bulge: How far the path bows forward on its way.
        aim, level, roll, curl, elbow, index: As for `place_hand`.
    """

    side: Side
    weight: Array
    wrist: Array
    fixed: bool = False
    bulge: float = 0.05
    aim: Array | tuple[float, float, float] = (1, 0, 0)
    level: Amount = 0.0
    roll: Amount = 0.0
    curl: Amount = 0.25
    elbow: Array | tuple[float, float, float] = (-1, 0.25, -0.4)
    index: Amount = 0.0


@dataclass(frozen=True)
class Performance:
    """A person's mesh and landmarks in the world, with a leading axis of frames."""

    person: Person
    side: Side
    vertices: Array
    palm: Array
    wrist: Array
    hips: Array
    head: Array


@dataclass
class Performer:
    """A person who stands, sways and glances about until more is added.

    `place` is where their walk ends, `heading` the way they face, and `side` the acting hand.
    `settled` is how far a seat moves their trunk.
    """

    person: Person
    dice: Dice
    times: Array
    side: Side
    heading: float = 0.0
    place: Array = field(default_factory=lambda: np.zeros(3))
    settled: Array = field(default_factory=lambda: np.zeros(3))
    gestures: list[Gesture] = field(default_factory=list)

    def __post_init__(self) -> None:
        dice, times = self.dice, self.times
        self.walk = Walk(-10, 0.5, "L", (dice.around(0.08), dice.around(0.08)))
        sway = dice.between(0.005, 0.035)
        self.pelvis = np.column_stack(
            [dice.drift(times, sway / 2, 0.3), dice.drift(times, sway, 0.3), 0 * times]
        )
        self.lean = dice.between(-0.02, 0.07) + dice.drift(times, 0.02, 0.4)
        self.twist = dice.drift(times, dice.between(0.02, 0.12), 0.3)
        self.nod = dice.between(-0.05, 0.12) + dice.drift(times, 0.07, 0.6)
        self.glance = dice.drift(times, dice.between(0.03, 0.3), 0.35)
        self._swing = dice.style(0.2, 0.5)
        self._slack = dice.style(0.93, 0.99)
        self._spread = dice.style(0.12, 0.22)
        self._fidget = {side: dice.drift(times, dice.between(0.01, 0.08), 0.6) for side in OUTWARD}

    @property
    def shoulder_height(self) -> float:
        """How high the shoulders are at rest."""
        return float(self.person.body.joint(f"{ARM[0]}.L")[2] + self.settled[2]) - 0.02

    @property
    def arm_length(self) -> float:
        """From the shoulder to the wrist."""
        return limb_length(self.person.body, ARM, "L")

    def walk_up(self, arrival: float, speed: float) -> None:
        """Be walking when the clip begins, or soon after, and stop at `arrival`."""
        stride = (0.28 + 0.3 * speed) * self.dice.between(0.92, 1.08)
        step_time = stride / speed
        steps = max(2, int(arrival / step_time + self.dice.between(0, 1.5)))
        footprints = [stride * (step + 1) for step in range(steps)]
        footprints.append(footprints[-1] + self.dice.between(-0.12, 0.05))
        first = self.dice.pick(list(OUTWARD))
        self.walk = Walk(arrival - (steps + 0.7) * step_time, step_time, first, tuple(footprints))

    def walk_through(self, moment: float, speed: float) -> None:
        """Walk all through the clip, passing `place` at `moment`."""
        self.walk_up(float(self.times[-1]) + 2, speed)
        beyond = self.walk.distance - self.walk.advance(moment)
        self.place = self.place + turn(UP, self.heading) @ scaled(beyond, FORWARD)

    def perform(self) -> Performance:
        """Pose every frame."""
        body = self.person.body
        pose = self.walk.pose(body, self.times, self.pelvis)
        pose.root[:] -= self.walk.distance * FORWARD
        twist = self.twist + 0.12 * self.walk.lead("L", self.times)
        # A deep bend comes from the hips, and a slight one from the back.
        low = np.interp(self.lean, [0.2, 0.9], [0.4, 0.8])
        for bone, share in (("spine05", low), ("spine03", 0.5 + low / 2), ("spine01", 1.0)):
            pose.absolute[bone] = turn(LEFT, share * self.lean) @ turn(UP, share * twist)
        pose.absolute["neck02"] = turn(UP, self.glance) @ turn(LEFT, 0.6 * self.lean + self.nod)
        for side in OUTWARD:
            self._pose_arm(pose, side)

        rotation = turn(UP, self.heading).T
        wrist, knuckle, left_hip, right_hip, head = (
            body.locate(pose, bone) @ rotation + self.place
            for bone in (
                f"wrist.{self.side}",
                f"finger3-1.{self.side}",
                "upperleg01.L",
                "upperleg01.R",
                "head",
            )
        )
        vertices = body.skin(pose) @ rotation.astype(np.float32) + self.place.astype(np.float32)
        palm, hips = mix(wrist, knuckle, 0.75), (left_hip + right_hip) / 2
        return Performance(self.person, self.side, vertices, palm, wrist, hips, head)

    def _pose_arm(self, pose: Pose, side: Side) -> None:
        body, mirror = self.person.body, np.array([1, OUTWARD[side], 1])
        pose.relative[f"shoulder01.{side}"] = turn(FORWARD, -0.2 * OUTWARD[side])
        shoulder = body.locate(pose, f"{ARM[0]}.{side}")
        swing = 0.06 + self._fidget[side] - self._swing * self.walk.lead(side, self.times - 0.05)
        hanging = turn(LEFT, -swing) @ unit(self._spread * OUTWARD[side] * LEFT - UP)
        wrist = shoulder + self._slack * self.arm_length * hanging
        aim, elbow, shape = FORWARD, ELBOW, np.array([0, 0, 0.25, 0])
        for gesture in (gesture for gesture in self.gestures if gesture.side == side):
            weight = gesture.weight
            target = gesture.wrist * mirror + (0 if gesture.fixed else shoulder)
            bow = scaled(gesture.bulge * np.sin(np.pi * weight), FORWARD)
            wrist = mix(wrist, target, weight) + bow
            aim = mix(aim, np.multiply(gesture.aim, mirror), weight)
            elbow = mix(elbow, np.array(gesture.elbow), weight)
            wanted = np.broadcast_arrays(
                gesture.level * weight, gesture.roll, gesture.curl, gesture.index
            )
            shape = mix(shape, np.column_stack(wanted), weight)
        level, roll, curl, index = shape.T
        place_hand(
            body, pose, side, wrist, level, curl, aim=aim, roll=roll, elbow=elbow, index=index
        )
