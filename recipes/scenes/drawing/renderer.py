"""Pictures of posed people in a plain room."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from recipes.scenes.drawing.camera import Camera
from recipes.scenes.drawing.raster import rasterise
from recipes.scenes.geometry import Array, Colour, unit, vertex_normals
from recipes.scenes.people.clothes import Paint

_SUPERSAMPLING = 2
_SHADOW_CELL = 4
"""Shadows are soft, so they are drawn in cells of this many pixels a side."""


@dataclass(frozen=True)
class Room:
    """A tiled floor, a wall along x at `wall_y`, and the direction that the light comes from."""

    floor: Colour = (196, 180, 158)
    wall: Colour = (214, 222, 226)
    skirting: Colour = (244, 243, 238)
    wall_y: float = 1.7
    tile: float = 0.6
    light: tuple[float, float, float] = (-0.35, -0.6, 1.0)


@dataclass(frozen=True)
class Figure:
    """A painted mesh in the world."""

    vertices: Array
    faces: Array
    paint: Paint


class Renderer:
    """Draws figures as a fixed camera sees them. They must be wholly in front of it."""

    def __init__(self, camera: Camera, room: Room) -> None:
        self._camera = camera
        self._fine = camera.magnified(_SUPERSAMPLING)
        self._light = unit(np.array(room.light))
        self._background = self._reduce(_empty_room(self._fine, room))

    def render(self, figures: Sequence[Figure]) -> Array:
        """Return an RGB picture, shape (height, width, 3)."""
        vertices = np.vstack([figure.vertices for figure in figures])
        sizes = [len(figure.vertices) for figure in figures]
        firsts = np.cumsum(sizes) - sizes
        faces = np.vstack([f.faces + first for f, first in zip(figures, firsts, strict=True)])
        owners = np.repeat(np.arange(len(figures)), sizes)
        cover = np.vstack([figure.paint.cover for figure in figures])
        values = np.column_stack(
            [brightness(vertices, faces, self._light, self._camera), owners, cover]
        )

        width, height = self._fine.width, self._fine.height
        points = self._fine.project(vertices)
        pixels, seen = rasterise(points, faces, values.astype(np.float32), width, height)
        layer = cover.shape[1] - 1 - np.argmax(seen[:, :1:-1] > 0, axis=1)
        palettes = np.stack([figure.paint.colours for figure in figures])
        colours = palettes[np.rint(seen[:, 1]).astype(int), layer] * seen[:, :1]
        people = np.zeros((height * width, 4), np.uint8)
        people[pixels] = np.column_stack([colours, np.full(len(pixels), 255)]).clip(0, 255)
        people = self._reduce(people.reshape(height, width, 4))

        behind = (1 - people[..., 3] / np.float32(255)) * self._lit_floor(vertices)
        picture = self._background * behind[..., None] + people[..., :3]
        return np.asarray(cv2.convertScaleAbs(picture))

    def _reduce(self, picture: Array) -> Array:
        size = (self._camera.width, self._camera.height)
        return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)

    def _lit_floor(self, vertices: Array) -> Array:
        """Return the share of light left by cast shadows and by the dark under the shoes."""
        height = vertices[:, 2]
        cast = vertices - np.outer(height / self._light[2], self._light)
        lit = 1 - 0.24 * self._stain(cast, np.exp(-height / 2), blur=1.6)
        lit *= 1 - 0.55 * self._stain(vertices * [1, 1, 0], np.exp(-height / 0.06), blur=0.9)
        size = (self._camera.width, self._camera.height)
        return cv2.resize(lit, size, interpolation=cv2.INTER_CUBIC)

    def _stain(self, points: Array, darkness: Array, blur: float) -> Array:
        shape = (self._camera.height // _SHADOW_CELL, self._camera.width // _SHADOW_CELL)
        cells = np.floor((self._camera.project(points)[:, 1::-1] + 0.5) / _SHADOW_CELL).astype(int)
        visible = ((cells >= 0) & (cells < shape)).all(axis=1)
        stain = np.zeros(shape, np.float32)
        np.maximum.at(stain, tuple(cells[visible].T), darkness[visible].astype(np.float32))
        return cv2.GaussianBlur(stain, (0, 0), blur)


def brightness(vertices: Array, faces: Array, light: Array, camera: Camera) -> Array:
    """Return how brightly each vertex is lit, by a distant light and a weak one at the camera."""
    normals = vertex_normals(vertices, faces)
    key = ((normals @ light + 0.3) / 1.3).clip(0, 1)
    fill = (normals * unit(camera.position - vertices)).sum(axis=1).clip(0, 1)
    return np.asarray(0.42 + 0.5 * key + 0.22 * fill)


def _empty_room(camera: Camera, room: Room) -> Array:
    rays = camera.rays()
    to_floor = camera.position[2] / np.maximum(-rays[..., 2], 1e-9)
    to_wall = (room.wall_y - camera.position[1]) / np.maximum(rays[..., 1], 1e-9)
    hits = camera.position + rays * np.minimum(to_floor, to_wall)[..., None]
    x, y, z = np.moveaxis(hits, -1, 0)

    tiles = hits[..., :2] / room.tile + 0.5
    grout = (np.abs(tiles - np.rint(tiles)) < 0.009).any(axis=-1)
    chequer = np.floor(tiles).sum(axis=-1) % 2
    floor = (1 - 0.1 * grout - 0.025 * chequer) * (1 - 0.2 * np.exp((y - room.wall_y) / 0.3))
    wall = np.where((z < 0.11)[..., None], room.skirting, room.wall)
    wall = wall * (1 - 0.12 * np.exp(-z / 0.5))[..., None]
    colours = np.where((to_floor < to_wall)[..., None], floor[..., None] * room.floor, wall)
    pool_of_light = 0.86 + 0.17 * np.exp(-(((x + 0.4) / 2.4) ** 2))
    return np.asarray(colours * pool_of_light[..., None], np.float32)
