"""The recorded course against the predicted set at each visit, and the p-values behind the set."""

from math import log10

import polars as pl

from dashboard.charts.palette import BLUE, GREY, INK, VERMILLION, class_colours
from dashboard.registry.events import day
from dashboard.registry.history import History
from dashboard.registry.summary import CALLS
from dashboard.registry.timeline.canvas import (
    Panel,
    Spec,
    lanes,
    legend_entry,
    note,
    points,
    tooltip,
)
from dashboard.widgets.wording import percent
from warehouse.studies.course.records import RECORDS

P_VALUE_PIXELS = 92
SMALLEST_DRAWN_P = 0.001
MOST_LETTERED_VISITS = 40
LETTERS = {"RRMS": "R", "SPMS": "S", "both": "?", "neither": "×"}
SYMBOLS = {"RRMS": "circle", "SPMS": "square", "both": "diamond", "neither": "hexagon"}


def course_panel(history: History, predictions: pl.DataFrame) -> Panel:
    panel = lanes(["Recorded course", "Predicted set"][: 1 + bool(predictions.height)])
    recorded = history.records
    if recorded["label"].count():
        hover = [
            tooltip(f"Recorded: {row['label'] or 'unknown'}", day(row["date"]))
            for row in recorded.to_dicts()
        ]
        panel.traces.append(_tokens(recorded["date"], recorded["label"], 0, hover))
    else:
        reason = next(iter(recorded["exclusion"].drop_nulls()), "Course not recorded")
        panel.notes.append(note(reason, 0, bgcolor="white"))
    if predictions.height:
        hover = [
            tooltip(
                f"Predicted: {CALLS.get(row['set'], row['set'])}",
                day(row["date"]),
                f"{RECORDS.probability_of}: {percent(row['probability'])}",
            )
            for row in predictions.to_dicts()
        ]
        panel.traces.append(_tokens(predictions["date"], predictions["set"], 1, hover))
        panel.traces += [
            legend_entry(words, SYMBOLS[call], class_colours(RECORDS.classes)[call])
            for call, words in CALLS.items()
            if call in predictions["set"]
        ]
    return panel


def _tokens(dates: pl.Series, courses: pl.Series, lane: int, hover: list[str]) -> Spec:
    colours, white = class_colours(RECORDS.classes), {"color": "white"}
    roomy = len(dates) <= MOST_LETTERED_VISITS
    return points(
        dates,
        [lane] * len(dates),
        hover,
        mode="markers+text" if roomy else "markers",
        text=[f"<b>{LETTERS.get(course, '')}</b>" for course in courses],
        textfont=white | {"size": 10},
        unselected={"marker": {"opacity": 1}, "textfont": white},
        marker={
            "size": [15 if course and roomy else 8 for course in courses],
            "color": [colours.get(course, GREY) for course in courses],
            "symbol": [SYMBOLS.get(course, "circle-open") for course in courses],
            "line": {"width": 0},
            "opacity": 1,
        },
    )


def p_value_panel(predictions: pl.DataFrame, confidence: float) -> Panel:
    """On a log scale, because the set turns on the small values."""
    threshold, floor = 1 - confidence, SMALLEST_DRAWN_P / 1.8
    axis = {
        "type": "log",
        "range": [log10(floor), log10(1.8)],
        "tickvals": [SMALLEST_DRAWN_P, 0.01, 0.1, 1],
        "ticktext": [f"≤{SMALLEST_DRAWN_P}", "0.01", "0.1", "1"],
        "title": {"text": "p-value"},
    }
    panel = Panel(P_VALUE_PIXELS, axis)
    for position, (course, colour) in enumerate(
        zip(RECORDS.classes, (BLUE, VERMILLION), strict=True)
    ):
        p_values = predictions["p_values"].list.get(position)
        panel.traces.append(
            points(
                predictions["date"],
                p_values.clip(SMALLEST_DRAWN_P),
                (
                    tooltip(f"p-value of {course}: {p:.2g}", day(when))
                    for p, when in zip(p_values, predictions["date"], strict=True)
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
