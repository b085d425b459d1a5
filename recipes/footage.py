"""The public data sets and the rendered scenes as recordings, from pixels.

TV Human Interactions and GMDCSA24 give no times. `model_labelled.csv` holds rough ones that a
language model read from stills, with each actor's neck at one moment. They are used for training
only: both sets are scored by their authors' classes.
"""

from __future__ import annotations

import csv
import json
import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np

from action_understanding.body import SHOULDERS
from action_understanding.boxes import iou
from action_understanding.data.benchmarks import read_jhmdb
from action_understanding.data.labels import Label, read_labels
from action_understanding.data.recordings import Instance, Recording, load_recordings
from action_understanding.records import IDLE, Frame
from action_understanding.settings import TubeSettings
from action_understanding.tubes.measuring.location import locate
from recipes.scenes.video import read_depth

SETTINGS = TubeSettings(features=("gaze", "holding"))
"""What the default models need."""

JHMDB_ACTIONS = {"pick": "pick_up", "sit": "sit_down", "stand": "stand_up", "wave": "wave"}
CLIPS_PER_PROGRAMME = 5
"""Neighbouring TV clips tend to come from one programme, so that many numbers form a group."""

type Classed = list[tuple[Recording, str]]
"""Recordings, each with the class that the set's authors give it."""


def ut_interaction(data: Path) -> list[Recording]:
    """Return the trimmed clips."""
    labels = read_labels(data / "ut_interaction" / "labels.csv")
    return load_recordings(labels, SETTINGS)


def television(data: Path) -> Classed:
    """Return TV Human Interactions, without times."""
    folder = data / "tv_interactions"
    with (folder / "clips.csv").open(encoding="utf-8") as table:
        classes = {folder / row["source"]: row["contains"] for row in csv.DictReader(table)}
    groups = {
        path: f"tv_{name}_{(int(path.stem[-4:]) - 1) // CLIPS_PER_PROGRAMME}"
        for path, name in classes.items()
    }
    return list(zip(unlabelled(groups), classes.values(), strict=True))


def gmdcsa(data: Path) -> list[Recording]:
    """Return GMDCSA24 by subject, without times."""
    return unlabelled({p: p.parts[-3] for p in sorted(data.glob("gmdcsa24/*/*/*.mp4"))})


def jhmdb(data: Path, settings: TubeSettings = SETTINGS) -> Classed:
    """Return half of J-HMDB by film. In our four actions, the track that fits the boxes acts."""
    clips = sorted(read_jhmdb(data / "jhmdb"), key=lambda clip: clip.source)[::2]
    recordings = unlabelled({clip.source: f"film_{clip.group}" for clip in clips}, settings)
    classed = []
    for clip, recording in zip(clips, recordings, strict=True):
        if action := JHMDB_ACTIONS.get(clip.action):
            overlaps: dict[int, float] = defaultdict(float)
            for index, tubes in enumerate(recording.tubes):
                for actor in tubes.actors if index in clip.tubes[0] else ():
                    overlaps[actor.actor_id] += float(
                        iou(actor.box, np.array(clip.tubes[0][index]))
                    )
            actors = tuple(i for i, total in Counter(overlaps).most_common(1) if total > 2)
            end = recording.tubes[-1].stamp
            label = Label(0, clip.source, action, 0, end, {}, None, recording.group)
            recording = replace(recording, instances=(Instance(label, actors),), unsure=((0, end),))
        classed.append((recording, action or clip.action))
    return classed


def rendered(
    folder: Path, settings: TubeSettings = SETTINGS
) -> list[tuple[Recording, dict[str, Any]]]:
    """Return each scene with its truth. An abandoned reach is not idle until it turns back."""
    scenes = []
    for recording in load_recordings(read_labels(folder / "labels.csv"), settings):
        truth = json.loads(recording.source.with_suffix(".json").read_bytes())
        if reach := truth.get("abandoned"):
            recording = replace(recording, unsure=((reach["start"], reach["withdrawn"] + 0.1),))
        scenes.append((recording, truth))
    return scenes


def located(recording: Recording, truth: Mapping[str, Any], *, depth: bool) -> Recording:
    """Add positions to a scene's cached tubes, as the tube stage does when given the geometry."""
    matrix = np.reshape(truth["k"], (3, 3))
    image = np.empty((truth["height"], truth["width"], 3), np.uint8)
    depths = read_depth(recording.source.with_suffix(".depth.mkv")) if depth else repeat(None)
    tubes = [
        replace(t, actors=tuple(locate(a, matrix, Frame(0, image, depth=d)) for a in t.actors))
        for t, d in zip(recording.tubes, depths, strict=False)
    ]
    return replace(recording, tubes=tubes)


def with_model_labels(recording: Recording) -> Recording:
    """Return a recording with its rows of `model_labelled.csv`, cut where their shot ends."""
    with Path(__file__).with_name("model_labelled.csv").open(encoding="utf-8") as table:
        rows = [row for row in csv.DictReader(table) if recording.source.match(row["source"])]
    instances, last = [], math.inf
    for row in rows:
        start, end, moment = (float(row[name]) for name in ("start", "end", "seen_at"))
        events = {name: float(row[name]) for name in ("contact", "release") if row[name]}
        label = Label(0, recording.source, row["action"], start, end, events, None, recording.group)
        neck = (float(row["neck_x"]), float(row["neck_y"]))
        actors = min(recording.tubes, key=lambda tubes: abs(tubes.stamp - moment)).actors
        gaps = {a.actor_id: math.dist(a.keypoints[SHOULDERS, :2].mean(0), neck) for a in actors}
        instances.append(Instance(label, tuple(sorted(gaps, key=gaps.__getitem__)[:1])))
        last = float(row["shot_end"] or last)
    return replace(
        recording,
        tubes=[tubes for tubes in recording.tubes if tubes.stamp <= last],
        instances=tuple(instances),
        unsure=tuple((each.label.start, each.label.end) for each in instances),
    )


def unlabelled(groups: Mapping[Path, str], settings: TubeSettings = SETTINGS) -> list[Recording]:
    """Return sources as recordings without actions, given the group of each."""
    labels = [Label(0, path, IDLE, 0, math.inf, {}, None, group) for path, group in groups.items()]
    return load_recordings(labels, settings)
