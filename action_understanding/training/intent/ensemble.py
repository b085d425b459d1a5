"""Training an intent model: one network per fold of the groups, kept together as an ensemble.

Each member never sees its own fold. So one run gives the model, a score on unseen groups, and
unseen predictions on which to calibrate.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import minimize
from tqdm import tqdm

from action_understanding.data.acts import frame_targets, is_anonymous
from action_understanding.data.folds import assign_folds
from action_understanding.errors import LabelError
from action_understanding.intent.cues import cue_sizes, measure_cues
from action_understanding.intent.model import IntentModel
from action_understanding.intent.network import (
    CLASSES,
    HIDDEN,
    MASKED,
    MODULES,
    NORMAL,
    OVERT,
    initial_weights,
    reason,
)
from action_understanding.intent.windows import (
    LONGEST_GAP_SECONDS,
    PoseHistory,
    Timeline,
    Windows,
    poses_of,
    vectors_of,
)
from action_understanding.records import Floats, Tubes
from action_understanding.settings import CUE_FEATURES, FEATURES, MOTION
from action_understanding.training.intent.augmentation import augmented_windows

if TYPE_CHECKING:
    from action_understanding.data.recordings import Recording

type Indices = NDArray[np.intp]

MEMBERS = 4
STEPS = 700
BATCH = 96
LEARNING_RATE = 6e-3
WEIGHT_DECAY = 0.1
AUXILIARY_SHARE = 0.3
LEAST_CUE_SHARE = 0.05
"""A cue seen in a smaller share of the windows is not trained, and stays masked."""


CUE_DROPOUT = {"gaze": 0.1, "attention": 0.1, "emotion": 0.5, "scene": 0.3}
"""How often training hides each cue, since users may switch it off."""


class Parts(NamedTuple):
    """What a model may use beside motion. Leaving some out gives the paper's ablations."""

    cues: tuple[str, ...] = tuple(CUE_DROPOUT)
    features: tuple[str, ...] = FEATURES
    modules: tuple[str, ...] = MODULES


EVERYTHING = Parts()


class Moment(NamedTuple):
    """A class that holds for at least one of some actors, each given as (actor id, pose index)."""

    label: int
    candidates: tuple[tuple[int, int], ...]


@dataclass
class Episode:
    """One recording, as training reads it.

    Attributes:
        auxiliary: Invented, or from elsewhere. It is trained on, but never scored.
    """

    group: str
    tracks: dict[int, PoseHistory] = field(default_factory=dict)
    moments: list[Moment] = field(default_factory=list)
    auxiliary: bool = False

    def add_frame(self, tubes: Tubes) -> dict[int, int]:
        """Extend the tracks, and return the latest pose's index for each actor who has one."""
        latest = {}
        for actor, *measured in zip(tubes.actors, poses_of(tubes), vectors_of(tubes), strict=True):
            if actor.pose_age <= LONGEST_GAP_SECONDS:
                track = self.tracks.setdefault(actor.actor_id, PoseHistory())
                track.add(tubes.stamp - actor.pose_age, *measured)
                latest[actor.actor_id] = len(track.stamps) - 1
        return latest


def labelled_episodes(recordings: Sequence[Recording], act: str) -> list[Episode]:
    """Apply the paper's rule to labelled recordings."""
    anonymous = is_anonymous(recordings, act)
    episodes = []
    for recording in recordings:
        episode = Episode(recording.group)
        targets = frame_targets(recording, act, anonymous)
        for tubes, in_frame in zip(recording.tubes, targets, strict=True):
            latest = episode.add_frame(tubes)
            for label, actor_ids in in_frame:
                if candidates := tuple((i, latest[i]) for i in actor_ids if i in latest):
                    episode.moments.append(Moment(label, candidates))
        episodes.append(episode)
    return episodes


class Trained(NamedTuple):
    """A model, with what it predicts for each real moment when that moment's group is unseen.

    `folds` gives the member that never saw each group.
    """

    model: IntentModel
    probabilities: Floats
    labels: Indices
    groups: list[str]
    folds: dict[str, int]


