"""One-to-one matching under a limit."""

from __future__ import annotations

import numpy as np
from scipy.optimize import linear_sum_assignment

from action_understanding.records import Floats


def assign(cost: Floats, limit: float) -> dict[int, int]:
    """Pair rows with columns at the least total cost, leaving out pairs at or over `limit`."""
    rows, columns = linear_sum_assignment(np.minimum(cost, limit))
    return {int(r): int(c) for r, c in zip(rows, columns, strict=True) if cost[r, c] < limit}
