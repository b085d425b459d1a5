import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from action_understanding.networks.catalogue import HAND, POSE, NetworkName
from action_understanding.networks.cpu import CpuNetwork
from action_understanding.networks.known_answer import answer_of
from action_understanding.networks.picture import Picture
from action_understanding.networks.preparing.quantising import layers_of, quantise
from action_understanding.networks.quiet_openvino import openvino, ops
from action_understanding.settings import TubeSettings
from action_understanding.sources import open_source
from action_understanding.tubes.measuring.pose import Crop, measure_poses


@settings(max_examples=10)
@given(st.integers(0, 2**16))
def test_a_narrow_channel_beside_a_wide_one_keeps_its_precision(seed):
    random = np.random.default_rng(seed)
    widths = np.array([100, 1, 1, 1, 1, 1, 1, 1], np.float32)[:, None, None]
    inputs = (random.uniform(-1, 3, (1, 8, 6, 6)) * widths).astype(np.float32)
    weights = (random.normal(0, 1, (16, 8, 1, 1)) / widths).astype(np.float32)
    given = ops.parameter(inputs.shape, np.float32)
    output = ops.convolution(given, ops.constant(weights), [1, 1], [0, 0], [0, 0], [1, 1])
    model = openvino.Model([output], [given])
    (layer,) = layers_of(model)
    assert not quantise(model, {})
    assert quantise(model, {layer.name: np.outer([-1, 1, 3], widths)})

    (ours,) = openvino.compile_model(model, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})(
        inputs
    ).values()
    exact = np.einsum("oi,nihw->nohw", weights[..., 0, 0], inputs)
    assert 0 < np.abs(ours - exact).mean() < 0.015 * exact.std()


@pytest.mark.parametrize("name", [NetworkName("detector", TubeSettings.detector), POSE, HAND])
def test_the_shipped_ranges_fit_the_networks_as_these_libraries_export_them(networks, name):
    model = openvino.Core().read_model(name.compiled(integer=True))
    assert sum(node.get_type_name() == "FakeQuantize" for node in model.get_ops()) >= 40


def test_integer_keypoints_stay_near_the_float_ones(networks, robot_clip):
    with open_source(robot_clip) as source:
        pictures = [Picture(frame.image) for frame in list(source)[::10]]
    exact, ours = CpuNetwork(POSE, integer=False), CpuNetwork(POSE, integer=True)
    crop, shares = Crop(np.array([320.0, 330]), 600), []
    for picture in pictures:
        for _ in range(3):
            crop = measure_poses(exact, picture, [crop])[0].crop
        first, second = (measure_poses(each, picture, [crop])[0] for each in (exact, ours))
        shares += list(
            np.linalg.norm((first.keypoints - second.keypoints)[:, :2], axis=1) / crop.side
        )
    assert 0 < np.median(shares) < 0.01
    assert np.quantile(shares, 0.95) < 0.03


def test_a_cpu_without_vnni_gives_the_same_pose(networks, tmp_path):
    program = f"""
import numpy as np
from action_understanding.networks import catalogue, cpu, known_answer
np.save({str(tmp_path / "pose")!r}, known_answer.answer_of(cpu.CpuNetwork(catalogue.POSE))[0])
"""
    limited = {**os.environ, "ONEDNN_MAX_CPU_ISA": "AVX2"}
    subprocess.run([sys.executable, "-c", program], env=limited, check=True)
    here = answer_of(CpuNetwork(POSE))[0]
    np.testing.assert_allclose(np.load(tmp_path / "pose.npy"), here, atol=0.05)
