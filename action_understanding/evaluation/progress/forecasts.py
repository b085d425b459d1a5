"""Scores of when events were expected, and when they fired."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from action_understanding.evaluation.progress.matching import Row
from action_understanding.evaluation.statistics import (
    Figure,
    pooled,
)

FORECAST_LEADS = (0.2, 0.8)
LEAD_TIMES = (0.2, 0.4, 0.6, 0.8, 1.0, 1.5, 2.0)
LEAD_TOLERANCE = 0.1

EVENT_METRICS: dict[str, Callable[..., Any]] = {
    "forecast_error": np.median,
    "forecast_error_1s": np.median,
    "told_forecast_error": np.median,
    "told_forecast_error_1s": np.median,
    "clock_forecast_error": np.median,
    "interval_coverage": np.mean,
    "interval_width": np.median,
    "punctual_offset": np.mean,
    "firing_error": np.median,
}


@dataclass(frozen=True)
class EventScores:
    """Of one event, or of all. docs/evaluation.md describes the figures."""

    forecast_error: Figure
    forecast_error_1s: Figure
    told_forecast_error: Figure
    told_forecast_error_1s: Figure
    clock_forecast_error: Figure
    interval_coverage: Figure
    interval_width: Figure
    punctual_offset: Figure
    firing_error: Figure


@dataclass(frozen=True)
class LeadScores:
    """Of the forecasts that were made `lead` seconds before an event."""

    lead: float
    error: Figure
    clock: Figure
    forecast_made: Figure


def score_events(rows: Sequence[Row], only: str | None) -> EventScores:
    """Score one event or, pooled, all after `start`."""
    columns: dict[str, list[list[float]]] = defaultdict(list)
    for row in rows:
        values: dict[str, list[float]] = defaultdict(list)
        first = row.takes[0]
        for k, name in enumerate(first.action.events[1:]):
            if only not in (None, name) or not first.foreseeable[k]:
                continue
            moment = first.times[k + 1]
            lead = moment - first.stamps
            near = (lead >= FORECAST_LEADS[0]) & (lead <= FORECAST_LEADS[1])
            clock = first.times[0] + sum(first.action.durations[: k + 1])
            for take in row.takes:
                earliest, expected, latest = take.forecasts[:, k].T
                error = np.nan_to_num(np.abs(expected - lead), nan=np.inf)
                made = (lead > 0) & ~np.isnan(expected)
                values["forecast_error"] += error[near].tolist()
                values["forecast_error_1s"] += error[np.abs(lead - 1) <= 0.1].tolist()
                told = np.abs(take.given[0.0].times[:, k, 1] - lead)
                told = np.nan_to_num(told, nan=np.inf)
                values["told_forecast_error"] += told[near].tolist()
                values["told_forecast_error_1s"] += told[np.abs(lead - 1) <= 0.1].tolist()
                values["clock_forecast_error"] += np.abs(
                    np.maximum(clock, first.stamps[near]) - moment
                ).tolist()
                values["interval_coverage"] += ((earliest <= lead) & (lead <= latest))[
                    made
                ].tolist()
                values["interval_width"] += (latest - earliest)[made].tolist()
                if name != "end":
                    # Equation 5: the frame whose progress is nearest the event's. It looks ahead.
                    nearest = np.abs(take.given[0.0].progress - take.action.boundaries[k + 1])
                    if not np.isnan(nearest).any():
                        values["punctual_offset"].append(abs(lead[nearest.argmin()]))
                    fired = {m.actor_id: m.events.get(name, math.inf) for m in row.matches}
                    values["firing_error"].append(abs(fired.get(take.actor_id, math.inf) - moment))
        for metric in EVENT_METRICS:
            columns[metric].append(values[metric])
    groups = [row.group for row in rows]
    return EventScores(
        **{name: pooled(groups, columns[name], f) for name, f in EVENT_METRICS.items()}
    )


def forecast_at(rows: Sequence[Row], lead: float) -> LeadScores:
    """Score the forecasts made `lead` seconds before any event, from the action's start on."""
    errors, clock_errors = [], []
    for row in rows:
        first = row.takes[0]
        leads = first.times[1:] - first.stamps[:, None]
        near = (np.abs(leads - lead) <= LEAD_TOLERANCE) & first.foreseeable
        clock = first.times[0] + np.cumsum(first.action.durations) - first.stamps[:, None]
        made = np.hstack([(take.forecasts[..., 1] - leads)[near] for take in row.takes])
        errors.append(np.where(np.isnan(made), np.inf, np.abs(made)))
        clock_errors.append(np.tile(np.abs(np.maximum(clock, 0) - leads)[near], len(row.takes)))
    groups = [row.group for row in rows]
    return LeadScores(
        lead,
        pooled(groups, errors, np.median),
        pooled(groups, clock_errors, np.median),
        pooled(groups, [np.isfinite(each) for each in errors]),
    )
