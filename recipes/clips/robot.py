"""Render the embedded robot's-eye demo clip and write its labels.

pip install -r recipes/requirements.txt
python -m recipes.clips.robot
"""

from __future__ import annotations

import argparse
import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from recipes.clips.demo import BLUE_SHIRT, FRAME_RATE, write_labels
from recipes.scenes.dice import Dice
from recipes.scenes.drawing.camera import Camera
from recipes.scenes.drawing.props import Mesh, robot_arm
from recipes.scenes.drawing.renderer import Figure, Renderer, Room
from recipes.scenes.geometry import FORWARD, Array, mix
from recipes.scenes.people.body import Build, make_body
from recipes.scenes.people.cast import Person
from recipes.scenes.people.clothes import dress
from recipes.scenes.people.gait import Walk
from recipes.scenes.people.performer import Performer
from recipes.scenes.people.reaches import Reach, reach_out
from recipes.scenes.video import write_video

DURATION = 6.3
HANDSHAKE = Reach(start=2.0, arrival=2.95, contact=3.0, release=4.5, end=5.25)
CAMERA = Camera(position=(0.1, -1.25, 1.4), target=(0, 0, 1.27), focal=460, width=640, height=480)
OUTFIT = replace(BLUE_SHIRT, skin=(206, 156, 124), shirt=(38, 132, 124), sleeve=0.35)


def render_frames() -> Iterator[Array]:
    """Yield the pictures of a visitor who walks up and shakes the robot's hand."""
    times = np.arange(round(DURATION * FRAME_RATE)) / FRAME_RATE
    person = Person("visitor", *dress(make_body(Build(height=1.76, gender=0.0)), OUTFIT))
    who = Performer(person, Dice("test", 2), times, "R", heading=-math.pi / 2)
    who.walk = Walk(begin=0.0, step_time=0.6, first="L", footprints=(0.48, 1.0, 1.48, 1.42))
    reach_out(who, "handshake", HANDSHAKE, 1.12, HANDSHAKE.shake(times, who.dice), outward=0.1)
    visitor = who.perform()

    elbow = CAMERA.position + np.array([0.25, 0.0, -0.55])
    robot = replace(HANDSHAKE, start=2.4, arrival=HANDSHAKE.contact)
    palm = mix(
        elbow + np.array([0, 0.1, -0.3]), visitor.palm + 0.035 * FORWARD, robot.weight(times)
    )
    meshes = [Mesh(visitor.vertices, person.body.faces, person.paint)]
    meshes += robot_arm(elbow, palm, (226, 228, 232))
    renderer = Renderer(CAMERA, Room(wall_y=3.0))
    for index in range(len(times)):
        yield renderer.render([Figure(m.vertices[index], m.faces, m.paint) for m in meshes])


def main() -> None:
    clips = Path(__file__).resolve().parents[2] / "action_understanding" / "clips"
    parser = argparse.ArgumentParser(description="Render the robot's-eye clip and its labels.")
    parser.add_argument("--out", type=Path, default=clips, help="the folder to write to")
    video = parser.parse_args().out / "handshake_robot.mp4"
    write_video(video, render_frames(), CAMERA, FRAME_RATE, {"crf": "18"})
    write_labels(video, HANDSHAKE)
    print(f"Wrote {video} and its labels")


if __name__ == "__main__":
    main()
