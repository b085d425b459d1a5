"""`action-understanding run`: every frame of a source through the stages, without ROS."""

from __future__ import annotations

import argparse
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from action_understanding.cli.progress_arguments import add_progress_arguments
from action_understanding.cli.tube_arguments import add_cue_argument, add_tube_arguments
from action_understanding.errors import OutputError
from action_understanding.files import atomic_write, check_replaceable, opens_with
from action_understanding.outputs.draft import DraftLabels
from action_understanding.outputs.jsonl import json_line
from action_understanding.outputs.overlay import draw_overlay
from action_understanding.outputs.video import VideoWriter
from action_understanding.records import Frame, Result
from action_understanding.settings import IntentSettings, ProgressSettings, TubeSettings
from action_understanding.sources import Source, open_source, rotate
from action_understanding.sources.source import Receipt


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add = parser.add_argument
    add("source", metavar="SOURCE", help="a video, a bag, or a webcam's number such as 0")
    add("--jsonl", type=Path, metavar="FILE", help="write each frame's result as a line of JSON")
    add("--video", type=Path, metavar="FILE", help="write an annotated .mp4, .mkv or .mov")
    add("--bag", type=Path, metavar="DIR", help="write the nodes' topics to a new rosbag2")
    add("--draft-labels", type=Path, metavar="FILE", help="write the events as a CSV to correct")
    add("--topic", metavar="T", help="the topic of images or tubes, in a bag that has several")
    for option, metavar, default, meaning in (
        ("--progress-model", "M", ProgressSettings.model, "a shipped model's name, or a file"),
        ("--intent-model", "M", IntentSettings.model, "a shipped model's name, or a file"),
    ):
        add(option, metavar=metavar, default=default, help=f"{meaning} (default: %(default)s)")
    add_progress_arguments(parser)
    add_tube_arguments(parser)
    add_cue_argument(parser)
    add(
        "--rotate",
        type=int,
        choices=(0, 90, 180, 270, -90),
        default=0,
        metavar="DEG",
        help="turn each frame clockwise by 90, 180 or 270 degrees",
    )


def main(arguments: argparse.Namespace) -> int:
    """Process the source. Ctrl-C keeps what was processed, and is a webcam's normal end."""
    paths = list(
        filter(None, (arguments.jsonl, arguments.video, arguments.draft_labels, arguments.bag))
    )
    try:
        with (
            open_source(arguments.source, arguments.topic, or_tubes=True) as source,
            ExitStack() as files,
        ):
            _check_outputs(paths, source, arguments)
            outputs = _Outputs(arguments, files)
            results = _results(source, arguments)
            with _stop_requests() as stop, logging_redirect_tqdm():
                with tqdm(results, total=source.frame_count, unit="frame", disable=None) as frames:
                    for frame, result in frames:
                        if result:
                            outputs.add(result, frame, source.receipt)
                        if stop.is_set():
                            break
                outputs.finish()
                files.close()
    except OSError as error:
        raise OutputError(f"{error}: check the disk's free space and permissions") from error
    summary = f"{outputs.frames} frames, {outputs.actions} actions"
    if source.drops.count:
        summary += f", {source.drops.count} bad frames dropped"
    print(f"{'stopped after ' if stop.is_set() else ''}{summary}", file=sys.stderr)
    for path in paths:
        print(f"wrote {path}", file=sys.stderr)
    return 130 if stop.is_set() and source.files else 0


def _results(
    source: Source, arguments: argparse.Namespace
) -> Iterator[tuple[Frame | None, Result | None]]:
    """Load the models, and return each upright frame with its result, to be computed in turn."""
    # Imported late, so that `--help` and a mistyped path are answered at once.
    from action_understanding.intent import IntentStage
    from action_understanding.pipeline import Pipeline
    from action_understanding.progress import ProgressStage

    tubes = TubeSettings(device=arguments.device, detector=arguments.detector)
    progress = ProgressSettings(
        arguments.progress_model,
        actions=arguments.actions or (),
        start_threshold=arguments.start_threshold or 0.0,
    )
    intent = IntentSettings(arguments.intent_model, arguments.cues)
    if (recorded := source.recorded_tubes()) is not None:
        stages = ProgressStage(progress), IntentStage(intent)
        return ((None, Result(t, stages[0].update(t), stages[1].update(t))) for t in recorded)
    pipeline = Pipeline(tubes, progress, intent)
    upright = (replace(frame, image=rotate(frame.image, arguments.rotate)) for frame in source)
    return ((frame, pipeline.update(frame)) for frame in upright)


