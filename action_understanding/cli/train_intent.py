"""`action-understanding train intent`: learn to see an act coming from labelled recordings."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from action_understanding.cli.training_arguments import (
    add_training_arguments,
    check_training_arguments,
)
from action_understanding.cli.tube_arguments import add_cue_argument
from action_understanding.data.acts import ACT_JOINER
from action_understanding.data.labels import Label, normalise_name, read_labels
from action_understanding.data.workers import cluster
from action_understanding.errors import LabelError
from action_understanding.evaluation.statistics import for_json
from action_understanding.files import atomic_write
from action_understanding.intent.network import MODULES
from action_understanding.records import IDLE
from action_understanding.settings import IntentSettings, TubeSettings

if TYPE_CHECKING:
    from action_understanding.evaluation.intent.classes import ClassScores

SHOWN = {
    "auroc": "AUROC",
    "accuracy": "accuracy",
    "f1": "macro F1",
    "calibration_error": "calibration error",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add_training_arguments(parser)
    parser.add_argument(
        "--act", metavar="NAME", help="the one action to look out for (default: any in the table)"
    )
    add_cue_argument(parser)
    parser.add_argument(
        "--without",
        nargs="+",
        choices=(*MODULES, "looks"),
        default=[],
        metavar="PART",
        help="for ablations, leave out the graph, the reasoning module or the actor's looks",
    )


def main(arguments: argparse.Namespace) -> int:
    """Train, write the model, and print how it does on groups that it did not see."""
    features = IntentSettings(cues=arguments.cues).features - set(arguments.without)
    settings = TubeSettings(arguments.device, arguments.detector).computing(features)
    labels = read_labels(arguments.labels, arguments.topic)
    act = _choose_act(labels, arguments.act)
    check_training_arguments(arguments, [arguments.labels, *(label.source for label in labels)])

    # Imported late, so that `--help` and a mistake in the table are answered at once.
    import torch

    from action_understanding.data.recordings import load_recordings
    from action_understanding.evaluation.intent.classes import score_probabilities
    from action_understanding.training.intent.ensemble import (
        STEPS,
        Parts,
        labelled_episodes,
        train_intent,
    )

    # Opened first, so that a path which cannot be written costs no training time.
    with atomic_write(arguments.out) as partial:
        with cluster(arguments.scheduler) as executor:
            recordings = load_recordings(labels, settings, topic=arguments.topic, executor=executor)
        episodes = labelled_episodes(recordings, act)
        # The network is too small to gain from threads, and one keeps the result repeatable.
        torch.set_num_threads(1)
        modules = tuple(name for name in MODULES if name not in arguments.without)
        parts = Parts(arguments.cues, settings.features, modules)
        trained = train_intent(episodes, act, arguments.steps or STEPS, arguments.seed, parts)
        scores = score_probabilities(trained.probabilities, trained.labels, trained.groups)
        replace(trained.model, validation=for_json(scores)).save(partial)
    print(_summary(act, scores, len(set(trained.groups))))
    print(f"wrote {arguments.out}")
    return 0


def _choose_act(labels: Sequence[Label], wanted: str | None) -> str:
    actions = sorted({label.action for label in labels} - {IDLE})
    if not actions:
        raise LabelError("every row's action is none: add a row for each time the act happens")
    if wanted is not None:
        if normalise_name(wanted) not in actions:
            raise LabelError(f"no row's action is {wanted}: give --act one of {', '.join(actions)}")
        actions = [normalise_name(wanted)]
    act = ACT_JOINER.join(actions)
    if len({label.group for label in labels if label.action in actions}) < 2:
        raise LabelError(
            f"{act} happens in one group only, and validation needs two: label more recordings, "
            "or give them different groups"
        )
    return act


def _summary(act: str, scores: ClassScores, groups: int) -> str:
    counts = ", ".join(f"{count} {name}" for name, count in scores.moments.items())
    lines = [
        f"{act}, on groups left out of training ({groups} groups; moments: {counts})",
        f"{'':18}{'model':>6}{'95% interval':>17}{'chance':>8}",
    ]
    for name, title in SHOWN.items():
        figure, chance = getattr(scores.model, name), getattr(scores.chance, name)
        low, high = figure.interval
        lines.append(f"{title:18}{figure.value:6.3f}{low:8.3f} to {high:5.3f}{chance:8.3f}")
    if not (interval := scores.model.auroc.interval) or interval[0] <= 0.5:
        lines.append("This is not clearly better than chance: label more recordings before use.")
    return "\n".join(lines)
