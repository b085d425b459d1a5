import argparse

import pytest

from action_understanding.cli import train_intent
from action_understanding.errors import ActionUnderstandingError
from action_understanding.intent import IntentStage
from action_understanding.settings import IntentSettings

from ..intent.people import film, grabber, recording
from ..recordings import pictures, write_video


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run the command in a folder with a table, with stick people in place of the tube stage."""
    monkeypatch.chdir(tmp_path)
    for name in "ab":
        write_video(tmp_path / f"{name}.mp4", pictures(10))
    rows = ["source,action,start,end", "a.mp4,grab,0,0.2", "b.mp4,grab,0,0.2", "b.mp4,wave,0.2,0.3"]
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    clips = [recording(film(grabber(t), seconds=14), (t, t + 3), group=str(t)) for t in (6, 9)]
    monkeypatch.setattr(
        "action_understanding.data.recordings.load_recordings", lambda *_, **__: clips
    )
    parser = argparse.ArgumentParser()
    train_intent.add_arguments(parser)
    return lambda *words: train_intent.main(parser.parse_args(["labels.csv", *words]))


def test_the_model_loads_and_its_score_stands_beside_chance(run, capsys):
    assert run("--out", "grab.safetensors", "--act", "Grab", "--steps", "40") == 0
    stage = IntentStage(IntentSettings(model="grab.safetensors"))
    assert stage.update(film(grabber(6))[0]).act == "grab"
    [line] = [line for line in capsys.readouterr().out.splitlines() if line.startswith("AUROC")]
    _, score, *_, chance = line.split()
    assert float(score) > 0.9
    assert float(chance) == 0.5


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--out", "labels.csv"], "is an input"),
        (["--out", "a.mp4"], "is an input"),
        (["--out", "."], "is a folder"),
        (["--out", "m", "--act", "steal"], "one of grab, wave"),
        (["--out", "m", "--act", "wave"], "one group only"),
        (["--out", "m", "--steps", "0"], "from 1 to"),
        (["--out", "m", "--seed", "-1"], "0 or more"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(run, tmp_path, words, message):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(ActionUnderstandingError, match=message):
        run(*words)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
