import json

import numpy as np
import pytest
from safetensors.numpy import save_file

from action_understanding.errors import ModelError, OutputError
from action_understanding.files import atomic_write
from action_understanding.model_file import HEADER_KEY, ModelFile

MODEL = ModelFile("progress", ("appearance",), {"a": [1]}, {"w": np.arange(6.0).reshape(2, 3).T})


def test_a_model_opens_as_it_was_saved(tmp_path):
    MODEL.save(tmp_path / "model")
    loaded = ModelFile.load(tmp_path / "model", "progress")
    assert (loaded.features, loaded.description) == (("appearance",), {"a": [1]})
    assert loaded.weights["w"].tolist() == [[0, 3], [1, 4], [2, 5]]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: content[:-9], "damaged or is not"),
        (lambda content: b"", "damaged or is not"),
        (lambda content: content[:-1] + b"\1", "weights in .* are damaged"),
    ],
)
def test_a_damaged_model_is_refused(tmp_path, damage, message):
    MODEL.save(path := tmp_path / "model")
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ModelError, match=message):
        ModelFile.load(path, "progress")


@pytest.mark.parametrize(
    ("metadata", "message"),
    [
        (None, "is not a progress model"),
        ({HEADER_KEY: json.dumps({"format_version": 99})}, "upgrade"),
    ],
)
def test_a_foreign_or_newer_model_is_refused(tmp_path, metadata, message):
    save_file({"w": np.zeros(1)}, tmp_path / "model", metadata)
    with pytest.raises(ModelError, match=message):
        ModelFile.load(tmp_path / "model", "progress")


def test_the_wrong_kind_and_a_missing_file_name_the_shipped_models(tmp_path):
    MODEL.save(tmp_path / "model")
    with pytest.raises(ModelError, match=r"of progress, not of intent.*engage"):
        ModelFile.load(tmp_path / "model", "intent")
    with pytest.raises(ModelError, match=r"no progress model at nowhere.*interactions"):
        ModelFile.load("nowhere", "progress")


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "kept").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as partial:
        partial.write_text("half")
        raise KeyboardInterrupt
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("kept", "old")]
    with pytest.raises(OutputError, match="cannot write"), atomic_write(path / "below"):
        pass
