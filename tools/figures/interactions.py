"""Cross-validates the `interactions` model on UT-Interaction, and with --ship retrains it."""

from __future__ import annotations

import csv
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from action_understanding.datasets.action_tubes import load_true_tubes, read_jhmdb
from action_understanding.evaluation.progress import score_progress
from action_understanding.evaluation.replay import Replay, replay
from action_understanding.evaluation.statistics import assign_folds
from action_understanding.labels import Label, read_labels
from action_understanding.model_file import SHIPPED
from action_understanding.progress import ProgressModel, ProgressStage
from action_understanding.records import IDLE
from action_understanding.settings import TubeSettings
from action_understanding.training.actions_file import read_actions
from action_understanding.training.progress import train_progress
from action_understanding.training.progress_recipe import Recipe
from action_understanding.training.progress_validation import validate
from action_understanding.training.recordings import Recording, load_recordings
from tools.figures.folder import ROOT, figure_parser, spell, write_metrics

FOLDS = 4
DESIGN_FOLD = 0
"""The only fold whose scores were looked at while choosing the design and its thresholds."""

RECIPE = Recipe(steps=1500)
LOOK_ALIKES = {"kick_ball", "push", "shoot_bow", "shoot_gun", "throw"}
"""J-HMDB's classes that are too close to a kick, push, point or punch to count as idle."""


def idle_recordings(data: Path) -> list[Recording]:
    """Return people doing other things: at home, in television shows and in J-HMDB."""
    groups = {path: path.parts[-3] for path in sorted(data.glob("gmdcsa24/*/*/*.mp4"))}
    with (data / "tv_interactions" / "clips.csv").open(encoding="utf-8") as table:
        rows = [row for row in csv.DictReader(table) if row["contains"] == IDLE]
    groups |= {data / "tv_interactions" / row["source"]: row["source"] for row in rows}
    labels = [Label(0, path, IDLE, 0, math.inf, {}, None, group) for path, group in groups.items()]
    clips = [clip for clip in read_jhmdb(data / "jhmdb") if clip.action not in LOOK_ALIKES]
    others = load_true_tubes(clips, TubeSettings(features=("appearance",)))
    return load_recordings(labels, TubeSettings()) + [replace(r, instances=()) for r in others]


def train(real: Sequence[Recording], extra: Sequence[Recording]) -> ProgressModel:
    """Return a calibrated model. Only `real` recordings validate it."""
    actions = read_actions(ROOT / "config" / "interactions.yaml")
    return validate(train_progress([*real, *extra], actions, RECIPE), real)[0]


def cross_validate(
    clips: Sequence[Recording], mirrored: Sequence[Recording], idle: Sequence[Recording]
) -> dict[str, Any]:
    """Return the scores of each fold's model on the groups that it never saw."""
    folds = assign_folds((r.group for r in clips), FOLDS)
    folds |= assign_folds((r.group for r in idle), FOLDS)
    acted: list[Replay] = []
    quiet: list[Replay] = []
    for fold in range(FOLDS):
        extra = [r for r in (*mirrored, *idle) if folds[r.group] != fold]
        stage = ProgressStage(model=train([r for r in clips if folds[r.group] != fold], extra))
        acted += [replay(r, stage) for r in clips if folds[r.group] == fold]
        quiet += [replay(r, stage) for r in idle if folds[r.group] == fold]
    return {
        "four_folds": score_progress(acted),
        "without_design_fold": score_progress(
            [each for each in acted if folds[each.recording.group] != DESIGN_FOLD]
        ),
        "idle": score_progress(quiet),
    }


def main() -> None:
    parser = figure_parser(__doc__, "interactions")
    parser.add_argument("--ship", action="store_true", help="retrain the shipped model instead")
    arguments = parser.parse_args()
    folder, settings = arguments.data / "ut_interaction", TubeSettings()
    labels = read_labels(folder / "labels.csv")
    clips = load_recordings(labels, settings)
    mirrored = load_recordings(labels, settings, mirrored=True)
    idle = idle_recordings(arguments.data)
    if arguments.ship:
        train(clips, mirrored + idle).save(SHIPPED / "progress" / "interactions.safetensors")
        return

    metrics = cross_validate(clips, mirrored, idle)
    for recording in load_recordings(read_labels(folder / "untrimmed" / "labels.csv"), settings):
        metrics[recording.source.stem] = score_progress([replay(recording, ProgressStage())])
    write_metrics(arguments.out, metrics)
    for name, scores in metrics.items():
        print(f"{name}: found {scores['found']} of {scores['actions']}, false", end=" ")
        print(f"{scores['false']} {scores['false_by_action']} in {scores['minutes']:.1f} minutes")
        for key in ("class_right_at_half", "mse", "late_mse", "online_mse") * bool(
            scores["actions"]
        ):
            print(f"  {key}: {spell(scores[key])}")


if __name__ == "__main__":
    main()
