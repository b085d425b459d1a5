"""Trains a progress model: an ensemble whose members validate and calibrate each other."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import torch
from tqdm import tqdm

from action_understanding.data.actions_file import define_actions
from action_understanding.data.folds import assign_folds
from action_understanding.data.workers import usable_cores
from action_understanding.errors import LabelError
from action_understanding.progress.model import Decoding, ProgressModel
from action_understanding.records import Floats
from action_understanding.training.progress.batches import Batch, BatchSource
from action_understanding.training.progress.learner import Learner
from action_understanding.training.progress.memory import REHEARSED_INPUTS, Rehearsal, remember
from action_understanding.training.progress.steps import (
    ActorSteps,
    aimed_at_robot,
    build_tracks,
    fit_fc6,
)

if TYPE_CHECKING:
    from action_understanding.data.recordings import Recording
    from action_understanding.progress.actions import Action
    from action_understanding.training.progress.recipe import Recipe

LEAST_FOLDS = 12
"""With many groups, no member gives up more than this fraction of them for validation."""


@dataclass(frozen=True)
class Trained:
    """A model, and each of its members as a model of its own with the groups that it never saw."""

    model: ProgressModel
    held_out: Sequence[tuple[ProgressModel, frozenset[str]]]


def train_progress(
    recordings: Sequence[Recording],
    known: Mapping[str, Action],
    recipe: Recipe,
    older: ProgressModel | None = None,
    left_out: Sequence[frozenset[str]] = (),
) -> Trained:
    """Return an uncalibrated model. The same recordings and recipe give the same one.

    Args:
        recordings: What to learn from.
        known: The events and phases of those actions that an actions file describes.
        recipe: How to train.
        older: A model to start from, whose architecture and actions are kept.
        left_out: The groups that each member is not to see. By default they are dealt out here.
    """
    kept = {action.name: action for action in older.actions} if older else {}
    labels = [instance.label for recording in recordings for instance in recording.instances]
    added = [a for a in define_actions(labels, {**known, **kept}) if a.name not in kept]
    frontal = aimed_at_robot(recordings)
    actions = tuple(
        replace(action, at_robot=action.at_robot or (action.aimed and action.name in frontal))
        for action in (*kept.values(), *added)
    )
    recipe = replace(recipe, architecture=older.architecture) if older else recipe
    seen = {i.label.action for r in recordings for i in r.instances if i.actor_ids}
    if unseen := [action.name for action in added if action.name not in seen]:
        raise LabelError(
            f"nobody was seen in any row of {unseen[0]}: "
            "check the rows' times and regions with `run --video`"
        )
    scaling: dict[str, Floats] = {}
    if "appearance" in recipe.architecture.inputs:
        scaling["fc6"] = fit_fc6(recordings, recipe.seed)
    tracks = build_tracks(recordings, actions, scaling.get("fc6"))
    if not any(track.performances for track in tracks):
        raise LabelError("the actors were seen for under three poses: label longer recordings")
    scaling.update(older.scaling if older else _fit_scaling(tracks, actions, recipe))
    left_out = left_out or _validation_groups(tracks, recipe.members)

    stop = threading.Event()

    def fit(member: int) -> dict[str, Floats]:
        def on_step() -> None:
            if stop.is_set():
                raise KeyboardInterrupt
            bar.update()

        random = np.random.default_rng([recipe.seed, member])
        learner = Learner(actions, scaling, recipe, random)
        own = [track for track in tracks if track.group not in left_out[member]]
        telic = [t for t in own if all(actions[p.action].telic for p in t.performances)]
        lessons = [(own, recipe.steps)]
        if recipe.curriculum and len(telic) < len(own) and any(t.performances for t in telic):
            lessons = [(telic, recipe.steps - recipe.steps // 4), (own, recipe.steps // 4)]
        rehearsal = older and Rehearsal(older, member, learner, actions, recipe, random)

        def loss(batches: Iterator[Batch]) -> torch.Tensor:
            supervised = learner.supervised_loss(next(batches))
            return supervised + rehearsal.loss() if rehearsal else supervised

        for index, (material, steps) in enumerate(lessons):
            batches = BatchSource(material, actions, recipe, random).stream(recipe.batch)
            learner.fit(partial(loss, batches), steps, on_step, only_fc8=index > 0)
        return learner.weights()

    torch.set_num_threads(1)  # The members run side by side, and sums keep their order.
    with (
        tqdm(desc="Training", total=recipe.steps * recipe.members, disable=None) as bar,
        ThreadPoolExecutor(usable_cores()) as pool,
    ):
        try:
            members = list(pool.map(fit, range(recipe.members)))
        finally:
            stop.set()

    def assemble(chosen: Sequence[Mapping[str, Floats]]) -> ProgressModel:
        weights = {name: np.stack([member[name] for member in chosen]) for name in chosen[0]}
        decoding = older.decoding if older else Decoding()
        return ProgressModel(actions, recipe.architecture, scaling, weights, decoding=decoding)

    inputs = set(recipe.architecture.inputs)
    memory = remember(tracks, actions) if inputs <= REHEARSED_INPUTS else {}
    memory.update(older.memory if older else {})
    return Trained(
        replace(assemble(members), memory=memory, notes={"recipe": asdict(recipe)}),
        [(assemble([m]), groups) for m, groups in zip(members, left_out, strict=True) if groups],
    )


def _fit_scaling(
    tracks: Sequence[ActorSteps], actions: Sequence[Action], recipe: Recipe
) -> dict[str, Floats]:
    batch = BatchSource(tracks, actions, recipe, np.random.default_rng(recipe.seed)).draw(400)
    inputs = batch.inputs[batch.classes >= 0]
    # The floor keeps a feature that never varied, such as a partner's, from exploding later.
    return {"mean": inputs.mean(axis=0), "gain": 1 / np.maximum(inputs.std(axis=0), 0.15)}


def _validation_groups(tracks: Sequence[ActorSteps], members: int) -> list[frozenset[str]]:
    """Return the groups that each member leaves out. It keeps an example of every action."""
    acting = {track.group for track in tracks if track.performances}
    count = max(members, LEAST_FOLDS)
    folds = assign_folds(acting, count)
    spacing = max(min(count, len(acting)) // members, 1)
    everything = {p.action for track in tracks for p in track.performances}
    left_out = []
    for member in range(members):
        groups = frozenset(group for group, fold in folds.items() if fold == member * spacing)
        kept = {p.action for t in tracks if t.group not in groups for p in t.performances}
        left_out.append(groups if kept == everything else frozenset())
    return left_out
