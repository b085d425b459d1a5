"""A trained intent model: the network's weights, what they were trained on, and calibration."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from action_understanding.errors import ModelError
from action_understanding.intent.cues import TOKEN_STEPS, cue_sizes, measure_cues
from action_understanding.intent.network import (
    CLASSES,
    MASKED,
    MODULES,
    layer_sizes,
    reason,
    softmax,
)
from action_understanding.model_file import ModelFile
from action_understanding.records import Floats
from action_understanding.settings import CUE_FEATURES, MOTION, IntentSettings

if TYPE_CHECKING:
    from action_understanding.intent.cues import Mask
    from action_understanding.intent.windows import Windows

LEAST_STEPS = 4
"""The steps of a window, 0.6 s from first to last, at which the body must have been seen."""


class Prediction(NamedTuple):
    """The answers for n windows.

    Attributes:
        probabilities: Shape (n, 3), in the order of `CLASSES`.
        cue_weights: Shape (n, cues), in the order of the model's `cues`.
        valid: Shape (n,): whether there was enough to go on.
        embeddings: Shape (n, width): every member's feature F in a row.
    """

    probabilities: Floats
    cue_weights: Floats
    valid: Mask
    embeddings: Floats


@dataclass(frozen=True)
class IntentModel:
    """An ensemble of networks that looks out for one act.

    Attributes:
        cues: The cues that were trained. No other enters the graph.
        classes: The classes that were trained. Any other has probability 0.
        scale: Multiplies the logits, to calibrate them.
        offsets: Added to each class's logit, to calibrate it.
        features: The tube stage's vectors that its cues read.
        modules: Which of the graph and the reasoning module it has.
        validation: The scores measured in training, for people to read.
    """

    act: str
    cues: tuple[str, ...]
    classes: tuple[str, ...]
    weights: Mapping[str, Floats]
    scale: float = 1.0
    offsets: tuple[float, ...] = (0.0, 0.0, 0.0)
    features: tuple[str, ...] = ()
    modules: tuple[str, ...] = MODULES
    validation: Mapping[str, Any] = field(default_factory=dict)

    def restricted(self, settings: IntentSettings) -> IntentModel:
        """Return the model without the cues that are switched off. It is not for saving."""
        return replace(
            self,
            cues=tuple(cue for cue in self.cues if cue in (MOTION, *settings.cues)),
            features=tuple(name for name in self.features if name in settings.features),
        )

    def predict(self, windows: Windows) -> Prediction:
        """Reason about each window."""
        cues = measure_cues(windows, self.cues, self.features)
        logits, relationships, feature = reason(np, self.weights, cues, self.modules)
        relationships = relationships.mean(axis=0)
        seen = cues[MOTION].seen
        return Prediction(
            self.calibrated(logits).mean(axis=0),
            (relationships.sum(axis=1) + relationships.sum(axis=2)) / 2,
            (seen @ TOKEN_STEPS > LEAST_STEPS - 0.5) & (seen[:, -1] > 0),
            feature.swapaxes(0, 1).reshape(len(seen), -1),
        )

    def calibrated(self, logits: Floats) -> Floats:
        """Turn logits (..., 3) into probabilities."""
        untrained = np.array([name not in self.classes for name in CLASSES])
        return np.asarray(
            softmax(np, logits * self.scale + np.array(self.offsets) + MASKED * untrained)
        )

    def save(self, path: Path) -> None:
        """Write the model file."""
        description = {
            "act": self.act,
            "cues": self.cues,
            "classes": self.classes,
            "modules": self.modules,
            "calibration": {"scale": self.scale, "offsets": self.offsets},
            "validation": self.validation,
        }
        ModelFile("intent", self.features, description, self.weights).save(path)

    @classmethod
    def load(cls, name: str | Path) -> IntentModel:
        """Read a model from a path or by a shipped model's name."""
        file = ModelFile.load(name, "intent")
        try:
            description = file.description
            model = cls(
                act=str(description["act"]),
                cues=tuple(description["cues"]),
                classes=tuple(description["classes"]),
                weights=file.weights,
                scale=float(description["calibration"]["scale"]),
                offsets=tuple(map(float, description["calibration"]["offsets"])),
                features=file.features,
                modules=tuple(description.get("modules", MODULES)),
                validation=description["validation"],
            )
            if unknown := set(model.cues) - set(CUE_FEATURES):
                raise ModelError(
                    f"{name} needs the cue {', '.join(sorted(unknown))}, which this release "
                    "lacks: upgrade action_understanding"
                )
            model._check()
        except (KeyError, TypeError, ValueError) as error:
            raise ModelError(
                f"{name} does not fit this release's intent network: "
                "train it again with `action-understanding train intent`"
            ) from error
        return model

    def _check(self) -> None:
        members = len(self.weights["classes.weight"])
        expected = {}
        for name, (inputs, outputs) in layer_sizes(cue_sizes(self.cues, self.features)).items():
            expected[f"{name}.weight"] = (members, inputs, outputs)
            expected[f"{name}.bias"] = (members, 1, outputs)
        if not (
            members
            and MOTION in self.cues
            and len(self.offsets) == len(CLASSES)
            and {name: value.shape for name, value in self.weights.items()} == expected
            and all(np.isfinite(value).all() for value in self.weights.values())
            and all(map(math.isfinite, (self.scale, *self.offsets)))
        ):
            raise ValueError("the weights and the description disagree")
