"""A trained progress model: its actions, an ensemble of networks, and their calibration."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from action_understanding.errors import ModelError
from action_understanding.model_file import ModelFile
from action_understanding.progress.actions import Action
from action_understanding.progress.network import Architecture
from action_understanding.records import Floats


@dataclass(frozen=True)
class Calibration:
    """Factors, fitted on groups left out of training, by which the network's doubts are widened."""

    interval: float = 1.0
    spread: float = 1.0


@dataclass(frozen=True)
class ProgressModel:
    """What `train progress` makes.

    Attributes:
        scaling: `mean` and `gain` of the inputs and, for appearance, the projection `fc6`.
        members: The networks' weights, with the ensemble in the first dimension.
        memory: By action, a few averaged performances, for training further.
        notes: How it was trained and how it scored, for people.
    """

    actions: tuple[Action, ...]
    architecture: Architecture
    scaling: Mapping[str, Floats]
    members: Mapping[str, Floats]
    calibration: Calibration = field(default_factory=Calibration)
    memory: Mapping[str, Floats] = field(default_factory=dict)
    notes: Mapping[str, Any] = field(default_factory=dict)

    @property
    def features(self) -> tuple[str, ...]:
        """The named vectors that it needs from the tube stage."""
        return self.architecture.features

    def save(self, path: Path) -> None:
        """Write the model atomically."""
        description = {
            "actions": [asdict(action) for action in self.actions],
            "architecture": asdict(self.architecture),
            "calibration": asdict(self.calibration),
            "notes": self.notes,
        }
        weights = {
            **{f"memory/{name}": value.astype(np.float16) for name, value in self.memory.items()},
            **{f"scaling/{name}": value for name, value in self.scaling.items()},
            **{f"members/{name}": value.astype(np.float16) for name, value in self.members.items()},
        }
        ModelFile("progress", self.features, description, weights).save(path)

    @classmethod
    def load(cls, name: str | Path) -> ProgressModel:
        """Read a model from a path, or by a shipped model's name."""
        file = ModelFile.load(name, "progress")

        def weights(prefix: str) -> dict[str, Floats]:
            return {
                key.removeprefix(prefix): value.astype(np.float32)
                for key, value in file.weights.items()
                if key.startswith(prefix)
            }

        try:
            shape = dict(file.description["architecture"])
            shape |= {key: tuple(shape[key]) for key in ("inputs", "widths")}
            return cls(
                tuple(map(Action.from_json, file.description["actions"])),
                Architecture(**shape),
                weights("scaling/"),
                weights("members/"),
                Calibration(**file.description["calibration"]),
                weights("memory/"),
                file.description["notes"],
            )
        except (KeyError, TypeError) as error:
            raise ModelError(f"{name} has a damaged description: copy or train it again") from error
