"""Lets a model learn new actions without losing the old ones, and without their recordings.

A model keeps a few averaged performances of each action. Training from it replays these, disturbed
like any other window, and holds the new network to what the old one said of them.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from action_understanding.body import MIRRORED, body_frame
from action_understanding.progress.features import HAND_INPUTS, HOLDING_INPUTS
from action_understanding.progress.network import Heads, event_offsets, feeds_output, output_width
from action_understanding.records import Floats
from action_understanding.training.progress.batches import USUAL_STEP, BatchSource
from action_understanding.training.progress.learner import Learner
from action_understanding.training.progress.steps import ActorSteps, Performance

if TYPE_CHECKING:
    from action_understanding.progress.actions import Action
    from action_understanding.progress.model import ProgressModel
    from action_understanding.training.progress.recipe import Recipe

AVERAGES = 6
WIDTHS = {"hand": HAND_INPUTS, "holding": HOLDING_INPUTS}
REHEARSED_INPUTS = {"pose", *WIDTHS}
MARGIN = 0.3
TORSO_PIXELS = 60
UNLIKELY = -6.0
"""A new action's first logit, so that the grown network starts out as the old one."""


def remember(tracks: Sequence[ActorSteps], actions: Sequence[Action]) -> dict[str, Floats]:
    """Return each action's averaged keypoints as (averages, actor and partner, steps, 17, 4).

    Where hands were measured, `hand/` or `holding/` and the action's name hold those inputs'.
    """
    memory = {}
    for place, action in enumerate(actions):
        performed = [(t, p) for t in tracks for p in t.performances if p.action == place]
        aligned = [
            _align(*pair, action) for pair in [tp for tp in performed if tp[1].met] or performed
        ]
        if not aligned:
            continue
        # Views from the front and from the side must not be averaged together.
        aligned.sort(key=lambda pair: float(pair[1]["hand"].any(axis=1).mean()))
        poses = np.array([pose for pose, _ in aligned])
        parts = np.array_split(np.arange(len(poses)), min(AVERAGES, max(len(poses) // 4, 1)))
        seen = np.asarray(poses[..., 2:3].any(axis=-2, keepdims=True))
        memory[action.name] = np.array([_average(poses[part], seen[part]) for part in parts])
        for name in WIDTHS:
            values = np.array([vectors[name] for _, vectors in aligned])
            if values.any():
                averages = [_average(values[part], values[part] != 0) for part in parts]
                memory[f"{name}/{action.name}"] = np.array(averages)
    return memory


def _average(values: Floats, seen: NDArray[np.bool_]) -> Floats:
    """Return the mean of what was seen, or zero where most was not."""
    count = seen.sum(axis=0)
    mean = values.sum(axis=0) / np.maximum(count, 1)
    return np.asarray(mean * (count >= len(values) / 2), np.float32)


def _timeline(action: Action) -> tuple[Floats, Floats]:
    """Return the stamps of a remembered performance, and the times of its events."""
    events = MARGIN + np.cumsum([0.0, *action.durations])
    return np.arange(0, events[-1] + MARGIN, USUAL_STEP), events


def _align(
    track: ActorSteps, performance: Performance, action: Action
) -> tuple[Floats, dict[str, Floats]]:
    """Put a performance on the prototype's clock, at one size, facing right and right-handed."""
    stamps, events = _timeline(action)
    moments = stamps + np.interp(stamps, events, performance.times - events)
    steps = np.searchsorted(track.stamps, moments).clip(max=len(track.stamps) - 1)
    both = np.stack([track.own[steps], track.partner[steps]])
    present = both[..., 2:3].any(axis=-2, keepdims=True)
    hips, size, facing = body_frame(both[0])
    both[..., :2] = (both[..., :2] - hips[0]) * (TORSO_PIXELS / np.median(size))
    both[..., 0] *= 1 if facing.mean() >= 0 else -1
    for person in both:
        motion = (person[..., :2] - person[:, 11:13, :2].mean(axis=1, keepdims=True)).std(axis=0)
        if motion[[9, 15]].sum() > motion[[10, 16]].sum():
            person[:] = person[:, MIRRORED]
    return both * present, {name: track.vectors[name][steps] for name in WIDTHS}


class Rehearsal:
    """Starts a learner from one member of an older model, and keeps it true to that member.

    The older model's actions must come first among `actions`.
    """

    def __init__(
        self,
        older: ProgressModel,
        member: int,
        learner: Learner,
        actions: Sequence[Action],
        recipe: Recipe,
        random: np.random.Generator,
    ) -> None:
        weights = {name: value[member % len(value)] for name, value in older.members.items()}
        self._teacher = Learner(older.actions, older.scaling, recipe, random)
        self._teacher.assign(weights)
        self._learner, self._windows = learner, recipe.batch // 2
        self._count, self._events = len(older.actions), event_offsets(older.actions)[-1]
        learner.assign(_grow(weights, older.actions, actions))
        self._source = BatchSource(_recall(older), older.actions, recipe, random)

    def loss(self) -> Tensor:
        """Return how far the learner has strayed, on a new batch of remembered windows."""
        inputs = self._source.draw(self._windows).inputs
        with torch.no_grad():
            old, _ = self._teacher.predict(inputs, [], dropout=False)
        new, _ = self._learner.predict(inputs, [], dropout=False)
        kept = [*range(self._count), -1]
        classes = -(old.classes.softmax(-1) * new.classes.log_softmax(-1)[..., kept]).sum(-1).mean()
        return torch.as_tensor(
            2 * classes
            + 2 * functional.mse_loss(new.progress[..., : self._count], old.progress)
            + functional.mse_loss(new.spread[..., : self._count], old.spread)
            + 4 * functional.mse_loss(new.times[..., : self._events, :], old.times)
            + 2
            * functional.binary_cross_entropy_with_logits(
                new.passed[..., : self._events], old.passed.sigmoid()
            )
        )


def _recall(model: ProgressModel) -> list[ActorSteps]:
    tracks = []
    for place, action in enumerate(model.actions):
        stamps, events = _timeline(action)
        poses = model.memory[action.name]
        measured = {
            name: model.memory.get(
                f"{name}/{action.name}", np.zeros((len(poses), len(stamps), width), np.float32)
            )
            for name, width in WIDTHS.items()
        }
        for index, (own, partner) in enumerate(poses):
            vectors = {name: values[index] for name, values in measured.items()}
            track = ActorSteps(
                "memory", stamps, own, partner, vectors, (Performance(place, events),)
            )
            tracks.append(track)
            if partner[..., 2].any(axis=-1).all():
                tracks.append(replace(track, own=partner, partner=own, performances=()))
    return tracks


def _grow(
    weights: Mapping[str, Floats], before: Sequence[Action], after: Sequence[Action]
) -> dict[str, Floats]:
    """Return the weights with outputs added for the new actions."""
    count = len(before)
    places = Heads.split(np.arange(output_width(after)), len(after))
    kept: NDArray[np.intp] = np.hstack(
        [
            places.classes[[*range(count), -1]],
            places.progress[:count],
            places.spread[:count],
            places.times[: event_offsets(before)[-1]].ravel(),
            places.passed[: event_offsets(before)[-1]],
        ]
    )
    grown = dict(weights)
    for name, value in weights.items():
        if feeds_output(name):
            grown[name] = np.zeros((len(value), output_width(after)), np.float32)
            grown[name][:, kept] = value
    grown["fc8.bias"][:, places.classes[count:-1]] = UNLIKELY
    return grown
