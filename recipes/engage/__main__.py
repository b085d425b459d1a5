"""Recompute the figures of the `engage` model on MINT-RVAE, and with --ship retrain it.

Run it from the repository's root: python -m recipes.engage
"""

from __future__ import annotations

import json
import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from sklearn.ensemble import HistGradientBoostingClassifier

from action_understanding.data.folds import assign_folds
from action_understanding.evaluation.intent.classes import auroc, calibration_error
from action_understanding.evaluation.statistics import (
    FINE_DRAWS,
    Figure,
    for_json,
    over_groups,
)
from action_understanding.intent import IntentStage
from action_understanding.intent.model import IntentModel
from action_understanding.intent.network import HIDDEN, NORMAL, OVERT
from action_understanding.model_file import SHIPPED
from action_understanding.records import IDLE, Floats, Tubes
from action_understanding.settings import CUE_FEATURES, IntentSettings
from action_understanding.training.intent.ensemble import Episode, Moment, train_intent
from recipes import footage
from recipes.engage.episodes import ACT, engage_episodes
from recipes.engage.mint_rvae import SECOND_ROOM, MintRecording, read_mint
from recipes.folder import ROOT, figure_parser, write_metrics
from recipes.interactions.played import OFFERS
from recipes.tally import figure

if TYPE_CHECKING:
    from action_understanding.data.recordings import Recording
    from action_understanding.intent.cues import Mask

FOLDS = 5
BEFORE_ONSET_SECONDS = 2.0
STEPS = 1000
EVERY = 3
LEAST_APPROACH, BAND_METRES = 0.4, 0.25
VARIANTS = {"hidn": IntentSettings(), "with_emotion": IntentSettings(cues=tuple(CUE_FEATURES))}


def lessons(data: Path, scenes: Path) -> list[Episode]:
    """Return what MINT-RVAE lacks: the tube stage's own poses, gestures, and people in pairs."""
    cases: list[tuple[Recording, dict[int, tuple[float, float]]]] = [
        (clip, {NORMAL: (0, math.inf)}) for clip in footage.ut_interaction(data)
    ]
    for recording, truth in footage.rendered(scenes / "train"):
        row = truth["labels"][0]
        if truth["view"] == "side" or truth["kind"] == "walk_past":
            cases.append((recording, {NORMAL: (0, math.inf)}))
        elif truth["kind"] == "walk_up":
            cases.append((recording, {HIDDEN: (0, math.inf)}))
        elif row["action"] in (*OFFERS, "wave"):
            spans = {HIDDEN: (0, row["start"]), OVERT: (row["start"] + 0.3, row["end"] - 0.3)}
            cases.append((recording, spans))
    episodes = []
    for recording, spans in cases:
        episode = Episode(recording.group, auxiliary=True)
        for index, tubes in enumerate(recording.tubes):
            latest = episode.add_frame(tubes)
            for label, (start, end) in spans.items():
                if latest and start <= tubes.stamp < end and index % EVERY == 0:
                    ids = latest if label == NORMAL else {_nearest(tubes)} & latest.keys()
                    episode.moments += [Moment(label, ((i, latest[i]),)) for i in ids]
        episodes.append(episode)
    return episodes


def _nearest(tubes: Tubes) -> int:
    return max(tubes.actors, key=lambda actor: actor.box[3] - actor.box[1]).actor_id


def train(recordings: Sequence[MintRecording], extra: Sequence[Episode]) -> IntentModel:
    """Train on these recordings and the lessons, and calibrate on the recordings alone."""
    return train_intent([*engage_episodes(recordings), *extra], ACT, STEPS).model


def stage_scores(
    model: IntentModel, recordings: Sequence[MintRecording], settings: IntentSettings
) -> Floats:
    """Return hidden plus overt for every row, as the live stage gives it, valid or not."""
    scores = []
    for recording in recordings:
        stage = IntentStage(settings, model)
        for tubes in recording.tubes:
            scores += [actor.hidden + actor.overt for actor in stage.update(tubes).actors]
    return np.array(scores)


