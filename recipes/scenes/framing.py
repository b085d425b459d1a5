"""Places a camera so that what matters is in view, and moves it a little."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from recipes.scenes.dice import Dice
from recipes.scenes.drawing.camera import Camera
from recipes.scenes.geometry import Array, ease

WIDTH, HEIGHT = 512, 384
_MARGIN = 16


def frame(dice: Dice, points: Array, distance: float, height: float, degrees: float) -> Camera:
    """Look along y at points near the origin, from `distance` or as much farther as they need."""
    focal = WIDTH / 2 / math.tan(math.radians(degrees) / 2)
    while True:
        position = (0.0, -distance, height)
        x, y, z = (points - position).T
        yaw, pitch = (_middle(a) for a in (np.arctan2(x, y), np.arctan2(z, np.hypot(x, y))))
        for spread in np.linspace(1, 0, 8):
            angles = yaw + dice.around(0.3 * spread), pitch + spread * dice.between(-0.4, 0.03)
            camera = _aim(Camera(position, position, focal, WIDTH, HEIGHT), *angles)
            seen = camera.project(points)
            if (
                (seen > (_MARGIN, _MARGIN, 0.2)) & (seen < (WIDTH - _MARGIN, HEIGHT - _MARGIN, 99))
            ).all():
                return camera
        distance += 0.05


def move(dice: Dice, camera: Camera, times: Array, settled: float) -> Iterator[Camera]:
    """Yield each frame's camera, swaying, and perhaps panning or driving up until `settled`."""
    x, y, z = np.subtract(camera.target, camera.position)
    sway = dice.between(0.004, 0.022)
    pan = dice.around(0.22) * dice.chance(0.5) * (1 - ease(times, -0.5, settled))
    yaws = math.atan2(x, y) + dice.drift(times, sway, 0.7) + pan
    pitches = math.asin(z) + dice.drift(times, sway, 0.9)
    behind = dice.between(0.3, 1.2) * dice.chance(0.35) * (1 - ease(times, -1.5, settled + 0.5))
    for yaw, pitch, metres in zip(yaws, pitches, behind, strict=True):
        across, along, height = camera.position
        yield _aim(replace(camera, position=(across, along - metres, height)), yaw, pitch)


def _middle(values: Array) -> float:
    return float(values.min() + values.max()) / 2


def _aim(camera: Camera, yaw: float, pitch: float) -> Camera:
    x, y, z = camera.position
    flat = math.cos(pitch)
    target = (x + flat * math.sin(yaw), y + flat * math.cos(yaw), z + math.sin(pitch))
    return replace(camera, target=target)
