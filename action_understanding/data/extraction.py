"""Runs the tube stage over recordings, once: the result is cached by content and provenance."""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from tqdm import tqdm

from action_understanding.body import ACROSS, ALONG, LIFELESS, MIRRORED, PALM, hands_of, reaches_of
from action_understanding.data.provenance import digest_of, provenance
from action_understanding.data.tube_file import load_tubes, save_tubes
from action_understanding.data.workers import MOST_WORKERS, work_through
from action_understanding.errors import SourceError
from action_understanding.files import cache_folder
from action_understanding.records import Frame, Observation, Tubes
from action_understanding.settings import TubeSettings
from action_understanding.sources import open_source
from action_understanding.tubes import TubeStage
from action_understanding.tubes.given_boxes import GivenBoxes, observe_boxes

_SAVING = threading.Lock()
"""Two copies of a recording share one cache file."""


@dataclass(frozen=True)
class Extraction:
    """One pass of the tube stage over one source.

    Attributes:
        topic: The image topic, for a bag with several.
        mirrored: Flip the pictures, which gives training a second, differently noisy measurement.
        boxes: Observe these, in place of detecting and tracking.
    """

    source: Path
    settings: TubeSettings
    topic: str | None = None
    mirrored: bool = False
    boxes: GivenBoxes | None = None

    def cache_path(self, made_by: str) -> Path:
        """Return where the tubes of a `provenance` are kept, whatever the source is called."""
        with open_source(self.source, self.topic, or_tubes=True) as source:
            key = (made_by, digest_of(source.files), self.topic, self.mirrored, self.boxes)
        digest = hashlib.sha256(repr(key).encode())
        return cache_folder() / "tubes" / f"{digest.hexdigest()[:32]}.safetensors"


def extract_all(
    extractions: Sequence[Extraction], executor: Executor | None = None
) -> list[list[Tubes] | SourceError]:
    """Return each source's tubes, with stamps from 0, or the reason why it cannot be read.

    What is not cached runs on `executor`, by default on this machine's cores. Each result is
    cached as it arrives, so an interrupted run loses only the sources under way.
    """
    results: dict[int, list[Tubes] | SourceError] = {}
    missing: dict[int, Extraction] = {}
    # A cluster's workers may compute otherwise than this machine would.
    made_by = {
        settings: executor.submit(provenance, settings).result()
        if executor
        else provenance(settings)
        for settings in {extraction.settings for extraction in extractions}
    }
    for index, extraction in enumerate(extractions):
        try:
            path = extraction.cache_path(made_by[extraction.settings])
        except SourceError as error:
            results[index] = error
            continue
        with suppress(OSError, SafetensorError):
            results[index] = load_tubes(path)
        if index not in results:
            missing[index] = extraction
    if missing:
        finished = work_through(_extract_and_sign, missing, executor)
        for index, result in tqdm(finished, "Tubes", len(missing), disable=None):
            if isinstance(result, SourceError):
                results[index] = result
            else:
                results[index] = _keep(missing[index].cache_path(result[0]), result[1])
    return [results[index] for index in range(len(extractions))]


def extract(extraction: Extraction) -> list[Tubes]:
    """Return one source's tubes from the cache, or else extract and cache them in this process."""
    path = extraction.cache_path(provenance(extraction.settings))
    with suppress(OSError, SafetensorError):
        return load_tubes(path)
    return _keep(path, _extract(extraction))


def _extract_and_sign(extraction: Extraction) -> tuple[str, list[Tubes]]:
    return provenance(extraction.settings), _extract(extraction)


def _keep(path: Path, tubes: Sequence[Tubes]) -> list[Tubes]:
    """Cache the tubes and read them back, so that the first run sees what later ones will."""
    with _SAVING:
        save_tubes(path, tubes)
    return load_tubes(path)


@lru_cache(maxsize=MOST_WORKERS)
def _stage(settings: TubeSettings, thread: int) -> TubeStage:
    """Return a stage for one thread alone, since a Dask worker may run several jobs at once."""
    return TubeStage(settings)


def _extract(extraction: Extraction) -> list[Tubes]:
    with open_source(extraction.source, extraction.topic, or_tubes=not extraction.boxes) as source:
        if (recorded := source.recorded_tubes()) is not None:
            return list(_from_zero(_as_asked(tubes, extraction) for tubes in recorded))
        stage = _stage(extraction.settings, threading.get_ident())
        stage.reset()
        frames: Iterable[Frame] = source
        if extraction.mirrored:
            frames = (Frame(f.stamp, np.ascontiguousarray(f.image[:, ::-1])) for f in source)
        if extraction.boxes is not None:
            return list(_from_zero(observe_boxes(stage, frames, extraction.boxes)))
        return list(_from_zero(filter(None, map(stage.update, frames))))


def _as_asked(tubes: Tubes, extraction: Extraction) -> Tubes:
    """Give recorded tubes no features but those asked for, and mirror them if that is asked."""
    actors, wanted = [], {"hands", "reach", LIFELESS, *extraction.settings.features}
    for actor in tubes.actors:
        # The cues may be missing at any time, and their models know that.
        if "appearance" in wanted - actor.features.keys():
            raise SourceError(
                f"the tubes in {extraction.source} lack appearance: "
                "record them again with that among the tube node's `features`"
            )
        actor = replace(actor, features={k: v for k, v in actor.features.items() if k in wanted})
        actors.append(_mirror(actor, tubes.width) if extraction.mirrored else actor)
    return replace(tubes, actors=tuple(actors))


def _mirror(actor: Observation, width: int) -> Observation:
    box, hands = actor.box[[2, 1, 0, 3]], hands_of(actor)[[1, 0]]
    keypoints, pose_3d = actor.keypoints[MIRRORED], actor.pose_3d[MIRRORED]
    box[::2] = width - box[::2]
    keypoints[:, 0] = width - keypoints[:, 0]
    pose_3d[:, 0] *= -1
    hands[:, [PALM.start, ALONG.start, ACROSS.start]] *= -1
    features = {**actor.features, "hands": hands.ravel(), "reach": reaches_of(actor)[::-1].ravel()}
    if "holding" in features:
        features["holding"] = features["holding"][::-1]
    return replace(actor, box=box, keypoints=keypoints, pose_3d=pose_3d, features=features)


def _from_zero(recording: Iterable[Tubes]) -> Iterator[Tubes]:
    """Count stamps and epochs from 0. Where the clock went back, time carries on from there."""
    first = last = None
    for tubes in recording:
        if first is None or last is None:
            first, origin = tubes, tubes.stamp
        elif tubes.stamp - origin <= last.stamp:
            origin = tubes.stamp - last.stamp - 1e-3
        last = replace(tubes, stamp=tubes.stamp - origin, epoch=tubes.epoch - first.epoch)
        yield last
