"""Clothes, shoes, hair and a face, made by swelling and painting regions of a bare body."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import coo_array
from scipy.spatial import ConvexHull

from recipes.scenes.geometry import Array, Colour, unit, vertex_normals
from recipes.scenes.people.body import Body

_ARM_BONES = ("upperarm", "lowerarm", "wrist", "finger", "metacarpal")


@dataclass(frozen=True)
class Outfit:
    """How a person looks."""

    skin: Colour
    hair: Colour
    shirt: Colour
    trousers: Colour
    shoes: Colour
    sleeve: float
    """How far a sleeve reaches, from 0 at the shoulder to 1 at the wrist."""
    hair_length: float
    """How far below the eyes the hair ends at the back of the head."""


@dataclass(frozen=True)
class Paint:
    """Layers of colour, of which the last that covers a point shows."""

    colours: Array
    """Shape (layers, 3)."""
    cover: Array
    """Shape (vertices, layers), positive inside a layer. Interpolated, it gives clean hems."""

    def top_layer(self) -> Array:
        """Return the layer that shows at each vertex."""
        return np.asarray(len(self.colours) - 1 - np.argmax(self.cover[:, ::-1] > 0, axis=1))


def dress(body: Body, outfit: Outfit) -> tuple[Body, Paint]:
    """Return the body with the bulk of its outfit, and the outfit's colours."""
    height = body.vertices[:, 2]
    waist = body.joint("root")[2] + 0.02
    shoes = body.joint("foot.L")[2] + 0.015 - height
    trousers = np.minimum(waist + 0.03 - height, 0.02 - shoes)
    trousers[body.influence(*_ARM_BONES) > 0.5] = -1
    shirt = _shirt(body, outfit.sleeve, waist)
    hair = _hair(body, outfit.hair_length)

    # A shirt hangs from the chest and does not follow the hollows around it.
    trunk = body.influence("spine", "root", "pelvis")
    chest = np.clip(1.5 - np.abs(height - body.joint("spine01")[2]) / 0.1, 0, 1)
    vertices = _smooth(body.vertices, body.faces, chest * (trunk > 0.6), rounds=120)
    torso = (shirt > 0) & (trunk > 0.3)
    drape = np.clip(2 * trunk[torso] - 0.6, 0, 1)[:, None]
    vertices[torso] += drape * (_wrap(vertices[torso]) - vertices[torso])

    below_knee = np.clip(1 - height / body.joint("lowerleg01.L")[2], 0, 1)
    for cover, thickness, rounds in (
        (trousers, 0.012 + 0.022 * below_knee, 12),
        (shirt, 0.015, 14),
        (hair, 0.018, 4),
    ):
        inside = np.clip(cover / 0.015, 0, 1)
        vertices = _smooth(vertices, body.faces, inside, rounds)
        vertices = vertices + vertex_normals(vertices, body.faces) * (inside * thickness)[:, None]
    for side in (1, -1):
        foot = (shoes > 0.02) & (vertices[:, 1] * side > 0)
        shoe = _wrap(vertices[foot])
        vertices[foot] = shoe + (shoe - shoe.mean(axis=0)) * [0.04, 0.1, 0.0]

    lips = (0.85 * outfit.skin[0], 0.62 * outfit.skin[1], 0.68 * outfit.skin[2])
    layers = [
        (outfit.skin, np.ones_like(height)),
        (lips, _patch(body, (0.0, -0.071), (0.024, 0.008))),
        ((40, 32, 30), _patch(body, (0.031, 0.0), (0.013, 0.006))),
        (outfit.hair, np.maximum(hair, _patch(body, (0.034, 0.018), (0.024, 0.005)))),
        (outfit.shoes, shoes),
        (outfit.trousers, trousers),
        (outfit.shirt, shirt),
    ]
    colours, covers = zip(*layers, strict=True)
    paint = Paint(np.array(colours, np.float32), np.column_stack(covers).astype(np.float32))
    return replace(body, vertices=vertices), paint


def _shirt(body: Body, sleeve: float, waist: float) -> Array:
    mirrored = body.vertices.copy()
    mirrored[:, 1] = np.abs(mirrored[:, 1])
    shoulder = body.joint("upperarm01.L")
    arm = body.joint("wrist.L") - shoulder
    cuff = sleeve * np.linalg.norm(arm) - (mirrored - shoulder) @ unit(arm)
    on_arm = body.influence(*_ARM_BONES) > 0.5
    forward, sideways, up = (mirrored - body.joint("neck01")).T
    collar = -0.005 - up - 0.45 * forward + np.clip(sideways - 0.05, 0, 0.03) * (up < 0.02)
    return np.asarray(np.where(on_arm, cuff, np.minimum(collar, mirrored[:, 2] - waist)))


def _hair(body: Body, length: float) -> Array:
    forward, _, up = (body.vertices - body.joint("eye.L")).T
    hairline = np.interp(
        forward, [-0.125, -0.09, -0.05, -0.025, 0.0], [-length, 0.008, 0.005, 0.04, 0.055]
    )
    return np.asarray(up - hairline)


def _patch(body: Body, centre: tuple[float, float], radii: tuple[float, float]) -> Array:
    """Cover an ellipse on each half of the face, placed sideways and up from between the eyes."""
    eye = body.joint("eye.L")
    forward, sideways, up = body.vertices.T
    offsets = (np.column_stack([np.abs(sideways), up - eye[2]]) - centre) / radii
    return np.asarray(
        np.minimum(0.01 * (1 - np.linalg.norm(offsets, axis=1)), forward - eye[0] + 0.02)
    )


def _smooth(vertices: Array, faces: Array, strength: Array, rounds: int) -> Array:
    """Pull vertices towards their neighbours, as cloth hides the anatomy under it."""
    edges = (faces.ravel(), np.roll(faces, 1, axis=1).ravel())
    neighbours = coo_array((np.ones(faces.size), edges)).tocsr()
    counts = neighbours.sum(axis=1)[:, None]
    for _ in range(rounds):
        vertices = vertices + 0.5 * strength[:, None] * (neighbours @ vertices / counts - vertices)
    return vertices


def _wrap(points: Array) -> Array:
    """Push points out to their convex hull, as if cloth or leather were stretched over them."""
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    rays = points - centre
    planes = ConvexHull(rays).equations
    share = (rays @ planes[:, :3].T / -planes[:, 3]).max(axis=1)
    return np.asarray(centre + rays / share[:, None])
