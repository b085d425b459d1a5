"""Scores identities on rendered crowds and on the untrimmed real video. See docs/figures.md."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from action_understanding.boxes import centre, iou
from action_understanding.data.extraction import Extraction, extract
from action_understanding.evaluation.statistics import Figure, for_json, ratio
from action_understanding.networks.catalogue import NetworkName
from action_understanding.networks.picture import Picture
from action_understanding.networks.runtime import load_on_cpu
from action_understanding.records import Floats, Tubes
from action_understanding.settings import TubeSettings
from action_understanding.sources import open_source
from action_understanding.tubes.tracking.detection import detect_people
from action_understanding.tubes.tracking.linking import assign
from recipes.folder import ROOT, figure_parser, write_metrics

SAME_BOX_IOU = 0.5
LEAST_SHOWN = 0.5
"""Someone of whom less shows need not be reported, and may be."""

EVERY = 5

type Truth = Mapping[int, tuple[Floats, Floats]]
"""By frame, everyone's box (people, 4) and the share of them that shows (people,)."""


@dataclass(frozen=True)
class Counts:
    """Boxes in one sequence.

    Attributes:
        right: Reported under the one id that is paired with their person for the whole sequence.
        twice: Reported on someone who is reported under another id as well.
    """

    true: int
    reported: int
    right: int
    twice: int


@dataclass(frozen=True)
class IdentityScores:
    """IDF1 is that of Ristani et al. 2016."""

    idf1: Figure
    precision: Figure
    recall: Figure
    boxes: int
    twice: int


def count(recording: Sequence[Tubes], truth: Truth) -> Counts:
    """Compare one sequence's tubes with its truth."""
    together: Counter[tuple[int, int]] = Counter()
    true = reported = twice = 0
    for frame, (boxes, shown) in truth.items():
        actors, due = recording[frame].actors, shown >= LEAST_SHOWN
        overlap = iou(np.reshape([actor.box for actor in actors], (-1, 1, 4)), boxes)
        pairs = assign(1 - overlap, 1 - SAME_BOX_IOU)
        true += int(due.sum())
        for row, actor in enumerate(actors):
            if row in pairs and not due[pairs[row]]:
                continue
            reported += 1
            on = np.flatnonzero((overlap[row] >= SAME_BOX_IOU) & due).tolist()
            together.update((person, actor.actor_id) for person in on)
            twice += bool(on) and row not in pairs
    people, ids = (sorted({pair[side] for pair in together}) for side in (0, 1))
    table = np.reshape([together[p, i] for p in people for i in ids], (len(people), len(ids)))
    return Counts(true, reported, int(table[linear_sum_assignment(-table)].sum()), twice)


def score(sequences: Sequence[Counts]) -> IdentityScores:
    """Pool sequences, with intervals over them."""
    groups = list(map(str, range(len(sequences))))
    true, reported, right, twice = np.array([list(vars(c).values()) for c in sequences]).T
    return IdentityScores(
        ratio(groups, 2 * right, true + reported),
        ratio(groups, right, reported),
        ratio(groups, right, true),
        int(true.sum()),
        int(twice.sum()),
    )


def crowds(folder: Path) -> Iterator[tuple[Path, Truth]]:
    """Yield each rendered crowd's video and its truth."""
    for path in sorted(folder.glob("[!.]*.json")):
        people = json.loads(path.read_bytes())["people"]
        boxes, shown = (
            np.array([p[key] for p in people]).swapaxes(0, 1) for key in ("box", "shown")
        )
        yield path.with_suffix(".mp4"), dict(enumerate(zip(boxes, shown, strict=True)))


def two_pairs(video: Path) -> Truth:
    """Return model-labelled truth for two pairs of people, one behind the other, who keep sides.

    It covers those of every fifth frame in which the detector is sure of exactly four people.
    """
    settings, truth = TubeSettings(), {}
    detector = load_on_cpu(NetworkName("detector", settings.detector))
    with open_source(video) as source:
        for index, frame in enumerate(source):
            if index % EVERY == 0:
                found = detect_people(detector, Picture(frame.image))
                if len(boxes := found.boxes[found.scores >= settings.detection_threshold]) == 4:
                    rows = boxes[np.argsort(boxes[:, 3])].reshape(2, 2, 4)
                    ordered = [row[np.argsort(centre(row)[:, 0])] for row in rows]
                    truth[index] = np.vstack(ordered), np.ones(4)
    return truth


def main() -> None:
    parser = figure_parser(__doc__, "tracking")
    parser.add_argument("--crowds", type=Path, default=ROOT / "build" / "crowds" / "test")
    arguments = parser.parse_args()
    real = sorted(arguments.data.glob("ut_interaction/untrimmed/*.mp4"))
    sets = {"rendered": list(crowds(arguments.crowds)), "real": [(v, two_pairs(v)) for v in real]}
    metrics = {
        name: score([count(extract(Extraction(v, TubeSettings())), truth) for v, truth in videos])
        for name, videos in sets.items()
    }
    print(json.dumps(for_json(metrics), indent=1))
    write_metrics(arguments.out, metrics)


if __name__ == "__main__":
    main()
