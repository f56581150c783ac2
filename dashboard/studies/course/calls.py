"""The predicted set at each visit of a timeline, and the p-values behind it."""

from collections.abc import Mapping
from math import log10

from dashboard.charts.palette import COURSE_COLOURS, INK
from dashboard.registry.timeline.canvas import (
    Panel,
    note,
    points,
    tooltip,
    value_axis,
)
from dashboard.registry.timeline.course import SYMBOLS, course_legend, course_tokens
from dashboard.study_views.prediction import opinion
from dashboard.wording import percent
from warehouse.dates import When
from warehouse.read.results.predictions import ExplainedPrediction
from warehouse.studies.course.records import RECORDS

P_VALUE_PIXELS = 120
SMALLEST_DRAWN_P = 0.001


def add_calls(panel: Panel, predictions: Mapping[When, ExplainedPrediction]) -> None:
    """Draw the model's view of each visit in the lane under the recorded course."""
    hover = [
        tooltip(
            when,
            opinion(RECORDS, p),
            f"{RECORDS.probability_of}: {percent(p.probability)}",
        )
        for when, p in predictions.items()
    ]
    calls = [str(p.call) for p in predictions.values()]
    panel.traces.append(course_tokens(list(predictions), calls, 1, hover))
    panel.traces += course_legend(calls)


def p_value_panel(predictions: Mapping[When, ExplainedPrediction], confidence: float) -> Panel:
    """Draw the p-values on a log scale, because the small values decide the set."""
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
        {"type": "rect", "y0": floor, "fillcolor": "#F4F6F8", "line": {"width": 0}} | across,
        {"type": "line", "y0": threshold, "line": dashed} | across,
    ]
    ruled_out = f"A course below the dashed line is ruled out at {confidence:.0%} confidence"
    panel.notes.append(note(ruled_out, log10(floor), yanchor="bottom"))
    return panel
