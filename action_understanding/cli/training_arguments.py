"""What `train progress` and `train intent` both take and check."""

from __future__ import annotations

import argparse
from collections.abc import Iterable
from pathlib import Path

from action_understanding.cli.tube_arguments import add_tube_arguments
from action_understanding.errors import OutputError, SettingError
from action_understanding.files import check_replaceable, opens_with

MAX_STEPS = 100_000


def add_training_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the shared arguments."""
    add = parser.add_argument
    add("labels", type=Path, metavar="LABELS", help="the label table, a CSV file")
    add("--out", type=Path, required=True, metavar="MODEL", help="the model file to write")
    add("--steps", type=int, metavar="N", help="how many batches to train on")
    add("--seed", type=int, default=0, metavar="N", help="the random seed (default: %(default)s)")
    add("--topic", metavar="T", help="the image topic, in bags that have several")
    add("--scheduler", metavar="ADDRESS", help="extract tubes on this Dask cluster")
    add_tube_arguments(parser)


def check_training_arguments(arguments: argparse.Namespace, inputs: Iterable[Path]) -> None:
    """Refuse numbers out of range, and a model path that would overwrite anything but a model."""
    if arguments.steps is not None and not 1 <= arguments.steps <= MAX_STEPS:
        raise SettingError(f"--steps is {arguments.steps}: give a value from 1 to {MAX_STEPS}")
    if arguments.seed < 0:
        raise SettingError(f"--seed is {arguments.seed}: give 0 or more")
    out = arguments.out.resolve()
    if {path.resolve() for path in inputs} & {out, *out.parents}:
        raise OutputError(f"{arguments.out} is an input or lies in one: name another file to write")
    check_replaceable(
        arguments.out, "a model", opens_with(rb'.{8}\{"__metadata__":\{"action_understanding"')
    )
