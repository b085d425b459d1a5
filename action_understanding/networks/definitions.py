"""The one definition of each pretrained network.

CUDA runs these modules as they are, and `setup` exports them for the CPU runtime. Each takes a
batch of pictures as (n, height, width, 3) bytes in BGR order, of its own `size`.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from action_understanding.errors import ModelError
from action_understanding.networks.layers import LayerGraph

WEIGHTS = "model.safetensors"

LANDMARKS = {
    "pose": (256, ("Identity", "Identity_1", "Identity_4")),  # In the picture, presence, in metres.
    "hand": (224, ("Identity", "Identity_1", "Identity_3")),  # The same.
    "face": (192, ("conv2d_21", "conv2d_31", "p_re_lu_12")),  # Mesh, presence, an inner map.
    "iris": (64, ("output_eyes_contours_and_brows", "output_iris")),
}
"""By role, the side of the input and the TFLite tensors that are kept."""


class PictureNetwork(nn.Module):
    """Base of the networks: turns bytes into the normalised RGB that they were trained on."""

    gain: Tensor
    offset: Tensor

    def __init__(
        self,
        size: tuple[int, int],
        mean: Sequence[float] = (0, 0, 0),
        std: Sequence[float] = (1, 1, 1),
    ) -> None:
        super().__init__()
        self.size = size
        deviation = torch.tensor(std, dtype=torch.float32).view(1, 3, 1, 1)
        self.register_buffer("gain", 1 / (255 * deviation))
        self.register_buffer("offset", -torch.tensor(mean).view(1, 3, 1, 1) / deviation)

    def normalise(self, images: Tensor) -> Tensor:
        """Return the pictures as (n, 3, height, width), in the network's precision."""
        rgb = images.permute(0, 3, 1, 2).flip(1)
        return rgb.to(self.gain.dtype) * self.gain + self.offset


class LandmarkNetwork(PictureNetwork):
    """One of MediaPipe's networks, converted from TFLite. `LANDMARKS` names what it returns."""

    def __init__(self, role: str, folder: Path) -> None:
        side = LANDMARKS[role][0]
        super().__init__((side, side))
        self.model = LayerGraph.load(folder / WEIGHTS)
        # Turning the first kernels from RGB to BGR saves turning every picture.
        first = next(layer for layer in self.model.layers if layer["op"] == "convolve")
        kernels = self.model.get_buffer(first["inputs"][1])
        kernels.copy_(kernels.flip(1))

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.model(images.permute(0, 3, 1, 2).to(self.gain.dtype) * self.gain))


class DetectorNetwork(PictureNetwork):
    """A DETR-family detector from `transformers`.

    Returns each query's person score (n, q) and its box (n, q, 4) as centre and size from 0 to 1.
    """

    SIZE = (256, 352)
    """For detectors that take any size: people of a tenth of the picture's height are found."""

    def __init__(self, folder: Path) -> None:
        from transformers import AutoModelForObjectDetection
        from transformers.utils import logging

        logging.set_verbosity_error()  # type: ignore[no-untyped-call,unused-ignore]
        logging.disable_progress_bar()  # type: ignore[no-untyped-call,unused-ignore]
        inputs = json.loads((folder / "preprocessor_config.json").read_bytes())
        size = inputs.get("size")
        fixed = isinstance(size, dict) and "height" in size
        normalised = inputs.get("do_normalize", True)
        statistics = [inputs["image_mean"], inputs["image_std"]] if normalised else []
        super().__init__((size["height"], size["width"]) if fixed else self.SIZE, *statistics)
        self.model = AutoModelForObjectDetection.from_pretrained(
            folder, local_files_only=True, use_safetensors=True
        )
        classes = {name.lower(): index for index, name in self.model.config.id2label.items()}
        if "person" not in classes:
            raise ModelError("the detector has no class named `person`: choose one that has")
        self.person = int(classes["person"])

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        output = self.model(pixel_values=self.normalise(images))
        logits = output.logits
        # DETR has a last class for "no object"; its successors score each class on its own.
        exclusive = logits.shape[-1] > self.model.config.num_labels
        scores = logits.softmax(-1) if exclusive else logits.sigmoid()
        return scores[..., self.person], output.pred_boxes


class BackboneNetwork(PictureNetwork):
    """MobileNetV3. Returns its last convolutional map, (n, 960, 6, 8)."""

    def __init__(self, folder: Path) -> None:
        import timm

        config = json.loads((folder / "config.json").read_bytes())
        inputs = config["pretrained_cfg"]
        super().__init__((192, 256), inputs["mean"], inputs["std"])
        self.model = timm.create_model(config["architecture"], checkpoint_path=folder / WEIGHTS)

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        return (self.model.forward_features(self.normalise(images)),)  # type: ignore[operator]


def build(role: str, folder: Path) -> PictureNetwork:
    """Return the network for a role, with the weights in `folder`, ready to infer."""
    kinds = {"detector": DetectorNetwork, "backbone": BackboneNetwork}
    network = kinds[role](folder) if role in kinds else LandmarkNetwork(role, folder)
    return network.eval().requires_grad_(False)
