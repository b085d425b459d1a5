import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from action_understanding.errors import SettingError
from action_understanding.intent import IntentStage
from action_understanding.intent.model import Prediction
from action_understanding.intent.windows import Timeline
from action_understanding.settings import IntentSettings
from action_understanding.training.intent.ensemble import Episode

from .people import approacher, film, frame, person


def answers(frames, actor=0):
    stage = IntentStage()
    return [stage.update(tubes).actors[actor] for tubes in frames]


def scores(frames):
    return np.array([each.hidden + each.overt for each in answers(frames)])


def test_someone_who_walks_up_engages_before_arriving():
    assert scores(film(approacher, seconds=5))[-1] > 0.7


@pytest.mark.parametrize(
    "script",
    [
        lambda t: person(-1.8 + 0.6 * t, 3.5, turn=90),
        lambda t: person(0, 1.5 + t, turn=180),
        lambda t: person(0, 1.8, turn=180),
        lambda t: person(0.2, 2, turn=-90),
    ],
    ids=["crossing", "leaving", "back turned", "near and side on"],
)
def test_people_who_mind_their_own_business_do_not_engage(script):
    assert scores(film(script))[10:].max() < 0.3


def test_the_answer_is_the_same_at_any_frame_rate():
    slow = scores(film(approacher, rate=5))
    assert scores(film(approacher, rate=10))[::2] == pytest.approx(slow, abs=1e-3)
    assert scores(film(approacher, rate=30))[::6] == pytest.approx(slow, abs=1e-3)


def test_held_poses_count_from_when_they_were_measured():
    def every_other_frame(time):
        age = round(time * 30) % 2 / 30
        return approacher(time - age, pose_age=age)

    frames = film(every_other_frame, rate=30)
    on_a_wall_clock = [replace(tubes, stamp=tubes.stamp + 1_700_000_000) for tubes in frames]
    expected = scores(film(approacher, rate=5))
    assert scores(on_a_wall_clock)[::6] == pytest.approx(expected, abs=1e-3)

    # The camera's frames in between were lost, so each pose first arrives as a held one.
    delayed = [frame(0.2 * i + 0.4, approacher(0.2 * i, pose_age=0.4)) for i in range(31)]
    assert scores(delayed) == pytest.approx(expected, abs=1e-3)


def test_resolution_and_confidence_change_nothing():
    def doubtful(time):
        actor = approacher(time, scale=3)
        return replace(actor, keypoints=actor.keypoints * (1, 1, 0.2))

    large = [frame(tubes.stamp, *tubes.actors, scale=3) for tubes in film(doubtful)]
    assert scores(large) == pytest.approx(scores(film(approacher)), abs=1e-3)


def test_online_answers_equal_those_of_a_batch():
    frames = film(approacher, lambda t: person(1, 5, turn=30 * t, actor_id=2), seconds=9, rate=7)
    episode = Episode("all")
    for tubes in frames:
        episode.add_frame(tubes)
    timeline = Timeline(list(episode.tracks.values()))
    # Each whole second starts a step, so its answer is fresh.
    batch = IntentStage().model.predict(timeline.windows(np.arange(0, len(frames), 7)))
    online = [(each.normal, each.hidden, each.overt) for each in answers(frames)[::7]]
    assert np.array(online) == pytest.approx(batch.probabilities, abs=1e-4)


def test_nothing_older_than_five_seconds_matters():
    def with_a_past(time):
        return person(1, 3, turn=90) if time < 0.95 else approacher(time)

    assert scores(film(with_a_past))[-1] == pytest.approx(scores(film(approacher))[-1], abs=1e-6)


def test_an_answer_is_valid_after_six_tenths_of_a_second():
    assert [each.valid for each in answers(film(approacher, seconds=1))] == [False] * 6 + [True] * 5


@pytest.mark.parametrize(
    ("next_frame", "valid"),
    [
        (frame(2.2, approacher(2.2)), True),
        (frame(2.2, approacher(2.2), epoch=1), False),
        (frame(1.0, approacher(1.0)), False),
        (frame(5.2, approacher(5.2)), False),
        (frame(3.5, approacher(2, pose_age=1.5)), False),
        (frame(float("nan"), approacher(2)), False),
    ],
    ids=["carrying on", "new epoch", "clock set back", "long gone", "stale pose", "no stamp"],
)
def test_history_counts_only_while_it_is_unbroken(next_frame, valid):
    assert answers([*film(approacher, seconds=2), next_frame])[-1].valid is valid


