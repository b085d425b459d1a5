"""Downloads the pretrained networks and exports them for the CPU runtime.

This is the only module that uses the internet.
"""

from __future__ import annotations

import hashlib
import logging
import os
import shutil
import subprocess
import sys
import tempfile
import warnings
import zipfile
from functools import cache
from importlib.metadata import version
from pathlib import Path

from action_understanding.errors import ModelError, one_line
from action_understanding.networks.catalogue import BACKBONE, FACE, HAND, IRIS, POSE, NetworkName

logger = logging.getLogger(__name__)

LANDMARK_WHEEL = "mediapipe==0.10.21"
LANDMARK_WHEEL_SHA256 = "05dc4a9e593655a79558d05d6227d31018c2537a4bd3362b51e230cf22aecfe3"
FROM_WHEEL = (POSE, HAND, FACE, IRIS)
HUB_WEIGHTS_SHA256 = {
    "facebook/detr-resnet-50": "830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81",
    BACKBONE.origin: "f425af34cc1cead2b5d6211f789a1f30b94835dc32f9c0fcc5a916e4fd2dde85",
}
HUB_FILES = ("*.json", "*.safetensors")
CONVERTERS = ("torch", "torchvision", "timm", "transformers", "openvino")


def prepare(detector: str) -> None:
    """Prepare every network that is not yet prepared."""
    # The detector comes last, so that it is not blamed for libraries that can convert nothing.
    for name in (*FROM_WHEEL, BACKBONE, NetworkName("detector", detector)):
        prepare_network(name)


def prepare_network(name: NetworkName) -> None:
    """Prepare one network, unless that was done before. An interrupted run leaves no half of it."""
    if name.folder.is_dir():
        return
    logger.info("Preparing the %s network from %s", name.role, name.origin)
    try:
        name.folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=name.folder.parent) as scratch:
            folder = Path(scratch) / "network"
            folder.mkdir()
            (_convert if name in FROM_WHEEL else _copy_weights)(name, folder)
            _export(name, folder)
            if not name.folder.is_dir():  # Another `setup` may have finished meanwhile.
                folder.rename(name.folder)
    except OSError as error:
        raise ModelError(
            f"cannot write to {name.folder.parent} ({error.strerror}): "
            "make room there, or set ACTION_UNDERSTANDING_HOME to another folder"
        ) from error


@cache
def download_landmark_models() -> dict[NetworkName, bytes]:
    """Return MediaPipe's TFLite files, taken from Google's wheel without installing that."""
    command = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"]
    command += ["--platform=manylinux_2_28_x86_64", "--python-version=3.11", LANDMARK_WHEEL]
    with tempfile.TemporaryDirectory() as folder:
        result = subprocess.run(
            [*command, f"--dest={folder}"], capture_output=True, text=True, check=False
        )
        if result.returncode:
            cause = result.stderr.strip().rpartition("\n")[2]
            raise ModelError(
                f"pip cannot download {LANDMARK_WHEEL} ({cause}): "
                "check the connection, and run `setup` again"
            )
        wheel = next(Path(folder).glob("mediapipe-*.whl"))
        if hashlib.sha256(wheel.read_bytes()).hexdigest() != LANDMARK_WHEEL_SHA256:
            raise ModelError(f"{wheel.name} has the wrong checksum: check pip's index and cache")
        with zipfile.ZipFile(wheel) as archive:
            return {name: archive.read(name.origin) for name in FROM_WHEEL}


def _convert(name: NetworkName, folder: Path) -> None:
    from action_understanding.networks.definitions import LANDMARKS, WEIGHTS
    from action_understanding.networks.preparing.from_tflite import convert_tflite

    convert_tflite(download_landmark_models()[name], LANDMARKS[name.role][1]).save(folder / WEIGHTS)


def _copy_weights(name: NetworkName, folder: Path) -> None:
    origin = Path(name.origin).expanduser()
    if not origin.is_dir():
        os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
        from huggingface_hub import snapshot_download

        try:
            origin = Path(snapshot_download(name.origin, allow_patterns=list(HUB_FILES)))
        except Exception as error:  # The hub's errors share no base with its HTTP library's.
            raise ModelError(
                f"{name.origin} is not a folder and cannot be downloaded from the Hugging Face "
                f"hub ({type(error).__name__}): check the name and the connection"
            ) from error
    for pattern in HUB_FILES:
        for file in origin.glob(pattern):
            shutil.copyfile(file, folder / file.name)
    if expected := HUB_WEIGHTS_SHA256.get(name.origin):
        weights = b"".join(file.read_bytes() for file in folder.glob("*.safetensors"))
        if hashlib.sha256(weights).hexdigest() != expected:
            raise ModelError(
                f"the weights of {name.origin} have the wrong checksum: "
                f"delete {origin.parents[1]} and run `setup` again"
            )


def _export(name: NetworkName, folder: Path) -> None:
    import torch
    from safetensors.numpy import load_file

    from action_understanding.networks.cuda import TorchNetwork
    from action_understanding.networks.definitions import build
    from action_understanding.networks.known_answer import save_answer
    from action_understanding.networks.preparing.quantising import RANGES, quantise
    from action_understanding.networks.quiet_openvino import openvino

    try:
        network = build(name.role, folder)
        save_answer(TorchNetwork(network, "cpu", half=False), folder)
        example = torch.zeros((1, *network.size, 3), dtype=torch.uint8)
        with warnings.catch_warnings(action="ignore"):
            model = openvino.convert_model(torch.export.export(network, (example,)))
        model.reshape(list(example.shape))
    except ModelError:
        raise
    except Exception as error:  # It can come from anywhere in three libraries.
        raise _blame(name, error) from error
    # Half the bytes are enough for boxes, but would move keypoints.
    openvino.save_model(model, folder / name.compiled().name, name.role in ("detector", "backbone"))
    if quantise(model, load_file(RANGES)):
        integer = folder / name.compiled(integer=True).name
        openvino.save_model(model, integer, compress_to_fp16=False)


def _blame(name: NetworkName, error: Exception) -> ModelError:
    """Tell a fault of the user's detector from one of the libraries, which fail on ours too."""
    if name.role == "detector" and name.origin not in HUB_WEIGHTS_SHA256:
        return ModelError(
            f"{name.origin} cannot be used as the detector ({one_line(error)}): it needs "
            "config.json, preprocessor_config.json and safetensors weights, as DETR has"
        )
    versions = ", ".join(f"{library} {version(library)}" for library in CONVERTERS)
    return ModelError(
        f"the {name.role} network cannot be converted with {versions} ({one_line(error)}): "
        "install the versions in constraints.txt"
    )
