"""`action-understanding train progress`: learn actions from labelled recordings."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import get_args

from action_understanding.cli.training_arguments import (
    add_training_arguments,
    check_training_arguments,
)
from action_understanding.data.actions_file import define_actions, read_actions
from action_understanding.data.benchmarks import BENCHMARKS, load_true_tubes
from action_understanding.data.labels import read_labels
from action_understanding.data.recordings import (
    Recording,
    load_recordings,
    warn_of_doubtful_rows,
)
from action_understanding.data.workers import cluster
from action_understanding.errors import LabelError, ModelError, SettingError
from action_understanding.evaluation.progress.scores import ProgressScores
from action_understanding.files import atomic_write
from action_understanding.progress import ProgressModel
from action_understanding.progress.actions import Action
from action_understanding.settings import TubeSettings
from action_understanding.training.progress.recipe import (
    PAPER_VARIANTS,
    Loss,
    Recipe,
    paper_recipe,
    steps_for,
)

MOST_MEMBERS = 32


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add_training_arguments(parser)
    add = parser.add_argument
    add("--actions", type=Path, metavar="YAML", help="names the phases and says which are telic")
    add("--start-from", metavar="M", help="keep this model's actions, such as `interactions`")
    add = parser.add_argument_group("the network").add_argument
    inputs = ("pose", "hand", "holding", "appearance", "noise")
    add("--inputs", nargs="+", choices=inputs, help="what it reads (default: pose)")
    add(
        "--loss", choices=get_args(Loss.__value__), help="bo is Boundary Observant (default: bo+l2)"
    )
    add("--members", type=int, metavar="N", help=f"the ensemble's size (default: {Recipe.members})")
    add("--curriculum", action="store_true", help="telic actions first, then FC8 on all")
    add("--paper", choices=PAPER_VARIANTS, help="the paper's own network, or an ablation of it")
    add = parser.add_argument_group("public benchmarks").add_argument
    add("--benchmark", choices=BENCHMARKS, help="LABELS is this data set's folder")
    add("--split", type=int, choices=(1, 2, 3), default=1, help="whose training videos to use")


def main(arguments: argparse.Namespace) -> int:
    """Train, write the model, and print how it does on groups that it did not see."""
    older = ProgressModel.load(arguments.start_from) if arguments.start_from else None
    recipe = _recipe(arguments, older)
    known = read_actions(arguments.actions) if arguments.actions else {}
    known.update({action.name: action for action in older.actions} if older else {})
    settings = TubeSettings(arguments.device, arguments.detector, recipe.architecture.features)
    load = (_check_benchmark if arguments.benchmark else _check_table)(arguments, known, settings)

    # Opened first, so that a path which cannot be written costs no training time.
    with atomic_write(arguments.out) as unfinished:
        with cluster(arguments.scheduler) as executor:
            recordings, mirrored = load(executor)
        # Imported late, so that `--help` and a mistake in the table are answered at once.
        from action_understanding.training.progress.ensemble import train_progress
        from action_understanding.training.progress.validation import validate

        recipe = replace(recipe, steps=arguments.steps or steps_for(recordings))
        trained = train_progress(recordings + mirrored, known, recipe, older)
        model, scores = validate(
            trained, recordings, [a.name for a in older.actions] if older else ()
        )
        model.save(unfinished)
    print(summarise(scores))
    print(f"wrote {arguments.out}, which knows {', '.join(a.name for a in model.actions)}")
    return 0


type Loader = Callable[[Executor | None], tuple[list[Recording], list[Recording]]]
"""Does the long work of extraction, and returns the recordings and their mirror images."""


def _check_table(
    arguments: argparse.Namespace, known: Mapping[str, Action], settings: TubeSettings
) -> Loader:
    labels = read_labels(arguments.labels, arguments.topic)
    inputs = [arguments.labels, *(label.source for label in labels)]
    check_training_arguments(arguments, filter(None, [*inputs, arguments.actions]))
    define_actions(labels, known)

    def load(executor: Executor | None) -> tuple[list[Recording], list[Recording]]:
        read = partial(load_recordings, settings=settings, topic=arguments.topic, executor=executor)
        recordings = read(labels)
        warn_of_doubtful_rows(recordings)
        acted = {recording.source for recording in recordings if recording.instances}
        rows = [label for label in labels if label.source in acted]
        return recordings, read(rows, mirrored=True)

    return load


def _check_benchmark(
    arguments: argparse.Namespace, known: Mapping[str, Action], settings: TubeSettings
) -> Loader:
    check_training_arguments(arguments, filter(None, [arguments.labels, arguments.actions]))
    listed = BENCHMARKS[arguments.benchmark](arguments.labels)
    if not any(arguments.split in clip.test_splits for clip in listed):
        raise LabelError(f"{arguments.benchmark} has no split {arguments.split}: give --split 1")
    if any(len(known[clip.action].phases) > 1 for clip in listed if clip.action in known):
        raise LabelError(
            f"{arguments.benchmark} gives no times for the events in {arguments.actions}: "
            "type them into a label table, or leave out --actions for linear progress"
        )
    wanted = [clip for clip in listed if arguments.split not in clip.test_splits]
    clips = [clip for clip in wanted if clip.source.exists()]
    if not clips:
        raise LabelError(f"{arguments.labels / 'videos'} has no training video: unpack them there")
    print(f"{len(clips)} of the split's {len(wanted)} training videos are there")
    return lambda executor: (load_true_tubes(clips, settings, executor), [])


def _recipe(arguments: argparse.Namespace, older: ProgressModel | None) -> Recipe:
    recipe = paper_recipe(arguments.paper) if arguments.paper else Recipe()
    if older and (arguments.paper or arguments.inputs):
        raise SettingError(
            "--start-from keeps that model's network: leave out --paper and --inputs"
        )
    if older and not older.memory:
        raise ModelError(
            f"{arguments.start_from} reads appearance or noise, so it cannot rehearse its actions: "
            "train on the old and the new labels together, without --start-from"
        )
    if arguments.members is not None and not 1 <= arguments.members <= MOST_MEMBERS:
        raise SettingError(f"--members is {arguments.members}: give 1 to {MOST_MEMBERS}")
    inputs = tuple(dict.fromkeys(arguments.inputs or recipe.architecture.inputs))
    return replace(
        recipe,
        architecture=replace(recipe.architecture, inputs=inputs),
        loss=arguments.loss or recipe.loss,
        members=arguments.members or recipe.members,
        curriculum=arguments.curriculum or recipe.curriculum,
        seed=arguments.seed,
    )


def summarise(scores: ProgressScores | None) -> str:
    """Return the validation scores beside the clock's, with a warning where it is not beaten."""
    if scores is None:
        return (
            "Warning: no group could be spared for validation, so this model is untested and its "
            "intervals are uncalibrated. Label each action in two or more groups."
        )
    lines = [
        f"On groups left out of training: {scores.found} of {scores.actions} actions found, "
        f"{scores.false} false starts.",
        f"{'progress MSE':24}{'model':>8}{'clock':>8}",
    ]
    unbeaten = []
    baseline = scores.baselines["clock"]
    for title, ours, clock in (
        ("seen from the start", scores.mse.value, baseline.mse.value),
        ("first seen midway", scores.late_mse.value, baseline.late_mse.value),
    ):
        if ours is None or clock is None:
            continue
        lines.append(f"{title:24}{ours:8.4f}{clock:8.4f}")
        unbeaten += [title] * (ours >= clock)
    if unbeaten:
        lines.append(
            f"Warning: when {' and when '.join(unbeaten)}, this model does not beat a clock that "
            "is told the action. Label more recordings, and check the labels with `run --video`."
        )
    return "\n".join(lines)
