"""Recordings cut into one track per actor, as the progress stage would step through them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from action_understanding.data.actions_file import event_times, is_met
from action_understanding.progress.estimator import paired_keypoints, project_appearance
from action_understanding.progress.features import VECTOR_INPUTS, posture
from action_understanding.progress.sampling import Sample, Sampler
from action_understanding.progress.target import ROBOT, targets_of
from action_understanding.records import Floats

if TYPE_CHECKING:
    from action_understanding.data.recordings import Recording
    from action_understanding.progress.actions import Action

FAIR_SHARE = 1 / 4
FC6_WIDTH = 128
FC6_SAMPLES = 3000


@dataclass(frozen=True)
class Performance:
    """An action on a track: its place among the model's actions, and its events' times.

    `met` is false for an offer whose hand goes down untouched, at the time of its `contact`.
    """

    action: int
    times: Floats
    met: bool = True


@dataclass(frozen=True)
class ActorSteps:
    """One actor's steps.

    Attributes:
        own: Keypoints with their depth (steps, 17, 4), like `partner`.
        vectors: By name, the other inputs (steps, width): `VECTOR_INPUTS`, and `appearance`
            after FC6.
        doubtful: Times at which this might be acting after all, as when they got a new id.
    """

    group: str
    stamps: Floats
    own: Floats
    partner: Floats
    vectors: Mapping[str, Floats]
    performances: tuple[Performance, ...]
    doubtful: tuple[tuple[float, float], ...] = ()
    weight: float = 1.0


@dataclass(frozen=True)
class History:
    """One actor's samples in a recording. The other fields are as in `ActorSteps`."""

    stamps: Floats
    samples: list[Sample]
    performances: tuple[Performance, ...]
    doubtful: tuple[tuple[float, float], ...]


def histories_of(recording: Recording, actions: Sequence[Action]) -> Iterator[History]:
    """Yield the history of everyone who was seen for more than a moment."""
    places = {action.name: index for index, action in enumerate(actions)}
    sampler = Sampler()
    steps: dict[int, list[tuple[float, Sample]]] = defaultdict(list)
    for tubes in recording.tubes:
        for sample in sampler.update(tubes):
            steps[sample.actor.actor_id].append((tubes.stamp, sample))
    for actor_id, own in steps.items():
        if len(own) < 3:
            continue
        stamps = np.array([stamp for stamp, _ in own])
        performances, doubtful = [], list(recording.unsure)
        for instance in sorted(recording.instances, key=lambda i: i.label.start):
            label, place = instance.label, places[instance.label.action]
            if actor_id in instance.actor_ids:
                times = event_times(actions[place], label)
                performances.append(Performance(place, times, is_met(actions[place], label)))
            elif label.start < stamps[0] < label.end or not instance.actor_ids:
                doubtful.append((label.start, label.end))
        yield History(stamps, [s for _, s in own], tuple(performances), tuple(doubtful))


def build_tracks(
    recordings: Sequence[Recording], actions: Sequence[Action], fc6: Floats | None
) -> list[ActorSteps]:
    """Return each history as arrays."""
    tracks = []
    for recording in recordings:
        for history in histories_of(recording, actions):
            actors = [sample.actor for sample in history.samples]
            vectors = {
                name: np.array(list(map(read, actors))) for name, read in VECTOR_INPUTS.items()
            }
            if fc6 is not None:
                vectors["appearance"] = project_appearance(fc6, actors)
            own, partner = paired_keypoints(history.samples)
            labels = history.performances, history.doubtful
            tracks.append(
                ActorSteps(
                    recording.group,
                    history.stamps,
                    own,
                    partner,
                    vectors,
                    *labels,
                    recording.weight,
                )
            )
    return tracks


def aimed_at_robot(recordings: Sequence[Recording]) -> set[str]:
    """Return the actions that a fair share of their actors, halfway through, aim at the camera."""
    votes: dict[str, list[bool]] = defaultdict(list)
    for recording in recordings:
        stamps = np.array([tubes.stamp for tubes in recording.tubes])
        for instance in recording.instances:
            label = instance.label
            tubes = recording.tubes[np.abs(stamps - (label.start + label.end) / 2).argmin()]
            samples = [s for s in Sampler().update(tubes) if s.actor.actor_id in instance.actor_ids]
            if samples:
                nearness = np.array([sample.nearness for sample in samples])
                targets = targets_of(posture(*paired_keypoints(samples)), nearness)
                votes[label.action] += (targets.argmax(axis=1) == ROBOT).tolist()
    return {action for action, cast in votes.items() if sum(cast) > FAIR_SHARE * len(cast)}


def fit_fc6(recordings: Sequence[Recording], seed: int) -> Floats:
    """Return the frozen FC6: the leading principal components of the pooled features.

    The paper's FC6 comes trained with its detector. Learning one from a few clips would overfit.
    """
    vectors = [
        actor.features["appearance"]
        for recording in recordings
        for tubes in recording.tubes
        for actor in tubes.actors
        if actor.pose_age == 0
    ]
    random = np.random.default_rng(seed)
    data = np.array(
        [vectors[i] for i in random.permutation(len(vectors))[:FC6_SAMPLES]], np.float32
    )
    data -= data.mean(axis=0)
    # A randomised range finder, since the full decomposition takes a minute.
    sketch = data @ (data.T @ random.standard_normal((len(data), 2 * FC6_WIDTH), np.float32))
    components = np.linalg.svd(np.linalg.qr(sketch)[0].T @ data, full_matrices=False)[2]
    return np.asarray(components[:FC6_WIDTH].T)
