"""The choice of device. The GPUs here are the CPU, made to fail as GPUs do."""

import re

import numpy as np
import pytest

from action_understanding.errors import SettingError
from action_understanding.networks import cuda, runtime
from action_understanding.networks.catalogue import HAND, POSE
from action_understanding.networks.cpu import CpuNetwork
from action_understanding.networks.known_answer import TOLERANCE, deviation

pytestmark = pytest.mark.usefixtures("networks")

NO_KERNEL = "CUDA error: no kernel image is available for execution on the device"


def no_kernel(outputs):
    raise RuntimeError(f"{NO_KERNEL}\nCUDA kernel errors might be asynchronously reported")


FAULTS = {
    NO_KERNEL: no_kernel,
    "the hand network is nan% off its known answer": lambda outputs: [o * np.nan for o in outputs],
    "the hand network is .*% off its known answer": lambda outputs: [o * 0.8 for o in outputs],
}


@pytest.fixture
def gpu(monkeypatch):
    """A function that installs a GPU whose hand network's outputs pass through `fault`."""

    def install(fault):
        class Gpu(cuda.TorchNetwork):
            def __init__(self, module, device):
                super().__init__(module, "cpu", half=False)

            def on_cuts(self, picture, cuts):
                outputs = super().on_cuts(picture, cuts)
                return fault(outputs) if self.size == (224, 224) else outputs

        monkeypatch.setattr(cuda, "TorchNetwork", Gpu)
        monkeypatch.setattr(runtime, "_has_driver", lambda: True)

    return install


def test_auto_takes_a_gpu_that_gives_the_known_answers(gpu, caplog):
    gpu(lambda outputs: outputs)
    assert runtime.load_networks([POSE, HAND], "auto").device == "cuda:0"
    assert not caplog.messages


@pytest.mark.parametrize("cause", FAULTS)
def test_auto_passes_over_a_faulty_gpu_and_says_why_in_one_line(gpu, caplog, cause):
    gpu(FAULTS[cause])
    loaded = runtime.load_networks([POSE, HAND], "auto")
    assert loaded.device == "cpu"
    assert {type(network) for network in loaded.by_role.values()} == {CpuNetwork}
    (message,) = caplog.messages
    assert re.fullmatch(f"Using the CPU, .*{cause}.*", message)


@pytest.mark.parametrize("cause", FAULTS)
def test_a_faulty_gpu_that_was_asked_for_fails_with_the_cause(gpu, cause):
    gpu(FAULTS[cause])
    with pytest.raises(SettingError, match=cause) as raised:
        runtime.load_networks([POSE, HAND], "cuda")
    assert "delete" not in str(raised.value)


def test_a_missing_gpu_is_named():
    with pytest.raises(SettingError, match=r"cuda:99.*use cpu or auto"):
        runtime.load_networks([HAND], "cuda:99")


def test_only_a_detectors_queries_may_change_places():
    known = [np.linspace(0, 1, 10)[None]]
    assert deviation([known[0][:, ::-1]], known, ordered=False) == 0
    assert deviation([known[0][:, ::-1]], known) > TOLERANCE
