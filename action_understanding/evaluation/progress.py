"""The progress metrics, from replays. A missed action counts against every one of them."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from action_understanding.evaluation.replay import LATE_STARTS, Announcement, Replay, Take
from action_understanding.evaluation.statistics import bootstrap_interval
from action_understanding.records import Floats
from action_understanding.tubes.linking import assign

FOUND_IOU = 0.3
FORECAST_LEADS = (0.2, 0.8)
INTERVALS = 5
LEAD_TIMES = (0.2, 0.4, 0.6, 0.8, 1.0, 1.5, 2.0)
LEAD_TOLERANCE = 0.1

type Figure = dict[str, Any]
"""`value` and its 95% `interval` over groups. Each is None where it is undefined or infinite."""


@dataclass(frozen=True)
class Row:
    """One labelled action: each actor's take, and the announcements that match them."""

    group: str
    takes: list[Take]
    matches: list[Announcement]

    @property
    def action(self) -> str:
        """The labelled action's name."""
        return self.takes[0].action.name


def score_progress(replays: Sequence[Replay]) -> dict[str, Any]:
    """Return every figure, ready for JSON."""
    matched = [match_announcements(replay) for replay in replays]
    rows = [row for found, _ in matched for row in found]
    false = [announcement for _, others in matched for announcement in others]
    minutes = sum(replay.recording.tubes[-1].stamp for replay in replays) / 60
    found = [row for row in rows if row.matches]
    delays = [min(m.start for m in row.matches) - row.takes[0].label.start for row in found]
    return {
        "actions": len(rows),
        "minutes": minutes,
        "mse": _class_mean(rows, _whole_error),
        "late_mse": _class_mean(rows, _late_error),
        "online_mse": _class_mean(rows, online_error),
        "baselines": {
            "clock": {
                "mse": _class_mean(rows, lambda take: _clock_error(take, 0)),
                "late_mse": _class_mean(
                    rows, lambda t: np.hstack([_clock_error(t, m) for m in LATE_STARTS])
                ),
            },
            "constant": {"mse": _class_mean(rows, lambda take: (0.5 - take.truth) ** 2)},
            # The expected squared error of a uniform guess.
            "random": {"mse": _class_mean(rows, lambda take: (0.5 - take.truth) ** 2 + 1 / 12)},
        },
        "class_right_at_half": _figure(rows, [_right_at_half(row) for row in rows], np.mean),
        "found": len(found),
        "false": len(false),
        "recall": _figure(rows, [bool(row.matches) for row in rows], np.mean),
        "precision": len(found) / (len(found) + len(false)) if found or false else None,
        "missed_per_minute": (len(rows) - len(found)) / minutes if minutes else None,
        "false_per_minute": len(false) / minutes if minutes else None,
        "false_by_action": dict(sorted(Counter(a.action for a in false).items())),
        "start_delay": _figure(found, delays, np.median),
        "by_action": {
            name: _score_action([row for row in rows if row.action == name])
            for name in sorted({row.action for row in rows})
        },
        "mse_by_telicity": _mse_by_telicity(rows),
        "mse_by_progress": _mse_by_progress(rows),
        **_score_events(rows, None),
    }


def match_announcements(replay: Replay) -> tuple[list[Row], list[Announcement]]:
    """Pair takes with announcements one to one, and return the rows and the false starts."""
    overlap = np.zeros((len(replay.takes), len(replay.announcements)))
    by_kind = defaultdict(list)
    for column, announcement in enumerate(replay.announcements):
        by_kind[announcement.actor_id, announcement.action].append((column, announcement))
    for index, take in enumerate(replay.takes):
        for column, said in by_kind[take.actor_id, take.action.name]:
            starts, ends = (said.start, take.label.start), (said.end, take.label.end)
            overlap[index, column] = (min(ends) - max(starts)) / (max(ends) - min(starts))
    pairs = assign(1 - overlap, 1 - FOUND_IOU + 1e-9)
    rows: dict[int, Row] = {}
    for index, take in enumerate(replay.takes):
        row = rows.setdefault(id(take.label), Row(replay.recording.group, [], []))
        row.takes.append(take)
        if index in pairs:
            row.matches.append(replay.announcements[pairs[index]])
    used = set(pairs.values())
    return list(rows.values()), [a for i, a in enumerate(replay.announcements) if i not in used]


