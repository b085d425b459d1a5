"""A recording's tubes as one safetensors file."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save_file

from action_understanding.files import atomic_write
from action_understanding.records import Floats, Observation, Tubes

FIELDS = ("actor_id", "box", "keypoints", "pose_3d", "pose_age")


def save_tubes(path: Path, recording: Sequence[Tubes]) -> None:
    """Write the tubes atomically. A named vector that is held over frames is stored once."""
    actors = [actor for tubes in recording for actor in tubes.actors]
    arrays: dict[str, Any] = {
        "stamp": [tubes.stamp for tubes in recording],
        "frame": [(t.width, t.height, t.epoch, len(t.actors)) for t in recording],
        **{name: [getattr(actor, name) for actor in actors] for name in FIELDS},
    }
    arrays |= _pack("actor", [actor.features for actor in actors])
    arrays |= _pack("scene", [tubes.features for tubes in recording])
    with atomic_write(path) as partial:
        save_file({name: np.array(value, order="C") for name, value in arrays.items()}, partial)


def load_tubes(path: Path) -> list[Tubes]:
    """Read what `save_tubes` wrote."""
    arrays = load_file(path)
    features, of_scene = _unpack("actor", arrays), _unpack("scene", arrays)
    actors = [
        Observation(int(actor_id), box, keypoints, pose_3d, float(age), features(index))
        for index, (actor_id, box, keypoints, pose_3d, age) in enumerate(
            zip(*(arrays[name] for name in FIELDS), strict=True)
        )
    ]
    recording: list[Tubes] = []
    first = 0
    for stamp, (width, height, epoch, count) in zip(
        arrays["stamp"].tolist(), arrays["frame"].tolist(), strict=True
    ):
        own = tuple(actors[first : first + count])
        recording.append(Tubes(stamp, width, height, own, epoch, of_scene(len(recording))))
        first += count
    return recording


def _pack(owner: str, named: Sequence[Mapping[str, Floats]]) -> dict[str, Any]:
    """Return each name's distinct vectors, and each owner's row among them or -1."""
    arrays: dict[str, Any] = {}
    for name in {name for vectors in named for name in vectors}:
        distinct = {id(vectors[name]): vectors[name] for vectors in named if name in vectors}
        rows = {key: row for row, key in enumerate(distinct)}
        arrays[f"{owner}/{name}"] = np.array(list(distinct.values()), np.float16)
        arrays[f"rows/{owner}/{name}"] = [rows.get(id(vectors.get(name)), -1) for vectors in named]
    return arrays


def _unpack(owner: str, arrays: Mapping[str, Any]) -> Callable[[int], dict[str, Floats]]:
    columns = {
        key.removeprefix(f"{owner}/"): (arrays[key], arrays[f"rows/{key}"].tolist())
        for key in sorted(arrays)
        if key.startswith(f"{owner}/")
    }
    return lambda index: {
        name: vectors[rows[index]] for name, (vectors, rows) in columns.items() if rows[index] >= 0
    }
