"""Real adults' and children's arm movements, from the Kinder-Gator recordings."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d

from recipes.scenes.geometry import Array, basis, unit

FOLDER = "Kinder-Gator"
LONGEST = 4.0
"""Seconds of each recording that are kept."""

_KINDS = {
    "wave": "Wave",
    "stop": "to-stop",
    "beckon": "to-come",
    "point": "Point-at",
    "mime": "Raise-your(-other)?-hand|Draw|Swipe|Fly|Swim|Climb|Make-the-letter-[YMCAP]",
}
_TEST_PEOPLE = ("p565", "p921", "p337", "p723")
_ARMS = [[4, 5, 6], [8, 9, 10]]
_MOVED = 0.25
"""Arm's lengths from its resting place, beyond which a wrist is taken to act."""


@dataclass(frozen=True)
class Mime:
    """Both arms from the moment that one leaves its rest, the more active one first.

    Attributes:
        wrists: From the shoulder, as forward, outward and up in arm's lengths: (2, times, 3).
        elbows: Which way each points, likewise.
    """

    source: str
    times: Array
    wrists: Array
    elbows: Array


@cache
def load_mimes(public: Path, split: str) -> dict[str, list[Mime]]:
    """Return a split's recordings by kind. Those of `mime` are none of our actions."""
    mimes = defaultdict(list)
    for path in sorted((public / FOLDER).glob("*/*.csv")):
        if any(person in path.name for person in _TEST_PEOPLE) == (split == "test"):
            for kind, pattern in _KINDS.items():
                if re.search(pattern, path.name) and (mime := _read(path)):
                    mimes[kind].append(mime)
    return mimes


def _read(path: Path) -> Mime | None:
    table = np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(37))
    joints = gaussian_filter1d(table[:, 1:].reshape(len(table), -1, 3), 1.2, axis=0, mode="nearest")
    shoulders, elbows, wrists = joints[:, _ARMS].transpose(2, 1, 0, 3)
    length = np.median(sum(np.linalg.norm(elbows - end, axis=-1) for end in (shoulders, wrists)))
    left, up, _ = basis((shoulders[0] - shoulders[1]).mean(axis=0), np.array([0, 1.0, 0])).T
    forward = np.cross(left, up)
    forward *= -np.sign(forward[2])  # Everyone faces the sensor.
    axes = np.array([[forward, left, up], [forward, -left, up]]).swapaxes(1, 2)
    reaches = (wrists - shoulders) @ axes / length
    bends = unit((elbows - (shoulders + wrists) / 2) @ axes + [-0.02, 0.01, -0.02])
    moved = np.linalg.norm(reaches - reaches[:, :1], axis=-1)
    acting = np.flatnonzero(moved.max(axis=0) > _MOVED)
    if len(acting) < 25 or reaches[:, 0, 2].max() > -0.6:
        return None
    kept = np.arange(max(acting[0] - 5, 0), min(acting[-1] + 5, len(table)))
    times = (table[kept, 0] - table[kept[0], 0]) / 1000
    kept, order = kept[times <= LONGEST], np.argsort(-moved.sum(axis=1))
    source = f"kinder-gator/{path.stem.rpartition('-')[0]}"
    return Mime(source, times[: len(kept)], reaches[order][:, kept], bends[order][:, kept])
