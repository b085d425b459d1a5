import json
from dataclasses import replace

import numpy as np
import pytest

from action_understanding.data import extraction
from action_understanding.data.labels import Label, read_labels
from action_understanding.data.recordings import load_recordings
from action_understanding.evaluation.progress.boxes import count_id_changes
from action_understanding.evaluation.progress.replay import replay
from action_understanding.evaluation.progress.rows import labelled_part
from action_understanding.evaluation.progress.scores import score_progress
from action_understanding.evaluation.statistics import for_json
from action_understanding.progress import ProgressStage
from action_understanding.progress.actions import Action, Phase
from action_understanding.settings import TubeSettings

from ..intent.people import approacher, film, person, recording
from .scenes import evaluate, write_scene, write_table, write_tubes

pytestmark = pytest.mark.usefixtures("own_cache")


def test_scoring_source_by_source_gives_the_figures_of_scoring_all_at_once(tmp_path):
    write_scene(tmp_path / "a")
    write_tubes(tmp_path / "b", film(approacher, seconds=8))
    table = write_table(tmp_path, "a,handshake,2,5,3,4", "b,hug,1.5,3", "b,engage,7,8")
    metrics = evaluate(table).metrics
    recordings = load_recordings(read_labels(table), TubeSettings())
    known = [replace(each, instances=each.instances[:1]) for each in recordings]
    progress = for_json(score_progress([replay(each, ProgressStage()) for each in known]))
    for name in ("actions", "mse", "late_mse", "online_mse", "recall", "forecast_error"):
        assert metrics["progress"][name] == progress[name], name
    assert metrics["intent"]["moments"]["hidden"] == 25


@pytest.mark.parametrize(
    ("row", "note"),
    [
        ("a,juggle,2,5", "Row 2: interactions does not know juggle. Counted as missed."),
        ("a,hug,20,23", "Row 2: the source has no frame at that time. Counted as missed."),
        ("empty,hug,2,5", "Row 2: nobody was seen there. Counted as missed."),
    ],
)
def test_a_row_that_cannot_be_found_is_named_and_counts_as_missed(tmp_path, row, note):
    write_scene(tmp_path / "a")
    write_tubes(tmp_path / "empty", film())
    metrics = evaluate(write_table(tmp_path, row)).metrics
    progress = metrics["progress"]
    assert note in metrics["notes"]
    assert (progress["actions"], progress["found"], progress["mapp"]["value"]) == (1, 0, 0)
    # The mean square of an even progress from 0 to 1.
    assert progress["online_mse"]["value"] == pytest.approx(1 / 3, rel=0.03)
    assert progress["mse"]["value"] == pytest.approx(1 / 3, rel=0.03)


def test_the_intent_model_s_act_is_not_a_missed_action(tmp_path):
    write_scene(tmp_path / "a")
    metrics = evaluate(write_table(tmp_path, "a,engage,2,5")).metrics
    assert (metrics["progress"]["actions"], metrics["intent"]["acts"]) == (0, 1)
    assert "Row 2: interactions does not know engage. Scored for intent only." in metrics["notes"]


@pytest.mark.parametrize(
    ("row", "events", "note"),
    [
        ("a,handshake,2,5,,4", ["release", "end"], "for contact of handshake"),
        ("a,handshake,2,5", ["end"], "for contact, release of handshake"),
        ("a,handshake,2,5,4,3", ["contact", "end"], "for release of handshake"),
        ("a,hug,2,5,3", ["end"], "has no contact in hug"),
    ],
)
def test_a_row_with_other_events_is_scored_on_those_that_the_model_shares(
    tmp_path, row, events, note
):
    write_scene(tmp_path / "a")
    metrics = evaluate(write_table(tmp_path, row)).metrics
    [scores] = metrics["progress"]["by_action"].values()
    assert list(scores["events"]) == events and scores["mse"]["value"] is not None
    assert note in metrics["notes"][0]


def test_an_event_that_remains_keeps_its_progress():
    phases = Phase("reaching"), Phase("shaking", telic=False), Phase("leaving")
    action = Action("handshake", ("start", "contact", "release", "end"), phases, (1, 2, 1))
    part = labelled_part(action, Label(2, None, "handshake", 0, 10, {"release": 6}, None, ""))
    progress = part.progress(np.array([0, 6, 10]), np.array([3.0, 6, 8]))
    assert progress == pytest.approx([0.375, 0.75, 0.875])


@pytest.mark.parametrize(("newcomer_at", "changes"), [(0, 1), (1.5, 0)])
def test_only_a_newcomer_in_the_lost_actor_s_place_is_an_id_change(newcomer_at, changes):
    frames = film(lambda t: person(0, 4) if t < 3 else person(newcomer_at, 4, actor_id=2))
    [row] = recording(frames, (2, 5)).instances
    assert count_id_changes(row, frames) == changes


def test_a_table_of_nothing_but_bad_sources_still_gives_figures_that_fit_json(tmp_path):
    (tmp_path / "bad.mcap").write_text("not a bag")
    metrics = evaluate(write_table(tmp_path, "bad.mcap,hug,1,2")).metrics
    assert json.loads(json.dumps(metrics, allow_nan=False))["failed"][0]["rows"] == [2]


def test_a_rerun_extracts_only_what_is_not_cached(tmp_path, monkeypatch):
    for name, start in (("a", 2), ("b", 3)):
        write_scene(tmp_path / name, start)
    evaluate(write_table(tmp_path, "a,none"))
    extracted, real = [], extraction._extract
    monkeypatch.setattr(extraction, "_extract", lambda e: extracted.append(e.source) or real(e))
    evaluate(write_table(tmp_path, "a,none", "b,none"))
    assert extracted == [tmp_path / "b"]


def test_no_frame_s_result_is_kept_of_a_scored_source(tmp_path):
    write_scene(tmp_path / "a")
    [source] = evaluate(write_table(tmp_path, "a,hug,2,5")).sources
    kept = source.progress[0].replay
    assert (kept.results, len(kept.recording.tubes)) == ([], 1)
