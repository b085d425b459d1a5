"""`action-understanding evaluate`: score the models on labelled recordings, without ROS."""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from action_understanding.cli.progress_arguments import add_progress_arguments
from action_understanding.cli.tube_arguments import add_cue_argument, add_tube_arguments
from action_understanding.errors import OutputError
from action_understanding.evaluation.report.headline import as_text, intent_table, progress_table
from action_understanding.evaluation.thresholds import Threshold
from action_understanding.files import atomic_write, check_replaceable, opens_with
from action_understanding.settings import IntentSettings, ProgressSettings, TubeSettings

THRESHOLD_MISSED = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add = parser.add_argument
    add("labels", type=Path, metavar="LABELS", help="the label table, a CSV file")
    add("--out", type=Path, required=True, metavar="DIR", help="for metrics.json and report.html")
    add(
        "--progress-model",
        action="append",
        metavar="M",
        help="a shipped model's name, or a file; give it twice to compare two "
        f"(default: {ProgressSettings.model})",
    )
    add(
        "--intent-model",
        metavar="M",
        default=IntentSettings.model,
        help="a shipped model's name, or a file (default: %(default)s)",
    )
    add_progress_arguments(parser)
    add_tube_arguments(parser)
    add_cue_argument(parser)
    add("--topic", metavar="T", help="the topic of images or tubes, in bags that have several")
    add(
        "--live",
        nargs="?",
        const="",
        metavar="TOPIC",
        help="score the /action_progress in the bags as it was received, in place of a replay",
    )
    add("--scheduler", metavar="ADDRESS", help="work on this Dask cluster, not the local cores")
    for option, side, example in (
        ("--min", "below", "recall=0.8"),
        ("--max", "above", "late_mse=0.03"),
    ):
        add(
            option,
            action="append",
            default=[],
            metavar="NAME=VALUE",
            help=f"exit with {THRESHOLD_MISSED} if a figure is {side} this, as in {example}",
        )


def main(arguments: argparse.Namespace) -> int:
    """Write both files. The status is 1 if a source failed, or else 3 if a threshold is missed."""
    models = arguments.progress_model or [ProgressSettings.model]
    thresholds = [Threshold.parse(text, "min") for text in arguments.min]
    thresholds += [Threshold.parse(text, "max") for text in arguments.max]
    settings = TubeSettings(device=arguments.device, detector=arguments.detector)

    # Imported late, so that `--help` is answered at once.
    from action_understanding.data.workers import cluster
    from action_understanding.evaluation.report.page import render_report
    from action_understanding.evaluation.table import Evaluation

    evaluation = Evaluation(
        arguments.labels,
        models,
        arguments.intent_model,
        settings,
        topic=arguments.topic,
        cues=arguments.cues,
        live=arguments.live,
        thresholds=thresholds,
        actions=arguments.actions or (),
        start_threshold=arguments.start_threshold or 0.0,
    )
    paths = arguments.out / "metrics.json", arguments.out / "report.html"
    sources = (label.source for label in evaluation.labels)
    _refuse_inputs(paths, {arguments.labels, *models, arguments.intent_model, *sources})
    check_replaceable(paths[0], "an evaluation", opens_with(rb'\{\s*"labels": .*"failed": '))
    check_replaceable(paths[1], "an evaluation", opens_with(rb".*<title>Evaluation of "))
    # Opened first, so that a folder which cannot be written costs no time.
    with (
        cluster(arguments.scheduler) as executor,
        atomic_write(paths[0]) as figures,
        atomic_write(paths[1]) as report,
    ):
        outcome = evaluation.run(executor)
        try:
            text = json.dumps(outcome.metrics, indent=1, allow_nan=False)
            figures.write_text(f"{text}\n", encoding="utf-8")
            page = render_report(outcome.metrics, outcome.sources)
            report.write_text(page, encoding="utf-8", errors="replace")
        except OSError as error:
            raise OutputError(f"{error}: check the disk's free space") from error
    return _summarise(outcome.metrics, paths)


def _refuse_inputs(paths: Iterable[Path], inputs: Iterable[Path | str]) -> None:
    resolved = {Path(each).expanduser().resolve() for each in inputs}
    for path in paths:
        if path.resolve() in resolved:
            raise OutputError(f"{path} is an input: give --out another folder")


def _summarise(metrics: Mapping[str, Any], paths: Iterable[Path]) -> int:
    if metrics["sources"]:
        print(as_text(progress_table(metrics), "Progress"))
        print(as_text(intent_table(metrics), f"Intent to {metrics['intent']['act']}"), flush=True)
    missed = [verdict for verdict in metrics["thresholds"] if not verdict["met"]]
    for line in (
        *metrics["notes"],
        *(f"wrote {path}" for path in paths),
        *(
            f"missed --{v['kind']} {v['name']}={v['limit']:g}: "
            f"it is {'undefined or infinite' if v['value'] is None else v['value']}"
            for v in missed
        ),
        *(f"error: {failure['error']}" for failure in metrics["failed"]),
    ):
        print(line, file=sys.stderr)
    return 1 if metrics["failed"] else THRESHOLD_MISSED if missed else 0
