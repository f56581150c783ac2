"""The predicted set at each visit of a timeline, and the p-values behind it."""

from math import log10

import polars as pl

from dashboard.charts.palette import BLUE, COURSE_COLOURS, INK, VERMILLION
from dashboard.registry.events import day
from dashboard.registry.timeline.canvas import (
    Panel,
    legend_entry,
    note,
    points,
    tooltip,
)
from dashboard.registry.timeline.course import SYMBOLS, course_tokens
from dashboard.widgets.wording import percent
from warehouse.read.results.predictions import Prediction
from warehouse.studies.course.records import RECORDS

P_VALUE_PIXELS = 92
SMALLEST_DRAWN_P = 0.001
CALLS = {"both": "RRMS or SPMS", "neither": "Neither"}


def add_calls(panel: Panel, predictions: list[Prediction]) -> None:
    """In the lane under the recorded course."""
    hover = [
        tooltip(
            f"Predicted: {CALLS.get(p.call, p.call)}",
            day(p.date),
            f"{RECORDS.probability_of}: {percent(p.probability)}",
        )
        for p in predictions
        if p.date
    ]
    calls = [p.call for p in predictions]
    panel.traces.append(course_tokens([p.date for p in predictions if p.date], calls, 1, hover))
    panel.traces += [
        legend_entry(words, SYMBOLS[call], COURSE_COLOURS[call])
        for call, words in CALLS.items()
        if call in calls
    ]


def p_value_panel(predictions: list[Prediction], confidence: float) -> Panel:
    """On a log scale, because the set turns on the small values."""
    threshold, floor = 1 - confidence, SMALLEST_DRAWN_P / 1.8
    axis = {
        "type": "log",
        "range": [log10(floor), log10(1.8)],
        "tickvals": [SMALLEST_DRAWN_P, 0.01, 0.1, 1],
        "ticktext": [f"≤{SMALLEST_DRAWN_P}", "0.01", "0.1", "1"],
        "title": {"text": "p-value"},
    }
    panel, dates = Panel(P_VALUE_PIXELS, axis), [p.date for p in predictions if p.date]
    for position, (course, colour) in enumerate(
        zip(RECORDS.classes, (BLUE, VERMILLION), strict=True)
    ):
        p_values = pl.Series(p.p_values[position] for p in predictions)
        panel.traces.append(
            points(
                dates,
                p_values.clip(SMALLEST_DRAWN_P),
                (
                    tooltip(f"p-value of {course}: {p:.2g}", day(when))
                    for p, when in zip(p_values, dates, strict=True)
                ),
                name=course,
                mode="lines+markers",
                line={"color": colour, "width": 1.8},
                marker={"symbol": SYMBOLS[course], "size": 7},
            )
        )
    across = {"xref": "paper", "x0": 0, "x1": 1, "y1": threshold, "layer": "below"}
    panel.shapes += [
        across | {"type": "rect", "y0": floor, "fillcolor": "#F4F6F8", "line": {"width": 0}},
        across
        | {"type": "line", "y0": threshold, "line": {"color": INK, "width": 1, "dash": "dash"}},
    ]
    panel.notes.append(note(f"Ruled out at {confidence:.0%}", log10(floor), yanchor="bottom"))
    return panel
