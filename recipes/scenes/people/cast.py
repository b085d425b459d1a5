"""Each split's people: bodies made light enough to draw quickly, and their changing clothes."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.sparse import coo_array

from recipes.scenes.dice import Dice
from recipes.scenes.geometry import mix, vertex_normals
from recipes.scenes.people.body import Body, Build, make_body
from recipes.scenes.people.clothes import Outfit, Paint, dress

PAIRS = {"train": 24, "test": 8}
"""People appear only with their own partner, so that a split by group never divides a body."""

_BODY_KEY = 1
_CHILDREN = 12
"""In each split. They are numbered after the adults."""


@dataclass(frozen=True)
class Person:
    """A dressed body."""

    name: str
    body: Body
    paint: Paint


def draw_pair(dice: Dice, *, children: bool = False) -> tuple[Person, Person]:
    """Return two of the split's people, in either order, in fresh colours."""
    adults = 2 * PAIRS[dice.split]
    number = dice.pick(range(adults, adults + _CHILDREN) if children else range(adults))
    first, second = (_recolour(_person(dice.split, n), dice) for n in (number, number ^ 1))
    return first, second


def draw_crowd(dice: Dice, count: int, children: int) -> list[Person]:
    """Return different people of the split in fresh colours, of whom the last are children."""
    adults = 2 * PAIRS[dice.split]
    numbers = [
        *dice.generator.permutation(adults)[: count - children],
        *(adults + dice.generator.permutation(_CHILDREN)[:children]),
    ]
    return [_recolour(_person(dice.split, int(number)), dice) for number in numbers]


def decimate(body: Body, paint: Paint) -> tuple[Body, Paint]:
    """Merge neighbouring vertices, keeping more of them on the face and the hands."""
    eye = body.joint("eye.L")
    head = body.influence("head", "eye") > 0.5
    face = head & (body.vertices[:, 0] > eye[0] - 0.015) & (body.vertices[:, 2] < eye[2] + 0.03)
    hands = body.influence("finger", "metacarpal", "wrist") > 0.5
    cell = np.select([face, hands, head], [0.008, 0.013, 0.03], 0.045)
    normals = vertex_normals(body.vertices, body.faces)
    # Opposite sides of a limb, separate fingers and the two sides of a hem must not merge.
    facing = np.abs(normals).argmax(axis=1)
    facing = 2 * facing + (normals[np.arange(len(facing)), facing] > 0)
    finger = np.column_stack([body.influence(f"finger{n}") for n in range(1, 6)]).argmax(axis=1)
    cells = np.floor(body.vertices / cell[:, None])
    keys = np.column_stack([cells, cell * 1000, facing * ~face, finger, paint.top_layer()])
    _, cluster, sizes = np.unique(keys.astype(int), axis=0, return_inverse=True, return_counts=True)
    cluster = cluster.ravel()
    mean = coo_array((1 / sizes[cluster], (cluster, np.arange(len(cluster)))), dtype=np.float32)
    faces = cluster[body.faces]
    faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
    vertices = (mean @ body.vertices).astype(np.float32)
    light = replace(body, vertices=vertices, faces=faces, weights=mean @ body.weights)
    return light, replace(paint, cover=mean @ paint.cover)


@cache
def _person(split: str, number: int) -> Person:
    dice = Dice(split, _BODY_KEY, number)
    gender = dice.pick((0.05, 0.95)) + dice.around(0.05)
    build = Build(
        height=dice.style(1.63, 1.93) - 0.12 * gender,
        gender=gender,
        age=dice.style(0.6, 0.95),
        muscle=dice.style(0.2, 0.8),
        weight=dice.style(0.2, 1.0),
    )
    if number >= 2 * PAIRS[split]:
        grown = dice.style(0, 1)  # From about four years to twelve.
        build = replace(
            build, height=1.02 + 0.5 * grown + dice.around(0.05), age=0.12 + 0.26 * grown
        )
    red, green, blue = mix(np.array([240, 198, 174]), np.array([98, 64, 46]), dice.between(0, 1))
    shade = dice.between(0.2, 1) ** 2
    outfit = Outfit(
        skin=(red, green, blue),
        hair=(20 + 150 * shade, 18 + dice.between(90, 140) * shade, 16 + 80 * shade),
        shirt=(0, 0, 0),
        trousers=(0, 0, 0),
        shoes=(0, 0, 0),
        sleeve=dice.pick((0.25, 0.35, 0.6, 0.9, 0.95)),
        hair_length=dice.between(0.04, 0.1),
    )
    return Person(f"{split}_{number:02}", *decimate(*dress(make_body(build), outfit)))


def _recolour(person: Person, dice: Dice) -> Person:
    colours = person.paint.colours.copy()
    colours[-3:] = dice.colour(20, 220, 15), dice.colour(30, 150, 28), dice.colour(35, 220, 75)
    return replace(person, paint=replace(person.paint, colours=colours))
