"""What people do on their own: sitting, picking up, and things that are no action."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from recipes.scenes.geometry import FORWARD, UP, Array, ease, scaled
from recipes.scenes.people.limbs import OUTWARD
from recipes.scenes.people.performer import LOW_ELBOW, Gesture, Performer
from recipes.scenes.people.reaches import Reach

SEAT_BEHIND = 0.36


def scratch_head(who: Performer, weight: Array) -> None:
    """Rub the side or the top of the head."""
    dice = who.dice
    rub = scaled(0.012 * np.sin(2 * np.pi * dice.style(2.5, 4) * who.times), UP)
    wrist = rub + np.array([dice.style(0.0, 0.12), dice.style(-0.05, 0), dice.style(0.13, 0.27)])
    elbow = (0.8, dice.style(0.3, 1.2), -0.4)
    hand = Gesture(who.side, weight, wrist, False, 0.26, (-0.2, -0.6, 0.8), 0.8, 0, 0.45, elbow)
    who.gestures.append(hand)
    who.nod += 0.15 * weight


def check_phone(who: Performer, weight: Array) -> None:
    """Look down at something held in one hand or both."""
    dice = who.dice
    wrist = np.array([dice.style(0.2, 0.29), dice.style(-0.12, -0.04), dice.style(-0.27, -0.08)])
    for side in OUTWARD if dice.chance(0.35) else [who.side]:
        who.gestures.append(Gesture(side, weight, wrist, roll=1.0, curl=0.4, elbow=(-0.4, 0.3, -1)))
    who.nod += dice.style(0.25, 0.55) * weight


def check_watch(who: Performer, weight: Array) -> None:
    """Look down at a forearm held across the chest."""
    dice = who.dice
    wrist = np.array([dice.style(0.24, 0.32), dice.style(-0.2, -0.1), dice.style(-0.22, -0.08)])
    who.gestures.append(Gesture(who.side, weight, wrist, roll=-1.2, curl=0.6, elbow=(0, 1, -0.6)))
    who.nod += dice.style(0.25, 0.5) * weight


def fold_arms(who: Performer, weight: Array) -> None:
    """Cross the forearms over the chest."""
    height = who.dice.style(-0.25, -0.17)
    for side in OUTWARD:
        over = 0.04 * (side == who.side)
        wrist = np.array([0.17 + over, -0.23, height + over])
        who.gestures.append(Gesture(side, weight, wrist, bulge=0.1, curl=0.5, elbow=(0.5, 0.6, -1)))


def hands_on_hips(who: Performer, weight: Array) -> None:
    """Rest one hand or both on the hips."""
    wrist = np.array([0.02, 0.03, who.dice.style(-0.38, -0.31)])
    for side in OUTWARD if who.dice.chance(0.8) else [who.side]:
        hand = Gesture(side, weight, wrist, False, 0.02, (0.7, -0.4, -0.6), 0.8, elbow=(-0.4, 1, 0))
        who.gestures.append(hand)


def talk(who: Performer, weight: Array) -> None:
    """Beat time with one forearm or both, the elbows near the body."""
    dice, times = who.dice, who.times
    for side in OUTWARD if dice.chance(0.55) else [who.side]:
        centre = [dice.style(0.18, 0.28), dice.style(-0.04, 0.12), dice.style(-0.34, -0.16)]
        beats = np.column_stack([dice.drift(times, size, 1.4) for size in (0.04, 0.08, 0.08)])
        roll, elbow = dice.between(0, 1.3), (-0.6, *LOW_ELBOW[1:])
        who.gestures.append(Gesture(side, weight, centre + beats, roll=roll, elbow=elbow))
    who.nod += dice.drift(times, 0.07, 1.5)


def fidget(who: Performer, weight: Array) -> None:
    """Touch the body somewhere, or put the arms out to the side or up."""
    dice = who.dice
    wrist = np.array([dice.style(0.1, 0.2), dice.style(-0.2, 0.04), dice.style(-0.42, 0.1)])
    elbow = (dice.between(-0.6, 0.3), dice.between(0.3, 1), -1.0)
    both = dice.chance(0.3)
    if dice.chance(0.3):
        lift = dice.style(-1.0, 1.3 if both else 0.0)
        wrist = 0.9 * who.arm_length * np.array([dice.around(0.25), np.cos(lift), np.sin(lift)])
    wrist = wrist + np.column_stack([dice.drift(who.times, 0.03, 1.5) for _ in range(3)])
    roll, curl = dice.around(1.2), dice.between(0.05, 0.7)
    for side in OUTWARD if both else [who.side]:
        who.gestures.append(Gesture(side, weight, wrist, roll=roll, curl=curl, elbow=elbow))
    who.nod += dice.between(-0.1, 0.4) * weight


def carry(who: Performer, weight: Array) -> None:
    """Bring something that is held up to the chest or the mouth."""
    dice = who.dice
    wrist = np.array([dice.style(0.15, 0.25), dice.style(-0.14, 0), dice.style(-0.28, 0.05)])
    who.gestures.append(Gesture(who.side, weight, wrist, curl=0.6, elbow=(-0.3, 0.4, -1)))


LOOK_ALIKES: dict[str, Callable[[Performer, Array], None]] = {
    move.__name__: move
    for move in (
        scratch_head, check_phone, check_watch, fold_arms, hands_on_hips, talk, fidget, carry,
    )
}  # fmt: skip


def sit(who: Performer, seated: Array) -> float:
    """Be on a seat by the share `seated` in each frame, and return the seat's height."""
    dice = who.dice
    seat = dice.style(0.4, 0.52)
    drop = who.person.body.joint("upperleg01.L")[2] - seat - 0.09
    who.pelvis *= 1 - 0.7 * seated[:, None]
    who.pelvis -= scaled(SEAT_BEHIND * seated, FORWARD) + scaled(drop * seated**1.3, UP)
    who.lean += dice.style(0.35, 0.8) * np.sin(np.pi * seated) + dice.style(0, 0.2) * seated
    lap = np.array([dice.style(-0.2, -0.05), dice.style(0.1, 0.2), seat + 0.22])
    for side in OUTWARD:
        who.gestures.append(Gesture(side, seated**2, lap, True, 0.0, level=0.6, roll=-1.2))
    return seat


def stay_seated(who: Performer) -> float:
    """Sit all through the clip, and return the seat's height."""
    seat = sit(who, np.ones(len(who.times)))
    who.settled = np.array([-SEAT_BEHIND, 0, who.pelvis[0, 2]])
    return seat


def pick_up(who: Performer, reach: Reach) -> None:
    """Stoop or squat until the hand is near the floor, and rise again."""
    dice, weight = who.dice, reach.weight(who.times)
    squat = dice.style(0, 1)
    who.pelvis -= scaled(weight, np.array([0.2, 0, 0.22 + 0.26 * squat]))
    who.lean += (1.5 - 0.5 * squat) * weight
    who.twist -= OUTWARD[who.side] * 0.25 * weight
    wrist = np.array([dice.style(0.25, 0.38), dice.style(0.02, 0.2), 0.16])
    curl = 0.1 + 0.5 * ease(who.times, reach.arrival, reach.release)
    who.gestures.append(Gesture(who.side, weight**1.5, wrist, True, curl=curl))
