import stat

import pytest

from action_understanding.cli import main
from action_understanding.files import atomic_write
from action_understanding.outputs.video import VideoWriter
from action_understanding.records import Frame
from action_understanding.sources import open_source

from .recordings import pictures, write_video


def test_replacing_a_file_follows_a_link_and_keeps_its_permissions(tmp_path):
    real, link = tmp_path / "real.txt", tmp_path / "link.txt"
    real.write_text("old")
    real.chmod(0o640)
    link.symlink_to(real)
    with atomic_write(link) as partial:
        partial.write_text("new")
    assert (link.is_symlink(), real.read_text()) == (True, "new")
    assert stat.S_IMODE(real.stat().st_mode) == 0o640


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".mov"])
def test_an_annotated_video_replaces_an_earlier_one(tmp_path, suffix):
    for count in (2, 3):
        with VideoWriter(tmp_path / f"seen{suffix}") as video:
            for index, image in enumerate(pictures(count)):
                video.write(Frame(index / 10, image))
    with open_source(tmp_path / f"seen{suffix}") as source:
        assert len(list(source)) == 3


@pytest.mark.parametrize(
    ("words", "victim"),
    [
        ("train progress labels.csv --out notes.txt", "notes.txt"),
        ("evaluate labels.csv --out .", "metrics.json"),
        ("evaluate labels.csv --out .", "report.html"),
    ],
)
def test_no_command_writes_over_a_file_of_another_kind(
    tmp_path, monkeypatch, capsys, words, victim
):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "a.mkv", pictures(25))
    (tmp_path / "labels.csv").write_text("source,action,start,end\na.mkv,wave,0.1,0.5\n")
    (tmp_path / victim).write_text("a week of work")
    assert main(words.split()) == 1
    assert f"{victim} exists and is not" in capsys.readouterr().err
    assert (tmp_path / victim).read_text() == "a week of work"
