"""MINT-RVAE (Mohsen and Safa 2025): poses of people near a robot, labelled with their intent."""

from __future__ import annotations

import gzip
import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from action_understanding.errors import SourceError
from action_understanding.records import Observation, Tubes
from action_understanding.settings import TubeSettings
from recipes.engage.linker import Linker

WIDTH, HEIGHT = 640, 480
FRAMES_PER_SECOND = 12.0
"""An estimate, as the rows carry no times: a stride takes about 15 frames, and about 1.25 s."""

SECOND_ROOM = "Env3"


@dataclass(frozen=True)
class MintRecording:
    """One recording. `engaging[i][j]` is the label of `tubes[i].actors[j]`."""

    name: str
    room: str
    tubes: list[Tubes]
    engaging: list[tuple[bool, ...]]


def read_mint(folder: Path) -> list[MintRecording]:
    """Read `frames.jsonl.gz` and give its people ids. Every row is kept."""
    path = folder / "frames.jsonl.gz"
    recordings: dict[tuple[str, str], dict[int, list[Any]]] = defaultdict(lambda: defaultdict(list))
    try:
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            for row in map(json.loads, lines):
                recordings[row["session"], row["env"]][row["frame"]].append(row)
        return [_link(*key, frames) for key, frames in sorted(recordings.items())]
    except (OSError, EOFError, KeyError, ValueError) as error:
        raise SourceError(f"cannot read {path} ({error}): name MINT-RVAE's folder") from error


def _link(name: str, room: str, frames: dict[int, list[Any]]) -> MintRecording:
    linker = Linker(TubeSettings().occlusion_time)
    recording = MintRecording(name, room, [], [])
    for number, rows in sorted(frames.items()):
        stamp = number / FRAMES_PER_SECOND
        boxes = np.array([row["box"] for row in rows], dtype=np.float32)
        poses = np.array([row["pose"] for row in rows], dtype=np.float32)
        # A joint that was not located lies at the origin, but keeps a confidence.
        located = poses[..., :2].any(axis=-1)
        poses[..., 2] = np.maximum(poses[..., 2], 0.01) * located
        actors = tuple(
            Observation(actor_id, box, pose, np.zeros_like(pose), features=_expression(row))
            for actor_id, box, pose, row in zip(
                linker.link(stamp, boxes), boxes, poses, rows, strict=True
            )
        )
        recording.tubes.append(Tubes(stamp, WIDTH, HEIGHT, actors))
        recording.engaging.append(tuple(row["label"] == "interaction" for row in rows))
    return recording


def _expression(row: Any) -> dict[str, Any]:
    """The set's scores are percentages from a face model, in the order of `EXPRESSIONS`."""
    scores = np.array(row.get("feature_emotion") or (), np.float32) / 100
    return {"expression": scores} if scores.any() else {}
