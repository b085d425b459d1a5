"""What is remembered of one person between frames, and how well a pose suits them."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from enum import Enum

import numpy as np

from action_understanding.networks.picture import Picture
from action_understanding.records import Floats, Pixels
from action_understanding.tubes.measuring.pose import Crop, Pose
from action_understanding.tubes.tracking.rest import look_of

PLACE, DRIFT = 0.03, 0.2
"""How far the trunk strays from where it is expected, in crop sides: at once, and in a second."""

SIZE, CLOTHES = 0.12, 10.0
"""How far the logarithm of the size strays, and the clothes' colours in 8-bit levels."""

KNOWN_POSES = 8
"""Poses in plain view, after which someone is believed to be there while unseen."""

FREEDOM = 5
"""Of the Student distributions of place, size and clothes."""

GATE = 6.0
"""The `cost` above which a pose is someone else's."""

MIXED_UP, PARTING_SECONDS = 0.3, 1.0
"""After two people touch, their places may be wrong by this many crop sides for this long. Their
clothes then decide who is who."""

WALKING = 0.2
"""The least speed of someone who is on their way, in crop sides a second."""

MOTION_SECONDS, COAST_SECONDS, CLOTHES_SECONDS = 0.3, 1.5, 1.5
"""Lags: of the speed and the size, of slowing down while unseen, and of the usual colours."""


class State(Enum):
    """Whether someone is seen. Those in the first three states are reported."""

    FOLLOWED = "their pose is being measured"
    MISSED = "it has just failed"
    HIDDEN = "they stand behind someone else"
    PASSING = "they are somewhere behind someone else, and are still looked for"
    LOST = "only the detector can bring them back"


@dataclass(eq=False)
class Track:
    """One person.

    Attributes:
        pose: The last one measured, at the time `seen`.
        side: Of their crop, steadied.
        colours: Of their clothes while they stood clear of others.
        unconfirmed: Detections in a row that have missed them in plain view.
        touched: When they last stood level with someone and overlapped them.
        covered: When they were last expected in someone's way, while unseen.
        samples: How many poses `colours` is made of.
        look: Their pixels at `seen`, if they may rest while those stay the same.
    """

    actor_id: int
    pose: Pose
    seen: float
    side: float
    colours: Floats
    velocity: Floats = field(default_factory=lambda: np.zeros(2))
    state: State = State.FOLLOWED
    unconfirmed: int = 0
    touched: float = -math.inf
    covered: float = -math.inf
    samples: int = 0
    look: Pixels | None = None

    @property
    def walks(self) -> bool:
        """Whether they were on their way when last seen."""
        return math.hypot(*self.velocity) >= WALKING * self.side

    @property
    def is_known(self) -> bool:
        """Whether they have been in plain view for longer than a pose made of two people lasts."""
        return self.samples >= KNOWN_POSES

    def is_entangled(self, stamp: float) -> bool:
        """Tell whether they touch someone, or have only just parted."""
        return stamp - self.touched < PARTING_SECONDS

    def shift(self, stamp: float) -> Floats:
        """Return how far they are expected to have moved by `stamp`, in x and y."""
        lag = COAST_SECONDS if self.walks else MOTION_SECONDS
        return self.velocity * lag * -math.expm1((self.seen - stamp) / lag)

    def expected(self, stamp: float) -> Pose:
        """Return the last pose, carried on to `stamp` unless they are followed."""
        return self.pose if self.state is State.FOLLOWED else self.pose.moved(self.shift(stamp))

    def cost(self, pose: Pose, stamp: float) -> float:
        """Return how unlike a pose is to this person, in place, size and clothes.

        It is a negative log-likelihood with heavy tails, so that no one cue decides alone.
        """
        unseen = stamp - self.seen
        spread = PLACE + DRIFT * unseen
        doubt = MIXED_UP * self.is_entangled(stamp)
        off = math.dist(pose.trunk, self.pose.trunk + self.shift(stamp)) / self.side
        errors = (
            off / (spread + doubt),
            math.log(pose.crop.side / self.side) / (SIZE * (1 + unseen / 2)),
            self.unlikeness(pose),
        )
        tails = sum(math.log1p(error**2 / FREEDOM) for error in errors) * (FREEDOM + 1) / 2
        return tails + math.log(spread / PLACE)

    def unlikeness(self, pose: Pose) -> float:
        """Return how far a pose's clothes are from theirs, where 1 is usual."""
        return float(np.abs(pose.colours - self.colours).mean()) / CLOTHES

    def has_slid_off(self, pose: Pose) -> bool:
        """Tell whether a pose has their usual size and clothes, and their own pose another size."""
        own, other = (abs(math.log(p.crop.side / self.side)) for p in (self.pose, pose))
        return other < SIZE < own and self.unlikeness(pose) < 1

    def next_crop(self, stamp: float, others: list[Pose]) -> Crop:
        """Return where to look at `stamp`, given everyone else who is followed."""
        middle, half = self.pose.crop.middle + self.shift(stamp), self.side / 2
        neighbours = [
            pose
            for pose in others
            if (pose.box[:2] < middle + half).all() and (pose.box[2:] > middle - half).all()
        ]
        angle = self.pose.crop.angle * (0.5 if neighbours else 1)
        return Crop(middle, self.side, angle, self.expected(stamp), neighbours)

    def accept(self, pose: Pose, picture: Picture, *, clear: bool) -> None:
        """Take a pose as theirs. Unless it is `clear` of others, it may be mixed with one."""
        elapsed = picture.stamp - self.seen
        gain = -math.expm1(-elapsed / MOTION_SECONDS)
        if elapsed > 0:
            self.velocity += (
                gain
                * (1 if clear else 0.5)
                * ((pose.trunk - self.pose.trunk) / elapsed - self.velocity)
            )
        slow = -math.expm1(-elapsed / CLOTHES_SECONDS)
        self.side += (gain if clear else slow) * (pose.crop.side - self.side)
        self.samples += clear
        self.colours = self.colours + clear * max(slow, 1 / (self.samples + 1)) * (
            pose.colours - self.colours
        )
        self.pose, self.seen, self.state = pose, picture.stamp, State.FOLLOWED
        self.look = look_of(picture, pose)
