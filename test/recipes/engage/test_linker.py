import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from action_understanding.boxes import iou
from recipes.engage.linker import Linker


def person(x):
    return [x, 100, x + 60, 300]


def test_overlap_is_shared_area_over_joint_area():
    assert iou(np.array([0.0, 0, 2, 2]), np.array([1.0, 1, 3, 3])) == 1 / 7


@given(st.sampled_from([10, 15, 30]), st.floats(80, 250))
def test_two_people_keep_their_ids_through_a_crossing(rate, speed):
    linker = Linker(occlusion_time=2)
    for stamp in np.arange(-1.5, 1.5, 1 / rate):
        boxes = [person(300 + speed * stamp), person(300 - speed * stamp)]
        if abs(speed * stamp) < 15:  # The second is hidden behind the first.
            linker.link(stamp, np.array(boxes[:1]))
            continue
        ids = linker.link(stamp, np.array(boxes))
    assert ids == [1, 2]


def test_an_id_outlasts_a_short_absence_and_is_never_given_again():
    linker, box = Linker(occlusion_time=2), np.array([person(100.0)])
    assert [linker.link(stamp, box) for stamp in (0, 1.5, 4)] == [[1], [1], [2]]
    assert linker.link(4.1, np.array([person(500.0)])) == [3]
