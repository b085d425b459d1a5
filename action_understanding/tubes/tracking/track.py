"""What is remembered of one person between frames."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from action_understanding.body import stands_before_camera
from action_understanding.boxes import intersection
from action_understanding.records import Floats
from action_understanding.tubes.measuring.pose import Crop, Pose

if TYPE_CHECKING:
    from action_understanding.networks.picture import Picture
    from action_understanding.tubes.tracking.linking import BoxMotion

OTHER_CLOTHES = 25.0
"""The mean difference in 8-bit levels at which clothes start to look like someone else's."""

PARTING_SECONDS = 1.0
"""How long after two people part their ids may still be put right by their clothes."""

STILL_SECONDS = 1.0
STILL_SHARE = 0.05
"""Someone is still once no keypoint has strayed by this share of the crop's side for a while."""


@dataclass(eq=False)
class Track:
    """One person. `pose` is the last one accepted, and `motion.stamp` is when."""

    actor_id: int
    pose: Pose
    motion: BoxMotion
    usual_colours: Floats
    side: float
    lost: bool = False
    unconfirmed: float = 0
    crowded_at: float = -math.inf
    settled: tuple[float, Floats] | None = None

    def may_rest(self, frame: Picture, interval: float) -> bool:
        """Tell whether to skip this pose: every second one, if they are still, clear and far."""
        stamp = frame.stamp
        return (
            self.settled is not None
            and stamp - max(self.settled[0], self.crowded_at) >= STILL_SECONDS
            and stamp - self.motion.stamp < 1.5 * interval
            and not stands_before_camera(self.pose.keypoints, frame.image.shape[1])
        )

    def next_crop(self, stamp: float, others: list[Pose]) -> Crop:
        """Return where to look at `stamp`, given everyone else who is followed."""
        middle = self.pose.crop.middle + 0.5 * self.motion.shift(stamp)
        square = np.hstack([middle - self.side / 2, middle + self.side / 2])
        neighbours = [pose for pose in others if intersection(pose.box, square) > 0]
        angle = self.pose.crop.angle * (0.5 if neighbours else 1)
        return Crop(middle, self.side, angle, self.pose, neighbours)

    def accept(self, pose: Pose, stamp: float, seconds: float) -> None:
        """Take a pose as this person's. The crop's size follows it with a lag of `seconds`."""
        self.side -= math.expm1((self.motion.stamp - stamp) / seconds) * (
            pose.crop.side - self.side
        )
        self.pose, self.lost = pose, False
        self.motion.update(pose.box, stamp)
        if self.settled:
            strayed = np.abs(pose.keypoints - self.settled[1])[:, :2] * pose.keypoints[:, 2:]
            if strayed.max() < STILL_SHARE * self.side:
                return
        self.settled = (stamp, pose.keypoints)

    def is_gone(self, stamp: float, occlusion_time: float) -> bool:
        """Tell whether to give up. Time spent behind another person counts half."""
        unseen = stamp - self.motion.stamp
        hidden = max(self.crowded_at - self.motion.stamp, 0)
        return self.lost and unseen - hidden / 2 > occlusion_time

    def unlikeness(self, pose: Pose) -> float:
        """Return how far a pose's clothes are from this person's, where 1 is doubtful."""
        return float(np.abs(pose.colours - self.usual_colours).mean()) / OTHER_CLOTHES

    def walked_off_as(self, strangers: list[Pose], stamp: float) -> bool:
        """Tell whether, out of a huddle, it follows the wrong person while its own walks off."""
        return stamp - self.crowded_at < PARTING_SECONDS and any(
            plainly_less(self.unlikeness(pose), self.unlikeness(self.pose)) for pose in strangers
        )


def plainly_less(unlikeness: float, current: float) -> bool:
    """Tell whether other clothes fit so much better that an id should move to them."""
    return unlikeness < 0.7 * current - 0.15
