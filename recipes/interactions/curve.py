"""Offers answered against false offers an hour, over the whole range of `start_threshold`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from action_understanding.data.recordings import Recording
from action_understanding.progress import ProgressModel
from action_understanding.progress.decoder import Decoder
from action_understanding.training.progress.decoding import beliefs_of, decode, hear
from recipes.interactions.played import OFFERS
from recipes.interactions.robot_view import IN_TIME

THRESHOLDS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


def _offers(
    model: ProgressModel, recordings: Sequence[Recording]
) -> Iterator[tuple[int, str, float]]:
    """Yield the threshold's place, the action and the start of each offer to the robot."""
    heard, actions = hear(model, [replace(r, instances=()) for r in recordings]), model.actions
    off = np.array([[action.name in model.decoding.off] for action in actions])
    for each, beliefs in zip(heard, beliefs_of(heard, actions, model.decoding), strict=True):
        for place, threshold in enumerate(THRESHOLDS):
            thresholds = np.where(off, np.inf, [threshold, threshold])
            spans, aims = decode(each, beliefs, Decoder(actions, model.decoding.keep), thresholds)
            for (_, start, _), (index, at_robot) in zip(spans, aims, strict=True):
                if at_robot and actions[index].name in OFFERS:
                    yield place, actions[index].name, start


def answered(model: ProgressModel, scenes: Sequence[Recording]) -> list[float]:
    """Return, for each threshold, the share of scenes whose offer starts in time."""
    hits: Counter[int] = Counter()
    for scene in scenes:
        label = scene.instances[0].label
        due, offers = label.events["offered"] + IN_TIME, _offers(model, [scene])
        hits.update(
            {place for place, name, start in offers if name == label.action and start <= due}
        )
    return [hits[place] / len(scenes) for place in range(len(THRESHOLDS))]


def false_offers(folds: Sequence[tuple[ProgressModel, Sequence[Recording]]]) -> list[float]:
    """Return, for each threshold, the offers an hour in recordings that have none."""
    places = Counter(place for model, own in folds for place, *_ in _offers(model, own))
    hours = sum(recording.tubes[-1].stamp for _, own in folds for recording in own) / 3600
    return [places[place] / hours for place in range(len(THRESHOLDS))]


def plot(path: Path, false: Sequence[float], curves: Mapping[str, Sequence[float]]) -> None:
    """Draw the curves, with the thresholds written on the first."""
    figure = Figure((6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    for name, shares in curves.items():
        axes.plot(false, 100 * np.array(shares), marker="o", markersize=4, label=name)
    for threshold, x, y in zip(THRESHOLDS, false, next(iter(curves.values())), strict=True):
        axes.annotate(
            f"{threshold:g}", (x, 100 * y), (-14, 5), textcoords="offset points", fontsize=7
        )
    axes.set(xlim=(0, None), ylim=(0, 105), ylabel="Rendered offers answered in time, %")
    axes.set_xlabel("False offers an hour, from real people who gesture or sign without a pause")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right", title="Points are start_threshold")
    figure.savefig(path, dpi=110)
