"""The figures that are shown first, in the terminal and in the report."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

NOTHING = "\N{EN DASH}"


@dataclass(frozen=True)
class Measure:
    """A row of a table. `key` is its name in `metrics.json`, and `layout` formats its numbers."""

    key: str
    title: str
    layout: str
    better: str = ""


@dataclass(frozen=True)
class Line:
    """A measure's value and interval, as text, in each column."""

    measure: Measure
    cells: list[tuple[str, str]]


@dataclass(frozen=True)
class Table:
    """The models' columns come first, then the baselines'."""

    columns: list[str]
    lines: list[Line]


PROGRESS = (
    Measure("recall", "Actions found", ".0%", "higher"),
    Measure("precision", "Starts that were right", ".0%", "higher"),
    Measure("missed_per_minute", "Missed actions a minute", ".2f", "lower"),
    Measure("false_per_minute", "False starts a minute", ".2f", "lower"),
    Measure("start_delay", "Delay to first detection (s)", ".2f", "lower"),
    Measure("class_right_at_half", "Class right at halfway", ".0%", "higher"),
    Measure("mse", "Progress MSE, start given", ".4f", "lower"),
    Measure("late_mse", "Progress MSE, late start", ".4f", "lower"),
    Measure("online_mse", "Progress MSE, as published", ".4f", "lower"),
    Measure("mapp", "mAPP at margin 0.1", ".3f", "higher"),
    Measure("frame_ap", "Frame AP (mAPP at margin 1)", ".3f", "higher"),
    Measure("forecast_error", "Forecast error, 0.2 to 0.8 s ahead (s)", ".3f", "lower"),
    Measure("interval_coverage", "Forecast interval coverage", ".0%", "near 80%"),
    Measure("interval_width", "Forecast interval width (s)", ".2f", "lower"),
    Measure("firing_error", "Event firing error (s)", ".3f", "lower"),
    Measure("punctual_offset", "Punctual phase offset (s)", ".3f", "lower"),
    Measure("id_changes_per_action", "Id changes an action", ".2f", "lower"),
)
LIVE = (
    Measure("latency", "Latency, median (s)", ".3f", "lower"),
    Measure("latency_95", "Latency, 95th percentile (s)", ".3f", "lower"),
    Measure("dropped_frames", "Frames without a result", ".1%", "lower"),
)
NEED_THE_MODEL = ("mse", "late_mse", "punctual_offset")
"""These restart the model at a chosen moment, which a recording of its results cannot do."""

INTENT = (
    Measure("auroc", "AUROC", ".3f", "higher"),
    Measure("accuracy", "Accuracy", ".3f", "higher"),
    Measure("precision", "Macro precision", ".3f", "higher"),
    Measure("recall", "Macro recall", ".3f", "higher"),
    Measure("f1", "Macro F1", ".3f", "higher"),
    Measure("ahe", "Average Hidden Effect", ".3f"),
    Measure("ahe_signed", "Average Hidden Effect, signed", ".3f", "higher"),
    Measure("calibration_error", "Calibration error", ".3f", "lower"),
    Measure("warning_time", "Warning before the act (s)", ".2f", "higher"),
    Measure("onset_error", "Onset error (s)", ".1f", "lower"),
    Measure("false_alarms_per_minute", "False alarms a minute", ".2f", "lower"),
)


def cell(figure: Mapping[str, Any] | None, layout: str) -> tuple[str, str]:
    """Return a figure's value and interval as text. Without a figure, both are empty."""
    if figure is None:
        return "", ""
    value, interval = figure["value"], figure.get("interval")
    if value is None:
        return NOTHING, ""
    return format(value, layout), " to ".join(format(end, layout) for end in interval or ())


def models_of(metrics: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Return the figures of each progress model."""
    return [metrics[section] for section in ("progress", "compared") if section in metrics]


def progress_table(metrics: Mapping[str, Any]) -> Table:
    """Return the progress models beside the first one's baselines."""
    models = models_of(metrics)
    first = models[0]
    clock = first["baselines"]["clock"] | {"forecast_error": first["clock_forecast_error"]}
    constant = first["baselines"]["constant"]
    baselines = clock, constant | {"online_mse": constant["mse"]}
    lines = [
        Line(each, [cell(column.get(each.key), each.layout) for column in (*models, *baselines)])
        for each in (*PROGRESS, *LIVE)
        if each.key in first and not ("latency" in first and each.key in NEED_THE_MODEL)
    ]
    return Table([*(model["model"] for model in models), "clock", "constant"], lines)


def intent_table(metrics: Mapping[str, Any]) -> Table:
    """Return the intent model beside chance. Without an act, only false alarms say anything."""
    scores, lines = metrics["intent"], []
    for each in INTENT if scores["acts"] else INTENT[-1:]:
        own = {"value": scores[each.key], "interval": scores["intervals"][each.key]}
        chance = {"value": scores["chance"][each.key]} if each.key in scores["chance"] else None
        lines.append(Line(each, [cell(own, each.layout), cell(chance, each.layout)]))
    return Table([scores["model"], "chance"], lines)


def as_text(table: Table, title: str) -> str:
    """Return a table for the terminal, without its intervals."""
    rows = [[title, *table.columns]]
    rows += [[f"  {line.measure.title}", *(v for v, _ in line.cells)] for line in table.lines]
    widths = [max(8, len(name)) + 2 for name in table.columns]
    text = ("".join([row[0].ljust(40), *map(str.rjust, row[1:], widths)]).rstrip() for row in rows)
    return "\n".join(text).replace(NOTHING, "-")
