from dataclasses import replace

import numpy as np
import pytest

from action_understanding.data.labels import read_labels
from action_understanding.errors import ModelError, SettingError
from action_understanding.progress import ProgressStage
from action_understanding.progress.estimator import Estimator, project_appearance
from action_understanding.progress.sampling import Sample
from action_understanding.records import Tubes
from action_understanding.settings import ProgressSettings

from ..stick_figures import figure


def run(recording, stage=None):
    stage = stage or ProgressStage()
    return [stage.update(tubes) for tubes in recording]


def events_of(results, actor_id):
    return [event for result in results for event in result.events if event.actor_id == actor_id]


@pytest.mark.parametrize("actor_id", [1, 2])
def test_the_shipped_model_follows_the_rendered_handshake(demo_recording, demo_clip, actor_id):
    (label,) = read_labels(demo_clip.with_suffix(".csv"))
    results = run(demo_recording.tubes)
    events = events_of(results, actor_id)
    assert [(event.action, event.name) for event in events] == [
        ("handshake", name) for name in ("start", "contact", "release", "end")
    ]
    true_times = [label.events["contact"], label.events["release"], label.end]
    np.testing.assert_allclose([event.stamp for event in events[1:]], true_times, atol=0.45)
    reports = [a for r in results for a in r.actors if a.actor_id == actor_id and a.action_id]
    assert list(dict.fromkeys(a.phase for a in reports)) == ["reaching", "shaking", "retracting"]
    assert reports[len(reports) // 2].target_id == 3 - actor_id


def test_a_lower_frame_rate_and_dropped_frames_give_the_same_progress(demo_recording):
    def progress(recording):
        results = run(recording)
        values = [max((actor.progress for actor in r.actors), default=0) for r in results]
        return np.interp(np.arange(2, 5.3, 0.05), [r.stamp for r in results], values)

    tubes, random = demo_recording.tubes, np.random.default_rng(0)
    for fewer in (tubes[::3], [each for each in tubes if random.random() > 0.3]):
        assert np.abs(progress(fewer) - progress(tubes)).mean() < 0.05


@pytest.mark.parametrize("change", [{"actors": ()}, {"epoch": 9}])
def test_leaving_or_a_new_epoch_aborts_and_nobody_inherits_the_action(demo_recording, change):
    stage, tubes = ProgressStage(), demo_recording.tubes
    assert {a.action for a in run(tubes[:110], stage)[-1].actors} == {"handshake"}
    result = stage.update(replace(tubes[110], **change))
    assert [event.name for event in result.events] == ["aborted", "aborted"]
    newcomers = stage.update(replace(tubes[111], epoch=change.get("epoch", 0))).actors
    assert [(actor.action, actor.progress) for actor in newcomers] == [("none", 0)] * 2


def test_a_bystander_far_off_changes_nothing_for_the_others(demo_recording):
    tubes = demo_recording.tubes
    crowded = [replace(t, actors=(figure(9, x=5000), *t.actors)) for t in tubes]
    alone, together = run(tubes), run(crowded)
    assert events_of(together, 1) == events_of(alone, 1)
    assert events_of(together, 9) == []


def test_two_people_who_stand_for_two_minutes_start_nothing(demo_recording):
    standing = [tubes for tubes in demo_recording.tubes[-24:] if tubes.actors[0].pose_age == 0]
    loop = standing + standing[::-1]
    recording = [replace(loop[i % len(loop)], stamp=i / 15) for i in range(15 * 120)]
    assert [event for result in run(recording) for event in result.events] == []


def test_the_pose_of_someone_hidden_fires_no_event(demo_recording):
    stage, tubes = ProgressStage(), demo_recording.tubes
    last = next(t for t in tubes if any(a.phase == "reaching" for a in stage.update(t).actors))
    for age in np.arange(0.1, 4, 0.1).tolist():
        hidden = tuple(replace(actor, pose_age=age) for actor in last.actors)
        assert stage.update(replace(last, stamp=last.stamp + age, actors=hidden)).events == ()


def test_someone_who_may_be_a_picture_starts_nothing(demo_recording):
    flat = [
        replace(t, actors=tuple(replace(a, features={"lifeless": np.ones(1)}) for a in t.actors))
        for t in demo_recording.tubes
    ]
    assert not any(a.action_id or a.candidates for result in run(flat) for a in result.actors)


def test_only_the_chosen_actions_are_published(demo_recording):
    results = run(demo_recording.tubes, ProgressStage(ProgressSettings(actions=("wave",))))
    assert not any(result.events for result in results)
    assert {c.action for r in results for a in r.actors for c in a.candidates} <= {"wave"}
    stage = ProgressStage(ProgressSettings(actions=("all",)))
    assert set(stage.published) == set(stage.actions) > set(ProgressStage().published)
    with pytest.raises(SettingError, match=r"no action 'shake'.*handshake"):
        ProgressStage(ProgressSettings(actions=("shake",)))


def test_a_broken_pose_publishes_no_nan():
    broken = replace(figure(), keypoints=np.full((17, 3), np.nan, np.float32))
    actors = [figure(), broken, figure(), figure()]
    results = run([Tubes(i / 10, 640, 480, (actor,)) for i, actor in enumerate(actors)])
    assert all(0 <= result.actors[0].confidence <= 1 for result in results)


def test_a_missing_feature_is_named():
    with pytest.raises(ModelError, match="needs the feature `appearance`"):
        project_appearance(np.zeros((8, 2)), [figure()])


def test_at_thirty_poses_a_second_every_second_estimate_is_that_of_fifteen(demo_recording):
    slow, fast = Estimator(ProgressStage().model), Estimator(ProgressStage().model)
    actors = [tubes.actors[0] for tubes in demo_recording.tubes[60:90]]
    at_30 = [fast.update([Sample(actor, None, 1 / 30)])[0] for actor in actors]
    at_15 = [slow.update([Sample(actor, None, 1 / 15)])[0] for actor in actors[::2]]
    np.testing.assert_allclose(
        [e.progress for e in at_30[::2]], [e.progress for e in at_15], atol=1e-5
    )
    assert (at_30[-1].progress != at_30[-2].progress).all()
