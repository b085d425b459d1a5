"""The report: one page with no script and no outside asset."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from action_understanding.data.labels import Label
from action_understanding.evaluation.examination import Findings
from action_understanding.evaluation.progress.errors import online_error
from action_understanding.evaluation.progress.matching import match_announcements
from action_understanding.evaluation.report import charts
from action_understanding.evaluation.report.charts import Chart, Timeline, chart
from action_understanding.evaluation.report.headline import (
    cell,
    intent_table,
    models_of,
    progress_table,
)

WORST_CASES = 10
OPEN_TIMELINES = 12


@dataclass(frozen=True)
class Case:
    """One row: its source's index, and each model's published MSE and whether it found it."""

    source: int
    label: Label
    results: dict[int, tuple[float, bool]]


def render_report(metrics: Mapping[str, Any], sources: Sequence[Findings]) -> str:
    """Return the page for the figures, and for the findings of the sources that they list."""
    pages = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    models = models_of(metrics)
    cases, false_starts = _cases(sources)
    worst = sorted((c for c in cases if 0 in c.results), key=lambda c: -c.results[0][0])
    return pages.get_template("report.html").render(
        metrics=metrics,
        models=models,
        progress=progress_table(metrics),
        intent=intent_table(metrics),
        actions=sorted({name for model in models for name in model["by_action"]}),
        charts=_charts(models),
        plot=charts,
        cell=cell,
        worst=worst[:WORST_CASES],
        false_starts=sorted(false_starts, key=lambda f: f[1].start - f[1].end)[:WORST_CASES],
        timelines=map(Timeline, sources),
        unfolded={*range(OPEN_TIMELINES), *(case.source for case in worst[:WORST_CASES])},
    )


def _cases(sources: Sequence[Findings]) -> tuple[list[Case], list[tuple[int, Any]]]:
    """Return every scored row, and the first model's false starts with their sources."""
    cases: dict[int, Case] = {}
    false_starts = []
    for index, source in enumerate(sources):
        for model, found in enumerate(source.progress):
            rows, false = match_announcements(found.replay)
            false_starts += [(index, announcement) for announcement in false if model == 0]
            for row in rows:
                label = row.takes[0].label
                error = float(np.mean([online_error(take) for take in row.takes]))
                case = cases.setdefault(label.row, Case(index, label, {}))
                case.results[model] = error, bool(row.matches)
    return list(cases.values()), false_starts


def _charts(models: Sequence[Mapping[str, Any]]) -> dict[str, Chart | None]:
    named = [(model["model"], f"model{index}", model) for index, model in enumerate(models)]
    first = models[0]
    baselines = [(name, name, first["baselines"][name]) for name in ("clock", "constant")]
    bins: dict[float, str] = dict(enumerate(first["mse_by_progress"]))
    leads = [entry["lead"] for entry in first["forecast_by_lead"]]

    def by_progress(key: str, columns: Sequence[tuple[str, str, Any]]) -> Chart | None:
        lines = [
            (name, style, list(column.get(key, column["mse_by_progress"]).values()))
            for name, style, column in columns
        ]
        return chart("Labelled progress", "MSE", bins, list(bins), lines)

    def by_lead(model: Mapping[str, Any], key: str) -> list[Any]:
        return [entry[key] for entry in model["forecast_by_lead"]]

    lead_ticks = {step / 5: f"{step / 5:g}" for step in range(1, 11)}
    errors = [(name, style, by_lead(model, "error")) for name, style, model in named]
    return {
        "given": None if "latency" in first else by_progress("mse_by_progress", named + baselines),
        "online": by_progress("online_mse_by_progress", named + baselines[1:]),
        "forecast": chart(
            "Seconds before the event",
            "Median error (s)",
            lead_ticks,
            leads,
            [*errors, ("clock", "clock", by_lead(first, "clock"))],
        ),
        "made": chart(
            "Seconds before the event",
            "Share of frames",
            lead_ticks,
            leads,
            [(name, style, by_lead(model, "forecast_made")) for name, style, model in named],
        ),
        "mapp": chart(
            "Margin",
            "mAPP",
            {step / 5: f"{step / 5:g}" for step in range(6)},
            list(map(float, first["mapp_by_margin"])),
            [
                (name, style, [{"value": value} for value in column["mapp_by_margin"].values()])
                for name, style, column in named + baselines
            ],
        ),
    }
