"""Render the embedded demo clip and write its labels.

pip install -r recipes/requirements.txt
python -m recipes.clips.demo
"""

from __future__ import annotations

import argparse
import csv
import math
from collections.abc import Iterable, Iterator
from pathlib import Path

from action_understanding.files import atomic_write
from recipes.scenes.drawing.camera import Camera
from recipes.scenes.drawing.renderer import Figure, Renderer, Room
from recipes.scenes.geometry import Array
from recipes.scenes.people.body import Build, make_body
from recipes.scenes.people.clothes import Outfit, dress
from recipes.scenes.people.gait import Walk
from recipes.scenes.people.motion import Handshake, Partner
from recipes.scenes.video import write_video

FRAME_RATE = 30
DURATION = 6.7
HANDSHAKE = Handshake(start=2.0, contact=3.0, release=4.7, end=5.4)
CAMERA = Camera(position=(0, -5.2, 2.0), target=(0, 0, 0.92), focal=920, width=640, height=480)
BLUE_SHIRT = Outfit(
    skin=(168, 118, 88),
    hair=(34, 28, 26),
    shirt=(52, 112, 178),
    trousers=(72, 72, 78),
    shoes=(84, 54, 36),
    sleeve=0.9,
    hair_length=0.06,
)
ORANGE_SHIRT = Outfit(
    skin=(228, 180, 152),
    hair=(96, 60, 36),
    shirt=(208, 92, 54),
    trousers=(50, 68, 104),
    shoes=(236, 236, 232),
    sleeve=0.35,
    hair_length=0.085,
)


def render_frames(times: Iterable[float]) -> Iterator[Array]:
    """Yield the scene's RGB picture at each time."""
    man, blue = dress(make_body(Build(height=1.8, gender=0.0)), BLUE_SHIRT)
    woman, orange = dress(make_body(Build(height=1.71, gender=1.0)), ORANGE_SHIRT)
    his_walk = Walk(begin=0.8, step_time=0.72, first="L", footprints=(0.5, 1.08, 0.84))
    her_walk = Walk(begin=0.92, step_time=0.69, first="L", footprints=(0.49, 1.05, 0.86))
    cast = (
        (Partner(man, his_walk, heading=0.0, standoff=0.57, lean=0.16), blue),
        (Partner(woman, her_walk, heading=math.pi, standoff=0.53, lean=0.14), orange),
    )
    renderer = Renderer(CAMERA, Room())
    for time in times:
        yield renderer.render(
            [Figure(who.vertices(HANDSHAKE, time), who.body.faces, paint) for who, paint in cast]
        )


def write_labels(video: Path, handshake: object) -> None:
    """Write the video's label table beside it."""
    events = ("start", "end", "contact", "release")
    with atomic_write(video.with_suffix(".csv")) as partial, partial.open("w", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["source", "action", *events])
        table.writerow(
            [video.name, "handshake", *(round(getattr(handshake, name), 3) for name in events)]
        )


def main() -> None:
    clips = Path(__file__).resolve().parents[2] / "action_understanding" / "clips"
    parser = argparse.ArgumentParser(description="Render the demo clip and write its labels.")
    parser.add_argument("--out", type=Path, default=clips, help="the folder to write to")
    video = parser.parse_args().out / "handshake.mp4"
    times = (index / FRAME_RATE for index in range(round(DURATION * FRAME_RATE)))
    write_video(video, render_frames(times), CAMERA, FRAME_RATE, {"crf": "18"})
    write_labels(video, HANDSHAKE)
    print(f"Wrote {video} and its labels")


if __name__ == "__main__":
    main()
