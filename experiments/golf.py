"""Cross-validates phase-based progress on GolfDB, and teaches the swing from ten examples."""

from __future__ import annotations

import csv
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from action_understanding.data.labels import read_labels
from action_understanding.data.recordings import Recording, load_recordings
from action_understanding.evaluation.progress.replay import replay
from action_understanding.evaluation.progress.scores import ProgressScores, score_progress
from action_understanding.files import cache_folder
from action_understanding.progress import ProgressModel, ProgressStage
from action_understanding.settings import TubeSettings
from action_understanding.training.progress.ensemble import train_progress
from action_understanding.training.progress.recipe import Recipe, steps_for
from action_understanding.training.progress.validation import validate
from recipes.folder import figure_parser, write_metrics

DESIGN_FOLD = "fold3"
"""The only fold whose scores were looked at while choosing the design and its thresholds."""

EXAMPLES = 10


def cross_validate(
    swings: Sequence[Recording], mirrored: Sequence[Recording], folder: Path
) -> dict[str, ProgressScores]:
    """Return the scores of each fold's model on that fold, and keep the models in `folder`."""
    replays = []
    for fold in sorted({swing.group for swing in swings}):
        rest, flipped = (
            [replace(swing, group=swing.source.stem) for swing in part if swing.group != fold]
            for part in (swings, mirrored)
        )
        trained = train_progress(rest + flipped, {}, Recipe(steps=steps_for(rest)))
        model = validate(trained, rest)[0]
        model.save(folder / f"{fold}.safetensors")
        stage = ProgressStage(model=model)
        replays += [replay(swing, stage) for swing in swings if swing.group == fold]
    return {
        "by_fold": score_progress(replays),
        "without_design_fold": score_progress(
            [each for each in replays if each.recording.group != DESIGN_FOLD]
        ),
    }


def teach(table: Path, swings: Sequence[Recording]) -> tuple[ProgressScores, float]:
    """Time the command on the design fold's first rows, with nothing cached, and score the rest."""
    with table.open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row.pop("group") == DESIGN_FOLD][:EXAMPLES]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "networks").symlink_to(cache_folder() / "networks")
        with (folder / "labels.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows({**row, "source": table.parent / row["source"]} for row in rows)
        command = ["train", "progress", str(folder / "labels.csv"), "--out", str(folder / "model")]
        began = time.monotonic()
        subprocess.run(
            [sys.executable, "-m", "action_understanding", *command],
            env={**os.environ, "ACTION_UNDERSTANDING_HOME": name},
            check=True,
        )
        seconds = time.monotonic() - began
        stage = ProgressStage(model=ProgressModel.load(folder / "model"))
    replays = [replay(swing, stage) for swing in swings if swing.group != DESIGN_FOLD]
    return score_progress(replays), seconds


def main() -> None:
    arguments = figure_parser(__doc__, "golf").parse_args()
    table = arguments.data.resolve() / "golfdb" / "labels.csv"
    swings = load_recordings(read_labels(table), TubeSettings())
    mirrored = load_recordings(read_labels(table), TubeSettings(), mirrored=True)
    metrics = cross_validate(swings, mirrored, arguments.out)
    metrics["ten_examples"], seconds = teach(table, swings)
    write_metrics(arguments.out, {**metrics, "training_seconds": seconds})
    for name, scores in metrics.items():
        print(f"{name}: found {scores.found} of {scores.actions}, false {scores.false}")
        print(f"  MSE {scores.mse:.4f}, late {scores.late_mse:.4f}, online {scores.online_mse:.4f}")
        impact = scores.by_action["golf_swing"].events["impact"]
        print(f"  firing error {scores.events.firing_error:.4f}, impact {impact.firing_error:.4f}")


if __name__ == "__main__":
    main()
