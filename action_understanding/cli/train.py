"""`action-understanding train`: chooses between the two kinds of model."""

from __future__ import annotations

import argparse

from action_understanding.cli import train_intent, train_progress

KINDS = {
    "progress": (train_progress, "Learn actions, their progress and their events."),
    "intent": (train_intent, "Learn to see an act coming."),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    kinds = parser.add_subparsers(dest="kind", required=True, metavar="KIND")
    for name, (module, summary) in KINDS.items():
        module.add_arguments(kinds.add_parser(name, help=summary, description=summary))


def main(arguments: argparse.Namespace) -> int:
    """Train the chosen kind."""
    return int(KINDS[arguments.kind][0].main(arguments))
