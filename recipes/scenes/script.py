"""What happens in each scene, and the labels that follow from it."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

import numpy as np

from recipes.scenes import framing
from recipes.scenes.dice import Dice
from recipes.scenes.drawing.camera import Camera
from recipes.scenes.drawing.props import Mesh, robot_arm, rod, small_object
from recipes.scenes.geometry import FORWARD, LEFT, UP, Array, ease, mix, turn, unit
from recipes.scenes.people import gestures
from recipes.scenes.people.cast import Person
from recipes.scenes.people.limbs import OUTWARD, Side
from recipes.scenes.people.performer import Performance, Performer
from recipes.scenes.people.reaches import Reach, answer, draw_reach, meeting_height, reach_out
from recipes.scenes.people.recorded import Library
from recipes.scenes.people.signals import SIGNALS, follow, sign

RATE = 15
SHORTEST, LONGEST, REST = 3.0, 8.0, 0.5

MIX = {
    "robot": {
        "handshake": 9, "handshake_mimed": 3, "handshake_unmet": 8, "handshake_twice": 1,
        "high_five": 4, "hand_over": 4, "hand_over_unmet": 4, "abandoned": 2,
        "wave": 4, "stop": 5, "beckon": 4, "point": 3, "pick_up": 1, "sit_down": 1, "stand_up": 1,
        "scratch_head": 1, "check_phone": 2, "check_watch": 1, "fold_arms": 1, "hands_on_hips": 1,
        "talk": 3, "fidget": 4, "carry": 3, "sign": 6, "mime": 7, "walk_past": 2, "walk_up": 2,
    },
    "side": {
        "handshake": 2, "handshake_walk": 3, "high_five": 2, "hand_over": 3,
        "walk_up": 1, "walk_past": 1, "talk": 1,
    },
}  # fmt: skip
"""How often each kind comes in one round of scenes."""

WHOLE_BODY = ("pick_up", "sit_down", "stand_up")
ARMLESS = ("handshake_mimed", "handshake_twice")
"""Handshakes that are shaken in the air."""

EVENTS = {"handshake": ("contact", "release"), "high_five": ("contact",), "hand_over": ("contact",)}


@dataclass
class Scene:
    """All that is needed to draw and label a clip.

    Attributes:
        people: The main person first. The first `actors` of them perform `action`.
        reaches: The times of each performance, or of the abandoned reach or look-alike.
        motion: The recordings that drove it.
        holds: Until when the main person has something in their acting hand.
    """

    view: str
    kind: str
    group: str
    action: str = "none"
    actors: int = 1
    reaches: list[Reach] = field(default_factory=list)
    people: list[Performance] = field(default_factory=list)
    props: list[Mesh] = field(default_factory=list)
    cameras: list[Camera] = field(default_factory=list)
    motion: list[str] = field(default_factory=list)
    robot_arm: bool = False
    holds: float = 0.0


def kind_of(index: int) -> tuple[str, str]:
    """Return a scene's view and kind. Each kind is spread evenly, so any prefix is a fair mix."""
    kinds = [(view, kind, count) for view, counts in MIX.items() for kind, count in counts.items()]
    slots = sorted(
        ((repeat + (0.618 * order) % 1) / count, view, kind)
        for order, (view, kind, count) in enumerate(kinds)
        for repeat in range(count)
    )
    return slots[index % len(slots)][1:]


