"""The predicted set at each visit of a timeline, and the p-values behind it."""

from collections.abc import Mapping
from math import log10

import plotly.graph_objects as go

from dashboard.charts.palette import COURSE_COLOURS, INK
from dashboard.registry.timeline.canvas import (
    Panel,
    legend_entry,
    note,
    points,
    tooltip,
    value_axis,
)
from dashboard.registry.timeline.course import SYMBOLS, course_tokens
from dashboard.widgets.wording import call_in_words, percent
from warehouse.read.dates import When
from warehouse.read.results.predictions import Prediction
from warehouse.studies.course.records import RECORDS

P_VALUE_PIXELS = 120
SMALLEST_DRAWN_P = 0.001


def add_calls(panel: Panel, predictions: Mapping[When, Prediction]) -> None:
    """In the lane under the recorded course."""
    hover = [
        tooltip(
            f"Predicted: {call_in_words(p.call, p.classes)}",
            when,
            f"{RECORDS.probability_of}: {percent(p.probability)}",
        )
        for when, p in predictions.items()
    ]
    calls = [p.call for p in predictions.values()]
    panel.traces.append(course_tokens(list(predictions), calls, 1, hover))
    panel.traces += [
        legend_entry(call_in_words(call, RECORDS.classes), SYMBOLS[call], COURSE_COLOURS[call])
        for call in ("both", "neither")
        if call in calls
    ]


def p_value_panel(predictions: Mapping[When, Prediction], confidence: float) -> Panel:
    """On a log scale, because the set turns on the small values."""
    threshold, floor = 1 - confidence, SMALLEST_DRAWN_P / 1.8
    axis = value_axis(
        type="log",
        range=[log10(floor), log10(1.8)],
        tickvals=[SMALLEST_DRAWN_P, 0.01, 0.1, 1],
        ticktext=[f"≤{SMALLEST_DRAWN_P}", "0.01", "0.1", "1"],
        title={"text": "p-value"},
    )
    panel = Panel(P_VALUE_PIXELS, axis)
    for position, course in enumerate(RECORDS.classes):
        p_values = {when: p.p_values[position] for when, p in predictions.items()}
        panel.traces.append(
            points(
                p_values,
                (max(p, SMALLEST_DRAWN_P) for p in p_values.values()),
                (tooltip(f"p-value of {course}: {p:.2g}", when) for when, p in p_values.items()),
                name=course,
                mode="lines+markers",
                line={"color": COURSE_COLOURS[course], "width": 1.8},
                marker={"symbol": SYMBOLS[course], "size": 7},
            )
        )
    across = {"xref": "paper", "x0": 0, "x1": 1, "y1": threshold, "layer": "below"}
    dashed = {"color": INK, "width": 1, "dash": "dash"}
    panel.shapes += [
        go.layout.Shape(type="rect", y0=floor, fillcolor="#F4F6F8", line={"width": 0}, **across),
        go.layout.Shape(type="line", y0=threshold, line=dashed, **across),
    ]
    panel.notes.append(note(f"Ruled out at {confidence:.0%}", log10(floor), yanchor="bottom"))
    return panel
