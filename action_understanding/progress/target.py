"""Whom an actor addresses: the robot, their partner, or nobody."""

from __future__ import annotations

import numpy as np

from action_understanding.progress.features import FRAME
from action_understanding.progress.perceptron import perceive, shipped_weights
from action_understanding.records import Floats

ROBOT, PARTNER, NO_ONE = range(3)
"""The places in what `targets_of` returns."""


def target_inputs(postures: Floats, nearness: Floats) -> Floats:
    """Return the network's inputs, given postures (..., width) and each sample's nearness."""
    near = np.log(np.maximum(nearness, 0.01))[..., None]
    inputs = np.concatenate([postures[..., FRAME:].clip(-4, 4), near], axis=-1)
    return np.asarray(np.nan_to_num(inputs))


def targets_of(postures: Floats, nearness: Floats) -> Floats:
    """Return (..., 3): how likely an action in each posture is aimed at each of the three."""
    logits = perceive(shipped_weights("target"), target_inputs(postures, nearness))
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))
