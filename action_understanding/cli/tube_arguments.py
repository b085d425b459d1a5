"""The options of every command that runs the tube stage itself."""

from __future__ import annotations

import argparse

from action_understanding.settings import IntentSettings, TubeSettings, names_in


def add_tube_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare `--device` and `--detector`."""
    for option, default, meaning in (
        ("--device", TubeSettings.device, "where tubes are extracted: auto, cpu, cuda or cuda:N"),
        ("--detector", TubeSettings.detector, "a hub id or folder that `setup` has prepared"),
    ):
        parser.add_argument(
            option, metavar="D", default=default, help=f"{meaning} (default: %(default)s)"
        )


def add_cue_argument(parser: argparse.ArgumentParser) -> None:
    """Declare `--cues`."""
    parser.add_argument(
        "--cues",
        type=names_in,
        default=IntentSettings.cues,
        metavar="A,B",
        help="the intent cues to compute beside motion, of gaze, attention, emotion and scene, "
        f"or none (default: {','.join(IntentSettings.cues)})",
    )
