"""EDSS over the cohort's percentile bands, with the events that follow from it."""

import re
from datetime import timedelta
from typing import Any

import polars as pl

from dashboard.charts.palette import GREEN, GREY, INK, PINK, VERMILLION
from dashboard.registry import events
from dashboard.registry.timeline.axis import position
from dashboard.registry.timeline.canvas import Panel, Spec, points, scatter, tooltip, value_axis
from warehouse.axes import DAYS_A_YEAR
from warehouse.dates import When
from warehouse.read.registry.events import Progression, Worsening
from warehouse.read.registry.history import History

BANDS = (
    ("p10", "p90", "rgba(70, 115, 145, 0.09)", "Middle 80% of the cohort"),
    ("p25", "p75", "rgba(70, 115, 145, 0.13)", "Middle 50% of the cohort"),
)
WORSENING_MARKS = {
    "PIRA": ("PIRA: worsening without relapse", "diamond-open", VERMILLION),
    "RAW": ("RAW: worsening after a relapse", "square-open", PINK),
    "undefined": ("Worsening, cause unclear", "hexagon-open", GREY),
    None: ("Worsening, not yet confirmed", "circle-open", GREY),
}


def disability_panel(history: History, bands: pl.DataFrame, pixels: int) -> Panel:
    scores = {visit.date: visit.edss for visit in history.visits if visit.edss is not None}
    top = min(10, max([5, *scores.values()]) + 2)
    axis = value_axis(range=[-0.45, top + 0.45], dtick=2, title={"text": "EDSS (points)"})
    line = points(
        scores,
        scores.values(),
        (tooltip(f"EDSS {edss:.1f}", when) for when, edss in scores.items()),
        name="This patient's EDSS",
        mode="lines+markers",
        line={"color": INK, "width": 2},
        marker={"size": 8},
    )
    traces = [*_bands(bands, history.person.onset), line, *_worsening(history)]
    if history.progression:
        traces.append(_lorscheider(history.progression))
    return Panel(pixels, axis, traces)


def _bands(bands: pl.DataFrame, onset: When | None) -> list[Spec]:
    if onset is None or bands.height < 2:
        return []
    # A year's percentiles stand at its middle. The first year's also reach back to its start.
    bands = pl.concat([bands.head(1), bands])
    years = [year + 0.5 * (row > 0) for row, year in enumerate(bands["duration_years"])]
    x = [position(onset.day + timedelta(DAYS_A_YEAR * year)) for year in years]

    def edge(percentile: str, **style: Any) -> Spec:
        usual = {"line": {"width": 0, "shape": "spline"}}
        y = bands[percentile].to_list()
        return scatter(mode="lines", x=x, y=y, hoverinfo="skip", **(usual | style))

    traces = []
    for low, high, colour, name in BANDS:
        traces += [edge(low), edge(high, fill="tonexty", fillcolor=colour, name=name)]
    dotted = {"width": 1.2, "color": GREY, "dash": "dot", "shape": "spline"}
    return [*traces, edge("p50", line=dotted, name="Cohort median")]


def _worsening(history: History) -> list[Spec]:
    def hover(event: Worsening) -> str:
        said = events.worsening(event, history.relapses)
        return tooltip(event.date, *re.split(r": |(?<=\.) ", said))

    found = history.worsening
    return [
        points(
            (event.date for event in alike),
            (event.edss for event in alike),
            map(hover, alike),
            name=name,
            marker={"symbol": symbol, "color": colour, "size": 16, "line": {"width": 2.2}},
        )
        for kind, (name, symbol, colour) in WORSENING_MARKS.items()
        if (alike := [e for e in found if (e.type if e.confirmed_date else None) == kind])
    ]


def _lorscheider(met: Progression) -> Spec:
    """A star where the Lorscheider criteria were met, above any worsening's marker on that day."""
    name = "Lorscheider SPMS criteria met"
    how = "Judged with no pyramidal score or no relapse history" if met.modified else ""
    rise = f"{events.rise(met)} ({met.date})"
    return points(
        [met.date],
        [min(met.edss + 1.3, 10)],
        [tooltip(name, rise, f"Confirmed {met.confirmed_date}", how)],
        name=name,
        marker={"symbol": "star", "color": GREEN, "size": 13},
    )
