"""Fits the probe that tells whether a raised hand holds something. See its card."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from action_understanding.data.folds import assign_folds
from action_understanding.data.recordings import Recording
from action_understanding.evaluation.intent.classes import auroc
from action_understanding.model_file import SHIPPED, ModelFile
from action_understanding.networks.catalogue import BACKBONE
from action_understanding.networks.network import Network
from action_understanding.networks.picture import Picture
from action_understanding.networks.runtime import load_on_cpu
from action_understanding.records import Floats
from action_understanding.settings import TubeSettings
from action_understanding.sources import open_source
from action_understanding.tubes.measuring.holding import SHIPPED_NAME, describe_hand, raised_hand
from recipes import footage
from recipes.folder import ROOT, figure_parser, write_metrics

HOLDING = {"brush_hair", "golf", "pour", "shoot_ball", "shoot_gun", "swing_baseball"}
EMPTY = {"clap", "climb_stairs", "jump", "kick_ball", "run", "sit_down", "stand_up", "walk", "wave"}
"""J-HMDB's classes in which a raised hand mostly holds something, and mostly does not."""

SECONDS, PENALTY, FOLDS = 0.5, 0.15, 4


def hands(recording: Recording, until: float, side: int | None = None) -> Iterator[Floats]:
    """Yield the features of the nearest person's raised hand, now and then."""
    last = -SECONDS
    with open_source(recording.source) as source:
        for frame, tubes in zip(source, recording.tubes, strict=False):
            if tubes.stamp > until:
                return
            actor = max(tubes.actors, key=lambda a: a.box[3] - a.box[1], default=None)
            picture = Picture(frame.image)
            if actor and tubes.stamp >= last + SECONDS:
                raised = raised_hand(picture, actor)
                if raised is not None and side in (None, raised):
                    last = tubes.stamp
                    yield describe_hand(_backbone(), picture, actor, raised)


@cache
def _backbone() -> Network:
    return load_on_cpu(BACKBONE)


def cases(data: Path, scenes: Path) -> Iterator[tuple[bool, str, bool, Floats]]:
    """Yield whether each hand is real, its group, whether it holds something, and its features."""
    for recording, truth in footage.rendered(scenes / "train", TubeSettings()):
        if truth["view"] == "robot" and "other" not in truth and truth["kind"] != "pick_up":
            side = int(truth["hand"] == "right")
            for features in hands(recording, truth["holds"] or 3.5, side):
                yield False, recording.group, truth["holds"] > 0, features
    for recording, name in footage.jhmdb(data, TubeSettings()):
        if name in HOLDING | EMPTY:
            for features in hands(recording, np.inf):
                yield True, recording.group, name in HOLDING, features


def fit(features: Floats, real: Floats, holds: Floats) -> dict[str, Floats]:
    """Return a logistic regression in which real and rendered, full and empty weigh the same."""
    kinds = (2 * real + holds).astype(int)
    weights, signs = 0.25 / np.bincount(kinds)[kinds], 2.0 * holds - 1
    mean, gain = features.mean(axis=0), 1 / (features.std(axis=0) + 0.1)
    inputs = np.column_stack([(features - mean) * gain, np.ones(len(holds))]) * signs[:, None]

    def loss(values: Floats) -> tuple[float, Floats]:
        margins = inputs @ values
        value = PENALTY * values @ values / 2 - weights @ log_expit(margins)
        return float(value), PENALTY * values - (weights * expit(-margins)) @ inputs

    values = minimize(loss, np.zeros(inputs.shape[1]), jac=True, method="L-BFGS-B").x
    weight = values[:-1] * gain
    return {
        "weight": weight.astype(np.float32),
        "bias": (values[-1:] - mean @ weight).astype(np.float32),
    }


def main() -> None:
    parser = figure_parser(__doc__, "objects")
    parser.add_argument("--scenes", type=Path, default=ROOT / "build" / "scenes")
    arguments = parser.parse_args()
    real, groups, holds, features = map(
        np.array, zip(*cases(arguments.data, arguments.scenes), strict=True)
    )
    dealt, scores = assign_folds(groups.tolist(), FOLDS), np.zeros(len(holds))
    folds = np.array([dealt[group] for group in groups])
    for unseen in (folds == fold for fold in range(FOLDS)):
        probe = fit(features[~unseen], real[~unseen], holds[~unseen])
        scores[unseen] = features[unseen] @ probe["weight"] + probe["bias"]
    path = SHIPPED / "holding" / f"{SHIPPED_NAME}.safetensors"
    ModelFile("holding", (), {}, fit(features, real, holds)).save(path)
    parts = {"real": real, "rendered": ~real}
    metrics = {
        n: {"hands": int(p.sum()), "auroc": auroc(scores[p], holds[p])} for n, p in parts.items()
    }
    write_metrics(arguments.out, metrics)


if __name__ == "__main__":
    main()
