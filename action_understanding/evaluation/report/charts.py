"""Lays out the report's charts and timelines in pixels. The template draws them."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from action_understanding.data.labels import Label
from action_understanding.evaluation.examination import Findings
from action_understanding.evaluation.progress.replay import Take
from action_understanding.evaluation.timeline import Curve, Suspicion, thin

PLOT_LEFT, PLOT_RIGHT, PLOT_TOP, PLOT_BOTTOM = 56, 460, 12, 190
TIMELINE_WIDTH = 880
LEAST_PIXELS_A_SECOND = 40
LETTER_PIXELS = 6.3
MOST_PIXELS = 200_000
LANE_GAP_PIXELS = 120
"""Room for an actor's name, before another's turn in the same lane."""

type Tick = tuple[float, str]


@dataclass(frozen=True)
class Series:
    """A line. `style` is its class in the page, and a point is x, y and its interval's ends."""

    name: str
    style: str
    points: list[tuple[float, float, float, float]]


@dataclass(frozen=True)
class Chart:
    """A few series over shared axes."""

    x_title: str
    y_title: str
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    series: list[Series]


def round_step(least: float) -> float:
    """Return the smallest 1, 2 or 5 times a power of ten that is at least `least`."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)


def chart(
    x_title: str,
    y_title: str,
    ticks: Mapping[float, str],
    xs: Sequence[float],
    lines: Iterable[tuple[str, str, Sequence[Mapping[str, Any]]]],
) -> Chart | None:
    """Lay out lines of name, style and a figure for each of `xs`. None if no figure is defined."""
    drawn = [
        (name, style, points)
        for name, style, figures in lines
        if (points := [(x, f) for x, f in zip(xs, figures, strict=False) if f["value"] is not None])
    ]
    if not drawn:
        return None
    every = [figure for *_, points in drawn for _, figure in points]
    highest = max(y for f in every for y in (f["value"], *(f.get("interval") or ()))) or 1
    step = round_step(highest / 5)
    steps = math.ceil(highest / step)

    def across(x: float) -> float:
        return round(
            float(np.interp(x, (min(ticks), max(ticks)), (PLOT_LEFT + 16, PLOT_RIGHT - 16))), 1
        )

    def up(y: float) -> float:
        return round(float(np.interp(y, (0, steps * step), (PLOT_BOTTOM, PLOT_TOP))), 1)

    def point(x: float, figure: Mapping[str, Any]) -> tuple[float, float, float, float]:
        low, high = figure.get("interval") or [figure["value"]] * 2
        return across(x), up(figure["value"]), up(low), up(high)

    return Chart(
        x_title,
        y_title,
        [(across(x), text) for x, text in ticks.items()],
        [(up(index * step), f"{index * step:g}") for index in range(steps + 1)],
        [Series(name, style, [point(*p) for p in points]) for name, style, points in drawn],
    )


@dataclass
class Strand:
    """All that is drawn for one actor, or for a row that picked nobody or has no progress.

    Attributes:
        curves: Each with the index of the model that published it.
    """

    takes: list[Take] = field(default_factory=list)
    acts: list[Label] = field(default_factory=list)
    curves: list[tuple[int, Curve]] = field(default_factory=list)
    suspicions: list[Suspicion] = field(default_factory=list)
    name: str = ""

    @property
    def span(self) -> tuple[float, float]:
        """The first and last moment at which anything is drawn."""
        timed: list[Label | Suspicion] = [
            *(t.label for t in self.takes),
            *self.acts,
            *self.suspicions,
        ]
        times = [time for each in timed for time in (each.start, each.end)]
        times += [time for _, curve in self.curves for time in curve.points[[0, -1], 0]]
        return min(times), max(times)


class Timeline:
    """One source's strands, in as few lanes as keep them apart."""

    def __init__(self, source: Findings) -> None:
        strands = _strands(source)
        spans = [strand.span for strand in strands]
        self._first = min([0.0, *(start for start, _ in spans)])
        last = max([source.seconds, self._first + 0.1, *(end for _, end in spans)])
        seconds = last - self._first
        self.width = round(min(max(TIMELINE_WIDTH, seconds * LEAST_PIXELS_A_SECOND), MOST_PIXELS))
        self._scale = self.width / seconds
        step = round_step(60 / self._scale)
        moments = np.arange(math.ceil(self._first / step), last // step + 1) * step
        self.ticks = [(self.x(moment), f"{moment + 0:g} s") for moment in moments]
        self.lanes: list[list[Strand]] = []
        ends: list[float] = []
        for (start, end), strand in sorted(zip(spans, strands, strict=True), key=lambda p: p[0][0]):
            lane = next((i for i, taken in enumerate(ends) if taken <= self.x(start)), len(ends))
            if lane == len(ends):
                self.lanes.append([])
                ends.append(0)
            self.lanes[lane].append(strand)
            ends[lane] = self.x(end) + LANE_GAP_PIXELS

    def x(self, seconds: float) -> float:
        """Return where a moment lies."""
        return round(float(seconds - self._first) * self._scale, 1)

    def between(self, start: float, end: float) -> float:
        """Return the width of a stretch of time."""
        return round(float(end - start) * self._scale, 1)

    def fit(self, text: str, start: float, end: float) -> str:
        """Return as much of a text as there is room for in a stretch of time."""
        room = int(self.between(start, end) / LETTER_PIXELS)
        if len(text) <= room:
            return text
        return f"{text[: room - 1]}\N{HORIZONTAL ELLIPSIS}" if room > 2 else ""

    def line(self, points: Iterable[Any], height: int) -> str:
        """Return stamps and progress as an SVG line, with progress 1 at the top."""
        return " ".join(f"{self.x(t):g},{(1 - p) * height:.1f}" for t, p in points)

    def truth(self, take: Take, height: int) -> str:
        """Return the labelled progress as an SVG line."""
        return self.line(thin(np.column_stack([take.stamps, take.truth])), height)


def _strands(source: Findings) -> list[Strand]:
    strands: dict[int, Strand] = defaultdict(Strand)
    drawn = set()
    for take in source.progress[0].replay.takes:
        strands[take.actor_id if take.actor_id > 0 else -take.label.row].takes.append(take)
        drawn.add(take.label.row)
    for row in source.rows:
        if row.label.row not in drawn:
            for actor_id in row.actor_ids or (-row.label.row,):
                strands[actor_id].acts.append(row.label)
    for index, model in enumerate(source.progress):
        for curve in model.curves:
            strands[curve.actor_id].curves.append((index, curve))
    for suspicion in source.suspicions:
        strands[suspicion.actor_id].suspicions.append(suspicion)
    for actor_id, strand in strands.items():
        strand.name = f"Actor {actor_id}" if actor_id > 0 else "Nobody seen"
    return list(strands.values())