class Script:
    """Stages one scene."""

    def __init__(
        self, dice: Dice, view: str, kind: str, pair: tuple[Person, Person], library: Library
    ) -> None:
        self._dice, self._library, self._kind = dice, library, kind
        self._scene = Scene(view, kind, "+".join(sorted(person.name for person in pair)))
        offers = (name for name in EVENTS if kind.startswith(name))
        self._move = next(offers, "handshake" if kind == "abandoned" else kind)
        if kind != "abandoned" and self._move in (*EVENTS, *SIGNALS, *WHOLE_BODY):
            self._scene.action = self._move
        mimes = library.mimes.get(kind)
        self._mime = dice.pick(mimes) if mimes and (kind == "mime" or dice.chance(0.4)) else None
        reaches = self._draw_times()
        while reaches[-1].end > LONGEST - REST:
            reaches = self._draw_times()
        self._scene.reaches, self._reach = reaches, reaches[0]
        self._scene.motion = [reach.recorded.source for reach in reaches if reach.recorded]
        self._scene.motion += [self._mime.source] if self._mime else []
        seconds = np.clip(reaches[-1].end + REST + dice.between(0.07, 0.3), SHORTEST, LONGEST)
        self._times = np.arange(math.ceil(seconds * RATE)) / RATE
        side: Side = "L" if dice.chance(0.25 if self._move == "handshake" else 0.45) else "R"
        self._main, self._other = (Performer(person, dice, self._times, side) for person in pair)

    def stage(self) -> Scene:
        """Return the scene."""
        if self._scene.view == "robot":
            self._stage_robot_view()
        else:
            self._stage_side_view()
        return self._scene

    def _draw_times(self) -> list[Reach]:
        dice, kind = self._dice, self._kind
        start = dice.between(1.2 if kind == "handshake_walk" else 0.6, 1.4)
        if self._mime:
            end = start + float(self._mime.times[-1])
            return [Reach(start, start + 0.25, start + 0.25, end - 0.4, end)]
        if self._move not in EVENTS:
            rise, hold, fall = (dice.style(0.35, 0.9), dice.style(0.7, 2.0), dice.style(0.5, 0.9))
            if kind == "pick_up":
                rise, hold, fall = rise + 0.4, hold / 6, fall + 0.4
            elif kind in ("sit_down", "stand_up"):
                rise, hold, fall = dice.style(1.0, 2.0), 0.0, 1e-6
            stoops = self._library.reaches.get(kind)
            stoop = dice.pick(stoops) if stoops and dice.chance(0.6) else None
            top = start + (float(np.clip(stoop.seconds, 0.7, 2.2)) if stoop else rise)
            times = (start, top, top, top + hold, top + hold + fall)
            return [Reach(*times, skew=dice.style(0.8, 1.2), recorded=stoop)]

        recordings = self._library.reaches.get(self._move)
        recorded = dice.pick(recordings) if recordings and dice.chance(0.4) else None
        wait = dice.between(0, 0.12) * (kind != "high_five")
        if self._scene.view == "robot":
            # A robot's arm sets off only once the hand is out.
            wait = dice.between(0, 0.6) if kind in ARMLESS else 0.6 + 2.6 * dice.between(0, 1) ** 2
        elif kind != "high_five" and dice.chance(0.3):
            wait = dice.between(0.2, 1.0)
        reach = draw_reach(dice, self._move, start, wait, recorded)
        if kind.endswith("unmet") or (self._scene.view, kind) == ("robot", "high_five"):
            return [reach.untouched()]
        if kind == "abandoned":
            extent = dice.style(0.45, 0.95)
            top = start + (reach.arrival - start) * extent
            back = top + dice.between(0, 0.4)
            return [Reach(start, top, back, back, back + dice.style(0.45, 0.8), extent=extent)]
        if kind == "handshake_twice":
            again = reach.end + dice.between(0.3, 0.7)
            return [reach, draw_reach(dice, self._move, again, wait, None)]
        return [reach]

    def _speed(self) -> float:
        if self._library.speeds and self._dice.chance(0.5):
            source, speed = self._dice.pick(self._library.speeds)
            self._scene.motion.append(source)
            return speed
        return self._dice.style(0.65, 1.35)

    def _arrival(self) -> float:
        """Draw when a walk ends: often the hand is rising by then."""
        reach = self._reach
        if self._kind == "walk_up":
            return self._dice.between(1.5, 2.8)
        if self._move in EVENTS:
            return self._dice.between(reach.start - 0.2, reach.arrival - 0.1)
        return reach.start + self._dice.around(0.15)

    def _shake(self, reach: Reach) -> Array:
        shaken = self._scene.action == "handshake"
        return reach.shake(self._times, self._dice) * shaken

    def _chat(self, who: Performer, start: float) -> None:
        """Add some movement that is no action."""
        top, back = start + 0.7, start + self._dice.between(1.5, 3.5)
        moves = [gestures.talk] * 6 + list(gestures.LOOK_ALIKES.values())
        self._dice.pick(moves)(who, Reach(start, top, top, back, back + 0.7).weight(self._times))

    def _stage_robot_view(self) -> None:
        dice, scene, who, kind, reach = self._dice, self._scene, self._main, self._kind, self._reach
        askew = math.radians(dice.generator.triangular(-35, 0, 35))
        who.heading = askew - math.pi / 2
        if kind in WHOLE_BODY:
            who.heading += dice.around(1.4)
        if kind == "walk_past":
            who.heading = dice.pick((0, math.pi)) + dice.around(0.8)
            who.walk_through(float(self._times.mean()), self._speed())
        elif kind not in (*WHOLE_BODY, "walk_up") and who.arm_length > 0.45 and dice.chance(0.1):
            self._add_seat(gestures.stay_seated(who))
        elif kind == "walk_up" or (kind not in ("sit_down", "stand_up") and dice.chance(0.35)):
            who.walk_up(self._arrival(), self._speed())
        self._act_alone(askew)
        main = who.perform()
        scene.people.append(main)

        weight = np.max([r.weight(self._times) / r.extent for r in scene.reaches], axis=0)
        heads = main.head[self._times >= reach.start] if kind != "walk_up" else main.head[-9:]
        hands = main.palm[weight > 0.75] if kind != "walk_up" else heads
        if kind == "walk_past":
            heads = hands = main.head[[len(weight) // 2]]
        points = np.vstack([heads + 0.12 * UP, hands - 0.04 * UP, hands + 0.06 * UP])
        distance = 0.5 + 1.2 * dice.between(0, 1) ** 1.3
        if kind == "walk_past":
            distance = dice.between(1.1, 2.2)
        elif kind in WHOLE_BODY or (self._move not in EVENTS and dice.chance(0.25)):
            distance = dice.between(1.2, 4)
        elif dice.chance(0.8):
            # Look-alikes are framed as for a handshake, or the framing would give them away.
            points = np.vstack(
                [points, who.place + turn(UP, who.heading) @ [0.42, 0, who.shoulder_height - 0.35]]
            )
        camera = framing.frame(
            dice, points, distance, dice.between(0.9, 1.6), dice.between(55, 100)
        )
        self._film(camera, moving=dice.chance(0.45))
        self._add_robot_and_objects(main, camera)
        if kind != "walk_past" and dice.chance(0.3):
            scene.people.append(self._companion(camera))

    def _companion(self, camera: Camera) -> Performance:
        """Return someone who stands at the main person's side, or further off."""
        dice, other, side = self._dice, self._other, self._dice.pick((-1, 1))
        other.place = np.array([side * dice.between(0.55, 0.9), dice.between(-0.2, 0.5), 0])
        other.heading = dice.around(0.6) - math.pi / 2
        if dice.chance(0.3):
            away = dice.between(1.2, 2.4) - camera.position[1]
            bearing = side * dice.between(0.45, 0.65)
            other.place = camera.position * LEFT + turn(UP, bearing) @ (away * LEFT)
            other.heading += dice.around(0.8)
        if dice.chance(0.4):
            self._chat(other, dice.between(-1, 4))
        return other.perform()

    def _act_alone(self, askew: float) -> None:
        dice, who, kind, reach = self._dice, self._main, self._kind, self._reach
        if self._move in EVENTS:
            if dice.chance(0.2):  # The hand need not start from rest.
                before = Reach(-2, -1, -1, reach.start, reach.arrival).weight(self._times)
                dice.pick(list(gestures.LOOK_ALIKES.values()))(who, before)
            height = meeting_height(dice, self._move, who)
            outward = dice.style(0.1, 0.3) if kind == "high_five" else dice.style(0.0, 0.16)
            for each in self._scene.reaches:
                shake, bearing = self._shake(each), -askew * dice.between(0.2, 0.8)
                reach_out(who, self._move, each, height, shake, outward=outward, bearing=bearing)
        elif self._mime:
            follow(who, reach.weight(self._times), self._mime, reach.start, kind)
        elif kind in SIGNALS:
            who.gestures.append(SIGNALS[kind](who, reach.weight(self._times)))
        elif kind == "sign":
            sign(who, reach.weight(self._times))
        elif kind == "pick_up":
            gestures.pick_up(who, reach)
        elif kind in ("sit_down", "stand_up"):
            done = replace(reach, release=LONGEST, end=LONGEST + 1).weight(self._times)
            self._add_seat(gestures.sit(who, done if kind == "sit_down" else 1 - done))
        elif kind in gestures.LOOK_ALIKES:
            gestures.LOOK_ALIKES[kind](who, reach.weight(self._times))

    def _add_seat(self, height: float) -> None:
        behind = turn(UP, self._main.heading) @ (-(gestures.SEAT_BEHIND + 0.04) * FORWARD)
        foot = np.tile(behind, (len(self._times), 1))
        colour = self._dice.colour(40, 190, 40)
        self._scene.props.append(rod(foot, foot + height * UP, (0.2, 0.2), colour))

    def _add_robot_and_objects(self, main: Performance, camera: Camera) -> None:
        dice, scene, times = self._dice, self._scene, self._times
        touch = round(self._reach.contact * RATE)
        keeps = self._kind in ("check_phone", "carry", "hand_over_unmet")
        if self._kind == "pick_up":
            self._add_object(main.palm[touch], main.palm)
        elif keeps or (self._kind in ("fidget", "talk") and dice.chance(0.3)):
            self._add_object(main.palm, main.palm)
            scene.holds = LONGEST
        if scene.action not in EVENTS or self._kind in ARMLESS:
            return
        if not self._reach.touched and dice.chance(0.7):
            return
        scene.robot_arm = True
        elbow = camera.position + np.array([-0.2 * OUTWARD[main.side], -0.05, -0.55])
        palm = np.tile(elbow + np.array([0, 0.08, -0.3]), (len(times), 1))
        beside = {"handshake": -0.035 * OUTWARD[main.side] * FORWARD, "high_five": -0.04 * LEFT}
        offset = beside.get(scene.action, 0.09 * unit(elbow - main.palm[touch]))
        for reach in scene.reaches:
            begin = max(reach.contact - dice.between(0.35, 1.2), reach.arrival + 0.2)
            there = reach.contact if reach.touched else min(begin + 0.4, reach.contact)
            own = Reach(begin, there, there, reach.release, reach.release + 0.7)
            own = own if reach.touched else replace(own, extent=dice.between(0.6, 0.9))
            clasped = np.clip(times, reach.contact, reach.release)
            met = np.column_stack([np.interp(clasped, times, axis) for axis in main.palm.T])
            palm = mix(palm, met + offset, own.weight(times))
        scene.props += robot_arm(elbow, palm, dice.colour(70, 240, 12))
        if self._kind == "hand_over":
            self._add_object(main.palm, palm - offset)
            scene.holds = self._reach.contact

    def _add_object(self, before: Array, after: Array) -> None:
        """Add an object that changes hands at contact."""
        taken = ease(self._times, self._reach.contact, self._reach.release + 1e-6)
        centre = mix(before, after, taken) + 0.03 * UP
        self._scene.props.append(small_object(centre, self._dice))

    def _stage_side_view(self) -> None:
        dice, scene, kind, reach = self._dice, self._scene, self._kind, self._reach
        both = first, second = self._main, self._other
        first.heading = dice.pick((0, math.pi)) + math.radians(dice.around(40))
        second.heading = first.heading + math.pi
        standoffs = [dice.between(0.36, 0.65)] * 2
        if scene.action in EVENTS:
            height, shake = meeting_height(dice, scene.action, *both), self._shake(reach)
            reply = answer(reach, dice, 0.6 if kind == "hand_over" else 0.25)
            standoffs = [
                reach_out(who, scene.action, own, height, shake)
                for who, own in zip(both, (reach, reply), strict=True)
            ]
            scene.actors = 1 if kind == "hand_over" else 2
        walking = kind in ("handshake_walk", "walk_up")
        walking |= kind in ("high_five", "hand_over") and dice.chance(0.4)
        passing = dice.pick((-1, 1)) * dice.between(0.32, 0.55)
        for who, standoff in zip(both, standoffs, strict=True):
            spot = passing * LEFT if kind == "walk_past" else -standoff * FORWARD
            who.place = turn(UP, who.heading) @ spot
            if kind == "walk_past":
                who.walk_through(float(self._times.mean()), self._speed())
            elif walking and (who is first or dice.chance(0.7)):
                who.walk_up(self._arrival(), self._speed())
            if kind in ("talk", "walk_up") and dice.chance(0.7):
                self._chat(who, dice.between(0.3, 2) if kind == "talk" else dice.between(2.2, 3))
        scene.people = [who.perform() for who in both]
        if kind == "hand_over":
            self._add_object(scene.people[0].palm, scene.people[1].palm)
            scene.holds = reach.contact

        moment = len(self._times) // 2 if kind == "walk_past" else round(reach.start * RATE)
        points = np.vstack([person.vertices[moment, ::20] for person in scene.people])
        height = dice.between(1.5, 2.0) if dice.chance(0.5) else dice.between(2.0, 4.2)
        camera = framing.frame(dice, points, dice.between(3, 4.5), height, dice.between(42, 60))
        self._film(camera, moving=dice.chance(0.15))

    def _film(self, camera: Camera, *, moving: bool) -> None:
        cameras = [camera] * len(self._times)
        if moving:
            cameras = list(framing.move(self._dice, camera, self._times, self._reach.start + 0.2))
        self._scene.cameras = cameras
