"""`action-understanding run`: every frame of a source through the stages, without ROS."""

from __future__ import annotations

import argparse
import os
import signal
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from action_understanding.errors import OutputError
from action_understanding.files import atomic_write
from action_understanding.outputs.draft import DraftLabels
from action_understanding.outputs.jsonl import json_line
from action_understanding.outputs.overlay import draw_overlay
from action_understanding.outputs.video import VideoWriter
from action_understanding.records import Frame, Result
from action_understanding.settings import IntentSettings, ProgressSettings, TubeSettings
from action_understanding.sources import Source, open_source, rotate

if TYPE_CHECKING:
    from action_understanding.pipeline import Pipeline


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add = parser.add_argument
    add("source", metavar="SOURCE", help="a video, a bag, or a webcam's number such as 0")
    add("--jsonl", type=Path, metavar="FILE", help="write each frame's result as a line of JSON")
    add("--video", type=Path, metavar="FILE", help="write an annotated .mp4, .mkv or .mov")
    add("--draft-labels", type=Path, metavar="FILE", help="write the events as a CSV to correct")
    add("--topic", metavar="T", help="the image topic, in a bag that has several")
    for option, metavar, default, meaning in (
        ("--progress-model", "M", ProgressSettings.model, "a shipped model's name, or a file"),
        ("--intent-model", "M", IntentSettings.model, "a shipped model's name, or a file"),
        ("--device", "D", TubeSettings.device, "auto, cpu, cuda or cuda:N"),
        ("--detector", "D", TubeSettings.detector, "a hub id or folder that `setup` has prepared"),
    ):
        add(option, metavar=metavar, default=default, help=f"{meaning} (default: %(default)s)")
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
    paths = [path for path in (arguments.jsonl, arguments.video, arguments.draft_labels) if path]
    try:
        with open_source(arguments.source, arguments.topic) as source, ExitStack() as files:
            _check_outputs(paths, source, arguments)
            outputs = _Outputs(arguments, files)
            pipeline = _pipeline(arguments)
            with _stop_requests() as stop, logging_redirect_tqdm():
                frames = tqdm(source, total=source.frame_count, unit="frame", disable=None)
                with frames:
                    _process(frames, pipeline, outputs, arguments.rotate, stop)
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


def _pipeline(arguments: argparse.Namespace) -> Pipeline:
    # Imported late, so that `--help` and a mistyped path are answered at once.
    from action_understanding.pipeline import Pipeline

    return Pipeline(
        TubeSettings(device=arguments.device, detector=arguments.detector),
        ProgressSettings(model=arguments.progress_model),
        IntentSettings(model=arguments.intent_model),
    )


def _process(
    frames: Iterable[Frame],
    pipeline: Pipeline,
    outputs: _Outputs,
    degrees: int,
    stop: threading.Event,
) -> None:
    for frame in frames:
        upright = replace(frame, image=rotate(frame.image, degrees))
        if result := pipeline.update(upright):
            outputs.add(upright, result)
        if stop.is_set():
            return


def _check_outputs(paths: list[Path], source: Source, arguments: argparse.Namespace) -> None:
    models = (Path(arguments.progress_model), Path(arguments.intent_model))
    metadata = (file.with_name("metadata.yaml") for file in source.files)
    inputs = [file for file in (*source.files, *metadata, *models) if file.exists()]
    for index, path in enumerate(paths):
        if path.resolve() in (earlier.resolve() for earlier in paths[:index]):
            raise OutputError(f"{path} is named for two outputs: give each its own file")
        if path.exists() and not path.is_file():
            raise OutputError(f"{path} is not a plain file: name a file to write")
        if path.exists() and any(path.samefile(file) for file in inputs):
            raise OutputError(f"{path} is an input: name another file to write")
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
        self._lines = self._video = self._draft = None
        if arguments.jsonl:
            partial = files.enter_context(atomic_write(arguments.jsonl))
            self._lines = files.enter_context(partial.open("w", encoding="utf-8"))
        if arguments.video:
            self._video = files.enter_context(VideoWriter(arguments.video))
        if arguments.draft_labels:
            self._draft_path = files.enter_context(atomic_write(arguments.draft_labels))
            self._draft = DraftLabels(Path(arguments.source).expanduser())

    def add(self, frame: Frame, result: Result) -> None:
        if self._origin is None:
            self._origin = frame.stamp
        self.frames += 1
        seconds = frame.stamp - self._origin
        for event in result.progress.events:
            self.actions += event.name == "start"
            time = event.stamp - self._origin
            _say(f"{time:8.2f} s  actor {event.actor_id}  {event.action}: {event.name}")
        if self._lines:
            print(json_line(result), file=self._lines)
        if self._video:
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
