"""A rigged human from the Anny body model, and its skinning."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

from recipes.scenes.geometry import Array


@dataclass(frozen=True)
class Build:
    """A body's shape. All but `height` are Anny's phenotypes, from 0 to 1; gender 0 is male."""

    height: float
    gender: float
    age: float = 0.75
    muscle: float = 0.5
    weight: float = 0.5


@dataclass(frozen=True)
class Pose:
    """Rotations away from the rest pose, by bone name. A bone with none follows its parent."""

    root: Array
    absolute: dict[str, Array] = field(default_factory=dict)
    relative: dict[str, Array] = field(default_factory=dict)
    """Applied before the parent's rotation, so their axes are those of the rest pose."""


@dataclass(frozen=True)
class Body:
    """A mesh and its skeleton at rest, standing on the floor. Parents precede their children."""

    vertices: Array
    faces: Array
    weights: Array
    """Shape (vertices, bones); each row sums to one."""
    bones: list[str]
    parents: list[int]
    joints: Array

    def joint(self, bone: str) -> Array:
        """Return where a bone begins at rest."""
        return np.asarray(self.joints[self.bones.index(bone)])

    def influence(self, *prefixes: str) -> Array:
        """Return each vertex's total weight on the bones whose names begin with a prefix."""
        return np.asarray(self.weights[:, [b.startswith(prefixes) for b in self.bones]].sum(axis=1))

    def locate(self, pose: Pose, bone: str) -> Array:
        """Return where a bone begins in a pose."""
        return self._articulate(pose, self.bones.index(bone) + 1)[1][-1]

    def skin(self, pose: Pose) -> Array:
        """Return the posed vertices, by linear blend skinning."""
        turns, places = self._articulate(pose, len(self.bones))
        rotations = np.stack(turns, axis=-3)
        shifts = np.stack(places, axis=-2) - np.einsum("...bij,bj->...bi", rotations, self.joints)
        transforms = np.concatenate([rotations, shifts[..., None]], axis=-1).astype(np.float32)
        blended = self.weights @ transforms.reshape(*shifts.shape[:-1], 12)
        blended = blended.reshape(*blended.shape[:-1], 3, 4)
        turned = sum(blended[..., axis] * self.vertices[:, axis, None] for axis in range(3))
        return np.asarray(turned + blended[..., 3])

    def _articulate(self, pose: Pose, count: int) -> tuple[list[Array], list[Array]]:
        """Return the rotations and positions of the first `count` bones."""
        rotations: list[Array] = []
        positions: list[Array] = []
        for index, (bone, parent) in enumerate(zip(self.bones[:count], self.parents, strict=False)):
            rotation, position = np.eye(3), pose.root
            if parent >= 0:
                rotation = rotations[parent]
                position = positions[parent] + rotation @ (self.joints[index] - self.joints[parent])
            rotation = pose.absolute.get(bone, rotation)
            if bone in pose.relative:
                rotation = rotation @ pose.relative[bone]
            rotations.append(np.broadcast_to(rotation, (*pose.root.shape, 3)))
            positions.append(position)
        return rotations, positions


@cache
def _anny() -> Any:
    # Imported late: it loads torch, and the rest of the package works on any `Body`.
    import anny

    return anny.Anny(skinning_method="lbs")


def make_body(build: Build) -> Body:
    """Shape an unclothed body."""
    model = _anny()
    phenotypes = {name: value for name, value in vars(build).items() if name != "height"}
    rest = model(phenotype_kwargs=phenotypes)
    # Anny faces -y.
    axes = np.array([[0, 1, 0], [-1, 0, 0], [0, 0, 1]])
    vertices = rest["rest_vertices"][0].numpy() @ axes
    joints = rest["rest_bone_heads"][0].numpy() @ axes
    origin = np.array([joints[0, 0], 0, vertices[:, 2].min()])
    scale = build.height / np.ptp(vertices[:, 2])
    weights = np.zeros((len(vertices), len(joints)), np.float32)
    entries = (np.arange(len(vertices))[:, None], model.vertex_bone_indices.numpy())
    np.add.at(weights, entries, model.vertex_bone_weights.numpy())
    return Body(
        vertices=(vertices - origin) * scale,
        faces=model.faces.numpy(),
        weights=weights,
        bones=list(model.bone_labels),
        parents=[int(parent) for parent in model.bone_parents],
        joints=(joints - origin) * scale,
    )