def _figure(rows: Sequence[Row], values: Sequence[Any], statistic: Callable[..., Any]) -> Figure:
    """Return a statistic of the rows' values, each a number or an array to be pooled."""
    arrays = [np.atleast_1d(value).astype(float) for value in values]

    def compute(indices: Any) -> float:
        pooled = np.concatenate([np.empty(0), *(arrays[i] for i in indices)])
        return float(statistic(pooled)) if len(pooled) else math.nan

    return _with_interval(rows, compute)


def _with_interval(rows: Sequence[Row], compute: Callable[[Any], float]) -> Figure:
    value = compute(np.arange(len(rows)))
    interval = bootstrap_interval([row.group for row in rows], compute, 200)
    return {
        "value": value if math.isfinite(value) else None,
        "interval": list(interval) if interval and np.isfinite(interval).all() else None,
    }


def _class_mean(rows: Sequence[Row], errors: Callable[[Take], Floats]) -> Figure:
    """Return the mean over each class's frames, averaged over classes as in the paper."""
    classes = np.unique([row.action for row in rows], return_inverse=True)[1]
    per_row = [np.mean([errors(take) for take in row.takes], axis=0) for row in rows]
    sums, counts = np.array([e.sum() for e in per_row]), np.array([len(e) for e in per_row])

    def compute(indices: Any) -> float:
        if not len(indices):
            return math.nan
        total, frames = (np.bincount(classes[indices], v[indices]) for v in (sums, counts))
        return float(np.mean(total[frames > 0] / frames[frames > 0]))

    return _with_interval(rows, compute)


def given_error(take: Take, missed: float) -> Floats:
    """Return each frame's squared error after a fresh start, `missed` of the way through."""
    run = take.given[missed]
    return (run.progress - take.truth[run.first :]) ** 2


def _whole_error(take: Take) -> Floats:
    return given_error(take, 0.0)


def _late_error(take: Take) -> Floats:
    return np.hstack([given_error(take, missed) for missed in LATE_STARTS])


def _clock_error(take: Take, missed: float) -> Floats:
    """The paper's expected length: time since first seen, on the true class's prototype."""
    first = take.given[missed].first
    elapsed = take.stamps[first:] - (take.stamps[first] if first else take.label.start)
    guess = take.action.progress(np.cumsum([0, *take.action.durations]), elapsed)
    return (guess - take.truth[first:]) ** 2


def _right_at_half(row: Row) -> bool:
    votes: Counter[str] = Counter()
    for take in row.takes:
        votes.update(take.halfway)
    return bool(votes) and votes.most_common(1)[0][0] == row.action


def _score_action(rows: Sequence[Row]) -> dict[str, Any]:
    events = sorted((row.takes[0].action.events for row in rows), key=len, reverse=True)
    names = dict.fromkeys(name for chain in events for name in chain[1:])
    return {
        "actions": len(rows),
        "found": sum(bool(row.matches) for row in rows),
        "mse": _class_mean(rows, _whole_error),
        "late_mse": _class_mean(rows, _late_error),
        "events": {name: _score_events(rows, name) for name in names},
    }


def _score_events(rows: Sequence[Row], only: str | None) -> dict[str, Figure]:
    """Score one event or, pooled, all after `start`."""
    columns: dict[str, list[list[float]]] = defaultdict(list)
    for row in rows:
        values: dict[str, list[float]] = defaultdict(list)
        first = row.takes[0]
        for k, name in enumerate(first.action.events[1:]):
            if only not in (None, name):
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
    return {
        metric: _figure(rows, columns[metric], statistic)
        for metric, statistic in EVENT_METRICS.items()
    }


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


def _pooled_mse(rows: Sequence[Row], select: Callable[[Take], Any]) -> Figure:
    errors = [np.hstack([_whole_error(t)[select(t)] for t in row.takes]) for row in rows]
    return _figure(rows, errors, np.mean)


def _mse_by_telicity(rows: Sequence[Row]) -> dict[str, Figure]:
    def in_telic_phase(take: Take) -> Any:
        phase = np.searchsorted(take.times[1:-1], take.stamps, side="right")
        return np.array([p.telic for p in take.action.phases])[phase]

    return {
        "telic": _pooled_mse(rows, in_telic_phase),
        "atelic": _pooled_mse(rows, lambda take: ~in_telic_phase(take)),
    }


