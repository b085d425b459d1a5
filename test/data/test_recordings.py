import logging
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from action_understanding.data.extraction import Extraction, extract_all
from action_understanding.data.labels import Label
from action_understanding.data.provenance import provenance
from action_understanding.data.recordings import (
    Instance,
    Recording,
    pick_actors,
    warn_of_doubtful_rows,
)
from action_understanding.data.tube_file import load_tubes, save_tubes
from action_understanding.errors import SourceError
from action_understanding.records import Tubes
from action_understanding.settings import TubeSettings

from ..recordings import pictures, write_video
from ..stick_figures import figure

ROW = Label(5, Path("a.mp4"), "wave", 1.0, 3.0, {}, None, "a")
# Two people from the start, and a third who walks in halfway through the action.
SCENE = [
    Tubes(t / 10, 640, 480, (figure(1, 100), figure(2, 300), figure(3, 500))[: 2 + (t >= 20)])
    for t in range(40)
]


@pytest.mark.parametrize(
    ("region", "expected"),
    [
        (None, (1, 2)),
        ((200, 0, 640, 480), (2,)),
        ((0, 150, 200, 260), (1,)),
        ((0, 0, 20, 20), ()),
    ],
)
def test_a_row_means_those_in_its_region_at_the_start(region, expected):
    assert pick_actors(replace(ROW, region=region), SCENE) == expected


def test_rows_that_pick_nobody_or_maybe_bystanders_are_listed(caplog):
    instances = (Instance(ROW, (1, 2)), Instance(replace(ROW, row=6), ()))
    with caplog.at_level(logging.WARNING):
        warn_of_doubtful_rows([Recording(ROW.source, "a", SCENE, instances)])
    assert "Nobody was seen for rows 6:" in caplog.text
    assert "Rows 5 have no region" in caplog.text


def test_tubes_come_back_from_their_file(tmp_path):
    actor = replace(figure(4), pose_age=0.25, features={"appearance": np.array([0.5, 2.0])})
    save_tubes(tmp_path / "t", [Tubes(0.0, 64, 48, ()), Tubes(0.1, 64, 48, (actor,), 3)])
    empty, full = load_tubes(tmp_path / "t")
    assert (empty.actors, full.stamp, full.width, full.epoch) == ((), 0.1, 64, 3)
    (loaded,) = full.actors
    assert (loaded.actor_id, loaded.pose_age) == (4, 0.25)
    assert loaded.features["appearance"].tolist() == [0.5, 2.0]
    assert (loaded.keypoints == actor.keypoints).all()


def test_the_cache_goes_by_content_and_settings_and_outlives_a_bad_source(
    networks, tmp_path, monkeypatch
):
    monkeypatch.setattr("action_understanding.data.extraction.cache_folder", lambda: tmp_path)
    video = Extraction(write_video(tmp_path / "a.mkv", pictures(3)), TubeSettings())
    (tmp_path / "bad.mp4").write_text("not a video")
    with ThreadPoolExecutor(1) as pool:
        bad, good = extract_all([replace(video, source=tmp_path / "bad.mp4"), video], pool)
    assert isinstance(bad, SourceError)
    assert [tubes.stamp for tubes in good] == pytest.approx([0, 0.04, 0.08])

    copy = replace(video, source=shutil.copy(video.source, tmp_path / "b.mkv"))
    monkeypatch.setattr("action_understanding.data.extraction.work_through", None)
    assert extract_all([copy]) == [good]
    other_settings = replace(video, settings=TubeSettings(max_actors=1))
    other_content = replace(video, source=write_video(tmp_path / "c.mkv", pictures(4)))
    different = (video, other_settings, other_content)
    assert len({each.cache_path(provenance(each.settings)) for each in different}) == 3
