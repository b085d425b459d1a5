"""The recordings that the `interactions` model learns from, and how it is trained on them."""

from __future__ import annotations

import csv
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from action_understanding.datasets.action_tubes import load_true_tubes, read_jhmdb
from action_understanding.evaluation.statistics import assign_folds
from action_understanding.labels import Label, read_labels
from action_understanding.progress import ProgressModel
from action_understanding.records import IDLE
from action_understanding.settings import TubeSettings
from action_understanding.training.actions_file import read_actions
from action_understanding.training.progress import train_progress
from action_understanding.training.progress_recipe import Recipe
from action_understanding.training.progress_validation import validate
from action_understanding.training.recordings import Recording, load_recordings
from tools.figures.folder import ROOT

FOLDS = 4
RECIPE = Recipe(steps=2400)
LOOK_ALIKES = {"kick_ball", "push", "shoot_bow", "shoot_gun", "throw"}
"""J-HMDB's classes that are too close to a kick, push, point or punch to count as idle."""


@dataclass(frozen=True)
class Material:
    """Everything that is trained on.

    Attributes:
        clips: UT-Interaction, and `mirrored` its mirror images.
        television: The clips of TV Human Interactions in which nothing happens.
        jhmdb: The training clips of J-HMDB's first split, as idle people.
        scenes: Rendered handshakes from the side, and rendered look-alikes.
    """

    clips: list[Recording]
    mirrored: list[Recording]
    television: list[Recording]
    jhmdb: list[Recording]
    scenes: list[Recording]

    @classmethod
    def load(cls, data: Path, scenes: Path) -> Material:
        """Extract what is not cached."""
        settings = TubeSettings()
        labels = read_labels(data / "ut_interaction" / "labels.csv")
        return cls(
            load_recordings(labels, settings),
            load_recordings(labels, settings, mirrored=True),
            unlabelled(_quiet_television(data)),
            idle_jhmdb(data, test=False),
            rendered(scenes / "train"),
        )

    @property
    def folds(self) -> Mapping[str, int]:
        """The fold of each group of UT-Interaction."""
        return assign_folds((recording.group for recording in self.clips), FOLDS)

    def train(self, *, without: int | None = None) -> ProgressModel:
        """Return a calibrated model, which has seen nothing of the fold `without`."""
        folds = self.folds
        clips, mirrored = (
            [recording for recording in part if folds[recording.group] != without]
            for part in (self.clips, self.mirrored)
        )
        everything = [*clips, *mirrored, *self.television, *self.jhmdb, *self.scenes]
        trained = train_progress(
            everything, read_actions(ROOT / "config/interactions.yaml"), RECIPE
        )
        return validate(trained, clips)[0]


def _quiet_television(data: Path) -> list[Path]:
    folder = data / "tv_interactions"
    with (folder / "clips.csv").open(encoding="utf-8") as table:
        return [folder / row["source"] for row in csv.DictReader(table) if row["contains"] == IDLE]


def unlabelled(paths: Sequence[Path]) -> list[Recording]:
    """Return videos as recordings without actions."""
    labels = [Label(0, path, IDLE, 0, math.inf, {}, None, str(path)) for path in paths]
    return load_recordings(labels, TubeSettings())


def rendered(folder: Path) -> list[Recording]:
    """Return the scenes that the model is meant for, with all but handshakes as idle.

    Reaches towards the camera are left out: pose alone does not tell them from look-alikes, and a
    model taught them fires on those too. So are the other reaches, which would
    teach it that an outstretched arm is idle.
    """
    with (folder / "labels.csv").open(encoding="utf-8") as table:
        left_out = {
            Path(row["source"]).name
            for row in csv.DictReader(table)
            if row["kind"] in ("hand_over", "high_five", "abandoned")
            or (row["view"], row["action"]) == ("robot", "handshake")
        }
    labels = [
        label if label.action == "handshake" else replace(label, action=IDLE)
        for label in read_labels(folder / "labels.csv")
        if label.source.name not in left_out
    ]
    return load_recordings(labels, TubeSettings())


def idle_jhmdb(data: Path, *, test: bool) -> list[Recording]:
    """Return the first split's test clips, or the clips of other films, as idle people."""
    clips = read_jhmdb(data / "jhmdb")
    tested = {clip.group for clip in clips if 1 in clip.test_splits}
    clips = [c for c in clips if (c.group in tested) == test and c.action not in LOOK_ALIKES]
    # With appearance, to share the cache with the J-HMDB figures.
    recordings = load_true_tubes(clips, TubeSettings(features=("appearance",)))
    return [replace(recording, instances=()) for recording in recordings]