def _check_outputs(paths: list[Path], source: Source, arguments: argparse.Namespace) -> None:
    models = (Path(arguments.progress_model), Path(arguments.intent_model))
    metadata = (file.with_name("metadata.yaml") for file in source.files)
    inputs = [file for file in (*source.files, *metadata, *models) if file.exists()]
    for index, path in enumerate(paths):
        if path.resolve() in (earlier.resolve() for earlier in paths[:index]):
            raise OutputError(f"{path} is named for two outputs: give each its own file")
        if arguments.bag and arguments.bag.resolve() in path.resolve().parents:
            raise OutputError(f"{path} lies in the bag {arguments.bag}: write it elsewhere")
        if path.exists() and not path.is_file() and path != arguments.bag:
            raise OutputError(f"{path} is not a plain file: name a file to write")
        if path.exists() and any(path.samefile(file) for file in inputs):
            raise OutputError(f"{path} is an input: name another file to write")
    if arguments.jsonl:
        check_replaceable(
            arguments.jsonl,
            "JSON lines from `run`",
            opens_with(rb'\{"stamp": [-\d.e]+, "actors": '),
        )
    if source.recorded_tubes() is not None and (arguments.video or arguments.rotate):
        raise OutputError(
            f"{source.name} gives tubes, not pictures: leave out --video and --rotate"
        )
    if draft := arguments.draft_labels:
        if not source.files:
            raise OutputError("labels need a recording to refer to: record a video or bag first")
        if draft.exists():
            raise OutputError(
                f"{draft} exists, and may hold corrections: remove it or name another"
            )


class _Outputs:
    """The terminal and the files asked for. The files appear when `files` is closed."""

    def __init__(self, arguments: argparse.Namespace, files: ExitStack) -> None:
        self.frames = self.actions = 0
        self._origin: float | None = None
        self._lines = self._video = self._draft = self._bag = None
        if arguments.bag:
            from action_understanding.outputs.bag import write_bag

            self._bag = files.enter_context(write_bag(arguments.bag))
        if arguments.jsonl:
            partial = files.enter_context(atomic_write(arguments.jsonl))
            self._lines = files.enter_context(partial.open("w", encoding="utf-8"))
        if arguments.video:
            self._video = files.enter_context(VideoWriter(arguments.video))
        if arguments.draft_labels:
            self._draft_path = files.enter_context(atomic_write(arguments.draft_labels))
            self._draft = DraftLabels(Path(arguments.source).expanduser())

    def add(self, result: Result, frame: Frame | None, receipt: Receipt | None) -> None:
        if self._origin is None:
            self._origin = result.tubes.stamp
        self.frames += 1
        seconds = result.tubes.stamp - self._origin
        for event in result.progress.events:
            self.actions += event.name == "start"
            time = event.stamp - self._origin
            _say(f"{time:8.2f} s  actor {event.actor_id}  {event.action}: {event.name}")
        if self._lines:
            print(json_line(result), file=self._lines)
        if self._bag:
            self._bag.write(result, receipt)
        if self._video and frame:
            image = draw_overlay(frame.image, result.tubes, result.progress, result.intent, seconds)
            self._video.write(Frame(frame.stamp, image))
        if self._draft:
            self._draft.add(result)

    def finish(self) -> None:
        if self._draft:
            # With the byte-order mark, Excel reads names in any language rightly.
            text = self._draft.text(self._draft_path.parent)
            self._draft_path.write_text(text, encoding="utf-8" if text.isascii() else "utf-8-sig")


def _say(line: str) -> None:
    """Print at once. A reader that leaves, as `head` does, must not cost the files."""
    try:
        tqdm.write(line)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """Turn Ctrl-C and SIGTERM into a request, so that no frame or file is left half written."""
    stop = threading.Event()
    previous = {
        number: signal.signal(number, lambda *_: stop.set())
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
