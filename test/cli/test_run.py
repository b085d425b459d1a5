import json
import os
import signal
import subprocess
import sys
from dataclasses import astuple
from itertools import islice

import cv2
import numpy as np
import pytest
from rosbags.highlevel import AnyReader

from action_understanding.cli import main
from action_understanding.data.labels import read_labels
from action_understanding.sources import open_source

from ..recordings import EPOCH, camera, pictures, write_bag, write_video


def run(*words):
    return main(["run", *map(str, words)])


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def frames(path):
    with open_source(path) as source:
        return list(source)


def outputs(folder):
    return [
        "--jsonl",
        folder / "a.jsonl",
        "--video",
        folder / "a.mp4",
        "--draft-labels",
        folder / "a.csv",
        "--bag",
        folder / "tubes",
    ]


@pytest.fixture(scope="module")
def meeting(demo_clip):
    """Under a second of the clip, with both people in view."""
    with open_source(demo_clip) as source:
        return [frame.image for frame in islice(source, 60, 80)]


@pytest.fixture(scope="module")
def short_run(networks, meeting, tmp_path_factory):
    """A folder with a lossless video of the meeting, and in `out` the files of its run."""
    folder = tmp_path_factory.mktemp("run")
    assert run(write_video(folder / "meeting.mkv", meeting), *outputs(folder / "out")) == 0
    assert len(lines(folder / "out/a.jsonl")[-1]["actors"]) == 2
    return folder


def test_the_clip_s_handshake_reaches_the_terminal_and_every_file(
    networks, demo_clip, tmp_path, capsys
):
    assert run(demo_clip, *outputs(tmp_path)) == 0
    assert "handshake: contact" in capsys.readouterr().out
    stamps = pytest.approx([frame.stamp for frame in frames(demo_clip)], abs=1e-4)
    assert [line["stamp"] for line in lines(tmp_path / "a.jsonl")] == stamps
    assert [frame.stamp for frame in frames(tmp_path / "a.mp4")] == stamps
    labels = [label for label in read_labels(tmp_path / "a.csv") if label.action == "handshake"]
    assert len(labels) == 2
    assert all(
        label.source == demo_clip.resolve() and "contact" in label.events for label in labels
    )


def test_two_runs_give_identical_files(short_run):
    assert run(short_run / "meeting.mkv", *outputs(short_run / "again")) == 0
    for name in ("a.jsonl", "a.mp4", "a.csv", "tubes/tubes.mcap", "tubes/metadata.yaml"):
        assert (short_run / "again" / name).read_bytes() == (short_run / "out" / name).read_bytes()


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_a_bag_gives_the_results_of_the_same_frames_in_a_video(
    short_run, meeting, tmp_path, storage
):
    assert (
        run(write_bag(tmp_path / "bag", camera(meeting), storage), "--jsonl", tmp_path / "a.jsonl")
        == 0
    )
    results = lines(tmp_path / "a.jsonl")
    for stamped in (*results, *(event for line in results for event in line["events"])):
        stamped["stamp"] = round(stamped["stamp"] - EPOCH, 5)
    assert results == lines(short_run / "out/a.jsonl")


def test_a_bag_of_tubes_replays_to_the_same_results_and_has_no_picture_to_draw_on(
    short_run, tmp_path, capsys
):
    def flat(path):
        values = []
        for line in path.read_text().splitlines():
            json.loads(line, parse_float=lambda text: values.append(float(text)))
        return values

    assert run(short_run / "out/tubes", "--jsonl", tmp_path / "a.jsonl") == 0
    # Messages hold single-precision numbers.
    assert flat(tmp_path / "a.jsonl") == pytest.approx(flat(short_run / "out/a.jsonl"), abs=2e-3)
    assert run(short_run / "out/tubes", "--video", tmp_path / "a.mp4") == 1
    assert "not pictures" in capsys.readouterr().err


