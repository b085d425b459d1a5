"""Actions in which a hand goes out to meet another: their timing and their movement."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import PchipInterpolator

from recipes.scenes.dice import Dice
from recipes.scenes.geometry import FORWARD, UP, Array, ease, scaled, turn
from recipes.scenes.people.limbs import OUTWARD
from recipes.scenes.people.performer import LOW_ELBOW, Gesture, Performer
from recipes.scenes.people.recorded import RATE, RecordedReach

_HOLD = {"handshake": (0.7, 1.7), "hand_over": (0.2, 0.55), "high_five": (0.06, 0.2)}


@dataclass(frozen=True)
class Reach:
    """The hand rises from `start`, is out at `arrival`, and comes down from `release` to `end`.

    Attributes:
        skew: Below 1 the hand is fastest early, and above 1 late.
        falter: The share of the way at which the hand hesitates, or 0.
        extent: How much of the way it goes.
    """

    start: float
    arrival: float
    contact: float
    release: float
    end: float
    skew: float = 1.0
    falter: float = 0.0
    extent: float = 1.0
    recorded: RecordedReach | None = None

    @property
    def touched(self) -> bool:
        """Whether another hand meets it. If not, `contact` is the moment of `release`."""
        return self.release > self.contact

    def untouched(self) -> Reach:
        """Return the reach of a hand that goes down at the moment when it would have been met."""
        return replace(self, release=self.contact, end=self.end - (self.release - self.contact))

    def weight(self, times: Array) -> Array:
        """Return how far out the hand is, from 0 to `extent`."""
        out = self._share(times)
        if self.recorded:
            pace = self.recorded.pace
            out = np.interp(out, np.linspace(0, 1, len(pace)), pace)
        elif self.falter:
            knots = [0, self.falter, self.falter + 0.06, 1]
            out = PchipInterpolator([0, 0.35, 0.62, 1], knots)(out)
        else:
            # Stopping short of the cosine's flat end keeps the arrival a visible moment.
            out = (1 - np.cos(0.9 * np.pi * out**self.skew)) / (1 - np.cos(0.9 * np.pi))
        back = np.interp(times, [self.release, self.end], [0, np.pi])
        return np.asarray(self.extent * out * (1 + np.cos(back)) / 2)

    def detour(self, times: Array) -> Array:
        """Return how far a recorded hand strays from the straight line."""
        if not self.recorded:
            return np.zeros((len(times), 3))
        steps = np.linspace(0, 1, len(self.recorded.pace))
        share = self._share(times)
        return np.column_stack([np.interp(share, steps, a) for a in self.recorded.detour.T])

    def shake(self, times: Array, dice: Dice) -> Array:
        """Return the rise and fall of clasped hands."""
        since = times - self.contact
        pump = dice.style(0.012, 0.055) * np.sin(2 * np.pi * dice.style(1.6, 3.2) * since)
        if self.recorded and len(held := self.recorded.held) > RATE:
            pump = 1.5 * np.interp(since * RATE, np.arange(len(held)), held, period=len(held))
        strength = ease(since, 0, 0.25) * (1 - ease(times, self.release - 0.3, self.release))
        return np.asarray(strength * pump * self.touched)

    def _share(self, times: Array) -> Array:
        return np.asarray(np.interp(times, [self.start, self.arrival], [0, 1]))


def draw_reach(
    dice: Dice, action: str, start: float, wait: float, recorded: RecordedReach | None
) -> Reach:
    """Time one reach, in which the hand is held out for `wait` before it is met."""
    seconds, falter = dice.style(0.55, 1.3), 0.0
    if recorded:
        seconds = float(np.clip(recorded.seconds * dice.between(1, 1.4), 0.7, 1.5))
    elif dice.chance(0.2):
        seconds, falter = seconds + dice.style(0.3, 0.6), dice.style(0.3, 0.6)
    contact = start + seconds + wait
    release = contact + dice.style(*_HOLD[action])
    end = release + dice.style(0.5, 0.95)
    skew = dice.style(0.75, 1.2)
    return Reach(start, start + seconds, contact, release, end, skew, falter, recorded=recorded)


def answer(reach: Reach, dice: Dice, delay: float) -> Reach:
    """Time the partner's reach, which begins up to `delay` later and meets the first."""
    start = min(reach.start + dice.between(0, delay), reach.contact - 0.45)
    end = reach.end - dice.between(0, 0.12)
    return Reach(start, reach.contact, reach.contact, reach.release, end, dice.style(0.75, 1.2))


