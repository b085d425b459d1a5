import numpy as np

from action_understanding.evaluation.statistics import Figure, over_groups


def test_the_interval_of_a_mean_is_that_of_its_groups_not_of_its_items():
    # 100 groups of 50 equal items: the standard error is 1 / sqrt(100), not 1 / sqrt(5000).
    values = np.repeat([-1.0, 1.0] * 50, 50)
    groups = np.repeat(np.arange(100), 50).astype(str)
    interval = over_groups(groups, lambda items: values[items].mean(), 500).interval
    np.testing.assert_allclose(interval, [-0.196, 0.196], atol=0.04)


def test_one_group_has_no_interval():
    assert over_groups(["a", "a"], len) == Figure(2, None)
