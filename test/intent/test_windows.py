import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from action_understanding.intent.windows import PoseHistory, Timeline, poses_of

from .people import frame, person


def track_at(stamps):
    """A track whose every point has its stamp as x."""
    return PoseHistory(list(stamps), [np.tile(np.float32([t, 0, 1]), (21, 1)) for t in stamps])


@given(st.lists(st.floats(0.03, 1.0), min_size=1, max_size=40))
def test_steady_motion_is_recovered_from_uneven_stamps(gaps):
    stamps = np.cumsum(gaps)
    x, _, known = Timeline([track_at(stamps)]).windows([len(stamps) - 1]).poses[0, :, 0].T
    times = stamps[-1] - 0.2 * np.arange(24, -1, -1)
    assert known[times > stamps[0] + 1e-3].all()
    assert not known[times < stamps[0] - 1e-3].any()
    assert x[known > 0] == pytest.approx(times[known > 0], abs=1e-3)


def test_nothing_is_made_up_across_a_long_gap_or_from_another_track():
    known = Timeline([track_at([0, 1, 2]), track_at([0, 0.2, 2.2])]).windows([5]).poses[0, :, 0, 2]
    assert np.flatnonzero(known).tolist() == [13, 14, 24]


def test_only_the_torso_is_believed_outside_the_picture():
    known = poses_of(frame(0, person(0, 0.6)))[0, :17, 2]
    assert np.flatnonzero(known).tolist() == [5, 6, 7, 8, 11, 12]
