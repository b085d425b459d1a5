"""Cross-validates the `interactions` model on UT-Interaction, and with --ship retrains it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from action_understanding.evaluation.progress import score_progress
from action_understanding.evaluation.replay import replay
from action_understanding.labels import read_labels
from action_understanding.model_file import SHIPPED
from action_understanding.progress import ProgressModel, ProgressStage
from action_understanding.settings import TubeSettings
from action_understanding.training.recordings import Recording, load_recordings
from tools.figures.folder import ROOT, figure_parser, spell, write_metrics
from tools.figures.material import FOLDS, Material, idle_jhmdb, rendered, unlabelled

DESIGN_FOLD = 0
"""The only fold whose scores were looked at while choosing the design and its thresholds."""

HEADLINES = ("class_right_at_half", "mse", "late_mse", "online_mse")


def cross_validate(material: Material, folder: Path, *, reuse: bool) -> dict[str, Any]:
    """Return the scores of each fold's model on the groups that it never saw."""
    folds, replays = material.folds, []
    for fold in range(FOLDS):
        path = folder / f"fold{fold}.safetensors"
        if not (reuse and path.exists()):
            material.train(without=fold).save(path)
        stage = ProgressStage(model=ProgressModel.load(path))
        replays += [replay(clip, stage) for clip in material.clips if folds[clip.group] == fold]
    return {
        "four_folds": score_progress(replays),
        "without_design_fold": score_progress(
            [each for each in replays if folds[each.recording.group] != DESIGN_FOLD]
        ),
    }


def score_shipped(data: Path, scenes: Path) -> dict[str, Any]:
    """Return the shipped model's scores on footage that it was not trained on."""
    labels = read_labels(data / "ut_interaction" / "untrimmed" / "labels.csv")
    sets: dict[str, Sequence[Recording]] = {
        **{each.source.stem: [each] for each in load_recordings(labels, TubeSettings())},
        "gmdcsa24": unlabelled(sorted(data.glob("gmdcsa24/*/*/*.mp4"))),
        "jhmdb_idle": idle_jhmdb(data, test=True),
        "rendered": rendered(scenes / "test"),
    }
    stage = ProgressStage()
    return {name: score_progress([replay(r, stage) for r in each]) for name, each in sets.items()}


def main() -> None:
    parser = figure_parser(__doc__, "interactions")
    parser.add_argument("--scenes", type=Path, default=ROOT / "build" / "scenes")
    parser.add_argument("--ship", action="store_true", help="retrain the shipped model instead")
    parser.add_argument("--reuse", action="store_true", help="keep the fold models in --out")
    arguments = parser.parse_args()
    material = Material.load(arguments.data, arguments.scenes)
    if arguments.ship:
        material.train().save(SHIPPED / "progress" / "interactions.safetensors")
        return

    metrics = cross_validate(material, arguments.out, reuse=arguments.reuse)
    metrics |= score_shipped(arguments.data, arguments.scenes)
    write_metrics(arguments.out, metrics)
    for name, scores in metrics.items():
        print(f"{name}: found {scores['found']} of {scores['actions']}, false", end=" ")
        print(f"{scores['false']} {scores['false_by_action']} in {scores['minutes']:.1f} minutes")
        for key in HEADLINES if scores["actions"] else ():
            print(f"  {key}: {spell(scores[key])}")


if __name__ == "__main__":
    main()
