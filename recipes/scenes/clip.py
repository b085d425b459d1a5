"""One scene, from its number to its files."""

from __future__ import annotations

import json
from dataclasses import replace
from pathlib import Path

import cv2

from action_understanding.files import atomic_write
from recipes.scenes.dice import Dice
from recipes.scenes.drawing.props import Mesh
from recipes.scenes.drawing.quick import film
from recipes.scenes.drawing.sensor import expose
from recipes.scenes.people.cast import draw_pair
from recipes.scenes.people.mimes import load_mimes
from recipes.scenes.people.recorded import load_library
from recipes.scenes.script import RATE, WHOLE_BODY, Script, kind_of
from recipes.scenes.truth import describe
from recipes.scenes.video import write_depth, write_video

_SCENE_KEY = 0
_CHILDREN = 0.12
_DEPTH_STEP = 2


def render_scene(
    index: int, *, out: Path, split: str, skeletons: Path, public: Path, depth: bool
) -> None:
    """Write one scene's files, unless they are there."""
    clip = out / "clips" / f"{split}_{index:04}.mp4"
    truth, depth_file = clip.with_suffix(".json"), clip.with_suffix(".depth.mkv")
    if clip.exists() and truth.exists() and (depth_file.exists() or not depth):
        return
    cv2.setNumThreads(1)
    dice = Dice(split, _SCENE_KEY, index)
    library = replace(load_library(skeletons, split), mimes=load_mimes(public, split))
    view, kind = kind_of(index)
    children = view == "robot" and kind not in WHOLE_BODY and dice.chance(_CHILDREN)
    scene = Script(dice, view, kind, draw_pair(dice, children=children), library).stage()
    meshes = [Mesh(p.vertices, p.person.body.faces, p.person.paint) for p in scene.people]
    frames = film(dice, meshes + scene.props, scene.cameras, with_depth=depth)
    pictures, depths = zip(*frames, strict=True)
    quality = {"crf": str(dice.pick(range(20, 33))), "preset": "ultrafast"}
    write_video(clip, expose(dice, pictures), scene.cameras[0], RATE, quality)
    if depth:
        write_depth(depth_file, [each[::_DEPTH_STEP, ::_DEPTH_STEP] for each in depths], RATE)
    with atomic_write(truth) as unfinished:
        unfinished.write_text(json.dumps(describe(scene), allow_nan=False), "utf-8")
