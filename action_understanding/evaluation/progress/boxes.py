"""Figures that rest on the tracked boxes: mAPP with its baselines, and id changes."""

from __future__ import annotations

import bisect
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from action_understanding.boxes import iou
from action_understanding.data.recordings import Instance
from action_understanding.evaluation.progress.average_precision import (
    MARGINS,
    ActionBox,
    Matches,
    match_boxes,
    mean_areas,
)
from action_understanding.evaluation.progress.replay import Replay, frames_of
from action_understanding.evaluation.statistics import (
    Figure,
    Indices,
    over_groups,
)
from action_understanding.records import IDLE, Floats, Tubes

if TYPE_CHECKING:
    from action_understanding.progress.actions import Action

PREDICTORS = ("model", "clock", "constant")
SAME_PLACE_IOU = 0.3


@dataclass(frozen=True)
class BoxScores:
    """The mAPP at margin 0.1, at margin 1 where it is the frame-AP, and at every margin."""

    mapp: Figure
    frame_ap: Figure
    mapp_by_margin: dict[str, float]


def match_replay(replay: Replay, actions: Mapping[str, Action]) -> dict[str, dict[str, Matches]]:
    """Match what was published to the labels. The baselines differ only in their progress."""
    truths = list(_true_boxes(replay))
    predictions: dict[str, list[ActionBox]] = {name: [] for name in PREDICTORS}
    began: dict[int, float] = {}
    for result in replay.results:
        for actor in result.actors:
            if actor.action == IDLE:
                continue
            elapsed = result.stamp - began.setdefault(actor.action_id, result.stamp)
            clock = 0.0
            if action := actions.get(actor.action):
                clock = action.progress(np.cumsum([0, *action.durations]), np.array([elapsed]))[0]
            said = ActionBox(result.stamp, actor.action, actor.box, 0.5, actor.confidence)
            predictions["model"].append(replace(said, progress=actor.progress))
            predictions["clock"].append(replace(said, progress=clock))
            predictions["constant"].append(said)
    return {name: match_boxes(truths, boxes) for name, boxes in predictions.items()}


def _true_boxes(replay: Replay) -> Iterator[ActionBox]:
    """Yield each picked actor's tracked box. Where there is none, nothing can match the truth."""
    for take in replay.takes:
        first = bisect.bisect_left(replay.results, take.stamps[0], key=lambda each: each.stamp)
        boxes = {
            result.stamp: actor.box
            for result in replay.results[first : first + len(take.stamps)]
            for actor in result.actors
            if actor.actor_id == take.actor_id
        }
        for stamp, truth in zip(take.stamps.tolist(), take.truth.tolist(), strict=True):
            yield ActionBox(stamp, take.action.name, boxes.get(stamp, np.zeros(4)), truth)


def score_mapp(sources: Sequence[Mapping[str, Matches]], groups: Sequence[str]) -> BoxScores:
    """Pool the sources' matches."""
    areas = mean_areas(sources)

    def figure(margin: float) -> Figure:
        column = MARGINS.index(margin)
        narrow = [
            {action: replace(d, hits=d.hits[:, [column]]) for action, d in source.items()}
            for source in sources
        ]

        def compute(chosen: Indices) -> float:
            area = mean_areas(narrow[index] for index in chosen)
            return math.nan if area is None else float(area[0])

        return over_groups(groups, compute)

    curve = {} if areas is None else dict(zip(map(str, MARGINS), areas.tolist(), strict=True))
    return BoxScores(figure(0.1), figure(1.0), curve)


def count_id_changes(row: Instance, recording: Sequence[Tubes]) -> int:
    """Count the times in an action that an actor's id is gone and a new one stands in its place.

    Labels hold no identities, so two people who swap ids go unnoticed.
    """
    followed: dict[int, Floats] = {}
    seen: set[int] = set()
    successors = []
    for tubes in recording[frames_of(row.label, recording)]:
        present = {actor.actor_id: actor.box for actor in tubes.actors}
        for actor_id, box in present.items():
            if actor_id not in seen:
                gone = {i: float(iou(b, box)) for i, b in followed.items() if i not in present}
                if gone and max(gone.values()) >= SAME_PLACE_IOU:
                    del followed[max(gone, key=gone.__getitem__)]
                    successors.append(actor_id)
            if actor_id in followed or (
                actor_id not in seen and actor_id in (*row.actor_ids, *successors)
            ):
                followed[actor_id] = box
        seen.update(present)
    return len(successors)