def test_reset_forgets_everyone():
    stage = IntentStage()
    for tubes in film(approacher, seconds=2):
        stage.update(tubes)
    stage.reset()
    assert not stage.update(frame(2.2, approacher(2.2))).actors[0].valid


def test_memory_does_not_grow_with_time_or_with_passers_by():
    stage, sizes = IntentStage(), []
    for tubes in film(approacher, lambda t: person(1, 4, actor_id=2 + int(t)), seconds=40):
        stage.update(tubes)
        if tubes.stamp in (10, 40):
            sizes.append(len(pickle.dumps(stage)) - len(pickle.dumps(IntentStage())))
    assert sizes[1] < 1.05 * sizes[0]


def test_without_a_head_the_body_carries_all_the_weight():
    def headless(time):
        actor = approacher(time)
        actor.keypoints[:5, 2] = 0
        return actor

    last = answers(film(headless, seconds=2))[-1]
    assert last.valid
    assert in_use(last) == {"motion"}
    assert in_use(answers(film(lambda t: person(0, 3, turn=180), seconds=2))[-1]) == {"motion"}
    assert in_use(answers(film(approacher, seconds=2))[-1]) == {"motion", "gaze", "attention"}


def in_use(answer):
    assert sum(answer.cue_weights.values()) == pytest.approx(1, abs=1e-4)
    return {cue for cue, weight in answer.cue_weights.items() if weight}


def test_emotion_counts_only_when_it_is_turned_on_and_any_cue_can_be_turned_off():
    def smiling(time):
        return replace(approacher(time), features={"expression": np.eye(7)[3]})

    def cues_used(**settings):
        stage = IntentStage(IntentSettings(**settings))
        return in_use([stage.update(tubes) for tubes in film(smiling, seconds=2)][-1].actors[0])

    assert cues_used() == {"motion", "gaze", "attention"}
    assert cues_used(cues=("emotion",)) == {"motion", "emotion"}
    with pytest.raises(SettingError, match="no cue voice"):
        IntentSettings(cues=("voice",))


def test_a_measured_gaze_is_believed_over_the_keypoints():
    def looking(*gaze):
        return scores(film(lambda t: replace(person(0, 2.5), features={"gaze": np.array(gaze)})))

    assert looking(0, 0, 1, 2)[-1] > looking(1, 0, 0, 2)[-1] + 0.05


def test_engaging_ignores_a_blip_and_outlasts_a_dip():
    script = [0.1] * 5 + [0.9] + [0.1] * 4 + [0.9] * 5 + [0.1] * 3 + [0.5] * 10 + [0.1] * 8

    class Scripted:
        act, cues = "engage", ("motion",)
        scores = iter(script)

        def predict(self, _):
            score = next(self.scores)
            one = np.ones((1, 1))
            return Prediction(np.array([[1 - score, score, 0]]), one, np.array([True]), one)

    stage = IntentStage()
    stage.model = Scripted()
    flags = [
        stage.update(frame(i / 5, person(0, 3))).actors[0].engaging for i in range(len(script))
    ]
    assert np.flatnonzero(flags).tolist() == list(range(12, 33))


def test_an_empty_frame_gives_an_empty_answer():
    intent = IntentStage().update(frame(3.0))
    assert (intent.stamp, intent.act, intent.actors) == (3.0, "engage", ())


@pytest.mark.filterwarnings("error")
@given(
    st.lists(
        arrays(float, (2, 19, 3), elements=st.floats(0, 480) | st.floats()), min_size=1, max_size=5
    )
)
def test_any_numbers_give_probabilities(frames):
    stage = IntentStage()
    for index, values in enumerate(frames):
        actors = [
            replace(person(0, 3, actor_id=i), keypoints=each[:17], box=each[17:, :2].ravel())
            for i, each in enumerate(values, 1)
        ]
        for answer in stage.update(frame(index * 0.3, *actors)).actors:
            assert answer.normal + answer.hidden + answer.overt == pytest.approx(1)
            assert min(answer.normal, answer.hidden, answer.overt) >= 0
            assert round(sum(answer.cue_weights.values()), 4) in (0, 1)


def test_the_stage_imports_no_training_library():
    script = (
        "import sys; from action_understanding.intent import IntentStage; IntentStage();"
        "sys.exit(bool({'torch', 'sklearn'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
