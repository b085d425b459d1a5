"""Real people who face a camera: gesturing, signing, and miming.

The gestures' classes are their authors'. Their times are model-labelled, from the poses.
"""

from __future__ import annotations

import csv
from dataclasses import replace
from pathlib import Path

import numpy as np

from action_understanding.body import TORSO_METRES, lifts, torso_length
from action_understanding.data.labels import Label
from action_understanding.data.recordings import Instance, Recording
from action_understanding.records import Observation, Tubes
from action_understanding.tubes.measuring.pose import COCO
from recipes.footage import Classed, unlabelled

SIGNALS = {"greeting": "wave", "stop": "stop", "come": "beckon", "left": "point", "right": "point"}
UNDER_WAY = 0.25
"""The share of a hand's rise at which its gesture is under way."""

CUT_SHORT = 0.6
"""Seconds that a gesture is taken to last beyond a clip that ends in it."""

EVERY_SIGN = 6
SIGNERS = ("education-nationale", "jauvert")

MIMED_RATE, MIMED_SIZE = 30, (960, 540)
DEPTH_PER_PICTURE_DEPTH = 0.26
"""BlazePose's metric depth against the one that it gives in the picture's units, both in torsos."""


def gestures(data: Path) -> Classed:
    """Return the gesture clips by person."""
    folder = data / "gestures"
    with (folder / "clips.csv").open(encoding="utf-8") as table:
        rows = list(csv.DictReader(table))
    recordings = unlabelled({folder / row["source"]: f"gestures_{row['group']}" for row in rows})
    return [
        (_timed(recording, SIGNALS[name]) if name in SIGNALS else recording, name)
        for recording, name in zip(recordings, (row["gesture"] for row in rows), strict=True)
    ]


def _timed(recording: Recording, action: str) -> Recording:
    seen = [
        (tubes.stamp, max(tubes.actors, key=lambda actor: actor.box[3] - actor.box[1]))
        for tubes in recording.tubes
        if tubes.actors
    ]
    start, end, actors = 0.0, recording.tubes[-1].stamp + CUT_SHORT, set()
    if seen:
        stamps = np.array([stamp for stamp, _ in seen])
        lift = np.array([lifts(actor.keypoints, actor.pose_3d).max() for _, actor in seen])
        rest = min(lift.min(), 0.45)
        raised = np.flatnonzero(lift >= rest + UNDER_WAY * (lift.max() - rest))
        if len(raised):
            start = stamps[raised[0]] - 0.1
            end = end if raised[-1] == len(seen) - 1 else stamps[raised[-1]] + 0.1
            actors = {seen[index][1].actor_id for index in raised}
    label = Label(0, recording.source, action, start, end, {}, None, recording.group)
    return replace(recording, instances=(Instance(label, tuple(actors)),))


def signing(public: Path) -> list[Recording]:
    """Return a sample of the French Sign Language clips, by their maker."""
    clips = sorted(p for name in SIGNERS for p in public.glob(f"lsf-data/videos/{name}/*.webm"))
    return unlabelled({path: f"signing_{path.parent.name}" for path in clips[::EVERY_SIGN]})


def mimed(public: Path, kind: str) -> list[Recording]:
    """Return one class of the webcam tracks, which have no pictures and so no hands."""
    recordings = []
    for path in sorted(public.glob(f"gesture-estimator/extractedData/{kind}/*.npy")):
        tubes = []
        for index, landmarks in enumerate(np.load(path, allow_pickle=False)[:, COCO, :4]):
            points = (landmarks * (*MIMED_SIZE, MIMED_SIZE[0], 1)).astype(np.float32)
            inside = ((landmarks[:, :2] > 0) & (landmarks[:, :2] < 1)).all(axis=1)
            keypoints = np.column_stack([points[:, :2], points[:, 3] * inside])
            pose_3d = (points[:, :3] - points[11:13, :3].mean(axis=0)) / torso_length(keypoints)
            pose_3d *= np.array([1, 1, DEPTH_PER_PICTURE_DEPTH]) * TORSO_METRES
            box = np.hstack([points[:, :2].min(axis=0), points[:, :2].max(axis=0)])
            actors = (Observation(1, box, keypoints, pose_3d),) if landmarks.any() else ()
            tubes.append(Tubes(index / MIMED_RATE, *MIMED_SIZE, actors))
        recordings.append(Recording(path, path.stem, tubes, ()))
    return recordings
