"""Render labelled scenes for training and testing. See docs/scenes.md.

pip install -r recipes/requirements.txt
python -m recipes.scenes --out build/scenes/train --split train --count 640 --depth
"""

from __future__ import annotations

import argparse
import json
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import cv2
from tqdm import tqdm

from action_understanding.data.workers import usable_cores
from action_understanding.files import atomic_write
from recipes.folder import figure_parser
from recipes.scenes.dice import SPLITS, Dice
from recipes.scenes.drawing.props import Mesh
from recipes.scenes.drawing.quick import film
from recipes.scenes.people.cast import draw_pair
from recipes.scenes.people.recorded import ARCHIVES, load_library
from recipes.scenes.script import RATE, Script, kind_of
from recipes.scenes.truth import describe, write_table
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


def parse_arguments() -> argparse.Namespace:
    """Read and check the command line."""
    parser = figure_parser("Render labelled scenes for training and testing.", "scenes")
    parser.add_argument("--split", choices=SPLITS, required=True)
    parser.add_argument("--count", type=int, required=True, help="how many scenes, from the first")
    parser.add_argument("--depth", action="store_true", help="also write depth")
    arguments = parser.parse_args()
    arguments.skeletons = arguments.data / "skeletons"
    if arguments.count < 1:
        parser.error("--count must be 1 or more")
    for archive in (arguments.skeletons / name for name in ARCHIVES):
        if not archive.is_file():
            parser.error(f"{archive} is missing: name the data sets' folder with --data")
    if any(not c.name.startswith(arguments.split) for c in arguments.out.glob("clips/[!.]*.mp4")):
        parser.error(f"{arguments.out} holds other clips: give each split a folder of its own")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    options = {name: getattr(arguments, name) for name in ("out", "split", "skeletons", "depth")}
    with ProcessPoolExecutor(usable_cores(), multiprocessing.get_context("spawn")) as pool:
        done = pool.map(partial(render_scene, **options), range(arguments.count))
        for _ in tqdm(done, "Scenes", arguments.count, disable=None):
            pass
    print(f"{arguments.out / 'labels.csv'} lists {write_table(arguments.out)} scenes")


if __name__ == "__main__":
    main()
