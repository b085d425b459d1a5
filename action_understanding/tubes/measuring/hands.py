"""Where both palms are and, for whoever stands before the camera, the shape of the raised hand.

Seen from the front, a reach hardly moves the wrist in the picture. What shows it is the hand: it
grows, and turns its fingers to the camera. The hand's shape also tells a greeting from a gift.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from action_understanding.body import (
    ACROSS,
    ALONG,
    CURL,
    HAND_WIDTH,
    PALM,
    RAISED,
    SCALE,
    SEEN,
    THUMB,
    WRISTS,
    lifts,
    stands_before_camera,
    torso_length,
)
from action_understanding.networks.picture import Cut, mapped, square
from action_understanding.records import Floats

if TYPE_CHECKING:
    from action_understanding.networks.network import Network
    from action_understanding.networks.picture import Picture
    from action_understanding.tubes.measuring.pose import Pose

FOUND = 0.5
_KNUCKLES, _TIPS = [5, 9, 13, 17], [8, 12, 16, 20]


@dataclass(frozen=True)
class _Followed:
    """The hand that was measured last, and how to crop it again if it was found."""

    actor_id: int
    side: int
    shift: Floats | None = None
    size: float = 0.0
    angle: float = 0.0


class HandReader:
    """Gives each person's `hands` vector. It runs the network on one hand of one person."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._followed: _Followed | None = None

    def describe(self, picture: Picture, people: Sequence[tuple[int, Pose]]) -> list[Floats]:
        """Return (2, HAND_WIDTH) for each id and pose, flattened."""
        hands = np.zeros((len(people), 2, HAND_WIDTH), np.float32)
        for row, (_, pose) in zip(hands, people, strict=True):
            row[:, PALM] = pose.palms - pose.keypoints[WRISTS, :2]
        width = picture.image.shape[1]
        near = [
            i for i, (_, pose) in enumerate(people) if stands_before_camera(pose.keypoints, width)
        ]
        last, self._followed = self._followed, None
        if near:
            index = max(near, key=lambda i: _claim(*people[i], last))
            actor_id, pose = people[index]
            last = last if last and last.actor_id == actor_id else None
            self._measure(picture, actor_id, pose, last, hands[index])
        return list(hands.reshape(len(people), 2 * HAND_WIDTH))

    def _measure(
        self, picture: Picture, actor_id: int, pose: Pose, last: _Followed | None, hands: Floats
    ) -> None:
        torso = float(torso_length(pose.keypoints))
        raised = -pose.palms[:, 1] / torso - pose.pose_3d[WRISTS, 2]
        if last:
            raised[last.side] += 0.03
        side = int(raised.argmax())
        palm = pose.palms[side]
        if not ((palm > 0) & (palm < picture.image.shape[1::-1])).all():
            return
        if last and last.side == side and last.shift is not None:
            crop = (palm + last.shift, last.size, last.angle)
        else:
            crop = (palm, 0.9 * torso, _upright(hands[side, PALM]))
        to_image = square(*crop, self._network.size[0])
        (seen,), ((presence,),), (world,) = self._network.on_cuts(picture, [Cut(to_image)])
        self._followed = _Followed(actor_id, side)
        hands[side, SEEN] = presence
        if presence < FOUND:
            return

        points = mapped(seen.reshape(21, 3)[:, :2], to_image)
        shape = world.reshape(21, 3)
        shape[:, :2] = shape[:, :2] @ to_image[:, :2].T / np.hypot(*to_image[0, :2])
        along = shape[_KNUCKLES].mean(axis=0) - shape[0]
        across = shape[5] - shape[17]
        length = np.linalg.norm(along) + 1e-6
        hand = hands[side]
        hand[PALM] = (points[0] + 3 * points[9]) / 4 - pose.keypoints[WRISTS, :2][side]
        hand[SCALE] = points.std(axis=0).sum() / (shape[:, :2].std(axis=0).sum() + 1e-6)
        hand[ALONG], hand[ACROSS] = along / length, across / (np.linalg.norm(across) + 1e-6)
        hand[CURL] = 2 - np.linalg.norm(shape[_TIPS] - shape[0], axis=1).mean() / length
        hand[THUMB] = np.linalg.norm(shape[4] - shape[8]) / length

        low, high = points.min(axis=0), points.max(axis=0)
        shift = ((low + high) / 2 - palm).clip(-0.3 * torso, 0.3 * torso)
        size = float(np.clip(2.2 * (high - low).max(), 0.6 * torso, 1.6 * torso))
        self._followed = _Followed(actor_id, side, shift, size, _upright(points[9] - points[0]))


def _claim(actor_id: int, pose: Pose, last: _Followed | None) -> float:
    """Rank those who stand near. A hand that is out counts most, and then being nearer."""
    lift = min(float(lifts(pose.keypoints, pose.pose_3d).max()), 2 * RAISED)
    return (
        lift
        * float(torso_length(pose.keypoints))
        * (1.15 if last and last.actor_id == actor_id else 1)
    )


def _upright(direction: Floats) -> float:
    """Return the turn of a crop in which that direction points up."""
    return math.atan2(direction[0], -direction[1])
