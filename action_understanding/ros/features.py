"""Works out what the tube node must compute for the other nodes' models."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from action_understanding.errors import SettingError
from action_understanding.model_file import ModelFile
from action_understanding.settings import IntentSettings


def needed_features(progress_model: str, intent: IntentSettings) -> set[str]:
    """Return the named vectors that these two models read, with the cues that are on."""
    return {
        *ModelFile.load(progress_model, "progress").features,
        *intent.features.intersection(ModelFile.load(intent.model, "intent").features),
    }


def parameters_in_file(path: Path, node: str) -> dict[str, Any]:
    """Return what a ROS parameter file gives the node of that full name."""
    try:
        sections = list(_sections(yaml.safe_load(path.read_bytes()), ""))
    except (OSError, yaml.YAMLError, AttributeError, TypeError, ValueError) as error:
        raise SettingError(
            f"cannot read {path} as ROS parameters ({type(error).__name__}): "
            "start from a copy of config/perception.yaml"
        ) from error
    values: dict[str, Any] = {}
    for name, section in sections:
        pattern = re.escape(name).replace(r"/\*\*", r"(/\w+)*").replace(r"/\*", r"/\w+")
        if re.fullmatch(pattern, node):
            values |= section
    return values


def _sections(tree: Mapping[str, Any], name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for key, branch in tree.items():
        if key == "ros__parameters":
            yield name, dict(branch)
        else:
            yield from _sections(branch, f"{name}/{key.strip('/')}")
