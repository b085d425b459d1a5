"""The options of every command that runs the progress stage."""

from __future__ import annotations

import argparse

from action_understanding.settings import ALL, names_in


def add_progress_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare `--actions` and `--start-threshold`. Each is None unless it is given."""
    parser.add_argument(
        "--actions",
        type=names_in,
        metavar="A,B",
        help=f"the actions to publish, or {ALL} (default: those that the model has on)",
    )
    parser.add_argument(
        "--start-threshold",
        type=float,
        metavar="P",
        help="the confidence at which an action starts (default: the one fitted for each)",
    )
