"""The `setup` command."""

from __future__ import annotations

import argparse

from action_understanding.files import cache_folder
from action_understanding.networks.preparing.prepare import prepare
from action_understanding.settings import TubeSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--detector",
        default=TubeSettings().detector,
        help="a Hugging Face hub id or a folder (default: %(default)s)",
    )


def main(arguments: argparse.Namespace) -> int:
    prepare(arguments.detector)
    print(f"The networks are ready in {cache_folder() / 'networks'}")
    return 0
