"""Scores positions and their covariances on rendered adults and children. See docs/figures.md."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from action_understanding.boxes import iou
from action_understanding.data.extraction import Extraction, extract
from action_understanding.data.recordings import Recording
from action_understanding.records import Floats, Location, Observation
from action_understanding.settings import TubeSettings
from recipes import footage
from recipes.folder import ROOT, figure_parser, write_metrics
from recipes.tally import Tally, figure
from recipes.tracking import LEAST_SHOWN, SAME_BOX_IOU

EVERY = 3
TALLEST_CHILD = 1.55
WITHIN_80_PERCENT = 4.64
"""That quantile of chi-squared with three degrees of freedom."""


@dataclass(frozen=True)
class Case:
    """One published point beside the true one. `kind` says of whom, of what and from what."""

    kind: str
    source: Path
    actor: Observation
    place: Location
    true: Floats


def visitors(folder: Path) -> Iterator[Case]:
    """Yield the points of whoever stands alone before the robot."""
    for recording, truth in footage.rendered(folder):
        if truth["view"] == "robot" and "other" not in truth:
            for index, actors in _located(recording, truth):
                if len(actors) == 1:
                    yield from _cases("visitor", recording.source, actors[0], truth, index)


def crowds(folder: Path) -> Iterator[Case]:
    """Yield the points of everyone of whom enough shows."""
    for path in sorted(folder.glob("[!.]*.json")):
        truth, video = json.loads(path.read_bytes()), path.with_suffix(".mp4")
        recording = Recording(video, "", extract(Extraction(video, TubeSettings())), ())
        for index, actors in _located(recording, truth):
            boxes = np.array([person["box"][index] for person in truth["people"]])
            for actor in actors:
                overlaps = iou(actor.box, boxes)
                person = truth["people"][overlaps.argmax()]
                if overlaps.max() >= SAME_BOX_IOU and person["shown"][index] >= LEAST_SHOWN:
                    who = "child" if person["stature"] <= TALLEST_CHILD else "adult"
                    yield from _cases(who, video, actor, person, index)


def _located(
    recording: Recording, truth: Mapping[str, Any]
) -> Iterator[tuple[int, Sequence[Observation]]]:
    for depth in (False, True):
        tubes = footage.located(recording, truth, depth=depth).tubes
        yield from ((index, tubes[index].actors) for index in range(0, len(tubes), EVERY))


def _cases(
    who: str, source: Path, actor: Observation, truth: Mapping[str, Any], index: int
) -> Iterator[Case]:
    if actor.position and actor.palms:
        palm = actor.palms[truth["hand"] == "right"]
        for part, place in (("hips", actor.position), ("hand", palm)):
            true = np.array(truth[f"{part}_position"][index])
            yield Case(f"{who} {part} {place.source}", source, actor, place, true)


def score(cases: Sequence[Case]) -> dict[str, Any]:
    """Return each kind's median error in metres, and the share inside the 80% region."""
    errors: dict[str, Tally] = defaultdict(list)
    inside: dict[str, Tally] = defaultdict(list)
    for case in cases:
        error = case.place.point - case.true
        squared = error @ np.linalg.solve(case.place.covariance, error)
        errors[case.kind].append((case.source.name, np.linalg.norm(error)))
        inside[case.kind].append((case.source.name, squared <= WITHIN_80_PERCENT))
    return {
        kind: {"error": figure(errors[kind], np.median), "inside": figure(inside[kind])}
        for kind in sorted(errors)
    }


def main() -> None:
    parser = figure_parser(__doc__, "positions")
    parser.add_argument("--scenes", type=Path, default=ROOT / "build" / "scenes" / "test")
    parser.add_argument("--crowds", type=Path, default=ROOT / "build" / "crowds" / "test")
    arguments = parser.parse_args()
    metrics = score([*visitors(arguments.scenes), *crowds(arguments.crowds)])
    for kind, scores in metrics.items():
        print(f"{kind}: {scores['error']:.2f} m, {scores['inside']:.0%} inside")
    write_metrics(arguments.out, metrics)


if __name__ == "__main__":
    main()
