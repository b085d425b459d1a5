"""Real people's reaches and walks from SBU Kinect, and their sitting and stooping from UTKinect."""

from __future__ import annotations

import re
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d

from recipes.scenes.geometry import UP, Array, basis, mix
from recipes.scenes.people.mimes import Mime

RATE = 15
_CLASSES = {"01": "approach", "05": "handshake", "07": "hand_over"}
ARCHIVES = ("sbu_kinect.tar.xz", "utkinect.tar.xz")
_STOOPS = {"sitDown": "sit_down", "standUp": "stand_up", "pickUp": "pick_up"}
_TEST_SUBJECTS = ("s01", "s07")
_NECK, _TORSO, _HANDS = 1, 2, (5, 8)
_FULL_REACH = 0.42
"""Clips often begin with the hand on its way, so a reach's time is scaled to this length."""


@dataclass(frozen=True)
class RecordedReach:
    """A hand's way out, at even steps of time.

    Attributes:
        pace: The share of the way covered, from 0 to 1.
        detour: Forward, outward and up from the straight line, shape (steps, 3).
        held: The hand's rise and fall in the frames after it arrives.
    """

    source: str
    seconds: float
    pace: Array
    detour: Array
    held: Array


@dataclass(frozen=True)
class Library:
    """One split's recorded motion: reaches and mimes by kind, and walking speeds by source."""

    reaches: dict[str, list[RecordedReach]]
    speeds: list[tuple[str, float]]
    mimes: dict[str, list[Mime]] = field(default_factory=dict)


@cache
def load_library(folder: Path, split: str) -> Library:
    """Read the subjects that belong to a split, from the folder that holds `ARCHIVES`."""
    sbu, utkinect = (folder / name for name in ARCHIVES)
    library = Library({kind: [] for kind in ("handshake", "hand_over", *_STOOPS.values())}, [])
    for kind, stoop in _stoops(utkinect, split):
        library.reaches[kind].append(stoop)
    for source, kind, joints in sorted(_clips(sbu, split), key=lambda clip: clip[0]):
        if kind == "approach":
            steps = np.linalg.norm(np.diff(joints[:, :, _TORSO, :2], axis=0), axis=-1)
            speed = float(np.quantile(steps, 0.75, axis=0).max() * RATE)
            if 0.5 < speed < 1.5:
                library.speeds.append((source, speed))
            continue
        for own, other in (joints.swapaxes(0, 1), joints.swapaxes(0, 1)[::-1]):
            ahead = (other[:, _TORSO] - own[:, _TORSO]).mean(axis=0) * [1, 1, 0]
            axes = basis(ahead, np.cross(UP, ahead))
            paths = [(own[:, hand] - own[:, _NECK]) @ axes for hand in _HANDS]
            if reach := find_reach(source, max(paths, key=lambda path: path[:, 0].max())):
                library.reaches[kind].append(reach)
    return library


def find_reach(source: str, path: Array) -> RecordedReach | None:
    """Cut the outward reach from a hand's path (forward, left, up), if it shows a clean one."""
    forward = path[:, 0]
    arrival = int(np.argmax(forward >= forward.max() - 0.03))
    onset = int(np.flatnonzero(forward[: arrival + 1] <= forward[: arrival + 1].min() + 0.015)[-1])
    way = path[onset : arrival + 1] * [1, np.sign(path[onset, 1]), 1]
    steps = np.linalg.norm(np.diff(way, axis=0), axis=1)
    length = float(np.linalg.norm(way[-1] - way[0]))
    if len(steps) < 4 or length < 0.18 or steps.sum() > 1.5 * length:
        return None
    pace = np.r_[0, steps.cumsum()] / steps.sum()
    seconds = len(steps) / RATE * max(1, _FULL_REACH / length)
    height = path[arrival:, 2]
    held = height - gaussian_filter1d(height, 3)
    return RecordedReach(source, seconds, pace, way - mix(way[0], way[-1], pace), held)


def _stoops(archive: Path, split: str) -> Iterator[tuple[str, RecordedReach]]:
    """Yield the pace at which the body sinks or rises, in each of UTKinect's labelled actions."""
    with tarfile.open(archive) as tar:
        files = {Path(m.name).stem: f.read().decode() for m in tar if (f := tar.extractfile(m))}
    for take, rows in re.findall(r"(s\d+_e\d+)([^_]+)\n", files["actionLabel"] + "\n"):
        if take.startswith(_TEST_SUBJECTS) != (split == "test"):
            continue
        table = np.loadtxt(files[f"joints_{take}"].splitlines())
        for name, first, last in re.findall(rf"({'|'.join(_STOOPS)}): (\d+) (\d+)", rows):
            frames = np.arange(int(first), int(last), 30 / RATE)
            # The head's height for a stoop, and the hips' for a seat.
            height = np.interp(frames, table[:, 0], table[:, 11 if name == "pickUp" else 2])
            way = gaussian_filter1d(height, 1, mode="nearest") * (1 if name == "standUp" else -1)
            way = way[: way.argmax() + 1]
            if np.ptp(way) < 0.2:
                continue
            pace = np.maximum.accumulate((way[way.argmin() :] - way.min()) / np.ptp(way))
            pace = np.r_[0, pace[(pace > 0.04) & (pace < 0.97)], 1]
            straight = np.zeros((len(pace), 3))
            source = f"utkinect/{take}/{name}"
            yield _STOOPS[name], RecordedReach(source, len(pace) / RATE, pace, straight, pace[:0])


def _clips(archive: Path, split: str) -> Iterator[tuple[str, str, Array]]:
    """Yield each clip's name, class and joints in metres, shape (frames, 2, 15, 3)."""
    with tarfile.open(archive) as tar:
        for member in tar:
            if not (file := tar.extractfile(member)):
                continue
            pair, number, take = Path(member.name).parts[-4:-1]
            held_out = any(subject in pair for subject in _TEST_SUBJECTS)
            if number in _CLASSES and held_out == (split == "test"):
                x, y, z = np.loadtxt(file, delimiter=",")[:, 1:].reshape(-1, 2, 15, 3).T
                joints = np.stack([1.28 - 2.56 * x, 1.28 * z, 0.96 - 1.92 * y]).T
                smooth = gaussian_filter1d(joints, 0.8, axis=0, mode="nearest")
                yield f"sbu/{pair}/{number}/{take}", _CLASSES[number], smooth
