"""The recordings that the `interactions` model learns from, and how it is trained on them."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from action_understanding.data.actions_file import read_actions
from action_understanding.data.folds import assign_folds
from action_understanding.data.recordings import Recording
from action_understanding.progress.network import Architecture
from action_understanding.records import IDLE
from action_understanding.training.progress.ensemble import Trained, train_progress
from action_understanding.training.progress.recipe import Recipe
from recipes import footage
from recipes.folder import ROOT
from recipes.interactions import gestures
from recipes.interactions.hand_overs import hand_overs

FOLDS = 4
RECIPE = Recipe(
    Architecture(("pose", "hand", "holding"), fc7=192, widths=(80, 32)),
    class_weight=4.0,
    steps=2600,
    members=FOLDS,
    weight_decay=0.05,
    dropout=0.13,
    input_dropout=0.06,
    turn=0.3,
)

LOOK_ALIKES = {"kick_ball", "push", "shoot_bow", "shoot_gun", "throw"}
"""J-HMDB's classes that are too close to a kick, push, point or punch to count as idle."""

WEIGHTS = {
    "ut": 2.4, "television": 1.0, "home": 2.0, "jhmdb": 0.8, "gestures": 2.5, "signing": 2.0,
    "hand_overs": 1.0, "scenes": 1.0,
}  # fmt: skip


@dataclass(frozen=True)
class Material:
    """Each set's recordings with their authors' classes, which for a scene is its kind."""

    sets: Mapping[str, footage.Classed]

    @classmethod
    def load(cls, data: Path, public: Path, scenes: Path) -> Material:
        """Extract what is not cached."""

        def classed(recordings: list[Recording]) -> footage.Classed:
            return [(r, r.instances[0].label.action if r.instances else IDLE) for r in recordings]

        return cls(
            {
                "ut": classed(footage.ut_interaction(data)),
                "television": [
                    (footage.with_model_labels(r), c) for r, c in footage.television(data)
                ],
                "home": classed(list(map(footage.with_model_labels, footage.gmdcsa(data)))),
                "jhmdb": [pair for pair in footage.jhmdb(data) if pair[1] not in LOOK_ALIKES],
                "gestures": gestures.gestures(data),
                "signing": classed(gestures.signing(public)),
                "hand_overs": classed(hand_overs(public)),
                "scenes": [
                    (footage.located(r, truth, depth=True), truth["kind"])
                    if truth["view"] == "robot"
                    else (r, f"side_{truth['kind']}")
                    for r, truth in footage.rendered(scenes / "train")
                ],
            }
        )

    @cached_property
    def folds(self) -> Mapping[str, int]:
        """The fold of each group. Every set is dealt out by itself."""
        dealt = (assign_folds((r.group for r, _ in each), FOLDS) for each in self.sets.values())
        return {group: fold for folds in dealt for group, fold in folds.items()}

    def labelled(self, without_real: Collection[str] = ()) -> list[Recording]:
        """Return the recordings whose actions all have times, less real ones of some actions."""
        return [
            replace(recording, weight=WEIGHTS[name])
            for name, pairs in self.sets.items()
            for recording, kind in pairs
            if name != "television" or recording.instances or kind == IDLE
            if name == "scenes"
            or not any(i.label.action in without_real for i in recording.instances)
        ]

    def train(self, without_real: Collection[str] = (), recipe: Recipe = RECIPE) -> Trained:
        """Return an ensemble, each of whose members has seen nothing of one fold."""
        actions = read_actions(ROOT / "config/interactions.yaml")
        left_out = [
            frozenset(group for group, own in self.folds.items() if own == fold)
            for fold in range(FOLDS)
        ]
        return train_progress(self.labelled(without_real), actions, recipe, left_out=left_out)
