"""Measures the named vectors that the models ask for, each at a rate that suits it."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from action_understanding.body import ATTENTION_MAP, NOSE
from action_understanding.boxes import centre, extent
from action_understanding.networks.catalogue import BACKBONE, FACE, IRIS, NetworkName, Role
from action_understanding.networks.network import Network
from action_understanding.records import Floats, Observation
from action_understanding.tubes.measuring.appearance import (
    describe_appearance,
    mean_pool,
    scene_cells,
)
from action_understanding.tubes.measuring.expression import ExpressionReader
from action_understanding.tubes.measuring.face import (
    direction_by_keypoints,
    facial_actions,
    find_faces,
    turn_of_eyes,
)
from action_understanding.tubes.measuring.holding import HoldingReader

if TYPE_CHECKING:
    from action_understanding.networks.picture import Picture

CUE_SECONDS = 0.19
"""Just under the intent stage's step."""

SCENE_SECONDS = 0.95
MOST_FACES = 4
CONE = 12.0
"""The sharpness of the cone around a gaze, which halves 20 degrees aside."""

FROM_KEYPOINTS, FROM_MESH, FROM_EYES = 1, 2, 3
"""The fourth value of `gaze`."""

_OF_CELLS = {"appearance", "attention", "scene", "looks"}
_READ_WITH = {
    FACE: {"gaze", "attention", "expression", "facial_actions"},
    IRIS: {"gaze", "attention"},
    BACKBONE: {*_OF_CELLS, "holding"},
}
_CELL_MIDDLES = (np.indices(ATTENTION_MAP[::-1]).T + 0.5) / ATTENTION_MAP[::-1]


def networks_for(wanted: Collection[str]) -> list[NetworkName]:
    """Return the networks that these vectors are read with."""
    return [name for name, vectors in _READ_WITH.items() if vectors.intersection(wanted)]


class CueReader:
    """Reads the wanted vectors with the `networks_for` them. A vector that is unread is absent.

    Attributes:
        of_scene: The newest vectors of the whole picture.
    """

    def __init__(self, wanted: Collection[str], networks: Mapping[Role, Network]) -> None:
        self._wanted = set(wanted)
        self._mesh, self._iris = networks.get("face"), networks.get("iris")
        self._backbone = networks.get("backbone")
        self._expression = (
            ExpressionReader(self._mesh) if self._mesh and "expression" in wanted else None
        )
        self._holding = (
            HoldingReader(self._backbone) if self._backbone and "holding" in wanted else None
        )
        self.reset()

    def reset(self) -> None:
        """Forget what was measured."""
        self.of_scene: dict[str, Floats] = {}
        self._held: dict[int, dict[str, Floats]] = {}
        self._cues_at = self._scene_at = -math.inf
        self._cells = np.zeros((*ATTENTION_MAP, 1), np.float32)
        if self._holding:
            self._holding.reset()

    def describe(self, picture: Picture, actors: Sequence[Observation]) -> list[dict[str, Floats]]:
        """Return each actor's vectors, measuring those that are due."""
        if not (actors and self._wanted):
            return [{} for _ in actors]
        stamp, appearance = picture.stamp, "appearance" in self._wanted
        due = appearance or stamp - self._scene_at >= SCENE_SECONDS
        if self._backbone and due and self._wanted & _OF_CELLS:
            self._scene_at, self._cells = stamp, scene_cells(self._backbone, picture)
            if "scene" in self._wanted:
                self.of_scene = {"scene": mean_pool(self._cells, np.ones(ATTENTION_MAP))}
        if stamp - self._cues_at >= CUE_SECONDS:
            self._cues_at, self._held = stamp, self._measure(picture, actors)
        vectors = [dict(self._held.get(actor.actor_id, {})) for actor in actors]
        for actor, own in zip(actors, vectors if appearance else (), strict=False):
            region = actor.box / (picture.image.shape[1::-1] * 2)
            own["appearance"] = describe_appearance(self._cells, region)
        if self._holding:
            for own, holding in zip(vectors, self._holding.describe(picture, actors), strict=True):
                own["holding"] = holding
        return vectors

    def _measure(
        self, picture: Picture, actors: Sequence[Observation]
    ) -> dict[int, dict[str, Floats]]:
        size = np.array(picture.image.shape[1::-1])
        faces = {}
        if self._mesh:
            nearest = sorted(actors, key=lambda actor: actor.box[1] - actor.box[3])[:MOST_FACES]
            found = find_faces(self._mesh, picture, [actor.keypoints for actor in nearest])
            faces = {actor.actor_id: face for actor, face in zip(nearest, found, strict=True)}
        measured = {}
        for actor in actors:
            face = faces.get(actor.actor_id)
            gaze = [*direction_by_keypoints(actor.keypoints), FROM_KEYPOINTS]
            vectors = {}
            if face:
                eyes = turn_of_eyes(self._iris, picture, face) if self._iris else None
                gaze = [*face.direction(eyes), FROM_MESH if eyes is None else FROM_EYES]
                if "facial_actions" in self._wanted:
                    vectors["facial_actions"] = facial_actions(face)
                if self._expression:
                    vectors["expression"] = self._expression.scores(picture, face)
            vectors["gaze"] = np.array(gaze, np.float32)
            if "attention" in self._wanted:
                heat = attention_map(actor.keypoints[NOSE, :2], vectors["gaze"][:3], size)
                vectors["attention"] = np.hstack([mean_pool(self._cells, heat), heat.ravel()])
            if "looks" in self._wanted:
                apart = (_CELL_MIDDLES * size - centre(actor.box)) / (extent(actor.box) + size / 10)
                vectors["looks"] = mean_pool(self._cells, np.exp(-6 * (apart**2).sum(axis=-1)))
            measured[actor.actor_id] = {k: v for k, v in vectors.items() if k in self._wanted}
        return measured


def attention_map(head: Floats, gaze: Floats, size: Floats) -> Floats:
    """Return how likely each cell of the picture is to be looked at, as `ATTENTION_MAP`.

    The cells sum to less than 1 by the chance that the gaze leaves the picture past the camera.
    """
    rays = _CELL_MIDDLES * size - head
    sideways = math.hypot(*gaze[:2]) + 1e-6
    cosines = rays @ gaze[:2] / (np.linalg.norm(rays, axis=-1) + 1e-6) / sideways
    cone = np.exp(CONE * (cosines - 1))
    return np.asarray(min(sideways, 1) ** 2 * cone / max(cone.sum(), 1), np.float32)
