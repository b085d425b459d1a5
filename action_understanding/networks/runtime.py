"""Runs a prepared network on the chosen device."""

from __future__ import annotations

import ctypes
from functools import cache
from typing import TYPE_CHECKING, Protocol

import numpy as np

from action_understanding.errors import ModelError, SettingError
from action_understanding.networks.catalogue import NetworkName

if TYPE_CHECKING:
    from action_understanding.records import Floats, Pixels


class Network(Protocol):
    """A network of `definitions`, on some device. Call it from one thread at a time."""

    size: tuple[int, int]
    """The height and width of the pictures that it takes."""

    def __call__(self, images: Pixels) -> list[Floats]:
        """Return the outputs for a batch (n, height, width, 3) of BGR pictures."""


def choose_device(device: str) -> str:
    """Turn the `device` setting into `cpu` or `cuda:N`."""
    if device == "cpu":
        return device
    count = _count_gpus()
    if device == "auto":
        return "cuda:0" if count else "cpu"
    index = int(device.partition(":")[2] or 0)
    if index >= count:
        raise SettingError(
            f"device is {device}, but torch sees {count} CUDA devices: use cpu or auto, "
            "or install NVIDIA's driver and a CUDA build of torch"
        )
    return f"cuda:{index}"


@cache
def _count_gpus() -> int:
    try:
        ctypes.CDLL("libcuda.so.1")  # Without the driver, save the seconds that torch takes.
    except OSError:
        return 0
    import torch

    return torch.cuda.device_count()


def load_network(name: NetworkName, device: str) -> Network:
    """Return a prepared network, on a device from `choose_device`."""
    option = f" --detector {name.origin}" * (name.role == "detector")
    if not name.folder.is_dir():
        raise ModelError(
            f"the {name.role} network is not prepared: run `action-understanding setup{option}`"
        )
    try:
        return CpuNetwork(name) if device == "cpu" else TorchNetwork(name, device)
    except (RuntimeError, OSError) as error:
        cause = str(error).strip().splitlines()[-1]
        raise ModelError(
            f"the {name.role} network does not load on {device} ({cause}): "
            f"delete {name.folder} and run `action-understanding setup{option}`"
        ) from error


class CpuNetwork:
    """OpenVINO on the calling thread alone, since extra threads cost more than they save."""

    def __init__(self, name: NetworkName) -> None:
        from action_understanding.networks.quiet_openvino import openvino

        options: dict[str, object] = {"INFERENCE_NUM_THREADS": 1, "ENABLE_CPU_PINNING": False}
        # Boxes only seed the pose, so the detector may use a CPU's 16-bit arithmetic. What the
        # trained models read must be the same on every CPU.
        if name.role != "detector":
            options["INFERENCE_PRECISION_HINT"] = "f32"
        model = openvino.Core().compile_model(name.compiled, "CPU", options)
        self._request = model.create_infer_request()
        _, height, width, _ = model.input().shape
        self.size = (height, width)

    def __call__(self, images: Pixels) -> list[Floats]:
        results = [self._request.infer([image[None]]).to_tuple() for image in images]
        return [np.concatenate(output) for output in zip(*results, strict=True)]


class TorchNetwork:
    """The network's own torch module, on a whole batch at once."""

    def __init__(self, name: NetworkName, device: str) -> None:
        from action_understanding.networks.definitions import build

        self._device = device
        self._module = build(name.role, name.folder).to(device)
        self.size = self._module.size
        self(np.zeros((1, *self.size, 3), np.uint8))  # The first call loads kernels for seconds.

    def __call__(self, images: Pixels) -> list[Floats]:
        import torch

        with torch.inference_mode():
            outputs = self._module(torch.from_numpy(images).to(self._device))
        return [output.float().cpu().numpy() for output in outputs]
