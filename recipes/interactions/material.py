"""The recordings that the `interactions` model learns from, and how it is trained on them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from action_understanding.data.actions_file import read_actions
from action_understanding.data.folds import assign_folds
from action_understanding.data.recordings import Recording
from action_understanding.progress import ProgressModel
from action_understanding.progress.network import Architecture
from action_understanding.records import IDLE
from action_understanding.training.progress.ensemble import train_progress
from action_understanding.training.progress.recipe import Recipe
from action_understanding.training.progress.validation import validate
from recipes import footage
from recipes.folder import ROOT

FOLDS = 4
RECIPE = Recipe(
    Architecture(("pose", "hand"), fc7=192, widths=(80, 32)),
    class_weight=4.0,
    steps=2600,
    members=3,
    weight_decay=0.05,
    dropout=0.13,
    input_dropout=0.06,
    turn=0.3,
)

LOOK_ALIKES = {"kick_ball", "push", "shoot_bow", "shoot_gun", "throw"}
"""J-HMDB's classes that are too close to a kick, push, point or punch to count as idle."""

UT_WEIGHT, HOME_WEIGHT, FILM_WEIGHT, ABANDONED_WEIGHT = 1.2, 2.0, 0.5, 2.5
"""Against a rendered scene's or a TV clip's 1."""


@dataclass(frozen=True)
class Material:
    """Everything that is trained on. `mirrored` holds the mirror images of `clips`."""

    clips: list[Recording]
    mirrored: list[Recording]
    television: footage.Classed
    home: list[Recording]
    jhmdb: footage.Classed
    scenes: list[Recording]

    @classmethod
    def load(cls, data: Path, scenes: Path) -> Material:
        """Extract what is not cached."""
        return cls(
            footage.ut_interaction(data),
            footage.ut_interaction(data, mirrored=True),
            footage.television(data),
            footage.gmdcsa(data),
            footage.jhmdb(data),
            [
                footage.located(recording, truth, depth=True)
                if truth["view"] == "robot"
                else recording
                for recording, truth in footage.rendered(scenes / "train")
            ],
        )

    @cached_property
    def folds(self) -> Mapping[str, int]:
        """The fold of each group. Every set is dealt out by itself."""
        sets = [
            self.clips,
            self.home,
            self.scenes,
            *([r for r, _ in s] for s in (self.television, self.jhmdb)),
        ]
        dealt = (assign_folds((recording.group for recording in each), FOLDS) for each in sets)
        return {group: fold for folds in dealt for group, fold in folds.items()}

    def train(self, *, without: int | None = None, recipe: Recipe = RECIPE) -> ProgressModel:
        """Return a calibrated model, which has seen nothing of the fold `without`."""
        timed = [(footage.with_model_labels(r), name) for r, name in self.television]
        everything = [
            *(replace(r, weight=UT_WEIGHT) for r in (*self.clips, *self.mirrored)),
            *(r for r, name in timed if r.instances or name == IDLE),
            *(replace(footage.with_model_labels(r), weight=HOME_WEIGHT) for r in self.home),
            *(replace(r, weight=FILM_WEIGHT) for r, name in self.jhmdb if name not in LOOK_ALIKES),
            *(replace(r, weight=ABANDONED_WEIGHT) if r.unsure else r for r in self.scenes),
        ]
        kept = [recording for recording in everything if self.folds[recording.group] != without]
        actions = read_actions(ROOT / "config/interactions.yaml")
        trained = train_progress(kept, actions, recipe)
        return validate(trained, [*self.clips, *self.scenes[::7]])[0]
