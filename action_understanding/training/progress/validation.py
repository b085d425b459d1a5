"""Scores and calibrates a freshly trained progress model on groups that its members left out."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from action_understanding.evaluation.progress.replay import Take, replay
from action_understanding.evaluation.progress.scores import ProgressScores, score_progress
from action_understanding.evaluation.statistics import for_json
from action_understanding.progress import ProgressModel, ProgressStage
from action_understanding.progress.model import Calibration
from action_understanding.progress.network import QUANTILES, TIME_SCALE
from action_understanding.settings import ALL, ProgressSettings
from action_understanding.training.progress.decoding import fit_decoding, hear

if TYPE_CHECKING:
    from action_understanding.data.recordings import Recording
    from action_understanding.training.progress.ensemble import Trained

NOTED = ("actions", "found", "false", "mse", "late_mse")
"""The scores that the model file keeps."""

FACTOR_LIMITS = (1.0, 5.0)
"""A handful of validation rows must not make the intervals narrower, or useless."""


def validate(
    trained: Trained, recordings: Sequence[Recording], kept: Collection[str] = ()
) -> tuple[ProgressModel, ProgressScores | None]:
    """Return the calibrated model and its members' scores, which are None if no group was spared.

    A member alone is a little worse than the ensemble, so both err on the cautious side. The
    decoding of the actions that are `kept` from an older model stays as it is.
    """
    unseen = [(m, [r for r in recordings if r.group in groups]) for m, groups in trained.held_out]
    model = trained.model
    if heard := [each for member, own in unseen for each in hear(member, own)]:
        model = replace(model, decoding=fit_decoding(heard, model.actions, model.decoding, kept))
    stages = [
        ProgressStage(ProgressSettings(actions=(ALL,)), replace(member, decoding=model.decoding))
        for member, _ in unseen
    ]
    replays = [
        replay(r, stage) for stage, (_, own) in zip(stages, unseen, strict=True) for r in own
    ]
    takes = [take for each in replays for take in each.takes]
    if not takes:
        return trained.model, None
    scores = score_progress(replays)
    summary = {name: for_json(getattr(scores, name)) for name in NOTED}
    notes = {**trained.model.notes, "validation": summary}
    return replace(model, calibration=calibrate(takes), notes=notes), scores


def calibrate(takes: Sequence[Take]) -> Calibration:
    """Return the factors at which intervals hold their share and the spread is the error's."""
    needed, deviations = [], []
    for take in takes:
        run = take.given[0.0]
        outcome = np.arcsinh((take.times[1:] - take.stamps[:, None]) / TIME_SCALE)
        low, middle, high = np.arcsinh(run.times / TIME_SCALE).transpose(2, 0, 1)
        half_width = np.where(outcome > middle, high - middle, middle - low)
        factors = np.abs(outcome - middle) / np.maximum(half_width, 1e-3)
        needed += factors[(outcome > 0) & ~np.isnan(middle) & take.foreseeable].tolist()
        seen = ~np.isnan(middle[:, 0])
        deviations += ((run.progress - take.truth) / run.spread)[seen].tolist()
    if not needed:
        return Calibration()
    interval = np.quantile(needed, QUANTILES[-1] - QUANTILES[0])
    spread = np.sqrt(np.mean(np.square(deviations)))
    return Calibration(*np.clip([interval, spread], *FACTOR_LIMITS).tolist())