def score_scenes(scenes: Path) -> dict[str, Any]:
    """Tell those who walk up from those who pass, within bands of equal true distance."""
    rows, groups, flags = [], [], defaultdict(list)
    for recording, truth in footage.rendered(scenes / "test"):
        stage, row = IntentStage(), truth["labels"][0]
        intents = list(map(stage.update, recording.tubes))
        raised = [each.stamp for each in intents if any(a.engaging for a in each.actors)]
        if truth["view"] == "side" or truth["kind"] == "walk_past":
            flags["engaging_for_others"].append((truth["group"], bool(raised)))
        elif row["action"] in OFFERS:
            flags["engaging_by_contact"].append(
                (truth["group"], min(raised, default=99) < row.get("contact", row["offered"]))
            )
            flags["engaging_by_gesture"].append(
                (truth["group"], min(raised, default=99) < row["start"])
            )
        distances = np.hypot(*np.array(truth["hips_position"])[:, ::2].T)
        passing = truth["kind"] == "walk_past"
        walks_up = distances[0] - distances.min() > LEAST_APPROACH and row["action"] in (
            *OFFERS,
            IDLE,
        )
        if truth["view"] == "side" or not (passing or walks_up):
            continue
        for tubes, intent, distance in zip(recording.tubes, intents, distances, strict=True):
            answer = next((a for a in intent.actors if a.actor_id == _nearest(tubes)), None)
            if answer and answer.valid and tubes.stamp < row.get("start", math.inf):
                rows.append((answer.hidden + answer.overt, not passing, distance // BAND_METRES))
                groups.append(truth["group"])
    table = np.array(rows)

    def at_equal_distance(chosen: Any) -> float:
        scores, positive, bands = table[chosen].T
        pairs = [(positive[bands == b] > 0, scores[bands == b]) for b in np.unique(bands)]
        weights = np.array([p.sum() * (~p).sum() for p, _ in pairs])
        return float(np.nansum(weights * [auroc(s, p) for p, s in pairs]) / weights.sum())

    return {
        "auroc": over_groups(groups, at_equal_distance, FINE_DRAWS),
        **{name: figure(tally) for name, tally in flags.items()},
    }


class Rows:
    """Every labelled row, with the scores that it got from models that never saw its recording."""

    def __init__(self, recordings: Sequence[MintRecording], extra: Sequence[Episode]) -> None:
        self.recordings, self._extra = recordings, extra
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
            **{name: np.zeros(len(rows)) for name in VARIANTS},
            "trees": np.zeros(len(rows)),
            "box_height": (self.poses[:, -1] - self.poses[:, -3]) / recordings[0].tubes[0].height,
        }

    def hold_out(self, names: set[str]) -> Mask:
        """Train on all other recordings, score these, and return which rows they are."""
        unseen = np.isin(self.names, list(names))
        model = train([each for each in self.recordings if each.name not in names], self._extra)
        tested = [each for each in self.recordings if each.name in names]
        for name, settings in VARIANTS.items():
            self.scores[name][unseen] = stage_scores(model, tested, settings)
        trees = HistGradientBoostingClassifier(early_stopping=False, random_state=0)
        trees.fit(self.poses[~unseen], self.labels[~unseen])
        self.scores["trees"][unseen] = trees.predict_proba(self.poses[unseen])[:, 1]
        return unseen

    def figures(self, chosen: Mask, positive: Mask) -> dict[str, Any]:
        """Return each model's figures on some rows, with 95% intervals over recordings."""
        labels, groups = positive[chosen], self.names[chosen].tolist()
        scores = {name: values[chosen] for name, values in self.scores.items()}

        def bounded(statistic: Any) -> Figure:
            return over_groups(groups, statistic, FINE_DRAWS)

        result: dict[str, Any] = {"rows": len(labels), "positive": int(labels.sum())}
        for name, values in scores.items():
            result[f"{name}_auroc"] = bounded(lambda i, v=values: auroc(v[i], labels[i]))
        result["auroc_gain_over_trees"] = bounded(
            lambda i: auroc(scores["hidn"][i], labels[i]) - auroc(scores["trees"][i], labels[i])
        )
        if positive is self.labels:
            for name in (*VARIANTS, "trees"):
                result[f"{name}_calibration_error"] = bounded(
                    lambda i, v=scores[name]: calibration_error(v[i], labels[i])
                )
        return result


def recompute(recordings: Sequence[MintRecording], extra: Sequence[Episode]) -> dict[str, Any]:
    """Return all figures."""
    rows = Rows(recordings, extra)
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
    parser.add_argument("--scenes", type=Path, default=ROOT / "build" / "scenes")
    parser.add_argument("--ship", action="store_true", help="retrain the shipped model instead")
    arguments = parser.parse_args()
    # The order of sums, and so the weights, would otherwise depend on the number of cores.
    torch.set_num_threads(1)
    recordings = read_mint(arguments.data / "mint_rvae")
    extra = lessons(arguments.data, arguments.scenes)
    if arguments.ship:
        path = SHIPPED / "intent" / f"{ACT}.safetensors"
        train(recordings, extra).save(path)
        print(f"wrote {path}")
    else:
        metrics = recompute(recordings, extra) | {"rendered": score_scenes(arguments.scenes)}
        print(json.dumps(for_json(metrics), indent=1))
        write_metrics(arguments.out, metrics)


if __name__ == "__main__":
    main()
