"""The course that is recorded for each visit."""

from collections.abc import Sequence
from datetime import date

from dashboard.charts.palette import COURSE_COLOURS, GREY
from dashboard.registry.events import day
from dashboard.registry.timeline.canvas import Panel, Spec, lanes, note, points, tooltip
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


def course_panel(history: History, *more_lanes: str) -> Panel:
    panel, visits = lanes(["Recorded course", *more_lanes]), history.scored
    if not visits["course"].count():
        reason = "SPMS without a date" if visits["undated_spms"].any() else "Course not recorded"
        panel.notes.append(note(reason, 0, bgcolor="white"))
        return panel
    dates, courses = visits["date"].to_list(), visits["course"].to_list()
    hover = [
        tooltip(f"Recorded: {course or 'unknown'}", day(when))
        for when, course in zip(dates, courses, strict=True)
    ]
    panel.traces.append(course_tokens(dates, courses, 0, hover))
    return panel


def course_tokens(
    dates: Sequence[date], courses: Sequence[str], lane: int, hover: list[str]
) -> Spec:
    colours, white = COURSE_COLOURS, {"color": "white"}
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
