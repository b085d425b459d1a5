"""Scores and calibrates a freshly trained progress model on groups that its members left out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from action_understanding.evaluation.progress.replay import Take, replay
from action_understanding.evaluation.progress.scores import ProgressScores, score_progress
from action_understanding.evaluation.statistics import for_json
from action_understanding.progress import ProgressModel, ProgressStage
from action_understanding.progress.model import Calibration
from action_understanding.progress.network import QUANTILES, TIME_SCALE

if TYPE_CHECKING:
    from action_understanding.data.recordings import Recording
    from action_understanding.training.progress.ensemble import Trained

NOTED = ("actions", "found", "false", "mse", "late_mse")
"""The scores that the model file keeps."""

FACTOR_LIMITS = (1.0, 5.0)
"""A handful of validation rows must not make the intervals narrower, or useless."""


def validate(
    trained: Trained, recordings: Sequence[Recording]
) -> tuple[ProgressModel, ProgressScores | None]:
    """Return the calibrated model and its members' scores, which are None if no group was spared.

    A member alone is a little worse than the ensemble, so both err on the cautious side.
    """
    replays = [
        replay(recording, ProgressStage(model=member))
        for member, groups in trained.held_out
        for recording in recordings
        if recording.group in groups
    ]
    takes = [take for each in replays for take in each.takes]
    if not takes:
        return trained.model, None
    scores = score_progress(replays)
    summary = {name: for_json(getattr(scores, name)) for name in NOTED}
    notes = {**trained.model.notes, "validation": summary}
    return replace(trained.model, calibration=calibrate(takes), notes=notes), scores


def calibrate(takes: Sequence[Take]) -> Calibration:
    """Return the factors at which intervals hold their share and the spread is the error's."""
    needed, deviations = [], []
    for take in takes:
        run = take.given[0.0]
        outcome = np.arcsinh((take.times[1:] - take.stamps[:, None]) / TIME_SCALE)
        low, middle, high = np.arcsinh(run.times / TIME_SCALE).transpose(2, 0, 1)
        half_width = np.where(outcome > middle, high - middle, middle - low)
        factors = np.abs(outcome - middle) / np.maximum(half_width, 1e-3)
        needed += factors[(outcome > 0) & ~np.isnan(middle)].tolist()
        seen = ~np.isnan(middle[:, 0])
        deviations += ((run.progress - take.truth) / run.spread)[seen].tolist()
    if not needed:
        return Calibration()
    interval = np.quantile(needed, QUANTILES[-1] - QUANTILES[0])
    spread = np.sqrt(np.mean(np.square(deviations)))
    return Calibration(*np.clip([interval, spread], *FACTOR_LIMITS).tolist())
