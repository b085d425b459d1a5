"""The paper's rule, which turns labelled acts into a class for each person and moment."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from action_understanding.intent.network import HIDDEN, NORMAL, OVERT
from action_understanding.intent.stage import tick_of

if TYPE_CHECKING:
    from action_understanding.data.recordings import Recording

HIDDEN_SECONDS = 5.0
ACT_JOINER = " or "
"""Joins the names of several actions that count as one act. No name holds a space."""


class Act(NamedTuple):
    """One performance of the act. `actor_ids` is None if the label does not say who acted."""

    start: float
    end: float
    actor_ids: frozenset[int] | None

    def label_at(self, stamp: float) -> int:
        """Return the class of whoever acts."""
        if self.start <= stamp <= self.end:
            return OVERT
        return HIDDEN if self.start - HIDDEN_SECONDS <= stamp < self.start else NORMAL

    def may_be_by(self, actor_id: int) -> bool:
        """Whether the label leaves it open, or says, that this actor is the one."""
        return self.actor_ids is None or actor_id in self.actor_ids


class Target(NamedTuple):
    """A class that holds for at least one of these actors. `normal` holds for them all."""

    label: int
    actor_ids: tuple[int, ...]


def acts_in(recording: Recording, act: str) -> list[Act]:
    """Return the performances of an act. Only a label with a region says who acted."""
    return [
        Act(
            each.label.start,
            each.label.end,
            frozenset(each.actor_ids) if each.label.region else None,
        )
        for each in recording.instances
        if each.label.action in act.split(ACT_JOINER)
    ]


def is_anonymous(recordings: Sequence[Recording], act: str) -> bool:
    """Whether some label leaves it open which of several people acted."""
    return any(
        len(tubes.actors) > 1 and each.label_at(tubes.stamp) != NORMAL
        for recording in recordings
        for each in acts_in(recording, act)
        if each.actor_ids is None
        for tubes in recording.tubes
    )


def frame_targets(recording: Recording, act: str, anonymous: bool) -> Iterator[list[Target]]:
    """Yield each frame's targets: none, except in the first frame of each 0.2 s step.

    Args:
        recording: The tubes and their labels.
        act: The action to look out for. Other actions are normal.
        anonymous: Whether to label each frame as a whole. The normal frames are then whole too,
            since the highest score of a crowd beats one person's even by chance.
    """
    acts, tick = acts_in(recording, act), None
    for tubes in recording.tubes:
        if tick == (tick := tick_of(tubes.stamp)) or not tubes.actors:
            yield []
            continue
        labels = {
            actor.actor_id: max(
                (each.label_at(tubes.stamp) for each in acts if each.may_be_by(actor.actor_id)),
                default=NORMAL,
            )
            for actor in tubes.actors
        }
        if anonymous:
            top = max(labels.values())
            yield [Target(top, tuple(i for i, label in labels.items() if label == top))]
        else:
            yield [Target(label, (i,)) for i, label in labels.items()]
