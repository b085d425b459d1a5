"""Whether a hand that is out has something in it, by a linear probe on the backbone's features."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from action_understanding.body import RAISED, body_frame, lifts, palm_pixels
from action_understanding.model_file import ModelFile
from action_understanding.networks.picture import Cut, Picture
from action_understanding.records import Floats, Observation

if TYPE_CHECKING:
    from action_understanding.networks.network import Network

SHIPPED_NAME = "objects"
HAND_SECONDS, ANY_SECONDS = 0.25, 0.1
"""The least time between two looks at one hand, and at any."""

CROP_TORSOS = 0.9
"""The height of what is cut out around a palm."""


@dataclass(frozen=True)
class _Look:
    stamp: float
    side: int
    logit: float


class HoldingReader:
    """Looks at one raised hand at a time. `network` is the backbone."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._probe = ModelFile.load(SHIPPED_NAME, "holding").weights
        self.reset()

    def reset(self) -> None:
        """Forget what was seen."""
        self._looks: dict[int, _Look] = {}
        self._looked_at = -math.inf

    def describe(self, picture: Picture, actors: Sequence[Observation]) -> list[Floats]:
        """Return (2,) for each actor's hands: from -1 (empty) to 1 (holding), and 0 if unknown."""
        raised = {a.actor_id: side for a in actors if (side := raised_hand(picture, a)) is not None}
        self._looks = {i: look for i, look in self._looks.items() if raised.get(i) == look.side}
        stamps = [
            (self._looks[a.actor_id].stamp if a.actor_id in self._looks else -math.inf, index)
            for index, a in enumerate(actors)
            if a.actor_id in raised
        ]
        stamp, index = min(stamps, default=(math.inf, 0))
        if picture.stamp >= max(stamp + HAND_SECONDS, self._looked_at + ANY_SECONDS):
            self._look(picture, actors[index], raised[actors[index].actor_id])
        vectors = np.zeros((len(actors), 2), np.float32)
        for vector, actor in zip(vectors, actors, strict=True):
            if look := self._looks.get(actor.actor_id):
                vector[look.side] = math.tanh(look.logit / 2)
        return list(vectors)

    def _look(self, picture: Picture, actor: Observation, side: int) -> None:
        features = describe_hand(self._network, picture, actor, side)
        logit = float(features @ self._probe["weight"] + self._probe["bias"][0])
        if last := self._looks.get(actor.actor_id):
            logit = (logit + last.logit) / 2
        self._looks[actor.actor_id] = _Look(picture.stamp, side, logit)
        self._looked_at = picture.stamp


def raised_hand(picture: Picture, actor: Observation) -> int | None:
    """Return the side of the hand that is furthest out, if it is out and in the picture."""
    lifted = lifts(actor.keypoints, actor.pose_3d)
    side = int(lifted.argmax())
    if lifted[side] < RAISED:
        return None
    palm = palm_pixels(actor)[side]
    return side if ((palm > 0) & (palm < picture.image.shape[1::-1])).all() else None


def describe_hand(network: Network, picture: Picture, actor: Observation, side: int) -> Floats:
    """Return the backbone's mean features around one palm."""
    height, width = network.size
    scale = CROP_TORSOS * float(body_frame(actor.keypoints)[1]) / height
    x, y = palm_pixels(actor)[side] - scale * np.array([width, height]) / 2
    (cells,) = network.on_cuts(picture, [Cut(np.array([[scale, 0, x], [0, scale, y]]))])
    return np.asarray(np.sqrt(cells[0, :, 1:-1, 2:-2].clip(0).mean(axis=(1, 2))))
