"""A trained progress model: its actions, an ensemble of networks, and their calibration."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from action_understanding.errors import ModelError
from action_understanding.model_file import ModelFile
from action_understanding.progress.actions import Action
from action_understanding.progress.network import QUANTILES, Architecture, feeds_output
from action_understanding.records import Floats

UNFITTED = 0.7
"""The start threshold of an action that no group could be spared for."""

PASSING_SLOPE = 10.0
"""In format 1, the logit that an event is past for each unit of its scaled time."""


@dataclass(frozen=True)
class Calibration:
    """Factors, fitted on groups left out of training, by which the network's doubts are widened."""

    interval: float = 1.0
    spread: float = 1.0


@dataclass(frozen=True)
class Decoding:
    """What the decoder was fitted to. The mappings are by action.

    Attributes:
        smoothing: The belief's lag in seconds.
        sharpness: Multiplies the log of each probability, to which `bias` is then added.
        starts: The probabilities at which an action starts: aimed elsewhere, and at the robot.
        keep: The probability below which a running action is given up.
        off: The actions that are published only if they are asked for.
    """

    smoothing: float = 0.1
    sharpness: float = 1.0
    bias: Mapping[str, float] = field(default_factory=dict)
    starts: Mapping[str, Sequence[float]] = field(default_factory=dict)
    keep: float = 0.15
    off: Sequence[str] = ()

    def thresholds(self, actions: Sequence[Action]) -> Floats:
        """Return `starts` as (actions, 2)."""
        return np.array([self.starts.get(action.name, (UNFITTED,) * 2) for action in actions])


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
    decoding: Decoding = field(default_factory=Decoding)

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
            "decoding": asdict(self.decoding),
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
            actions = tuple(map(Action.from_json, file.description["actions"]))
            members, decoding = weights("members/"), Decoding()
            if file.version == 1:
                members = _with_passed(members, len(actions))
            else:
                decoding = Decoding(**file.description["decoding"])
            return cls(
                actions,
                Architecture(**shape),
                weights("scaling/"),
                members,
                Calibration(**file.description["calibration"]),
                weights("memory/"),
                file.description["notes"],
                decoding,
            )
        except (KeyError, TypeError) as error:
            raise ModelError(f"{name} has a damaged description: copy or train it again") from error


def _with_passed(members: Mapping[str, Floats], actions: int) -> dict[str, Floats]:
    """Give format 1's networks the outputs that they lack: an event is past when its time is."""
    medians = slice(3 * actions + 1 + QUANTILES.index(0.5), None, len(QUANTILES))
    return {
        name: np.concatenate([value, -PASSING_SLOPE * value[..., medians]], axis=-1)
        if feeds_output(name)
        else value
        for name, value in members.items()
    }
