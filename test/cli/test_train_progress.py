import shutil

import pytest

from action_understanding.cli import main
from action_understanding.cli.train_progress import summarise
from action_understanding.progress import ProgressModel


@pytest.fixture
def table(tmp_path, demo_clip):
    rows = ["source;action;start;end;touch"]
    for name in ("a.mp4", "b.mp4"):
        shutil.copy(demo_clip, tmp_path / name)
        rows.append(f"{name};Greet;2;5,4;3")
    (path := tmp_path / "labels.csv").write_text("\n".join(rows))
    return path


def train(*words):
    return main(["train", "progress", *map(str, words)])


def test_a_table_becomes_a_model_with_its_score_beside_the_clock(networks, table, capsys):
    assert train(table, "--out", table.with_name("model"), "--steps", 5, "--members", 1) == 0
    printed = capsys.readouterr().out
    assert "clock" in printed
    assert "does not beat a clock" in printed  # Five steps cannot, on two equal clips.
    (action,) = ProgressModel.load(table.with_name("model")).actions
    assert (action.name, action.events) == ("greet", ("start", "touch", "end"))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--out", "a.mp4"], "is an input"),
        (["--out", "m", "--members", "0"], "--members is 0"),
        (["--out", "m", "--start-from", "nothing"], "no progress model at nothing"),
        (["--out", "m", "--start-from", "interactions", "--paper", "bo"], "leave out --paper"),
        (["--out", "m", "--actions", "actions.yaml"], "row 2, column touch"),
    ],
)
def test_mistakes_are_refused_before_any_long_work(table, words, message, capsys, monkeypatch):
    monkeypatch.chdir(table.parent)
    monkeypatch.setattr("action_understanding.cli.train_progress.load_recordings", None)
    table.with_name("actions.yaml").write_text("greet: [start, greeting: telic, end]")
    assert train(table, *words) == 1
    assert message in capsys.readouterr().err
    assert not table.with_name("m").exists()


def test_a_model_that_could_not_be_validated_says_so():
    assert "untested" in summarise(None)


def test_the_papers_network_trains_on_ucf101_as_distributed(networks, data, tmp_path):
    # The few videos at hand are all in the test list, so this copy has an empty one.
    for name in ("finalAnnots.mat", "videos"):
        (tmp_path / name).symlink_to(data / "ucf101_24" / name)
    (tmp_path / "testlist01.txt").write_text("Skiing/v_Skiing_g01_c01")
    out = tmp_path.with_name("ucf.safetensors")
    words = ["--benchmark", "ucf101-24", "--paper", "bo", "--steps", 5, "--out", out]
    assert train(tmp_path, *words) == 0
    model = ProgressModel.load(out)
    assert [a.name for a in model.actions] == ["basketball", "biking", "diving", "walking_with_dog"]
    assert model.features == ("appearance",)
