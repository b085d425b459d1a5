import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from action_understanding.evaluation.statistics import assign_folds, bootstrap_interval


def test_groups_are_dealt_out_in_natural_order():
    assert assign_folds(["seq10", "seq2", "seq1", "seq2"], 2) == {"seq1": 0, "seq2": 1, "seq10": 0}


@given(st.lists(st.text(max_size=4), min_size=1), st.integers(1, 5))
def test_folds_do_not_depend_on_the_order_of_rows(groups, count):
    assert assign_folds(groups, count) == assign_folds(groups[::-1], count)


def test_the_interval_of_a_mean_is_that_of_its_groups_not_of_its_items():
    # 100 groups of 50 equal items: the standard error is 1 / sqrt(100), not 1 / sqrt(5000).
    values = np.repeat([-1.0, 1.0] * 50, 50)
    groups = np.repeat(np.arange(100), 50).astype(str)
    interval = bootstrap_interval(groups, lambda items: values[items].mean())
    np.testing.assert_allclose(interval, [-0.196, 0.196], atol=0.04)


def test_one_group_has_no_interval():
    assert bootstrap_interval(["a", "a"], len) is None
