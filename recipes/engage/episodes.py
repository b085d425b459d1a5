"""The training episodes of the `engage` model, from MINT-RVAE."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from action_understanding.body import HEAD, KEYPOINTS, SHOULDERS, head_direction
from action_understanding.intent.network import HIDDEN, NORMAL
from action_understanding.intent.windows import BOX, NEIGHBOUR, PoseHistory
from action_understanding.records import Floats
from action_understanding.training.intent.ensemble import Episode, Moment
from recipes.engage.mint_rvae import MintRecording

if TYPE_CHECKING:
    from action_understanding.intent.cues import Mask

ACT = "engage"
FACING_COSINE = 0.7
AVERTED_COSINE = 0.5
NEAR_BOX_DIAGONALS = (0.3, 0.9)


def engage_episodes(recordings: Sequence[MintRecording]) -> list[Episode]:
    """Return each recording as an episode, with invented people who plainly do not engage.

    The set's label marks intent and not the act, so it trains `hidden`.
    """
    random = np.random.default_rng(0)
    episodes = []
    for recording in recordings:
        episode = Episode(recording.name)
        for tubes, labels in zip(recording.tubes, recording.engaging, strict=True):
            for candidate, engaging in zip(episode.add_frame(tubes).items(), labels, strict=True):
                episode.moments.append(Moment(HIDDEN if engaging else NORMAL, (candidate,)))
        episodes += [episode, *_counterexamples(episode, random)]
    return episodes


def _counterexamples(episode: Episode, random: np.random.Generator) -> Iterator[Episode]:
    """Nearly everyone who is close to this robot engages, so nearness alone would be learnt."""
    for actor_id, track in episode.tracks.items():
        if len(track.stamps) < 20:
            continue
        stamps, poses = np.array(track.stamps), np.array(track.poses)
        toward = head_direction(poses[..., 0].T, poses[..., 1].T)[2]
        has_head = poses[:, HEAD, 2].all(axis=1)
        normal = np.array(
            [m.label == NORMAL for m in episode.moments if m.candidates[0][0] == actor_id]
        )
        facing = has_head & (toward > FACING_COSINE) & ~normal
        averted = has_head & (toward < AVERTED_COSINE) & normal

        turned = _turned_round(poses)
        yield _invented(episode, -stamps[::-1], turned[::-1], facing[::-1])
        yield _invented(episode, stamps * 5, turned, facing)
        if averted.any():
            for slowed, keep_path in ((1, True), (3, False)):
                near = _brought_near(poses, averted, random, keep_path)
                yield _invented(episode, stamps * slowed, near, averted)


def _turned_round(poses: Floats) -> Floats:
    """Show the back in place of the front, by mirroring each pose without swapping its sides."""
    turned = poses.copy()
    neck = poses[:, SHOULDERS, 0].mean(axis=1, keepdims=True)
    turned[:, :KEYPOINTS, 0] = 2 * neck - poses[:, :KEYPOINTS, 0]
    return np.asarray(turned * poses[..., 2:])


def _brought_near(
    poses: Floats, chosen: Mask, random: np.random.Generator, keep_path: bool
) -> Floats:
    """Enlarge the poses and move them mid-picture, either with their path or staying in place."""
    height = np.median(np.diff(poses[chosen, BOX, 1]))
    zoom = random.uniform(*NEAR_BOX_DIAGONALS) / max(float(height), 0.05)
    necks = poses[:, SHOULDERS, :2].mean(axis=1, keepdims=True)
    near = poses.copy()
    near[..., :2] -= np.median(necks[chosen], axis=0) if keep_path else necks
    near[..., :2] *= zoom
    near[..., 0] += random.uniform(-0.2, 0.2)
    near[:, NEIGHBOUR] = 0
    return np.asarray(near * poses[..., 2:])


def _invented(source: Episode, stamps: Floats, poses: Floats, chosen: Mask) -> Episode:
    moments = [Moment(NORMAL, ((1, int(index)),)) for index in np.flatnonzero(chosen)]
    return Episode(
        source.group, {1: PoseHistory(stamps.tolist(), list(poses))}, moments, auxiliary=True
    )
