import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

from action_understanding.errors import ModelError, SettingError
from action_understanding.networks.catalogue import BACKBONE, POSE, NetworkName
from action_understanding.networks.prepare import download_pose_model, prepare_network
from action_understanding.networks.runtime import (
    CpuNetwork,
    TorchNetwork,
    choose_device,
    load_network,
)
from action_understanding.settings import TubeSettings
from action_understanding.sources import open_source
from action_understanding.tubes.detection import detect_people


@pytest.fixture(scope="module")
def picture(demo_clip):
    with open_source(demo_clip) as source:
        return next(iter(source)).image


def batch_for(network, picture):
    halves = (picture[60:440, :380], picture[60:440, 260:])
    return np.array([cv2.resize(half, network.size[::-1]) for half in halves])


def test_the_converted_pose_network_matches_litert(networks, picture, tmp_path):
    network = load_network(POSE, "cpu")
    crop = batch_for(network, picture)[:1]
    original = Interpreter(model_content=download_pose_model(tmp_path))
    original.allocate_tensors()
    original.set_tensor(original.get_input_details()[0]["index"], crop[..., ::-1] / np.float32(255))
    original.invoke()
    expected = {o["name"]: original.get_tensor(o["index"]) for o in original.get_output_details()}
    for output, name in zip(network(crop), ("Identity", "Identity_1", "Identity_4"), strict=True):
        np.testing.assert_allclose(output, expected[name], atol=0.02)


@pytest.mark.parametrize("name", [POSE, BACKBONE], ids=lambda name: name.role)
def test_the_torch_path_matches_the_cpu_runtime(networks, picture, name):
    cpu, torch = CpuNetwork(name), TorchNetwork(name, choose_device("auto"))
    images = batch_for(cpu, picture)
    for ours, theirs in zip(cpu(images), torch(images), strict=True):
        # The runtime's copy stores its weights in half precision.
        assert np.abs(ours - theirs).mean() < 0.02 * np.abs(theirs).mean()


def test_both_paths_detect_the_same_two_people(networks, picture):
    name = NetworkName("detector", TubeSettings().detector)
    boxes = []
    for network in (CpuNetwork(name), TorchNetwork(name, choose_device("auto"))):
        found = detect_people(network, picture)
        boxes.append(sorted(found.boxes[found.scores > 0.85].tolist()))
    assert len(boxes[0]) == 2
    np.testing.assert_allclose(*boxes, atol=8)


def save_tiny_rt_detr(folder, labels):
    from transformers import RTDetrConfig, RTDetrForObjectDetection, RTDetrResNetConfig

    backbone = RTDetrResNetConfig(
        embedding_size=8, hidden_sizes=[8] * 4, depths=[1] * 4, out_indices=[2, 3, 4]
    )
    config = RTDetrConfig(
        backbone_config=backbone,
        encoder_in_channels=[8] * 3,
        encoder_hidden_dim=32,
        d_model=32,
        decoder_in_channels=[32] * 3,
        decoder_layers=1,
        num_queries=10,
        id2label=dict(enumerate(labels)),
    )
    RTDetrForObjectDetection(config).save_pretrained(folder)
    inputs = {"size": {"height": 64, "width": 96}, "do_normalize": False}
    (folder / "preprocessor_config.json").write_text(json.dumps(inputs))
    return NetworkName("detector", str(folder))


def test_a_folder_with_another_family_of_detector_is_prepared(tmp_path, monkeypatch):
    monkeypatch.setenv("ACTION_UNDERSTANDING_HOME", str(tmp_path / "home"))
    name = save_tiny_rt_detr(tmp_path / "mine", ["cat", "Person"])
    with pytest.raises(ModelError, match=r"run `action-understanding setup --detector .*mine`"):
        load_network(name, "cpu")
    prepare_network(name)
    scores, boxes = load_network(name, "cpu")(np.zeros((1, 64, 96, 3), np.uint8))
    assert (scores.shape, boxes.shape) == ((1, 10), (1, 10, 4))


def test_an_unsuitable_detector_is_refused_and_leaves_nothing_behind(tmp_path, monkeypatch):
    monkeypatch.setenv("ACTION_UNDERSTANDING_HOME", str(tmp_path / "home"))
    with pytest.raises(ModelError, match="no class named `person`"):
        prepare_network(save_tiny_rt_detr(tmp_path / "cats", ["cat", "dog"]))
    with pytest.raises(ModelError, match=r"needs config\.json"):
        prepare_network(NetworkName("detector", str(tmp_path)))
    assert list((tmp_path / "home" / "networks").iterdir()) == []


def test_downloaded_weights_with_the_wrong_checksum_are_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("ACTION_UNDERSTANDING_HOME", str(tmp_path / "home"))
    (tmp_path / "model.safetensors").write_text("cut short")
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda *_, **__: tmp_path)
    with pytest.raises(ModelError, match="wrong checksum"):
        prepare_network(BACKBONE)
    assert not BACKBONE.folder.exists()


def test_a_missing_gpu_is_named():
    with pytest.raises(SettingError, match=r"cuda:99.*use cpu or auto"):
        choose_device("cuda:99")


def test_a_prepared_run_opens_no_socket_and_loads_neither_torch_nor_telemetry(networks, demo_clip):
    program = f"""
import itertools, sys
attempts = []
sys.addaudithook(lambda event, _: event.startswith("socket.") and attempts.append(event))
from action_understanding.pipeline import Pipeline
from action_understanding.settings import TubeSettings
from action_understanding.sources import open_source
with open_source({str(demo_clip)!r}) as source:
    *_, last = Pipeline(TubeSettings(device="cpu")).run(itertools.islice(source, 12))
loaded = [name for name in ("torch", "transformers", "openvino_telemetry") if sys.modules.get(name)]
print(len(last.progress.actors), attempts, loaded)
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.stdout.strip() == "2 [] []", result.stderr
