"""Render crowds of adults and children who cross and hide each other. See docs/scenes.md."""

from __future__ import annotations

import json
import math
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import trange

from action_understanding.files import atomic_write
from recipes.folder import figure_parser
from recipes.scenes.dice import SPLITS, Dice
from recipes.scenes.drawing.camera import Camera
from recipes.scenes.drawing.props import Mesh
from recipes.scenes.drawing.quick import film
from recipes.scenes.geometry import Array
from recipes.scenes.people import gestures
from recipes.scenes.people.cast import Person, draw_crowd
from recipes.scenes.people.performer import Performance, Performer
from recipes.scenes.people.reaches import Reach
from recipes.scenes.people.signals import wave
from recipes.scenes.script import RATE
from recipes.scenes.video import write_depth, write_video

SECONDS = 8
WIDTH, HEIGHT = 640, 480
NEAREST, LANE = 1.8, 0.55
"""Metres. Everyone keeps to a distance of their own, so that no two bodies collide."""

_CROWD_KEY = 2
_BODY_DEPTH = 0.45
"""A surface further than this in front of a body's point belongs to someone else."""


def stage(dice: Dice, count: int) -> tuple[list[Performance], Camera]:
    """Return people of whom about half stand and talk while the others walk across."""
    half_view = math.tan(math.radians(dice.between(65, 85)) / 2)
    eye = (0.0, -4.0, dice.between(1.1, 1.6))
    camera = Camera(eye, (0.0, 0.0, dice.between(0.7, 1.1)), WIDTH / 2 / half_view, WIDTH, HEIGHT)
    people = draw_crowd(dice, count, int(dice.generator.binomial(count, 0.3)))
    lanes, columns = dice.generator.permutation(count), dice.generator.permutation(count)
    performances = []
    for person, lane, column in zip(people, lanes, columns, strict=True):
        distance = NEAREST + LANE * lane
        across = ((column + dice.between(0.3, 0.7)) / count - 0.5) * 1.7 * half_view * distance
        performances.append(_perform(dice, person, np.array([across, eye[1] + distance, 0])))
    return performances, camera


def _perform(dice: Dice, person: Person, place: Array) -> Performance:
    times = np.arange(SECONDS * RATE) / RATE
    who = Performer(person, dice, times, "R", place=place)
    speed = dice.style(0.65, 1.35) * _height(person) / 1.75
    if dice.chance(0.5):
        who.heading = dice.pick((0, math.pi))
        who.walk_through(dice.between(1, SECONDS - 1), speed)
    else:
        who.heading = dice.around(1.8) - math.pi / 2
        start = dice.between(0, SECONDS - 3)
        weight = Reach(start, start + 0.7, start + 0.7, start + 2.3, start + 3).weight(times)
        if move := dice.pick([gestures.talk, None, *gestures.LOOK_ALIKES.values()]):
            move(who, weight)
        else:
            who.gestures.append(wave(who, weight))
    return who.perform()


def _height(person: Person) -> float:
    return float(np.ptp(person.body.vertices[:, 2]))


def describe(who: Performance, camera: Camera, depths: list[Array]) -> dict[str, Any]:
    """Return a person's box in each frame, the share of them that shows, and where they are."""
    boxes, shown = [], []
    for vertices, depth in zip(who.vertices, depths, strict=True):
        points = camera.project(vertices)
        box = np.array([points[:, :2].min(axis=0), points[:, :2].max(axis=0)])
        boxes.append(box.clip(0, (WIDTH, HEIGHT)).ravel().round().tolist())
        # Fingers and faces hold most vertices, so take one for each cell of the picture.
        points = points[np.unique(points[:, :2] // 6, axis=0, return_index=True)[1]]
        x, y, z = points[((points[:, :2] >= 0) & (points[:, :2] < (WIDTH, HEIGHT))).all(axis=1)].T
        clear = depth[y.astype(int), x.astype(int)] / 1000 > z - _BODY_DEPTH
        shown.append(round(float(clear.sum() / len(points)), 2))
    return {
        "body": who.person.name,
        "stature": round(_height(who.person), 2),
        "box": boxes,
        "shown": shown,
        "hand": "right",
        "hips_position": camera.optical(who.hips).round(3).tolist(),
        "hand_position": camera.optical(who.palm).round(3).tolist(),
    }


def render_crowd(index: int, out: Path, split: str) -> None:
    """Write the files of one crowd, of three to eight people."""
    dice = Dice(split, _CROWD_KEY, index)
    people, camera = stage(dice, 3 + index % 6)
    meshes = [Mesh(p.vertices, p.person.body.faces, p.person.paint) for p in people]
    frames = film(dice, meshes, [camera] * (SECONDS * RATE), with_depth=True)
    pictures, depths = map(list, zip(*frames, strict=True))
    clip = out / f"{split}_{index:04}.mp4"
    write_video(clip, pictures, camera, RATE, {"crf": "21", "preset": "ultrafast"})
    write_depth(clip.with_suffix(".depth.mkv"), [each[::2, ::2] for each in depths], RATE)
    truth = {
        "k": camera.matrix.ravel().round(3).tolist(),
        "width": WIDTH,
        "height": HEIGHT,
        "people": [describe(who, camera, depths) for who in people],
    }
    with atomic_write(clip.with_suffix(".json")) as unfinished:
        unfinished.write_text(json.dumps(truth), "utf-8")


def main() -> None:
    parser = figure_parser(__doc__, "crowds")
    parser.add_argument("--split", choices=SPLITS, required=True)
    parser.add_argument("--count", type=int, required=True, help="how many crowds")
    arguments = parser.parse_args()
    for index in trange(arguments.count, disable=None):
        render_crowd(index, arguments.out, arguments.split)


if __name__ == "__main__":
    main()
