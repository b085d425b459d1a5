"""One scene, from its number to its files."""

from __future__ import annotations

import json
from pathlib import Path

import cv2

from action_understanding.files import atomic_write
from recipes.scenes.dice import Dice
from recipes.scenes.drawing.props import Mesh
from recipes.scenes.drawing.quick import film
from recipes.scenes.people.cast import draw_pair
from recipes.scenes.people.recorded import load_library
from recipes.scenes.script import RATE, Script, kind_of
from recipes.scenes.truth import describe
from recipes.scenes.video import write_depth, write_video

_SCENE_KEY = 0
_DEPTH_STEPS = {"train": 2, "test": 1}


def render_scene(index: int, *, out: Path, split: str, skeletons: Path, depth: bool) -> None:
    """Write one scene's files, unless they are there."""
    clip = out / "clips" / f"{split}_{index:04}.mp4"
    truth, depth_file = clip.with_suffix(".json"), clip.with_suffix(".depth.mkv")
    if clip.exists() and truth.exists() and (depth_file.exists() or not depth):
        return
    cv2.setNumThreads(1)
    dice = Dice(split, _SCENE_KEY, index)
    scene = Script(dice, *kind_of(index), draw_pair(dice), load_library(skeletons, split)).stage()
    meshes = [Mesh(p.vertices, p.person.body.faces, p.person.paint) for p in scene.people]
    frames = film(dice, meshes + scene.props, scene.cameras, with_depth=depth)
    pictures, depths = zip(*frames, strict=True)
    write_video(clip, pictures, scene.cameras[0], RATE, {"crf": "21", "preset": "ultrafast"})
    if depth:
        step = _DEPTH_STEPS[split]
        write_depth(depth_file, [each[::step, ::step] for each in depths], RATE)
    with atomic_write(truth) as unfinished:
        unfinished.write_text(json.dumps(describe(scene), allow_nan=False), "utf-8")
