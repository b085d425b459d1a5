"""Recompute the figures of the `engage` model on MINT-RVAE, and with --ship retrain it.

Run it from the repository's root: python -m tools.figures.engage
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from sklearn.ensemble import HistGradientBoostingClassifier

from action_understanding.datasets.mint_rvae import SECOND_ROOM, MintRecording, read_mint
from action_understanding.evaluation.intent import auroc, calibration_error
from action_understanding.evaluation.statistics import assign_folds, bootstrap_interval
from action_understanding.intent import IntentStage
from action_understanding.intent.model import IntentModel
from action_understanding.model_file import SHIPPED
from action_understanding.training.intent import train_intent
from action_understanding.training.intent_engage import ACT, engage_episodes
from tools.figures.folder import figure_parser, write_metrics

if TYPE_CHECKING:
    from action_understanding.intent.cues import Mask
    from action_understanding.records import Floats

FOLDS = 5
BEFORE_ONSET_SECONDS = 2.0


def train(recordings: Sequence[MintRecording]) -> IntentModel:
    """Train and calibrate on these recordings alone."""
    return train_intent(engage_episodes(recordings), ACT).model


def stage_scores(model: IntentModel, recordings: Sequence[MintRecording]) -> Floats:
    """Return hidden plus overt for every row, as the live stage gives it, valid or not."""
    scores = []
    for recording in recordings:
        stage = IntentStage(model=model)
        for tubes in recording.tubes:
            scores += [actor.hidden + actor.overt for actor in stage.update(tubes).actors]
    return np.array(scores)


class Rows:
    """Every labelled row, with the scores that it got from models that never saw its recording."""

    def __init__(self, recordings: Sequence[MintRecording]) -> None:
        self.recordings = recordings
        rows = [
            (recording.name, tubes.stamp, actor, label)
            for recording in recordings
            for tubes, labels in zip(recording.tubes, recording.engaging, strict=True)
            for actor, label in zip(tubes.actors, labels, strict=True)
        ]
        names, stamps, actors, labels = zip(*rows, strict=True)
        self.names, self.labels = np.array(names), np.array(labels)
        self.poses = np.array([[*actor.keypoints.ravel(), *actor.box] for actor in actors])
        onsets: dict[tuple[str, int], float] = {}
        for name, stamp, actor, label in rows:
            if label:
                onsets.setdefault((name, actor.actor_id), stamp)
        own = [onsets.get((name, actor.actor_id), np.inf) for name, _, actor, _ in rows]
        self.to_onset = np.array(own) - stamps
        self.scores = {
            "hidn": np.zeros(len(rows)),
            "trees": np.zeros(len(rows)),
            "box_height": (self.poses[:, -1] - self.poses[:, -3]) / recordings[0].tubes[0].height,
        }

    def hold_out(self, names: set[str]) -> Mask:
        """Train on all other recordings, score these, and return which rows they are."""
        unseen = np.isin(self.names, list(names))
        model = train([each for each in self.recordings if each.name not in names])
        tested = [each for each in self.recordings if each.name in names]
        self.scores["hidn"][unseen] = stage_scores(model, tested)
        trees = HistGradientBoostingClassifier(early_stopping=False, random_state=0)
        trees.fit(self.poses[~unseen], self.labels[~unseen])
        self.scores["trees"][unseen] = trees.predict_proba(self.poses[unseen])[:, 1]
        return unseen

    def figures(self, chosen: Mask, positive: Mask) -> dict[str, Any]:
        """Return each model's figures on some rows, with 95% intervals over recordings."""
        labels, groups = positive[chosen], self.names[chosen].tolist()
        scores = {name: values[chosen] for name, values in self.scores.items()}

        def figure(statistic: Any) -> list[float]:
            interval = bootstrap_interval(groups, statistic) or ()
            return [round(value, 4) for value in (statistic(np.arange(len(labels))), *interval)]

        result: dict[str, Any] = {"rows": len(labels), "positive": int(labels.sum())}
        for name, values in scores.items():
            result[f"{name}_auroc"] = figure(lambda i, v=values: auroc(v[i], labels[i]))
        result["auroc_gain_over_trees"] = figure(
            lambda i: auroc(scores["hidn"][i], labels[i]) - auroc(scores["trees"][i], labels[i])
        )
        if positive is self.labels:
            for name in ("hidn", "trees"):
                result[f"{name}_calibration_error"] = figure(
                    lambda i, v=scores[name]: calibration_error(v[i], labels[i])
                )
        return result


def recompute(recordings: Sequence[MintRecording]) -> dict[str, Any]:
    """Return all figures, each as its value and the two ends of its interval."""
    rows = Rows(recordings)
    folds = assign_folds([each.name for each in recordings], FOLDS)
    held = [rows.hold_out({n for n in folds if folds[n] == fold}) for fold in range(FOLDS)]
    soon = (rows.to_onset > 0) & (rows.to_onset <= BEFORE_ONSET_SECONDS)
    figures = {
        "five_folds": rows.figures(np.ones_like(soon), rows.labels),
        "first_fold": rows.figures(held[0], rows.labels),
        "before_onset": rows.figures(soon | np.isinf(rows.to_onset), soon),
    }
    room = rows.hold_out({each.name for each in recordings if each.room == SECOND_ROOM})
    return figures | {"unseen_room": rows.figures(room, rows.labels)}


def main() -> None:
    """Print the figures as JSON, or write the shipped model."""
    parser = figure_parser(__doc__, "engage")
    parser.add_argument("--ship", action="store_true", help="retrain the shipped model instead")
    arguments = parser.parse_args()
    # The order of sums, and so the weights, would otherwise depend on the number of cores.
    torch.set_num_threads(1)
    recordings = read_mint(arguments.data / "mint_rvae")
    if arguments.ship:
        path = SHIPPED / "intent" / f"{ACT}.safetensors"
        train(recordings).save(path)
        print(f"wrote {path}")
    else:
        metrics = recompute(recordings)
        print(json.dumps(metrics, indent=1))
        write_metrics(arguments.out, metrics)


if __name__ == "__main__":
    main()
