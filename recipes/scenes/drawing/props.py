"""Everything in a scene that is neither a person nor the room, made of rounded rods."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from recipes.scenes.dice import Dice
from recipes.scenes.geometry import UP, Array, Colour, basis, mix, unit
from recipes.scenes.people.clothes import Paint

_SIDES = 10
_ALONG = np.r_[0, 0.02, np.linspace(0.08, 0.92, 9), 0.98, 1]
_GIRTH = np.r_[0, 0.75, np.ones(9), 0.75, 0]
_LAYERS = 7
"""As many as a dressed body has, so that both can be drawn together."""


@dataclass(frozen=True)
class Mesh:
    """A painted surface whose vertices have the shape (frames, vertices, 3)."""

    vertices: Array
    faces: Array
    paint: Paint


def rod(tail: Array, tip: Array, radii: tuple[float, float], colour: Colour) -> Mesh:
    """Return a rod between two moving points. The first radius is the more upright one."""
    angles = np.arange(_SIDES) * 2 * np.pi / _SIDES
    ring = np.column_stack([np.cos(angles), np.sin(angles)]) * radii
    across = basis(tip - tail, np.array([0.01, 0.02, 1]))[..., 1:]
    rims = np.einsum("fij,r,sj->frsi", across, _GIRTH, ring)
    vertices = mix(tail[:, None], tip[:, None], _ALONG)[:, :, None] + rims
    grid = np.arange(len(_ALONG) * _SIDES).reshape(-1, _SIDES)
    beside = np.roll(grid, -1, axis=1)
    halves = [(grid[:-1], beside[:-1], beside[1:]), (grid[:-1], beside[1:], grid[1:])]
    faces = np.vstack([np.stack(half, axis=-1).reshape(-1, 3) for half in halves])
    paint = Paint(np.full((_LAYERS, 3), colour, np.float32), np.ones((grid.size, _LAYERS)))
    return Mesh(vertices.reshape(len(tail), -1, 3).astype(np.float32), faces, paint)


def small_object(centre: Array, dice: Dice) -> Mesh:
    """Return something that fits in a hand: a bottle, a card, a ball, a pen or the like."""
    length, width = dice.between(0.07, 0.24), dice.between(0.015, 0.06)
    half = length / 2 * unit(np.array([dice.around(0.8), dice.around(0.5), dice.between(0.1, 1)]))
    radii = (width * dice.pick((0.2, 1, 1)), width)
    mesh = rod(centre - half, centre + half, radii, dice.colour(20, 240, dice.pick((10, 110))))
    # A label or a cap, in the topmost layer.
    mesh.paint.colours[-1] = dice.colour(20, 240, 110)
    mesh.paint.cover[dice.pick(range(mesh.paint.cover.shape[0])) :, -1] = -1
    return mesh


def robot_arm(elbow: Array, palm: Array, colour: Colour) -> list[Mesh]:
    """Return a forearm from a fixed elbow, with a hand and a thumb."""
    along = unit(palm - elbow)
    wrist, dark = palm - 0.07 * along, (58, 60, 66)
    return [
        rod(np.broadcast_to(elbow, palm.shape), wrist, (0.034, 0.034), colour),
        rod(wrist - 0.02 * along, palm + 0.08 * along, (0.042, 0.018), dark),
        rod(wrist + 0.02 * UP, palm + 0.02 * along + 0.065 * UP, (0.012, 0.012), dark),
    ]
