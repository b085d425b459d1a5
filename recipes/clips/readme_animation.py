"""Draws the shipped models' results on the robot's-eye clip, as the README's animation."""

from __future__ import annotations

from pathlib import Path

from PIL import Image

from action_understanding.cli.demo import ROBOT_CLIP
from action_understanding.outputs.overlay import draw_overlay
from action_understanding.pipeline import Pipeline
from action_understanding.sources import open_source

ROOT = Path(__file__).parents[2]
EVERY = 3


def main() -> None:
    pipeline, pictures = Pipeline(), []
    with open_source(ROBOT_CLIP) as source:
        for index, frame in enumerate(source):
            result = pipeline.update(frame)
            if result and result.tubes.actors and index % EVERY == 0:
                drawn = draw_overlay(frame.image, result.tubes, result.progress, result.intent)
                pictures.append(Image.fromarray(drawn[..., ::-1]).resize((480, 360)))
    # One palette for all pictures, so that the still background is stored once.
    palette = pictures[len(pictures) // 2].quantize(127, Image.Quantize.FASTOCTREE)
    first, *rest = (p.quantize(palette=palette, dither=Image.Dither.NONE) for p in pictures)
    path = ROOT / "docs" / "demo.gif"
    first.save(path, save_all=True, append_images=rest, duration=EVERY * 1000 // 30, loop=0)


if __name__ == "__main__":
    main()
