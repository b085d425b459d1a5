"""Trained models on disk: safetensors weights with a JSON description in the header."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from action_understanding.errors import ModelError
from action_understanding.files import atomic_write
from action_understanding.records import Floats

FORMAT_VERSION = 2
SHIPPED = Path(__file__).parent / "models"
HEADER_KEY = "action_understanding"

type Kind = Literal["progress", "intent", "expression", "holding", "aim"]


@dataclass(frozen=True)
class ModelFile:
    """A model's weights, with everything else that is needed to run them.

    Attributes:
        features: The named vectors that the model needs from the tube stage.
        description: What is particular to the kind, such as actions and calibration, as JSON.
        version: The format that it was read in.
    """

    kind: Kind
    features: tuple[str, ...]
    description: Mapping[str, Any]
    weights: Mapping[str, Floats]
    version: int = FORMAT_VERSION

    def save(self, path: Path) -> None:
        """Write the model atomically."""
        weights = {name: np.ascontiguousarray(value) for name, value in self.weights.items()}
        header = {
            "format_version": self.version,
            "kind": self.kind,
            "features": self.features,
            "description": self.description,
            "weights_sha256": _digest(weights),
        }
        with atomic_write(path) as partial:
            partial.write_bytes(save(weights, {HEADER_KEY: json.dumps(header, allow_nan=False)}))

    @classmethod
    def load(cls, name: str | Path, kind: Kind) -> ModelFile:
        """Read a model of the given kind, from a path or by a shipped model's name."""
        shipped = {path.stem: path for path in (SHIPPED / kind).glob("*.safetensors")}
        path = shipped.get(str(name), Path(name).expanduser())
        fix = (
            f"give a file written by `action-understanding train {kind}`, "
            f"or a shipped model ({', '.join(sorted(shipped))})"
        )
        if not path.is_file():
            raise ModelError(f"there is no {kind} model at {name}: {fix}")
        try:
            with safe_open(path, "numpy") as file:  # type: ignore[no-untyped-call,unused-ignore]
                header = json.loads((file.metadata() or {})[HEADER_KEY])
                weights = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
            if header["format_version"] > FORMAT_VERSION:
                raise ModelError(
                    f"{path} has format {header['format_version']} and this release reads up to "
                    f"{FORMAT_VERSION}: upgrade action_understanding"
                )
            if header["kind"] != kind:
                raise ModelError(f"{path} is a model of {header['kind']}, not of {kind}: {fix}")
            if header["weights_sha256"] != _digest(weights):
                raise ModelError(f"the weights in {path} are damaged: copy or train it again")
            features, version = tuple(header["features"]), header["format_version"]
            return cls(kind, features, header["description"], weights, version)
        except (SafetensorError, OSError, KeyError, TypeError, ValueError) as error:
            raise ModelError(f"{path} is damaged or is not a {kind} model: {fix}") from error


def _digest(weights: Mapping[str, Floats]) -> str:
    return hashlib.sha256(b"".join(weights[name].tobytes() for name in sorted(weights))).hexdigest()
