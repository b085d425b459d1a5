import json
import os
import shutil
import signal
import sys
from itertools import islice
from pathlib import Path
from types import SimpleNamespace

import pytest
from distributed import LocalCluster, SchedulerPlugin

from action_understanding.cli import main
from action_understanding.data.workers import work_through
from action_understanding.errors import SourceError
from action_understanding.sources import open_source

from ..recordings import camera, write_bag, write_video
from .scenes import evaluate, write_scene, write_table

pytestmark = pytest.mark.usefixtures("own_cache")


def command(table, out, *words):
    return main(["evaluate", str(table), "--out", str(out), *words])


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def metrics_in(folder):
    return json.loads((folder / "metrics.json").read_text())


@pytest.fixture
def table(tmp_path):
    """Six sources in three groups, and a seventh that is no bag."""
    rows = []
    for index in range(6):
        write_scene(tmp_path / f"bag{index}", 2 + index / 10)
        rows.append(f"bag{index},{('hug', 'point', 'engage')[index // 2]},2,5,,,{index % 3}")
    (tmp_path / "bad.mcap").write_text("not a bag")
    return write_table(tmp_path, *rows[:3], "bad.mcap,hug,1,2", *rows[3:])


def test_a_bad_bag_fails_the_status_and_two_runs_give_identical_files(table, tmp_path, capsys):
    assert command(table, tmp_path / "first") == 1
    assert "error: bad.mcap is empty, damaged or not a bag" in capsys.readouterr().err
    metrics = metrics_in(tmp_path / "first")
    assert [failure["source"] for failure in metrics["failed"]] == ["bad.mcap"]
    assert (len(metrics["sources"]), metrics["progress"]["actions"]) == (6, 4)
    assert metrics["progress"]["mse"]["interval"]

    assert command(table, tmp_path / "second") == 1
    assert contents(tmp_path / "first") == contents(tmp_path / "second")
    assert set(contents(tmp_path / "first")) == {Path("metrics.json"), Path("report.html")}


def test_a_video_an_mcap_bag_and_a_sqlite3_bag_get_the_same_figures(networks, demo_clip, tmp_path):
    with open_source(demo_clip) as source:
        images = [frame.image for frame in islice(source, 70, 110, 2)]
    write_video(tmp_path / "video.mkv", images)
    for storage in ("mcap", "sqlite3"):
        write_bag(tmp_path / storage, camera(images), storage)
    figures = []
    for name in ("video.mkv", "mcap", "sqlite3"):
        table = write_table(tmp_path, f"{name},handshake,0.32,0.76", f"{name},engage,0.6,0.76")
        outcome = evaluate(table)
        assert len(outcome.sources[0].rows[0].actor_ids) == 2
        figures.append(outcome.metrics | {"sources": None})
    assert figures[0] == figures[1] == figures[2]


class Killer(SchedulerPlugin):
    """Once a first source is done, kills a worker that has another in hand."""

    def __init__(self, scheduler, processes):
        self.scheduler, self.processes = scheduler, processes
        self.lost, self.workers = [], set()
        self.armed = False

    def transition(self, key, start, finish, *_, worker=None, **__):
        if finish == "memory":
            self.workers.add(worker)
            busy = [each for each in self.scheduler.workers.values() if each.processing]
            if self.armed and busy and not self.lost:
                self.lost = list(busy[0].processing)
                os.kill(self.processes[busy[0].address], signal.SIGKILL)


def test_two_dask_workers_give_one_process_s_metrics_even_if_one_dies(table, tmp_path, own_cache):
    expected = evaluate(table).metrics
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=str(tmp_path / "dask"),
    ) as cluster:
        processes = {nanny.worker_address: nanny.pid for nanny in cluster.workers.values()}
        killer = Killer(cluster.scheduler, processes)
        cluster.scheduler.add_plugin(killer)
        for out, killer.armed in (("whole", False), ("harmed", True)):
            shutil.rmtree(own_cache)
            assert command(table, tmp_path / out, "--scheduler", cluster.scheduler_address) == 1
            assert metrics_in(tmp_path / out) == expected
    assert killer.lost and killer.workers >= set(processes)


class Fatal(SimpleNamespace):
    """A job that ends the process which unpickles it, as a crash in a decoder would."""

    def __reduce__(self):
        return os._exit, (1,)


def test_a_source_that_kills_its_local_worker_does_not_stop_the_others():
    jobs = {0: SimpleNamespace(source="a"), 1: Fatal(source="b"), 2: SimpleNamespace(source="c")}
    results = dict(work_through(vars, jobs))
    assert (results[0], results[2]) == ({"source": "a"}, {"source": "c"})
    assert isinstance(results[1], SourceError) and "b stopped its worker" in str(results[1])


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("--min actions=1 --max baselines.constant.mse=0.1 --max intent.acts=0", 0),
        ("--max by_action.juggle.online_mse=0.3", 3),
        ("--min intent.auroc=0", 3),
    ],
)
def test_thresholds_set_the_status_and_an_undefined_figure_meets_none(tmp_path, words, status):
    write_scene(tmp_path / "a")
    assert (
        command(write_table(tmp_path, "a,juggle,2,5"), tmp_path / "out", *words.split()) == status
    )
    assert {each["met"] for each in metrics_in(tmp_path / "out")["thresholds"]} == {not status}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--min recal=0.8", "the nearest is progress.recall"),
        ("--max compared.mse=1", "is no figure"),
        ("--max mse", "give NAME=VALUE"),
        ("--max mse=nan", "give NAME=VALUE"),
        ("--progress-model gone", "no progress model at gone"),
        ("--progress-model interactions " * 3, "two at most"),
        ("--progress-model interactions " * 2 + "--live", "only the robot's"),
        ("--out labels.csv", "cannot write"),
        ("--out linked", "is an input"),
        ("--scheduler tcp://127.0.0.1:8786", ".[cluster]"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_no_file(tmp_path, monkeypatch, capsys, words, cause):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "distributed", None)
    write_scene(tmp_path / "a", seconds=1)
    table = write_table(tmp_path, "a,none")
    (tmp_path / "linked").mkdir()
    (tmp_path / "linked" / "metrics.json").symlink_to(table)
    before = contents(tmp_path)
    assert command(table, "out", *words.split()) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert line.startswith("error: ") and cause in line
    assert contents(tmp_path) == before
