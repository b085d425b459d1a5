"""Recordings cut into one track per actor, as the progress stage would step through them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from action_understanding.data.actions_file import event_times
from action_understanding.progress.estimator import paired_keypoints, project_appearance
from action_understanding.progress.features import hand_inputs
from action_understanding.progress.sampling import Sample, Sampler
from action_understanding.progress.target import ROBOT, aimed_at
from action_understanding.records import Floats

if TYPE_CHECKING:
    from action_understanding.data.recordings import Recording
    from action_understanding.progress.actions import Action

FAIR_SHARE = 1 / 3
FC6_WIDTH = 128
FC6_SAMPLES = 3000


@dataclass(frozen=True)
class Performance:
    """An action on a track: its place among the model's actions, and its events' times."""

    action: int
    times: Floats


@dataclass(frozen=True)
class ActorSteps:
    """One actor's steps.

    Attributes:
        own: Keypoints with their depth (steps, 17, 4), like `partner`.
        vectors: By name, the other inputs (steps, width): `hand`, and `appearance` after FC6.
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


def build_tracks(
    recordings: Sequence[Recording], actions: Sequence[Action], fc6: Floats | None
) -> list[ActorSteps]:
    """Return the track of everyone who was seen for more than a moment."""
    places = {action.name: index for index, action in enumerate(actions)}
    tracks = []
    for recording in recordings:
        sampler = Sampler()
        steps: dict[int, list[tuple[float, Sample]]] = defaultdict(list)
        for tubes in recording.tubes:
            for sample in sampler.update(tubes):
                steps[sample.actor.actor_id].append((tubes.stamp, sample))
        for actor_id, history in steps.items():
            if len(history) < 3:
                continue
            stamps, samples = np.array([t for t, _ in history]), [s for _, s in history]
            performances, doubtful = [], list(recording.unsure)
            for instance in sorted(recording.instances, key=lambda i: i.label.start):
                label, place = instance.label, places[instance.label.action]
                if actor_id in instance.actor_ids:
                    performances.append(Performance(place, event_times(actions[place], label)))
                elif label.start < stamps[0] < label.end or not instance.actor_ids:
                    doubtful.append((label.start, label.end))
            vectors = {"hand": np.array([hand_inputs(sample.actor) for sample in samples])}
            if fc6 is not None:
                vectors["appearance"] = project_appearance(fc6, [s.actor for s in samples])
            own, partner = paired_keypoints(samples)
            tracks.append(
                ActorSteps(
                    recording.group,
                    stamps,
                    own,
                    partner,
                    vectors,
                    tuple(performances),
                    tuple(doubtful),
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
            votes[label.action] += [
                aimed_at(sample, tubes) == ROBOT
                for sample in Sampler().update(tubes)
                if sample.actor.actor_id in instance.actor_ids
            ]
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