def meeting_height(dice: Dice, action: str, *performers: Performer) -> float:
    """Draw a height at which all of them can comfortably meet."""
    shoulders = [performer.shoulder_height for performer in performers]
    if action == "high_five":
        return min(float(np.mean(shoulders)) + dice.style(0.18, 0.4), min(shoulders) + 0.42)
    arm = min(performer.arm_length for performer in performers)
    drop = arm * (dice.style(0.28, 0.78) if action == "handshake" else dice.style(0.18, 0.65))
    return max(float(np.mean(shoulders)) - drop, max(shoulders) - 0.8 * arm)


def reach_out(
    who: Performer,
    action: str,
    reach: Reach,
    height: float,
    shake: Array,
    *,
    outward: float = 0.0,
    bearing: float = 0.0,
) -> float:
    """Add a reach, and return how far ahead the palm meets the other hand.

    The palm goes `outward` of the body's middle, and then `bearing` to the person's left.
    """
    dice, times = who.dice, who.times
    weight = reach.weight(times)
    lean = dice.style(0.0, 0.1 if action == "high_five" else 0.22)
    who.lean += lean * weight
    who.twist += (0.5 * bearing - OUTWARD[who.side] * dice.style(0.05, 0.28)) * weight
    who.glance += (bearing - who.glance) * 0.8 * weight
    who.nod += dice.between(-0.05, 0.2) * weight

    hand = Gesture(who.side, weight, UP, True, dice.style(0.0, 0.08), level=0.8)
    hand = replace(hand, aim=(1, dice.between(-0.45, 0.1), dice.around(0.3)))
    if action == "high_five":
        to_wrist = np.array([-0.035, 0, -0.07])
        hand = replace(hand, bulge=dice.style(0.02, 0.16), aim=(0.25, 0, 1), roll=-1.4, curl=0.03)
        hand = replace(hand, elbow=LOW_ELBOW)
    elif action == "hand_over":
        to_wrist = np.array([-0.11, 0, 0])
        roll, curl = dice.pick(((1.4, 0.15), (0.3, 0.6), (-1.0, 0.55)))
        hand = replace(hand, roll=roll, curl=curl, elbow=(-0.6, 0.3, -0.8))
    else:
        to_wrist = np.array([-0.075, 0.022, 0.01])
        grip = ease(times, reach.contact - 0.05, reach.contact + 0.2)
        grip = grip * (1 - ease(times, reach.release - 0.2, reach.release + 0.05))
        curl = dice.between(0, 0.25) + 0.45 * grip * reach.touched
        hand = replace(hand, curl=curl, roll=dice.around(0.45))

    rise = height + to_wrist[2] - who.shoulder_height
    span = (dice.style(0.7, 0.98) * who.arm_length) ** 2 - rise**2 - (0.16 - outward) ** 2
    ahead = np.sqrt(max(span, 0.05)) + 0.35 * lean - to_wrist[0]
    wrist = turn(UP, OUTWARD[who.side] * bearing) @ [ahead, outward, height] + to_wrist
    wrist = wrist + scaled(shake, UP) + reach.detour(times) + who.settled[0] * FORWARD
    if action == "high_five" and reach.touched:
        # The hand is cocked first, and strikes at the last moment.
        cocked = 1 - ease(times, reach.contact - 0.3, reach.contact + 0.05)
        wrist = wrist - scaled(dice.style(0.04, 0.18) * cocked, FORWARD)
    if reach.contact - reach.arrival > 0.3:
        waiting = 1 - ease(times, reach.contact - 0.3, reach.contact)
        wrist = wrist + scaled(waiting * dice.drift(times, dice.between(0.003, 0.02), 0.6), UP)
    who.gestures.append(replace(hand, wrist=wrist))
    return float(ahead)