def _by_progress(rows: Sequence[Row], errors: Callable[[Take], Floats]) -> dict[str, Figure]:
    def within(index: int, take: Take) -> Floats:
        parts = np.minimum(take.truth * INTERVALS, INTERVALS - 1).astype(int)
        return np.asarray(errors(take)[parts == index])

    return {
        f"{index / INTERVALS:.1f}-{(index + 1) / INTERVALS:.1f}": _figure(
            rows, [np.hstack([within(index, take) for take in row.takes]) for row in rows], np.mean
        )
        for index in range(INTERVALS)
    }


def _mse_by_progress(rows: Sequence[Row]) -> dict[str, Figure]:
    return _by_progress(rows, _whole_error)


def online_error(take: Take) -> Floats:
    """Return each frame's squared error in what was published."""
    return (take.reported - take.truth) ** 2


def score_in_detail(replays: Sequence[Replay]) -> dict[str, Any]:
    """Return `score_progress`, with the breakdowns that a report shows."""
    scores = score_progress(replays)
    rows = [row for replay in replays for row in match_announcements(replay)[0]]
    clock, constant = scores["baselines"]["clock"], scores["baselines"]["constant"]
    clock["mse_by_progress"] = _by_progress(rows, lambda take: _clock_error(take, 0))
    constant["mse_by_progress"] = _by_progress(rows, lambda take: (0.5 - take.truth) ** 2)
    constant["late_mse"] = _class_mean(
        rows, lambda t: np.hstack([(0.5 - t.truth[t.given[m].first :]) ** 2 for m in LATE_STARTS])
    )
    for name, figures in scores["by_action"].items():
        own = [row for row in rows if row.action == name]
        figures["online_mse"] = _class_mean(own, online_error)
        figures["clock_mse"] = _class_mean(own, lambda take: _clock_error(take, 0))
        figures["constant_mse"] = _class_mean(own, lambda take: (0.5 - take.truth) ** 2)
    return scores | {
        "online_mse_by_progress": _by_progress(rows, online_error),
        "partial_tubes": [
            _partial_tube(rows, start, end)
            for start in (0.0, *LATE_STARTS)
            for end in (0.25, 0.5, 0.75, 1.0)
            if end > start
        ],
        "forecast_by_lead": [_forecast_at(rows, lead) for lead in LEAD_TIMES],
    }


def _partial_tube(rows: Sequence[Row], start: float, end: float) -> dict[str, Any]:
    """Figure 8. The model is causal, so a tube that ends early is the beginning of a longer one."""

    def cut(errors: Callable[[Take], Floats]) -> Figure:
        def part(take: Take) -> Floats:
            return errors(take)[: math.ceil(end * len(take.stamps)) - take.given[start].first]

        return _class_mean(rows, part)

    return {
        "from": start,
        "to": end,
        "mse": cut(lambda take: given_error(take, start)),
        "clock": cut(lambda take: _clock_error(take, start)),
        "constant": cut(lambda take: (0.5 - take.truth[take.given[start].first :]) ** 2),
    }


def _forecast_at(rows: Sequence[Row], lead: float) -> dict[str, Any]:
    """Score the forecasts made `lead` seconds before any event, from the action's start on."""
    errors, clock_errors = [], []
    for row in rows:
        first = row.takes[0]
        leads = first.times[1:] - first.stamps[:, None]
        near = np.abs(leads - lead) <= LEAD_TOLERANCE
        clock = first.times[0] + np.cumsum(first.action.durations) - first.stamps[:, None]
        made = np.hstack([(take.forecasts[..., 1] - leads)[near] for take in row.takes])
        errors.append(np.where(np.isnan(made), np.inf, np.abs(made)))
        clock_errors.append(np.tile(np.abs(np.maximum(clock, 0) - leads)[near], len(row.takes)))
    return {
        "lead": lead,
        "error": _figure(rows, errors, np.median),
        "clock": _figure(rows, clock_errors, np.median),
        "forecast_made": _figure(rows, [np.isfinite(each) for each in errors], np.mean),
    }