class _Examples:
    """The moments of all episodes, as arrays."""

    def __init__(self, episodes: Sequence[Episode]) -> None:
        self.timeline = Timeline([track for each in episodes for track in each.tracks.values()])
        starts = iter(self.timeline.bounds)
        self.ends: list[list[int]] = []
        for episode in episodes:
            start = {actor_id: next(starts) for actor_id in episode.tracks}
            self.ends += [[start[a] + i for a, i in each.candidates] for each in episode.moments]
        self.labels = np.array([moment.label for each in episodes for moment in each.moments])
        self.groups = [each.group for each in episodes for _ in each.moments]
        self.auxiliary = np.array([each.auxiliary for each in episodes for _ in each.moments])

    def bags(self, moments: Indices) -> tuple[Indices, Indices]:
        """Return the moments' candidates in a row, and each moment's places in that row.

        The places are (moments, most candidates), padded by repeating the last.
        """
        sizes = np.array([len(self.ends[i]) for i in moments])
        within = np.minimum(np.arange(sizes.max()), sizes[:, None] - 1)
        ends = np.array([end for i in moments for end in self.ends[i]])
        return ends, (np.cumsum(sizes) - sizes)[:, None] + within


def train_intent(
    episodes: Sequence[Episode],
    act: str,
    steps: int = STEPS,
    seed: int = 0,
    parts: Parts = EVERYTHING,
) -> Trained:
    """Train and calibrate a model. The same episodes and seed give the same model."""
    folds = _folds(episodes, act)
    examples = _Examples(episodes)
    random = np.random.default_rng(seed)
    real = np.flatnonzero(~examples.auxiliary)
    cues, features = _available(examples, parts, random)
    classes = tuple(name for index, name in enumerate(CLASSES) if index in examples.labels)
    fold = np.array([folds[group] for group in examples.groups])
    weights = initial_weights(cue_sizes(cues, features), fold.max() + 1, random)
    model = IntentModel(act, cues, classes, weights, features=features, modules=parts.modules)
    model = _fit(model, examples, fold, steps, random)

    batches = np.array_split(real, math.ceil(len(real) / BATCH))
    # Emotion is off unless users turn it on, so one calibration must hold both ways.
    variants = dict.fromkeys((cues, tuple(cue for cue in cues if cue != "emotion")))
    logits = [
        np.concatenate(
            [_unseen_logits(replace(model, cues=on), examples, fold, b) for b in batches]
        )
        for on in variants
    ]
    labels = examples.labels[real]
    model = _calibrate(model, np.concatenate(logits), np.tile(labels, len(logits)))
    groups = [examples.groups[i] for i in real]
    return Trained(model, model.calibrated(logits[0]), labels, groups, folds)


