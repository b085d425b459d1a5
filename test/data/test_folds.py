from hypothesis import given
from hypothesis import strategies as st

from action_understanding.data.folds import assign_folds


def test_groups_are_dealt_out_in_natural_order():
    assert assign_folds(["seq10", "seq2", "seq1", "seq2"], 2) == {"seq1": 0, "seq2": 1, "seq10": 0}


@given(st.lists(st.text(max_size=4), min_size=1), st.integers(1, 5))
def test_folds_do_not_depend_on_the_order_of_rows(groups, count):
    assert assign_folds(groups, count) == assign_folds(groups[::-1], count)
