import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from action_understanding.progress.actions import Action, Phase

PHASES = (Phase("reaching"), Phase("shaking", telic=False), Phase("retracting"))
HANDSHAKE = Action("handshake", ("start", "contact", "release", "end"), PHASES, (1.0, 2.0, 1.0))


def test_events_have_the_prototypes_progress_however_long_the_phases_last():
    times = np.array([10.0, 14, 15, 17])
    assert HANDSHAKE.progress(times, times).tolist() == [0, 0.25, 0.75, 1]


def test_telic_phases_run_evenly_and_an_atelic_one_stays_halfway():
    progress = HANDSHAKE.progress(np.array([10.0, 14, 15, 17]), np.array([11, 14.1, 14.9, 16]))
    assert progress.tolist() == [0.0625, 0.5, 0.5, 0.875]


def test_an_action_without_events_has_linear_progress():
    action = Action.between("wave", [])
    action = Action(action.name, action.events, action.phases, (7.0,))
    assert action.progress(np.array([2.0, 6]), np.array([2.0, 3, 6])).tolist() == [0, 0.25, 1]


@given(st.lists(st.floats(0.01, 5), min_size=3, max_size=3))
def test_true_progress_never_falls(lengths):
    progress = HANDSHAKE.progress(np.cumsum([0, *lengths]), np.linspace(-1, 16, 200))
    assert (np.diff(progress) >= 0).all()
    assert (progress[0], progress[-1]) == (0, 1)
