"""Runs a prepared network on the chosen device."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Protocol

from action_understanding.errors import ModelError, SettingError
from action_understanding.networks.catalogue import NetworkName

if TYPE_CHECKING:
    from action_understanding.networks.picture import Cut, Picture
    from action_understanding.records import Floats


class Network(Protocol):
    """A network of `definitions`, on some device. Call it from one thread at a time."""

    size: tuple[int, int]
    """The height and width of the pictures that it takes."""

    def on_cuts(self, picture: Picture, cuts: Sequence[Cut]) -> list[Floats]:
        """Return the outputs for one or more cut-outs, which are their first dimension."""

    def on_whole(self, picture: Picture, fitted: tuple[int, int]) -> list[Floats]:
        """Return the outputs for the picture at the height and width `fitted`, padded black."""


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
        if device == "cpu":
            from action_understanding.networks.cpu import CpuNetwork

            return CpuNetwork(name)
        from action_understanding.networks.cuda import TorchNetwork

        return TorchNetwork(name, device)
    except (RuntimeError, OSError) as error:
        cause = str(error).strip().splitlines()[-1]
        raise ModelError(
            f"the {name.role} network does not load on {device} ({cause}): "
            f"delete {name.folder} and run `action-understanding setup{option}`"
        ) from error
