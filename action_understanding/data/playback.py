"""Prolongs the idle ends of trimmed clips, so that a clock earns nothing on them."""

from __future__ import annotations

import numpy as np

from action_understanding.records import Floats

SHORTEST_MARGIN = 0.12
"""Seconds of idling that are enough to be played to and fro."""


def bounce(seconds: Floats, length: float) -> Floats:
    """Return where playback is after running back and forth over a stretch of `length`."""
    return np.asarray(length - np.abs(seconds % (2 * length) - length))
