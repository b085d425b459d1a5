import numpy as np
import torch
from torch.nn.functional import adaptive_max_pool2d

from action_understanding.tubes.measuring.appearance import max_pool

CELLS = np.random.default_rng(0).normal(size=(6, 8, 5))


def reference(cells, level):
    pooled = adaptive_max_pool2d(torch.tensor(cells).permute(2, 0, 1), level)
    return pooled.permute(1, 2, 0).flatten().tolist()


def test_the_pyramid_matches_torchs_adaptive_pooling():
    pooled = max_pool(CELLS, np.array([0.0, 0, 1, 1]), (1, 2, 4))
    assert pooled.tolist() == reference(CELLS, 1) + reference(CELLS, 2) + reference(CELLS, 4)


def test_a_region_pools_only_its_own_cells():
    pooled = max_pool(CELLS, np.array([0.25, 0.5, 0.75, 1]), (2,))
    assert pooled.tolist() == reference(CELLS[3:, 2:6], 2)


def test_a_box_without_area_still_pools_a_cell():
    assert max_pool(CELLS, np.ones(4), (1,)).tolist() == CELLS[-1, -1].tolist()
