"""Trains and scores ProgressNet on J-HMDB: the table on true boxes, and mAPP from pixels."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from action_understanding.data.benchmarks import Clip, load_true_tubes, read_jhmdb
from action_understanding.data.extraction import Extraction, extract_all
from action_understanding.data.recordings import Recording
from action_understanding.errors import SourceError
from action_understanding.evaluation.progress.average_precision import (
    MARGINS,
    ActionBox,
    match_boxes,
    mean_areas,
)
from action_understanding.evaluation.progress.replay import replay
from action_understanding.evaluation.progress.scores import ProgressScores, score_progress
from action_understanding.progress import ProgressModel, ProgressStage
from action_understanding.records import Tubes
from action_understanding.settings import TubeSettings
from action_understanding.training.progress.ensemble import train_progress
from action_understanding.training.progress.recipe import Recipe, paper_recipe
from recipes.folder import figure_parser, write_metrics

SPLITS = (1, 2, 3)
OURS = Recipe(steps=1200, members=2, speeds=(0.9, 1.1), dropout=0.3, input_dropout=0.2, crop=0.35)
ALONE = replace(OURS, members=1, steps=800)
ROWS = {
    "ours": OURS,
    "ours, never cropped": replace(ALONE, crop=0),
    "ours, on noise": replace(ALONE, architecture=replace(OURS.architecture, inputs=("noise",))),
    **{f"paper, {name}": replace(paper_recipe(name), steps=800) for name in ("static", "l2", "bo")},
}


def split(clips: Sequence[Clip], items: Sequence[Any], number: int, *, test: bool) -> list[Any]:
    """Return the items of a split's test clips, or of its training clips."""
    return [i for c, i in zip(clips, items, strict=True) if (number in c.test_splits) == test]


def score_row(
    recipe: Recipe, clips: Sequence[Clip], recordings: Sequence[Recording]
) -> tuple[ProgressScores, ProgressModel]:
    """Return one row's scores over the three splits' test clips, and the first split's model."""

    def train(number: int) -> ProgressModel:
        return train_progress(split(clips, recordings, number, test=False), {}, recipe).model

    with ThreadPoolExecutor(len(SPLITS)) as pool:
        models = list(pool.map(train, SPLITS))
    replays = [
        [replay(r, ProgressStage(model=model)) for r in split(clips, recordings, number, test=True)]
        for number, model in zip(SPLITS, models, strict=True)
    ]
    # Each split has nearly as many clips of a class, so pooling them is their mean.
    return score_progress([each for part in replays for each in part]), models[0]


def predictions(
    model: ProgressModel, name: Path, recording: Sequence[Tubes]
) -> Iterator[ActionBox]:
    """Yield every class's score and progress for everyone tracked, as a frame detector does."""
    stage = ProgressStage(model=model)
    for frame, tubes in enumerate(recording):
        stage.update(tubes)
        for actor in tubes.actors:
            estimate = stage.estimates[actor.actor_id]
            for k, action in enumerate(model.actions):
                progress, score = float(estimate.progress[k]), float(estimate.probabilities[k])
                if score > 0.01:
                    yield ActionBox((name, frame), action.name, actor.box, progress, score)


def score_from_pixels(model: ProgressModel, clips: Sequence[Clip]) -> dict[str, dict[float, float]]:
    """Return mAPP by margin with our progress, and with the baselines' on the same detections."""
    found: list[ActionBox] = []
    extractions = [Extraction(clip.source, TubeSettings()) for clip in clips]
    for clip, tubes in zip(clips, extract_all(extractions), strict=True):
        if isinstance(tubes, SourceError):
            raise tubes
        found += predictions(model, clip.source, tubes)
    truths = [
        ActionBox((clip.source, frame), clip.action, np.array(box), frame / max(tube))
        for clip in clips
        for tube in clip.tubes
        for frame, box in tube.items()
    ]
    random = np.random.default_rng(0)
    guesses = {
        "ProgressNet": found,
        "constant 0.5": [replace(each, progress=0.5) for each in found],
        "random": [replace(each, progress=random.random()) for each in found],
    }
    areas = {name: mean_areas([match_boxes(truths, each)]) for name, each in guesses.items()}
    return {
        name: dict(zip(MARGINS, np.array(each).tolist(), strict=True))
        for name, each in areas.items()
    }


def plot(curves: dict[str, dict[float, float]], path: Path) -> None:
    """Draw mAPP against the margin."""
    figure = Figure((5.5, 3.4), layout="constrained")
    axes = figure.subplots()
    for (name, curve), style in zip(curves.items(), ("-", "--", ":"), strict=True):
        axes.plot([0, *curve], [0, *curve.values()], style, label=name)
    axes.set(xlabel="progress margin", ylabel="mAPP", title="J-HMDB split 1, from pixels")
    axes.legend()
    figure.savefig(path, dpi=110)


def main() -> None:
    arguments = figure_parser(__doc__, "jhmdb").parse_args()
    clips = read_jhmdb(arguments.data / "jhmdb")
    recordings = load_true_tubes(clips, TubeSettings(features=("appearance",)))
    metrics: dict[str, Any] = {}
    for name, recipe in ROWS.items():
        metrics[name], model = score_row(recipe, clips, recordings)
        print(f"{name} | {metrics[name].mse:.4f} | {metrics[name].late_mse:.4f}", flush=True)
        if recipe is OURS:
            metrics["mapp"] = score_from_pixels(model, split(clips, clips, 1, test=True))
    write_metrics(arguments.out, metrics)
    plot(metrics["mapp"], arguments.out / "mapp.png")


if __name__ == "__main__":
    main()
