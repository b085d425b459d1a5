"""A cheap renderer for many clips: a furnished room drawn once, and colours at the vertices."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import cv2
import numpy as np

from recipes.scenes.dice import Dice
from recipes.scenes.drawing.camera import Camera
from recipes.scenes.drawing.props import Mesh
from recipes.scenes.drawing.raster import rasterise
from recipes.scenes.drawing.renderer import brightness
from recipes.scenes.geometry import Array, unit

_TEXELS, _TEXTURE = 48, 512
"""Texels a metre, and along a texture's side."""
_BACKDROP_METRES = 6.0
_FLOORS = {"train": ("tiles", "planks", "plain"), "test": ("diamonds", "spots")}
_WALLS = {"train": ("plain", "tiles"), "test": ("planks", "spots")}


def film(
    dice: Dice, meshes: Sequence[Mesh], cameras: Sequence[Camera], *, with_depth: bool
) -> Iterator[tuple[Array, Array | None]]:
    """Yield each frame's RGB picture and its depth in millimetres.

    To a camera that travels, the room is a flat backdrop.
    """
    last = cameras[-1]
    size = (last.width, last.height)
    wide = last if cameras[0] == last else replace(last, width=880, height=600)
    room, room_range = _room(dice, wide)
    slant = 1 / np.linalg.norm(last.rays(), axis=-1).astype(np.float32)
    light = unit(np.array([dice.around(1), dice.between(-1, 0.2), dice.between(0.3, 1)]))
    exposure = np.array(dice.colour(165, 245, 14), np.float32) / 220
    room = cv2.convertScaleAbs(room * exposure)
    gloom = dice.between(0.3, 0.6)

    firsts = np.cumsum([0] + [mesh.vertices.shape[1] for mesh in meshes])
    faces = np.vstack([mesh.faces + first for mesh, first in zip(meshes, firsts, strict=False)])
    colours = exposure * np.vstack([m.paint.colours[m.paint.top_layer()] for m in meshes])
    for index, camera in enumerate(cameras):
        picture, distance = room.copy(), room_range
        if wide is not last:
            behind = np.subtract(wide.position, camera.position)
            travel = np.eye(3) + np.outer(behind, wide.axes[:, 2]) / _BACKDROP_METRES
            warp = camera.matrix @ camera.axes.T @ travel @ wide.axes @ np.linalg.inv(wide.matrix)
            picture = cv2.warpPerspective(room, warp, size, borderMode=cv2.BORDER_REPLICATE)
            if with_depth:
                distance = cv2.warpPerspective(distance, warp, size, flags=cv2.INTER_NEAREST)
        vertices = np.vstack([mesh.vertices[index] for mesh in meshes])
        points = camera.project(vertices)
        lit = colours * brightness(vertices, faces, light, camera)[:, None]
        # Inverse depth, unlike depth, is linear in the picture.
        values = np.column_stack([lit.clip(0, 255), 1 / points[:, 2]]).astype(np.float32)
        pixels, seen = rasterise(points, faces, values, *size)
        shade = _shade(pixels, seen[:, 3], camera, light)
        picture.reshape(-1, 3)[pixels] = (seen[:, :3] * (1 - gloom * shade)[:, None]).clip(0, 255)
        depth = None
        if with_depth:
            metres = distance * slant
            metres.reshape(-1)[pixels] = 1 / seen[:, 3]
            depth = np.rint(1000 * metres).astype(np.uint16)
        # A slight blur stands in for anti-aliasing.
        yield cv2.GaussianBlur(picture, (3, 3), 0.55), depth


def _shade(pixels: Array, nearness: Array, camera: Camera, light: Array) -> Array:
    """Return how much each pixel lies in the shade of something just in front, from 0 to 1.

    Without it an arm held before the chest has no outline. `nearness` is inverse depth.
    """
    if not len(pixels):
        return nearness
    front = np.zeros((camera.height, camera.width), np.float32)
    front.reshape(-1)[pixels] = nearness
    reach = 0.035 * camera.focal * float(nearness.mean())
    shift = np.array([[1, 0, -0.6 * reach * light[0]], [0, 1, 0.6 * reach * light[2]]])
    around = cv2.blur(cv2.warpAffine(front, shift, front.shape[::-1]), (int(2 * reach) + 1,) * 2)
    return np.asarray(((around.reshape(-1)[pixels] - nearness) / nearness**2 / 0.06).clip(0, 1))


def _room(dice: Dice, camera: Camera) -> tuple[Array, Array]:
    """Return the picture of a box-shaped room, and each pixel's distance."""
    spin = dice.around(0.7)
    cos, sin = np.cos(spin), np.sin(spin)
    axes = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
    rays = (unit(camera.rays()) @ axes).astype(np.float32)
    eye = (np.array(camera.position) @ axes).astype(np.float32)
    far = [dice.between(4, 7), dice.between(4, 6), max(dice.between(2.6, 4), eye[2] + 0.5)]
    bounds = np.where(rays > 0, np.array(far, np.float32), np.array([-5.5, -8, 0], np.float32))
    reaches = np.abs(bounds - eye) / np.maximum(np.abs(rays), 1e-6)
    surface = reaches.argmin(axis=-1)
    distance = np.take_along_axis(reaches, surface[..., None], axis=-1)
    x, y, z = np.moveaxis(eye + rays * distance, -1, 0) * _TEXELS

    floor, wall = _pattern(dice, _FLOORS, 60, 200), _pattern(dice, _WALLS, 110, 235)
    for _ in range(dice.pick(range(5, 30))):
        bottom = 0.0 if dice.chance(0.5) else dice.between(0.8, 1.8)
        corner = np.array([dice.between(0, 10), bottom]) * _TEXELS
        opposite = corner + np.array([dice.between(0.2, 1.4), dice.between(0.3, 2.1)]) * _TEXELS
        corners = corner.astype(int).tolist(), opposite.astype(int).tolist()
        cv2.rectangle(wall, *corners, dice.colour(40, 235, 40), cv2.FILLED)
        cv2.rectangle(wall, *corners, dice.colour(30, 220, 10), 2)
    walls = cv2.remap(wall, x + y, z, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    floors = cv2.remap(floor, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    picture = np.where((surface == 2)[..., None], floors, walls)
    picture[(surface == 2) & (rays[..., 2] > 0)] = dice.colour(180, 240, 6)
    shade = (1 - 0.14 * (surface == 0)) * (0.92 + 0.08 * np.sin(x / 90 + dice.around(3)))
    return (picture * shade[..., None]).astype(np.float32), distance[..., 0]


def _pattern(dice: Dice, names: Mapping[str, tuple[str, ...]], dark: float, light: float) -> Array:
    u, v = np.ogrid[:_TEXTURE, :_TEXTURE]
    size = dice.pick((16, 32, 64))
    marks = {
        "plain": (u + v) < 0,
        "tiles": (u % size == 0) | (v % size == 0),
        "planks": (v % (size // 2) < 2) & (u >= 0),
        "diamonds": ((u + v) // size + (u - v) // size) % 2,
        "spots": np.hypot(u % size - size / 2, v % size - size / 2) < size / 5,
    }[dice.pick(names[dice.split])]
    mottle = cv2.resize(dice.generator.normal(1, 0.025, (64, 64)), (_TEXTURE, _TEXTURE))
    shade = mottle * (1 - dice.between(0.08, 0.25) * marks)
    return np.asarray(cv2.convertScaleAbs(shade[..., None] * dice.colour(dark, light, 20)))
