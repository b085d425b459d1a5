"""Networks with seeded random weights, for timing where nothing can be downloaded."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import torch
from transformers import DetrConfig, DetrForObjectDetection, ResNetConfig

from action_understanding.networks.definitions import WEIGHTS
from action_understanding.networks.layers import Layer, LayerGraph

POSE_STAGES = ((16, 1, 1), (24, 2, 2), (40, 2, 2), (80, 2, 3), (112, 1, 3), (192, 2, 4))
"""Channels, stride and blocks of a MobileNet of about BlazePose's size."""

POSE_OUTPUTS = (195, 1, 117)


def write_detector(folder: Path) -> None:
    """Write DETR with a ResNet-50, as `setup` would have downloaded it."""
    torch.manual_seed(0)
    backbone = ResNetConfig(out_features=["stage4"])  # type: ignore[call-arg,unused-ignore]
    config = DetrConfig(backbone_config=backbone, id2label={0: "person", 1: "other"})
    DetrForObjectDetection(config).save_pretrained(folder)  # type: ignore[no-untyped-call,unused-ignore]
    (folder / "preprocessor_config.json").write_text(json.dumps({"do_normalize": False}))


def write_pose(folder: Path) -> None:
    """Write a stand-in for BlazePose, whose own layers come only with its weights."""
    torch.manual_seed(0)
    layers: list[Layer] = []
    weights: dict[str, torch.Tensor] = {}

    def add(op: str, source: str, *shape: int, **options: Any) -> str:
        name, inputs = f"layer_{len(layers)}", [source]
        if shape:
            weights[f"{name}_weight"] = torch.nn.init.kaiming_normal_(torch.empty(shape))
            weights[f"{name}_bias"] = torch.zeros(shape[0])
            inputs += [f"{name}_weight", f"{name}_bias"]
        layers.append({"op": op, "inputs": inputs, "output": name, "options": options})
        return name

    width = 24
    last = add("convolve", "input", width, 3, 3, 3, stride=2, padding=1)
    for channels, stride, blocks in POSE_STAGES:
        for step in (stride, *[1] * (blocks - 1)):
            wide = 6 * width if step > 1 or channels > 16 else width
            last = add("relu", add("convolve", last, wide, width, 1, 1))
            last = add("convolve", last, wide, 1, 3, 3, stride=step, padding=1, groups=wide)
            last = add("convolve", add("clamp", last, min_val=0, max_val=6), channels, wide, 1, 1)
            width = channels
    pooled = add("mean", last)
    outputs = [add("dense", pooled, size, width) for size in POSE_OUTPUTS]
    LayerGraph(layers, outputs, weights).save(folder / WEIGHTS)
