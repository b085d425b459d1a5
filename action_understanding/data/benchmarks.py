"""J-HMDB and UCF101-24, the benchmarks that give a box in every frame of each action."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat
from scipy.io.matlab import MatReadError

from action_understanding.data.extraction import Extraction, extract_all
from action_understanding.data.labels import Label, normalise_name
from action_understanding.data.recordings import Instance, Recording
from action_understanding.errors import LabelError, SourceError
from action_understanding.settings import TubeSettings
from action_understanding.tubes.given_boxes import GivenBoxes

type Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class Clip:
    """One video of a benchmark.

    Attributes:
        source: Where the video is, or would be.
        group: The film or the recording session that it was cut from.
        tubes: Each performance of the action, as boxes by frame number from 0.
        test_splits: The official splits, from 1, that test on it. The others train on it.
    """

    source: Path
    action: str
    group: str
    tubes: tuple[Mapping[int, Box], ...]
    test_splits: frozenset[int]

    @property
    def boxes(self) -> GivenBoxes:
        """The tubes by frame, with actor ids from 1."""
        frames: dict[int, dict[int, Box]] = defaultdict(dict)
        for actor_id, tube in enumerate(self.tubes, 1):
            for frame, box in tube.items():
                frames[frame][actor_id] = box
        return dict(frames)


def read_jhmdb(folder: Path) -> list[Clip]:
    """Read `jhmdb_annot.mat`, `splits/*_test_split*.txt` and `videos/CLASS/*`."""
    table = _read_annotations(folder / "jhmdb_annot.mat")
    tests: dict[str, set[int]] = defaultdict(set)
    for path in (folder / "splits").glob("*_test_split[123].txt"):
        for name in re.findall(r"^\s*(.+)\.avi\s+2\s*$", path.read_text("utf-8"), re.MULTILINE):
            tests[name].add(int(path.stem[-1]))
    if not tests:
        raise LabelError(f"{folder / 'splits'} has no split files: unpack J-HMDB's splits there")
    tubes: dict[tuple[str, str], dict[int, Box]] = defaultdict(dict)
    for action, name, frame, bound in zip(
        table["action"], table["video_id"], table["frame"], table["bound"], strict=True
    ):
        tubes[action, name][int(frame) - 1] = _corners(bound - [1, 1, 0, 0])
    return [
        Clip(
            _video(folder / "videos" / action, name),
            action,
            name.rpartition(f"_{action}_")[0] or name,
            (tube,),
            frozenset(tests[name]),
        )
        for (action, name), tube in tubes.items()
    ]


def read_ucf101_24(folder: Path) -> list[Clip]:
    """Read `finalAnnots.mat`, `testlist01.txt` and `videos/CLASS/*`."""
    videos = _read_annotations(folder / "finalAnnots.mat")
    if not (listing := folder / "testlist01.txt").is_file():
        raise LabelError(f"{listing} does not exist: put UCF101-24's test list there")
    tests = {name.removesuffix(".avi") for name in listing.read_text("utf-8").split()}
    clips = []
    for video in videos:
        action, name = video["name"].split("/")
        tubes = tuple(
            dict(enumerate(map(_corners, np.atleast_2d(tube["boxes"])), int(tube["sf"]) - 1))
            for tube in np.atleast_1d(video["tubes"])
        )
        clips.append(
            Clip(
                _video(folder / "videos" / action, name),
                normalise_name(re.sub(r"(?<=.)(?=[A-Z])", "_", action)),
                name.rpartition("_")[0],
                tubes,
                frozenset({1} if video["name"] in tests else ()),
            )
        )
    return clips


BENCHMARKS = {"jhmdb": read_jhmdb, "ucf101-24": read_ucf101_24}


def load_true_tubes(
    clips: Sequence[Clip], settings: TubeSettings, executor: Executor | None = None
) -> list[Recording]:
    """Return each clip as a recording whose actors are its labelled tubes."""
    extractions = [Extraction(clip.source, settings, boxes=clip.boxes) for clip in clips]
    recordings = []
    for row, (clip, tubes) in enumerate(
        zip(clips, extract_all(extractions, executor), strict=True), 1
    ):
        if isinstance(tubes, SourceError):
            raise tubes
        instances = []
        for actor_id, tube in enumerate(clip.tubes, 1):
            stamps = [tubes[frame].stamp for frame in tube if frame < len(tubes)]
            if len(stamps) > 1:
                start, end = min(stamps), max(stamps)
                label = Label(row, clip.source, clip.action, start, end, {}, None, clip.group)
                instances.append(Instance(label, (actor_id,)))
        recordings.append(Recording(clip.source, clip.group, tubes, tuple(instances)))
    return recordings


def _read_annotations(path: Path) -> Any:
    try:
        return loadmat(str(path), simplify_cells=True)["annot"]
    except (OSError, KeyError, ValueError, MatReadError) as error:
        raise LabelError(f"{path} is missing or damaged: put the benchmark's file there") from error


def _corners(bound: Any) -> Box:
    x, y, width, height = map(float, bound)  # Before adding, as some copies store bytes.
    return x, y, x + width, y + height


def _video(folder: Path, name: str) -> Path:
    """Return the authors' AVI file, unless it was converted to MP4."""
    converted = folder / f"{name}.mp4"
    return converted if converted.exists() else folder / f"{name}.avi"
