"""Files as a release wrote them. Never write them again: a later release must still read them."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from action_understanding.data.labels import Label
from action_understanding.data.recordings import load_recordings
from action_understanding.interfaces.reading import progress_record
from action_understanding.progress import ProgressModel, ProgressStage
from action_understanding.settings import TubeSettings
from action_understanding.sources import bag

from ..stick_figures import exercise, figure

HERE = Path(__file__).parent


def test_a_progress_model_of_format_1_still_gives_what_it_gave_when_it_was_trained():
    stage = ProgressStage(model=ProgressModel.load(HERE / "squat-format-1.safetensors"))
    progress = []
    for tubes in exercise("squat", 50).tubes:
        stage.update(replace(tubes, actors=(*tubes.actors, figure(2, x=380, facing=-1))))
        progress.append(stage.estimates[1].expected_progress)
    then = [0.1509, 0.1561, 0.1556, 0.101, 0.3389, 0.6666, 0.9251, 0.9721, 0.5575]
    assert progress[::8] == pytest.approx(then, abs=1e-3)


def test_a_bag_of_the_first_messages_still_opens_whole():
    label = Label(2, HERE / "bag-0.1", "none", 0, 1, {}, None, "")
    (recording,) = load_recordings([label], TubeSettings())
    assert [len(tubes.actors) for tubes in recording.tubes] == [0] * 6 + [2] * 4
    assert recording.tubes[-1].stamp == pytest.approx(0.3, abs=1e-3)


@pytest.mark.parametrize("defined", [True, False], ids=["as written", "as Humble records it"])
def test_the_progress_in_a_bag_of_the_first_messages_is_still_read(monkeypatch, defined):
    if not defined:
        monkeypatch.setattr(bag, "_embedded_types", lambda topic: {}[topic])
    with closing(bag.Bag(HERE / "bag-0.1")) as stored:
        messages = stored.messages(stored.find("action_progress"), pytest.fail)
        assert [len(progress_record(m).actors) for _, m in messages] == [0] * 6 + [2] * 4


def test_a_progress_model_of_format_1_still_fires_its_events_and_can_be_saved_again(tmp_path):
    ProgressModel.load(HERE / "squat-format-1.safetensors").save(tmp_path / "again")
    recording = exercise("squat", 50)
    for path in (HERE / "squat-format-1.safetensors", tmp_path / "again"):
        stage = ProgressStage(model=ProgressModel.load(path))
        beside = figure(2, x=380, facing=-1)
        results = [stage.update(replace(t, actors=(*t.actors, beside))) for t in recording.tubes]
        events = [event for result in results for event in result.events]
        assert [(e.actor_id, e.name) for e in events] == [(1, "start"), (1, "turn"), (1, "end")]
        assert events[1].stamp == pytest.approx(
            recording.instances[0].label.events["turn"], abs=0.2
        )
