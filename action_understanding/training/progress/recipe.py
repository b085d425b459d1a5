"""The choices that go into training a progress model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from action_understanding.progress.network import Architecture

if TYPE_CHECKING:
    from action_understanding.data.recordings import Recording

type Loss = Literal["bo+l2", "bo", "l2"]


@dataclass(frozen=True)
class Recipe:
    """How to train.

    Attributes:
        loss: For progress: Boundary Observant, L2, or their sum.
        class_weight: Of the class's cross-entropy, against the losses on progress and times.
        steps: Batches for each member.
        members: Networks in the ensemble. Each leaves out other groups, which validate it.
        speeds: The range of the speed augmentation, which the network is not told of.
        crop: The share of windows that begin at a random point inside an action.
        turn: The share of windows whose poses are turned to another viewpoint, by their depth.
        curriculum: Train on actions with a telic phase, then fit FC8 alone on all of them.
    """

    architecture: Architecture = field(default_factory=Architecture)
    loss: Loss = "bo+l2"
    class_weight: float = 1.0
    steps: int = 1200
    members: int = 4
    batch: int = 40
    learning_rate: float = 4e-3
    weight_decay: float = 0.1
    dropout: float = 0.2
    input_dropout: float = 0.1
    speeds: tuple[float, float] = (0.75, 1.33)
    crop: float = 0.35
    turn: float = 0.0
    curriculum: bool = False
    seed: int = 0


def steps_for(recordings: Sequence[Recording]) -> int:
    """Return how many batches suit this much material."""
    actions = sum(len(recording.instances) for recording in recordings)
    return min(round(actions**0.5 * 15) * 10 + 300, 2500)


def paper_recipe(variant: str) -> Recipe:
    """Return the paper's own network and augmentation, or one of its ablations.

    It keeps our learning rate, since the paper's 0.0001 needs forty times the steps.
    """
    architecture = Architecture(
        inputs=("appearance",),
        widths=(64,) if variant == "one-lstm" else (64, 32),
        recurrent=variant != "static",
        shortcuts=False,
    )
    return Recipe(
        architecture,
        loss="l2" if variant == "l2" else "bo",
        members=1,
        dropout=0.5,
        input_dropout=0.5,
        speeds=(0.5, 5.0),  # Every first to tenth frame of 30 a second, at our 15 steps a second.
        crop=0.75,
        curriculum=True,
    )


PAPER_VARIANTS = ("bo", "l2", "static", "one-lstm")
