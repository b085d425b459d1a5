"""A scene's exact labels and geometry, and the label table of a folder of scenes."""

from __future__ import annotations

import csv
import json
from pathlib import Path
from typing import Any

import numpy as np

from action_understanding.files import atomic_write
from recipes.scenes.people.performer import Performance
from recipes.scenes.script import EVENTS, RATE, Scene

_REGION = ("x1", "y1", "x2", "y2")
_COLUMNS = ("source", "action", "start", "end", "offered", "contact", "release", *_REGION)
_SHARED = ("group", "view", "kind")


def describe(scene: Scene) -> dict[str, Any]:
    """Return what goes in the JSON file beside a clip."""
    camera, reach = scene.cameras[0], scene.reaches[0]
    truth: dict[str, Any] = {name: getattr(scene, name) for name in _SHARED}
    truth |= {
        "fps": RATE,
        "width": camera.width,
        "height": camera.height,
        "k": camera.matrix.ravel().round(3).tolist(),
        "motion": scene.motion,
        "robot_arm": scene.robot_arm,
        "holds": round(scene.holds, 3),
        "labels": _labels(scene),
        **_track(scene, scene.people[0]),
    }
    if scene.kind == "abandoned":
        times = {"start": reach.start, "farthest": reach.arrival, "withdrawn": reach.release}
        truth["abandoned"] = {k: round(v, 3) for k, v in (times | {"end": reach.end}).items()}
    if len(scene.people) > 1:
        truth["other"] = _track(scene, scene.people[1])
    return truth


def write_table(folder: Path) -> int:
    """Write `labels.csv` for every finished clip in a folder, and return how many there are."""
    finished = sorted((folder / "clips").glob("[!.]*.json"))
    with atomic_write(folder / "labels.csv") as partial, partial.open("w", newline="") as file:
        table = csv.DictWriter(file, [*_COLUMNS, *_SHARED], lineterminator="\n")
        table.writeheader()
        for path in finished:
            truth = json.loads(path.read_text("utf-8"))
            shared = {name: truth[name] for name in _SHARED} | {"source": f"clips/{path.stem}.mp4"}
            table.writerows(shared | row for row in truth["labels"])
    return len(finished)


def _labels(scene: Scene) -> list[dict[str, Any]]:
    if scene.action == "none":
        return [{"action": "none"}]
    rows = []
    for reach in scene.reaches:
        index = round(reach.start * RATE)
        camera = scene.cameras[index]
        actors = np.vstack([person.vertices[index] for person in scene.people[: scene.actors]])
        seen = camera.project(actors)[:, :2]
        corners = np.array([seen.min(axis=0) - 8, seen.max(axis=0) + 8])
        region = corners.clip(0, (camera.width, camera.height)).astype(int).ravel().tolist()
        names = ("start", "end", *EVENTS.get(scene.action, ()))
        times = {name: round(getattr(reach, name), 3) for name in names}
        if scene.action in EVENTS:
            unmet = {"start": times["start"], "end": round(reach.release, 3)}
            times = (times if reach.touched else unmet) | {"offered": round(reach.arrival, 3)}
        rows.append({"action": scene.action, **times, **dict(zip(_REGION, region, strict=True))})
    return rows


def _track(scene: Scene, person: Performance) -> dict[str, Any]:
    track: dict[str, Any] = {"body": person.person.name}
    track["hand"] = "left" if person.side == "L" else "right"
    for name, points in (("hand", person.palm), ("wrist", person.wrist), ("hips", person.hips)):
        seen = [camera.optical(point) for camera, point in zip(scene.cameras, points, strict=True)]
        track[f"{name}_position"] = np.round(seen, 3).tolist()
    return track
