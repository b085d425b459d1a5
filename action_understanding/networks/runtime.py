"""Loads prepared networks onto a device that is shown to run them rightly."""

from __future__ import annotations

import ctypes
import logging
import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version

from action_understanding.errors import ModelError, SettingError, one_line
from action_understanding.networks.catalogue import NetworkName, Role
from action_understanding.networks.known_answer import TOLERANCE, answer_of, deviation, load_answer
from action_understanding.networks.network import Network

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Networks:
    """Networks by role, all on one `device`: `cpu` or `cuda:N`."""

    device: str
    by_role: Mapping[Role, Network]


def load_networks(names: Collection[NetworkName], device: str) -> Networks:
    """Load networks as the `device` setting asks. Under `auto`, a GPU that fails is passed over."""
    for name in names:
        _require(name)
    if _tries_gpu(device):
        gpu = f"cuda:{device.partition(':')[2] or 0}"
        try:
            return Networks(gpu, _load_on_gpu(names, gpu))
        except Exception as error:  # torch, the driver and cuDNN share no base for their errors.
            if device != "auto":
                raise SettingError(
                    f"{gpu} cannot run the networks ({one_line(error)}): use cpu or auto, "
                    "or install NVIDIA's driver and a build of torch for this GPU"
                ) from error
            logger.warning("Using the CPU, as %s cannot run the networks: %s", gpu, one_line(error))
    return Networks("cpu", {name.role: load_on_cpu(name) for name in names})


@cache
def arithmetic_of(names: tuple[NetworkName, ...], device: str) -> str:
    """Name the runtime and the precision with which `load_networks` would run them here."""
    if _tries_gpu(device) and load_networks(names, device).device != "cpu":
        return f"torch {version('torch')} in float16"
    from action_understanding.networks.cpu import arithmetic

    return arithmetic()


def load_on_cpu(name: NetworkName) -> Network:
    """Return one prepared network, run by the CPU."""
    from action_understanding.networks.cpu import CpuNetwork

    _require(name)
    try:
        return CpuNetwork(name)
    except RuntimeError as error:
        raise ModelError(
            f"the {name.role} network does not load ({one_line(error)}): "
            f"delete {name.folder} and run `{name.setup_command}`"
        ) from error


def _require(name: NetworkName) -> None:
    if not name.folder.is_dir():
        raise ModelError(f"the {name.role} network is not prepared: run `{name.setup_command}`")


def _tries_gpu(device: str) -> bool:
    return device != "cpu" and (device != "auto" or _has_driver())


def _has_driver() -> bool:
    """Tell whether a GPU is worth the seconds that torch takes to import."""
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True


def _load_on_gpu(names: Collection[NetworkName], gpu: str) -> dict[Role, Network]:
    from action_understanding.networks.cuda import TorchNetwork
    from action_understanding.networks.definitions import build

    networks: dict[Role, Network] = {}
    with warnings.catch_warnings(action="ignore"):  # torch warns at length before it fails.
        for name in names:
            network = networks[name.role] = TorchNetwork(build(name.role, name.folder), gpu)
            known = load_answer(name.folder)
            share = deviation(answer_of(network), known, ordered=name.role != "detector")
            if not share <= TOLERANCE:
                raise ModelError(f"the {name.role} network is {share:.0%} off its known answer")
    return networks
