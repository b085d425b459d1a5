from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from action_understanding.errors import ModelError
from action_understanding.intent.model import IntentModel
from action_understanding.intent.network import initial_weights, nearest_neighbours, reason

SIZES = {"motion": 6, "gaze": 4, "attention": 3}
SEEDS = st.integers(0, 2**16)


def drawn(seed):
    random = np.random.default_rng(seed)
    weights = initial_weights(SIZES, 2, random)
    weights = {k: v + np.float32(random.normal(0, 0.1, v.shape)) for k, v in weights.items()}
    cues = {
        name: (np.float32(random.normal(size=(3, 5, size))), np.float32(random.random((3, 5))))
        for name, size in SIZES.items()
    }
    for _, seen in cues.values():
        seen[:, : random.integers(4)] = 0
    return weights, cues


@given(SEEDS)
def test_numpy_and_torch_agree(seed):
    weights, cues = drawn(seed)
    trained = reason(
        torch,
        {name: torch.tensor(value) for name, value in weights.items()},
        {name: tuple(map(torch.tensor, cue)) for name, cue in cues.items()},
    )
    for ours, theirs in zip(reason(np, weights, cues), trained, strict=True):
        assert ours == pytest.approx(theirs.numpy(), abs=1e-4)


@given(SEEDS)
def test_a_cue_that_is_not_seen_is_as_good_as_absent(seed):
    weights, cues = drawn(seed)
    cues["gaze"][1][:] = 0
    masked = reason(np, weights, cues)
    del cues["gaze"]
    assert masked.logits == pytest.approx(reason(np, weights, cues).logits, abs=1e-4)
    assert not masked.relationships[..., 1, :].any()
    assert not masked.relationships[..., 1].any()


def test_every_layer_shapes_the_answer():
    weights, cues = drawn(0)
    logits = reason(np, weights, cues).logits
    for name in (name for name in weights if name.endswith("weight")):
        changed = reason(np, weights | {name: -weights[name]}, cues).logits
        assert np.abs(changed - logits).max() > 1e-5, name


@pytest.mark.parametrize(
    ("modules", "unused"),
    [
        ((), {"graph", "action", "edge", "relationship"}),
        (("graph",), {"relationship"}),
        (("reasoning",), {"graph", "action", "edge"}),
    ],
)
def test_a_module_that_is_left_out_has_no_effect(modules, unused):
    weights, cues = drawn(0)
    logits = reason(np, weights, cues, modules).logits
    for name in (name for name in weights if name.endswith("weight")):
        changed = reason(np, weights | {name: -weights[name]}, cues, modules).logits
        assert np.array_equal(changed, logits) == (name.split(".")[0] in unused), name


def test_each_node_is_joined_to_the_most_similar_one_present():
    nodes = np.array([[1, 0], [0.9, 0.5], [0, 1]])
    assert nearest_neighbours(np, nodes, np.ones(3)).tolist() == [[0, 1, 0], [1, 0, 0], [0, 1, 0]]
    without_middle = nearest_neighbours(np, nodes, np.array([1.0, 0, 1]))
    assert without_middle.tolist() == [[0, 0, 1], [0, 0, 0], [1, 0, 0]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"cues": ("motion", "voice")}, "needs the cue voice"),
        ({"cues": ("motion",)}, "train it again"),
        ({"offsets": (0.0,)}, "train it again"),
        ({"weights": {"classes.weight": np.zeros(3, np.float32)}}, "train it again"),
    ],
)
def test_a_model_that_does_not_fit_the_network_is_refused(tmp_path, change, message):
    replace(IntentModel.load("engage"), **change).save(tmp_path / "odd.safetensors")
    with pytest.raises(ModelError, match=message):
        IntentModel.load(tmp_path / "odd.safetensors")