def test_the_written_bag_has_each_image_s_header_to_the_nanosecond(networks, tmp_path):
    rows = camera(pictures(3))
    for _, _, image in rows:
        image.header.stamp.nanosec += 7
    assert run(write_bag(tmp_path / "in", rows), "--bag", tmp_path / "out") == 0
    with AnyReader([tmp_path / "out"]) as reader:
        headers = [reader.deserialize(data, c.msgtype).header for c, _, data in reader.messages()]
    assert list(map(astuple, headers)) == [astuple(row[2].header) for row in rows for _ in range(3)]


def test_a_sideways_camera_is_turned_upright(short_run, meeting, tmp_path):
    video = write_video(tmp_path / "side.mkv", [np.rot90(image).copy() for image in meeting])
    assert run(video, "--rotate", 90, "--jsonl", tmp_path / "a.jsonl") == 0
    assert lines(tmp_path / "a.jsonl") == lines(short_run / "out/a.jsonl")


def test_ctrl_c_ends_a_webcam_run_well_and_keeps_its_frames(networks, monkeypatch, tmp_path):
    class Camera:
        count = 0
        isOpened = set = release = staticmethod(lambda *_: True)  # noqa: N815

        def read(self):
            self.count += 1
            if self.count == 3:
                os.kill(os.getpid(), signal.SIGINT)
            return self.count < 10, pictures(1)[0]

    monkeypatch.setattr(cv2, "VideoCapture", lambda _: Camera())
    assert run("0", "--jsonl", tmp_path / "a.jsonl", "--video", tmp_path / "a.mp4") == 0
    assert len(lines(tmp_path / "a.jsonl")) == len(frames(tmp_path / "a.mp4")) == 3


def test_a_recording_stopped_at_its_first_event_keeps_whole_files(networks, demo_clip, tmp_path):
    command = [sys.executable, "-m", "action_understanding", "run", demo_clip, *outputs(tmp_path)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as child:
        assert "start" in child.stdout.readline()
        child.terminate()
        errors = child.communicate(timeout=60)[1]
    assert child.returncode == 130 and "Traceback" not in errors
    assert (
        0
        < len(lines(tmp_path / "a.jsonl"))
        == len(frames(tmp_path / "a.mp4"))
        < len(frames(demo_clip))
    )
    assert read_labels(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("gone.mp4", "does not exist"),
        ("in.mkv --video in.mkv", "is an input"),
        ("in.mkv --video link.mkv", "is an input"),
        ("bag --jsonl bag/bag.mcap", "is an input"),
        ("bag --jsonl bag/metadata.yaml", "is an input"),
        ("in.mkv --progress-model old.csv --jsonl old.csv", "is an input"),
        ("in.mkv --jsonl a.mp4 --video ./a.mp4", "two outputs"),
        ("bag --bag bag", "never replaced"),
        ("in.mkv --bag new --jsonl new/a.jsonl", "lies in the bag"),
        ("in.mkv --bag new --device gpu", "give auto, cpu"),
        ("in.mkv --jsonl bag", "not a plain file"),
        ("in.mkv --jsonl old.csv/a.jsonl", "cannot write"),
        ("in.mkv --jsonl old.csv", "is not JSON lines"),
        ("bag --jsonl in.mkv", "is not JSON lines"),
        ("bag --video link.mkv", "is not a video that this package annotated"),
        ("in.mkv --jsonl old.jsonl --video a.gif", "end its name in"),
        ("in.mkv --draft-labels old.csv", "may hold corrections"),
        ("in.mkv --jsonl old.jsonl --device gpu", "give auto, cpu"),
        ("in.mkv --jsonl old.jsonl --progress-model gone", "gone"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_no_file(tmp_path, monkeypatch, capsys, words, cause):
    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    monkeypatch.chdir(tmp_path)
    (tmp_path / "link.mkv").symlink_to(write_video(tmp_path / "in.mkv", pictures(1)))
    write_bag(tmp_path / "bag", camera(pictures(1)))
    (tmp_path / "old.csv").write_text("earlier")
    (tmp_path / "old.jsonl").write_text('{"stamp": 0.0, "actors": [], "events": []}')
    before = contents()
    assert run(*words.split()) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert line.startswith("error: ") and cause in line
    assert contents() == before
