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
from scipy.optimize import minimize
from tqdm import tqdm

from action_understanding.errors import LabelError
from action_understanding.evaluation.statistics import assign_folds
from action_understanding.intent.cues import CUE_SIZES, MOTION, measure_cues
from action_understanding.intent.model import IntentModel
from action_understanding.intent.network import CLASSES, MASKED, NORMAL, initial_weights, reason
from action_understanding.intent.windows import LONGEST_GAP_SECONDS, Timeline, Track, poses_of
from action_understanding.training.intent_augmentation import augmented_windows
from action_understanding.training.intent_labels import frame_targets, is_anonymous

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from action_understanding.records import Floats, Tubes
    from action_understanding.training.recordings import Recording

    Indices = NDArray[np.intp]

MEMBERS = 4
STEPS = 700
BATCH = 96
LEARNING_RATE = 6e-3
WEIGHT_DECAY = 0.1
INVENTED_SHARE = 0.15
LEAST_CUE_SHARE = 0.05
"""A cue seen in a smaller share of the windows is not trained, and stays masked."""


class Moment(NamedTuple):
    """A class that holds for at least one of some actors, each given as (actor id, pose index)."""

    label: int
    candidates: tuple[tuple[int, int], ...]


@dataclass
class Episode:
    """One recording, as training reads it.

    Attributes:
        invented: Made by changing a real recording. It is trained on, but never scored.
    """

    group: str
    tracks: dict[int, Track] = field(default_factory=dict)
    moments: list[Moment] = field(default_factory=list)
    invented: bool = False

    def add_frame(self, tubes: Tubes) -> dict[int, int]:
        """Extend the tracks, and return the latest pose's index for each actor who has one."""
        latest = {}
        for actor, pose in zip(tubes.actors, poses_of(tubes), strict=True):
            if actor.pose_age <= LONGEST_GAP_SECONDS:
                track = self.tracks.setdefault(actor.actor_id, Track())
                track.add(tubes.stamp - actor.pose_age, pose)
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
    """A model, with what it predicts for each real moment when that moment's group is unseen."""

    model: IntentModel
    probabilities: Floats
    labels: Indices
    groups: list[str]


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
        self.invented = np.array([each.invented for each in episodes for _ in each.moments])

    def bags(self, moments: Indices) -> tuple[Indices, Indices]:
        """Return the moments' candidates in a row, and each moment's places in that row.

        The places are (moments, most candidates), padded by repeating the last.
        """
        sizes = np.array([len(self.ends[i]) for i in moments])
        within = np.minimum(np.arange(sizes.max()), sizes[:, None] - 1)
        ends = np.array([end for i in moments for end in self.ends[i]])
        return ends, (np.cumsum(sizes) - sizes)[:, None] + within


def train_intent(
    episodes: Sequence[Episode], act: str, steps: int = STEPS, seed: int = 0
) -> Trained:
    """Train and calibrate a model. The same episodes and seed give the same model."""
    folds = _folds(episodes, act)
    examples = _Examples(episodes)
    random = np.random.default_rng(seed)
    real = np.flatnonzero(~examples.invented)
    ends, _ = examples.bags(random.choice(real, 1000))
    cues = tuple(
        name
        for name, cue in measure_cues(examples.timeline.windows(ends)).items()
        if name == MOTION or cue.seen.any(axis=1).mean() >= LEAST_CUE_SHARE
    )
    classes = tuple(name for index, name in enumerate(CLASSES) if index in examples.labels)
    fold = np.array([folds[group] for group in examples.groups])
    weights = initial_weights({name: CUE_SIZES[name] for name in cues}, fold.max() + 1, random)
    model = _fit(IntentModel(act, cues, classes, weights), examples, fold, steps, random)

    batches = np.array_split(real, math.ceil(len(real) / BATCH))
    logits = np.concatenate([_unseen_logits(model, examples, fold, batch) for batch in batches])
    labels = examples.labels[real]
    model = _calibrate(model, logits, labels)
    return Trained(model, model.calibrated(logits), labels, [examples.groups[i] for i in real])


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
    model: IntentModel, weights: dict[str, torch.Tensor], windows: Floats, places: Indices
) -> torch.Tensor:
    """Return the logits (members, moments, 3) of each moment's least normal candidate."""
    cues = measure_cues(windows)
    inputs = {
        name: (torch.from_numpy(cues[name].tokens), torch.from_numpy(cues[name].seen))
        for name in model.cues
    }
    logits = reason(torch, weights, inputs).logits[:, torch.from_numpy(places)]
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
    real = ~examples.invented
    chance = real / np.sqrt(np.bincount(examples.labels, real).clip(1))[examples.labels]
    chance /= chance.sum()
    chance += examples.invented * INVENTED_SHARE / max(examples.invented.sum(), 1)
    batches = random.choice(len(chance), (steps, BATCH), p=chance / chance.sum())

    for step, batch in enumerate(tqdm(batches, desc="training", unit="step", disable=None)):
        pace = min((step + 1) / 30, 1) * (1 + math.cos(math.pi * step / steps)) / 2
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * pace
        ends, places = examples.bags(batch)
        windows = augmented_windows(examples.timeline, ends, random)
        logits = _bag_logits(model, weights, windows, places) + MASKED * untrained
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

    def changed(values: Floats) -> IntentModel:
        return replace(model, scale=float(values[0]), offsets=(0.0, *map(float, values[1:])))

    def loss(values: Floats) -> float:
        right = changed(values).calibrated(logits.astype(float))[np.arange(len(labels)), labels]
        return float(-np.log(right + 1e-9).mean())

    return changed(minimize(loss, [1.0, 0.0, 0.0], bounds=[(0.01, 2), (-8, 8), (-8, 8)]).x)
