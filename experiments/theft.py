"""Recomputes the `theft` model's figures and the paper's ablations; --ship retrains it."""

from __future__ import annotations

import itertools
import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression

from action_understanding.data.labels import read_labels
from action_understanding.data.recordings import Recording, load_recordings
from action_understanding.evaluation.intent.alarms import (
    score_retrieval,
    score_tallies,
    tally_intent,
)
from action_understanding.evaluation.intent.classes import class_metrics, score_probabilities
from action_understanding.evaluation.statistics import (
    FINE_DRAWS,
    for_json,
    over_groups,
)
from action_understanding.intent import IntentStage
from action_understanding.model_file import SHIPPED
from action_understanding.records import Floats
from action_understanding.settings import CUE_FEATURES, IntentSettings, TubeSettings
from action_understanding.training.intent.ensemble import (
    EVERYTHING,
    Episode,
    Parts,
    Trained,
    labelled_episodes,
    train_intent,
)
from recipes.folder import figure_parser, write_metrics

ACT = "theft"
STEPS = 150
ALL_CUES = IntentSettings(cues=tuple(CUE_FEATURES))
SETTINGS = TubeSettings(detection_delay=1.0, pose_interval=0.19, max_actors=4).computing(
    ALL_CUES.features
)
"""The intent stage steps five times a second, and these long videos need no more."""

SOME_CUES = [c for n in (1, 2, 3) for c in itertools.combinations(EVERYTHING.cues, n)]
ABLATIONS = {
    "motion_only": Parts((), ()),
    "baseline": Parts((), modules=()),
    **{"+".join(cues): Parts(cues) for cues in SOME_CUES},
    "cues_without_graph_or_reasoning": Parts(modules=()),
    "cues_and_graph_without_reasoning": Parts(modules=("graph",)),
}


def balanced(trained: Trained) -> Any:
    """Return the indices of equally many moments of each class."""
    random, counts = np.random.default_rng(0), np.bincount(trained.labels)
    return np.concatenate(
        [random.permutation(np.flatnonzero(trained.labels == c))[: counts.min()] for c in range(3)]
    )


def evenly(trained: Trained) -> Floats:
    """Return the unseen predictions for a world in which the three classes are equally common."""
    odds = trained.probabilities / np.bincount(trained.labels)
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def by_time(episodes: Sequence[Episode], trained: Trained) -> Floats:
    """Return the predictions of a model that knows only how long the video has run."""
    seconds = np.array(
        [
            each.tracks[actor_id].stamps[index]
            for each in episodes
            for actor_id, index in (moment.candidates[0] for moment in each.moments)
        ]
    )
    inputs = np.vander(np.log1p(seconds) - 3, 3)
    folds = np.array([trained.folds[group] for group in trained.groups])
    predictions = np.zeros((len(seconds), 3))
    for unseen in (folds == fold for fold in set(folds)):
        model = LogisticRegression(class_weight="balanced")
        model.fit(inputs[~unseen], trained.labels[~unseen])
        predictions[unseen] = model.predict_proba(inputs[unseen])
    return predictions


def compare(probabilities: Floats, full: Trained) -> dict[str, Any]:
    """Return the balanced scores, and the full model's lead in accuracy with a paired interval."""
    chosen = balanced(full)
    labels, groups = full.labels[chosen], [full.groups[i] for i in chosen]
    own, best = probabilities[chosen], evenly(full)[chosen]

    def lead(i: Any) -> float:
        ours, theirs = (class_metrics(p[i], labels[i]).accuracy for p in (best, own))
        return ours - theirs

    paired = over_groups(groups, lead, FINE_DRAWS)
    return score_probabilities(own, labels, groups).layout() | {"lead_of_full_model": paired}


def online(recordings: Sequence[Recording], trained: Trained, settings: IntentSettings) -> Any:
    """Return what `evaluate` reports, each video through the one member that never saw it."""
    galleries = []
    for fold in sorted(set(trained.folds.values())):
        member = {name: value[[fold]] for name, value in trained.model.weights.items()}
        tallies = []
        for recording in (each for each in recordings if trained.folds[each.group] == fold):
            stage = IntentStage(settings, replace(trained.model, weights=member))
            tallies.append(tally_intent(recording, list(map(stage.update, recording.tubes)), ACT))
        galleries.append(tallies)
    # The members' features lie in different spaces, so each fold is a gallery of its own.
    retrieval = score_retrieval(galleries)
    together = [replace(tally, clips=[]) for tallies in galleries for tally in tallies]
    return replace(score_tallies(together, ACT), retrieval=retrieval)


def main() -> None:
    parser = figure_parser(__doc__, "theft")
    parser.add_argument("--ship", action="store_true", help="also write the shipped model")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    recordings = load_recordings(read_labels(arguments.data / "shoplifting/labels.csv"), SETTINGS)
    episodes = labelled_episodes(recordings, ACT)
    train = partial(train_intent, episodes, ACT, STEPS)
    full = train()
    if arguments.ship:
        full.model.save(SHIPPED / "intent" / f"{ACT}.safetensors")
    metrics = {
        "model": {"cues": full.model.cues, "scale": full.model.scale},
        "online": online(recordings, full, IntentSettings()),
        "online_with_emotion": online(recordings, full, ALL_CUES),
        "full": compare(evenly(full), full),
        "time_in_video": compare(by_time(episodes, full), full),
    }
    print(json.dumps(for_json(metrics), indent=1), flush=True)
    for name, parts in ABLATIONS.items():
        metrics[name] = scores = compare(evenly(train(parts=parts)), full)
        print(name, *(f"{key} {scores[key]:.3f}" for key in ("accuracy", "f1")), flush=True)
    write_metrics(arguments.out, metrics)


if __name__ == "__main__":
    main()
