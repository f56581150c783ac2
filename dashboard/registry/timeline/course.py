"""The course that is recorded for each visit."""

from collections.abc import Sequence

import plotly.graph_objects as go

from dashboard.charts.palette import COURSE_COLOURS, GREY
from dashboard.registry.timeline.canvas import Panel, lanes, legend_entry, points, tooltip
from warehouse.read.dates import When
from warehouse.read.registry.history import History

MOST_LETTERED_VISITS = 40
LETTERS = {"RRMS": "R", "SPMS": "S", "PPMS": "P", "CIS": "C", "both": "?", "neither": "×"}
SYMBOLS = {
    "RRMS": "circle",
    "SPMS": "square",
    "PPMS": "square",
    "CIS": "circle",
    "both": "diamond",
    "neither": "hexagon",
}
GLYPHS = {"circle": "●", "square": "■"}


def course_panel(history: History, *more_lanes: str) -> Panel:
    """Every visit has a token, which is empty where its course is unknown."""
    panel, visits = lanes(["Visits, by course", *more_lanes]), history.visits
    hover = [tooltip(f"Recorded: {visit.course or 'unknown'}", visit.date) for visit in visits]
    courses = [visit.course or "" for visit in visits]
    panel.traces.append(course_tokens([visit.date for visit in visits], courses, 0, hover))
    if key := _key(courses):
        panel.traces.append(legend_entry(key, "circle", "rgba(0, 0, 0, 0)"))
    return panel


def _colour(course: str) -> str:
    return COURSE_COLOURS.get(course, GREY)


def _key(courses: Sequence[str]) -> str:
    """On one line, which is all the room that a lane has."""
    return " ".join(
        f'<span style="color: {_colour(course)}">{GLYPHS[symbol]}</span> {course}'
        for course, symbol in SYMBOLS.items()
        if course in courses
    )


def course_tokens(
    dates: Sequence[When], courses: Sequence[str], lane: int, hover: list[str]
) -> go.Scatter:
    white = {"color": "white"}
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
            "color": [_colour(course) for course in courses],
            "symbol": [SYMBOLS.get(course, "circle-open") for course in courses],
            "line": {"width": 0},
            "opacity": 1,
        },
    )
