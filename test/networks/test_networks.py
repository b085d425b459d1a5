import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
import torch

from action_understanding.errors import ModelError
from action_understanding.networks.catalogue import BACKBONE, POSE, NetworkName
from action_understanding.networks.cpu import CpuNetwork
from action_understanding.networks.cuda import TorchNetwork
from action_understanding.networks.definitions import LANDMARKS, build
from action_understanding.networks.picture import Cut, Picture, square
from action_understanding.networks.preparing.prepare import (
    FROM_WHEEL,
    download_landmark_models,
    prepare,
    prepare_network,
)
from action_understanding.networks.quiet_openvino import openvino
from action_understanding.networks.runtime import load_on_cpu
from action_understanding.settings import TubeSettings
from action_understanding.sources import open_source
from action_understanding.tubes.tracking.detection import detect_people


@pytest.fixture(scope="module")
def picture(demo_clip):
    with open_source(demo_clip) as source:
        return Picture(next(iter(source)).image)


DETECTOR = NetworkName("detector", TubeSettings().detector)
DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


def on_torch(name, half=DEVICE != "cpu"):
    return TorchNetwork(build(name.role, name.folder), DEVICE, half=half)


def cuts_for(network, count):
    """Turned squares on the left person. They reach past the picture, and one is partly blank."""
    size = network.size[0]
    blank = np.zeros(network.size, np.uint8)
    blank[:, -size // 5 :] = 1
    maps = [square(np.array([120.0 + 3 * i, 250]), 480, 0.03 * i, size) for i in range(count)]
    return [Cut(maps[0], blank), *map(Cut, maps[1:])]


def assert_alike(ours, theirs, share):
    for one, other in zip(ours, theirs, strict=True):
        assert one.shape == other.shape
        assert np.abs(one - other).mean() < share * max(np.abs(one).mean(), 1)


@pytest.mark.parametrize("name", FROM_WHEEL, ids=lambda name: name.role)
def test_the_converted_networks_match_googles_files_as_openvino_reads_them(
    networks, picture, name, tmp_path
):
    network = CpuNetwork(name, integer=False)
    image = cv2.resize(picture.image[60:440, :380], network.size)
    (tmp_path / "original.tflite").write_bytes(download_landmark_models()[name])
    original = openvino.compile_model(
        tmp_path / "original.tflite", "CPU", {"INFERENCE_PRECISION_HINT": "f32"}
    )
    results = original(image[None, ..., ::-1] / np.float32(255))
    expected = {key: value for port, value in results.items() for key in port.get_names()}
    outputs = dict(
        zip(LANDMARKS[name.role][1], network.on_whole(Picture(image), network.size), strict=True)
    )
    shared = outputs.keys() & expected.keys()
    assert len(shared) >= 2
    for key in shared:
        np.testing.assert_allclose(outputs[key].ravel(), expected[key].ravel(), atol=0.05)


@pytest.mark.parametrize("name", FROM_WHEEL, ids=lambda name: name.role)
def test_the_torch_path_cuts_and_infers_as_the_cpu_runtime_does(networks, picture, name):
    cpu = CpuNetwork(name, integer=False)
    # Nine fill one batch and start another. Half precision is slow on a CPU.
    for count, half in ((9, False), (9 if DEVICE != "cpu" else 1, True)):
        cuts = cuts_for(cpu, count)
        theirs = on_torch(name, half=half).on_cuts(picture, cuts)
        assert_alike(cpu.on_cuts(picture, cuts), theirs, 0.01 if name == POSE else 0.05)


def test_both_paths_give_the_same_map_of_the_scene_from_one_upload(networks, picture):
    cpu = CpuNetwork(BACKBONE)
    network = on_torch(BACKBONE)
    small = Picture(cv2.resize(picture.image, (512, 384)))
    assert_alike(cpu.on_whole(small, cpu.size), network.on_whole(small, cpu.size), 0.02)
    upload = small.uploads[DEVICE]
    network.on_whole(small, cpu.size)
    assert small.uploads[DEVICE] is upload


def test_both_paths_detect_the_same_two_people(networks, picture):
    boxes = []
    for network in (CpuNetwork(DETECTOR), on_torch(DETECTOR)):
        found = detect_people(network, picture)
        boxes.append(sorted(found.boxes[found.scores > 0.85].tolist()))
    assert len(boxes[0]) == 2
    np.testing.assert_allclose(*boxes, atol=8)


@pytest.mark.parametrize("name", [*FROM_WHEEL, BACKBONE, DETECTOR], ids=lambda name: name.role)
def test_no_network_reads_its_data_on_the_host_which_a_cuda_graph_forbids(
    networks, name, monkeypatch
):
    # Tensors on this device have a shape and a type, and raise when their values are asked for.
    network = build(name.role, name.folder).to("meta", torch.float16)
    monkeypatch.setattr(torch.cuda, "is_current_stream_capturing", lambda: True)
    outputs = network(torch.zeros((2, *network.size, 3), dtype=torch.float16, device="meta"))
    assert {(len(output), output.dtype) for output in outputs} == {(2, torch.float16)}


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
        load_on_cpu(name)
    prepare_network(name)
    scores, boxes = load_on_cpu(name).on_whole(Picture(np.zeros((9, 9, 3), np.uint8)), (64, 64))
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


def test_a_library_that_cannot_convert_is_blamed_and_not_the_detector(
    networks, tmp_path, monkeypatch
):
    monkeypatch.setenv("ACTION_UNDERSTANDING_HOME", str(tmp_path))
    monkeypatch.delattr(torch.export, "export")
    for attempt in (lambda: prepare_network(DETECTOR), lambda: prepare(str(tmp_path / "mine"))):
        with pytest.raises(ModelError, match=r"converted with torch .*no attribute 'export'"):
            attempt()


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


def test_the_detector_gives_the_same_picture_the_same_outputs_every_time(networks, picture):
    network = CpuNetwork(DETECTOR)
    first, *later = (network.on_whole(picture, network.size) for _ in range(3))
    for outputs in later:
        np.testing.assert_equal(outputs, first)
