"""A recording's tubes as one safetensors file."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from safetensors.numpy import load_file, save_file

from action_understanding.files import atomic_write
from action_understanding.records import Observation, Tubes

if TYPE_CHECKING:
    from action_understanding.records import Floats

FIELDS = ("actor_id", "box", "keypoints", "pose_3d", "pose_age")


def save_tubes(path: Path, recording: Sequence[Tubes]) -> None:
    """Write the tubes atomically. A named vector that is held over frames is stored once."""
    actors = [actor for tubes in recording for actor in tubes.actors]
    arrays: dict[str, Any] = {
        "stamp": [tubes.stamp for tubes in recording],
        "frame": [(t.width, t.height, t.epoch, len(t.actors)) for t in recording],
        **{name: [getattr(actor, name) for actor in actors] for name in FIELDS},
    }
    for name in actors[0].features if actors else ():
        distinct = {id(actor.features[name]): actor.features[name] for actor in actors}
        rows = {key: row for row, key in enumerate(distinct)}
        arrays[f"vectors/{name}"] = np.array(list(distinct.values()), np.float16)
        arrays[f"rows/{name}"] = [rows[id(actor.features[name])] for actor in actors]
    with atomic_write(path) as partial:
        save_file({name: np.array(value, order="C") for name, value in arrays.items()}, partial)


def load_tubes(path: Path) -> list[Tubes]:
    """Read what `save_tubes` wrote."""
    arrays = load_file(path)
    names = [key.removeprefix("rows/") for key in arrays if key.startswith("rows/")]

    def features(index: int) -> dict[str, Floats]:
        return {name: arrays[f"vectors/{name}"][arrays[f"rows/{name}"][index]] for name in names}

    actors = [
        Observation(int(actor_id), box, keypoints, pose_3d, float(age), features(index))
        for index, (actor_id, box, keypoints, pose_3d, age) in enumerate(
            zip(*(arrays[name] for name in FIELDS), strict=True)
        )
    ]
    recording, first = [], 0
    for stamp, (width, height, epoch, count) in zip(
        arrays["stamp"].tolist(), arrays["frame"].tolist(), strict=True
    ):
        recording.append(Tubes(stamp, width, height, tuple(actors[first : first + count]), epoch))
        first += count
    return recording
