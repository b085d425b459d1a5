"""Signals to the robot, and arm movements that resemble them or an offer without being either."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from recipes.scenes.geometry import FORWARD, LEFT, UP, Array, scaled, unit
from recipes.scenes.people.limbs import OUTWARD
from recipes.scenes.people.mimes import Mime
from recipes.scenes.people.performer import LOW_ELBOW, Gesture, Performer

PALM_FORWARD, PALM_BACK = -1.4, 1.4
"""The roll of an upright hand. A level one is then palm down and palm up."""


def _swing(who: Performer, slowest: float, fastest: float) -> Array:
    return np.sin(2 * np.pi * who.dice.style(slowest, fastest) * who.times)


def wave(who: Performer, weight: Array) -> Gesture:
    """Swing a raised hand from side to side."""
    dice, beat = who.dice, _swing(who, 1.2, 2.8)
    swing = dice.style(0.03, 0.16) * beat
    centre = [dice.style(0.08, 0.25), dice.style(0.08, 0.3), dice.style(-0.08, 0.38)]
    wrist = centre + scaled(swing, LEFT) - scaled(2 * swing**2, UP)
    aim = UP + scaled(dice.between(0, 0.6) * beat, LEFT)
    elbow = (0.1, dice.between(0.4, 1.5), -1.0)
    return Gesture(who.side, weight, wrist, False, 0.16, aim, 0.6, PALM_FORWARD, 0.03, elbow)


def stop(who: Performer, weight: Array) -> Gesture:
    """Hold a palm towards the camera, no higher than the shoulder."""
    dice = who.dice
    way = unit(np.array([1, dice.style(-0.3, 0.25), dice.style(-0.45, 0.12)]))
    wrist = dice.style(0.55, 0.98) * who.arm_length * way
    aim, bulge = (dice.between(0.1, 0.5), dice.around(0.3), 1.0), dice.between(0, 0.05)
    return Gesture(who.side, weight, wrist, False, bulge, aim, 0.95, PALM_FORWARD, 0.03, LOW_ELBOW)


def beckon(who: Performer, weight: Array) -> Gesture:
    """Sweep an upturned hand towards the chest, again and again."""
    dice, pull = who.dice, (1 + _swing(who, 1.0, 2.4)) / 2
    out = np.array([dice.style(0.28, 0.42), dice.style(-0.12, 0.1), dice.style(-0.25, -0.02)])
    wrist = out + scaled(pull, dice.style(0.2, 1) * np.array([-0.17, dice.around(0.05), 0.15]))
    aim = FORWARD + scaled(pull, np.array([-1.0, 0, 1.2])) + 0.3 * UP
    curl = 0.1 + dice.between(0.1, 0.8) * pull
    return Gesture(who.side, weight, wrist, False, 0.05, aim, 0.7, PALM_BACK, curl, LOW_ELBOW)


def point(who: Performer, weight: Array) -> Gesture:
    """Stretch an arm and a finger to one side."""
    dice = who.dice
    bearing = dice.style(0.7, 1.6) if dice.chance(0.8) else -dice.style(0.8, 1.1)
    way = unit(np.array([np.cos(bearing), np.sin(bearing), dice.style(-0.2, 0.3)]))
    wrist = dice.style(0.85, 0.99) * who.arm_length * way
    roll = dice.between(PALM_FORWARD, 0)
    return Gesture(who.side, weight, wrist, roll=roll, curl=1.1, elbow=LOW_ELBOW, index=1.0)


SIGNALS: dict[str, Callable[[Performer, Array], Gesture]] = {
    move.__name__: move for move in (wave, stop, beckon, point)
}


def sign(who: Performer, weight: Array) -> None:
    """Move and shape one hand or both before the chest, as in a sign language."""
    dice, times = who.dice, who.times

    def wander(centre: list[float], sizes: list[float]) -> Array:
        pace = dice.between(0.5, 1.8)
        return np.asarray(centre + np.column_stack([dice.drift(times, s, pace) for s in sizes]))

    for side in OUTWARD if dice.chance(0.5) else [who.side]:
        centre = [dice.style(0.17, 0.3), dice.style(-0.16, 0.1), dice.style(-0.24, 0.1)]
        wrist = wander(centre, [0.05, dice.between(0, 0.14), dice.between(0, 0.14)])
        aim = wander([0.4, dice.between(-1, 0.2), dice.between(0, 1)], [0.5] * 3)
        roll, curl, index = wander([dice.around(1.4), dice.between(0, 1), 0.3], [1, 0.6, 1]).T
        shape = (aim, 0.6, roll, curl.clip(0, 1.2), LOW_ELBOW, index.clip(0, 1))
        who.gestures.append(Gesture(side, weight, wrist, False, 0.05, *shape))


def follow(who: Performer, weight: Array, mime: Mime, start: float, kind: str) -> None:
    """Move both arms as recorded from `start`. The hands, which it lacks, suit `kind`."""
    dice = who.dice

    def now(path: Array) -> Array:
        return np.column_stack([np.interp(who.times - start, mime.times, axis) for axis in path.T])

    plain = Gesture(who.side, weight, UP, roll=dice.around(1.4), curl=dice.between(0, 1))
    shapes = [SIGNALS[kind](who, weight) if kind in SIGNALS else plain, plain]
    sides = sorted(OUTWARD, key=lambda side: side != who.side)
    for side, shape, wrist, elbow in zip(sides, shapes, mime.wrists, mime.elbows, strict=True):
        raised = np.interp(now(wrist)[:, 2], [-0.85, -0.45], [0, 1])
        hand = replace(shape, side=side, level=shape.level * raised, roll=shape.roll * raised)
        path = who.arm_length * now(wrist)
        who.gestures.append(replace(hand, wrist=path, elbow=now(elbow), bulge=0.0))
