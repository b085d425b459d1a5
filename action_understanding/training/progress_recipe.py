"""The choices that go into training a progress model."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from action_understanding.progress.network import Architecture

Loss = Literal["bo+l2", "bo", "l2"]


@dataclass(frozen=True)
class Recipe:
    """How to train.

    Attributes:
        loss: For progress: Boundary Observant, L2, or their sum.
        steps: Batches for each member.
        members: Networks in the ensemble. Each leaves out other groups, which validate it.
        speeds: The range of the speed augmentation, which the network is not told of.
        crop: The share of windows that begin at a random point inside an action.
        curriculum: Train on actions with a telic phase, then fit FC8 alone on all of them.
    """

    architecture: Architecture = field(default_factory=Architecture)
    loss: Loss = "bo+l2"
    steps: int = 1200
    members: int = 4
    batch: int = 40
    learning_rate: float = 4e-3
    weight_decay: float = 0.1
    dropout: float = 0.2
    input_dropout: float = 0.1
    speeds: tuple[float, float] = (0.75, 1.33)
    crop: float = 0.35
    curriculum: bool = False
    seed: int = 0
