"""Splits that never cut through a group."""

from __future__ import annotations

import re
from collections.abc import Iterable


def assign_folds(groups: Iterable[str], count: int) -> dict[str, int]:
    """Deal the groups out to `count` folds in natural order, so `seq2` comes before `seq10`."""

    def natural(name: str) -> list[str]:
        return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]

    ordered = sorted(sorted(set(groups)), key=natural)
    return {group: index % count for index, group in enumerate(ordered)}
