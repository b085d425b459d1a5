"""Render labelled scenes for training and testing. See docs/scenes.md.

pip install -r recipes/requirements.txt
python -m recipes.scenes --out build/scenes/train --split train --count 640 --depth
"""

from __future__ import annotations

import argparse
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from tqdm import tqdm

from action_understanding.data.workers import usable_cores
from recipes.folder import figure_parser
from recipes.scenes.clip import render_scene
from recipes.scenes.dice import SPLITS
from recipes.scenes.people.mimes import FOLDER
from recipes.scenes.people.recorded import ARCHIVES
from recipes.scenes.truth import write_table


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
    if not (arguments.public / FOLDER).is_dir():
        parser.error(f"{arguments.public / FOLDER} is missing: name its folder with --public")
    if any(not c.name.startswith(arguments.split) for c in arguments.out.glob("clips/[!.]*.mp4")):
        parser.error(f"{arguments.out} holds other clips: give each split a folder of its own")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    names = ("out", "split", "skeletons", "public", "depth")
    options = {name: getattr(arguments, name) for name in names}
    with ProcessPoolExecutor(usable_cores(), multiprocessing.get_context("spawn")) as pool:
        done = pool.map(partial(render_scene, **options), range(arguments.count))
        for _ in tqdm(done, "Scenes", arguments.count, disable=None):
            pass
    print(f"{arguments.out / 'labels.csv'} lists {write_table(arguments.out)} scenes")


if __name__ == "__main__":
    main()
