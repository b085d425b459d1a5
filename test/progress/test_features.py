import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from action_understanding.progress.features import FRAME, pose_inputs, posture, with_depth
from action_understanding.progress.sampling import Sampler
from action_understanding.records import Tubes

from ..stick_figures import figure


def inputs(x, y, size):
    postures = [
        posture(
            with_depth(figure(x=x + step * size, y=y, lift=step, size=size)),
            with_depth(figure(x=x + 3 * size, y=y, facing=-1, size=size)),
        )
        for step in (0.4, 0.3)
    ]
    return pose_inputs(*postures, np.array(0.1))


@given(st.floats(0, 2000), st.floats(0, 1000), st.floats(15, 400))
def test_place_in_the_picture_and_resolution_change_nothing(x, y, size):
    np.testing.assert_allclose(inputs(x, y, size), inputs(100, 100, 50), atol=2e-3)


def test_a_pose_that_was_not_measured_gives_finite_features():
    assert np.isfinite(posture(np.zeros((17, 4)), np.zeros((17, 4)))[FRAME:]).all()


def test_the_partner_is_the_one_at_the_same_depth_not_the_nearest_in_the_picture():
    actors = (figure(1, 200, 200), figure(2, 380, 200, facing=-1), figure(3, 250, 310))
    first, second, _ = Sampler().update(Tubes(0, 640, 480, actors))
    assert (first.partner.actor_id, second.partner.actor_id) == (2, 1)


def test_someone_far_off_is_no_partner():
    samples = Sampler().update(Tubes(0, 2000, 480, (figure(1, 100), figure(2, 1500))))
    assert [sample.partner for sample in samples] == [None, None]