def _available(
    examples: _Examples, parts: Parts, random: np.random.Generator
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return those of the allowed cues and vectors that are seen often enough to be learnt."""
    windows = examples.timeline.windows(examples.bags(random.choice(len(examples.ends), 1000))[0])
    allowed = [cue for cue in CUE_FEATURES if cue in (MOTION, *parts.cues)]
    features = [
        name
        for cue in allowed
        for name in CUE_FEATURES[cue]
        if name in parts.features
        and windows.vector(name)[..., -1].any(axis=1).mean() >= LEAST_CUE_SHARE
    ]
    measurable = [cue for cue, size in cue_sizes(allowed, features).items() if size]
    cues = tuple(
        name
        for name, cue in measure_cues(windows, measurable, features).items()
        if name == MOTION or cue.seen.any(axis=1).mean() >= LEAST_CUE_SHARE
    )
    return cues, tuple(name for cue in cues for name in CUE_FEATURES[cue] if name in features)


def _folds(episodes: Sequence[Episode], act: str) -> dict[str, int]:
    """Deal out the groups with the act and those without apart, so every member sees both."""
    groups = {each.group for each in episodes}
    acting = {each.group for each in episodes if any(m.label != NORMAL for m in each.moments)}
    if len(acting) < 2:
        raise LabelError(
            f"someone is seen to {act} in {len(acting)} group(s), and validation needs two: "
            "label more recordings, or give them different groups"
        )
    if not any(moment.label == NORMAL for each in episodes for moment in each.moments):
        raise LabelError(
            f"everyone in view is always about to {act} or doing so: add recordings of normal "
            "behaviour, as rows whose action is none"
        )
    count = min(MEMBERS, len(acting))
    return assign_folds(acting, count) | assign_folds(groups - acting, count)


def _bag_logits(
    model: IntentModel,
    weights: dict[str, torch.Tensor],
    windows: Windows,
    places: Indices,
    random: np.random.Generator | None = None,
) -> torch.Tensor:
    """Return the logits (members, moments, 3) of each moment's least normal candidate.

    With `random`, cues are hidden now and then.
    """
    inputs = {}
    for name, (tokens, seen) in measure_cues(windows, model.cues, model.features).items():
        if random:
            seen[random.random(len(seen)) < CUE_DROPOUT.get(name, 0)] = 0
        inputs[name] = (torch.from_numpy(tokens), torch.from_numpy(seen))
    logits = reason(torch, weights, inputs, model.modules).logits[:, torch.from_numpy(places)]
    untrained = torch.tensor([name not in model.classes for name in CLASSES])
    chosen = (logits + MASKED * untrained).log_softmax(-1)[..., NORMAL].argmin(-1)
    return torch.take_along_dim(logits, chosen[..., None, None], dim=2)[:, :, 0]


def _fit(
    model: IntentModel, examples: _Examples, fold: Indices, steps: int, random: np.random.Generator
) -> IntentModel:
    weights = {name: torch.tensor(v, requires_grad=True) for name, v in model.weights.items()}
    optimiser = torch.optim.AdamW(weights.values(), weight_decay=WEIGHT_DECAY, fused=True)
    untrained = torch.tensor([name not in model.classes for name in CLASSES])
    members = np.arange(fold.max() + 1)[:, None]

    # Rare classes are drawn more often than they occur. Calibration restores their odds.
    real = ~examples.auxiliary
    chance = real / np.sqrt(np.bincount(examples.labels, real).clip(1))[examples.labels]
    chance /= chance.sum()
    chance += examples.auxiliary * AUXILIARY_SHARE / max(examples.auxiliary.sum(), 1)
    batches = random.choice(len(chance), (steps, BATCH), p=chance / chance.sum())

    for step, batch in enumerate(tqdm(batches, desc="training", unit="step", disable=None)):
        pace = min((step + 1) / 30, 1) * (1 + math.cos(math.pi * step / steps)) / 2
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * pace
        ends, places = examples.bags(batch)
        windows = augmented_windows(examples.timeline, ends, random)
        logits = _bag_logits(model, weights, windows, places, random) + MASKED * untrained
        # Equation 5, each member leaving out its own fold.
        losses = -logits.log_softmax(-1)[:, torch.arange(BATCH), examples.labels[batch]]
        loss = (losses * torch.from_numpy(fold[batch] != members)).sum() / BATCH
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call,unused-ignore]
        optimiser.step()
    return replace(model, weights={name: v.detach().numpy() for name, v in weights.items()})


def _unseen_logits(
    model: IntentModel, examples: _Examples, fold: Indices, batch: Indices
) -> Floats:
    weights = {name: torch.from_numpy(value) for name, value in model.weights.items()}
    ends, places = examples.bags(batch)
    logits = _bag_logits(model, weights, examples.timeline.windows(ends), places).numpy()
    return np.asarray(logits[fold[batch], np.arange(len(batch))])


def _calibrate(model: IntentModel, logits: Floats, labels: Indices) -> IntentModel:
    """Fit a scale and class offsets. A model that has learnt nothing ends at the class shares."""

    # Where only auxiliary episodes show the act itself, the labels' `hidden` stands for both.
    merged = "overt" in model.classes and OVERT not in labels

    def changed(values: Floats) -> IntentModel:
        offsets = (0.0, float(values[HIDDEN]), float(values[HIDDEN if merged else OVERT]))
        return replace(model, scale=float(values[0]), offsets=offsets)

    def loss(values: Floats) -> float:
        probabilities = changed(values).calibrated(logits.astype(float))
        probabilities[:, HIDDEN] += merged * probabilities[:, OVERT]
        return float(-np.log(probabilities[np.arange(len(labels)), labels] + 1e-9).mean())

    return changed(minimize(loss, [1.0, 0.0, 0.0], bounds=[(0.01, 2), (-8, 8), (-8, 8)]).x)
