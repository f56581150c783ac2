"""The course that is recorded for each visit."""

from collections.abc import Sequence

from dashboard.charts.palette import COURSE_COLOURS, GREY
from dashboard.registry.timeline.canvas import Panel, Spec, lanes, legend_entry, points, tooltip
from warehouse.dates import When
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
LEGEND = {
    "RRMS": "RRMS",
    "SPMS": "SPMS",
    "PPMS": "PPMS",
    "CIS": "CIS",
    "both": "The model is undecided",
    "neither": "Like neither RRMS nor SPMS",
}


def course_panel(history: History, *more_lanes: str) -> Panel:
    """A lane with a marker for each visit's recorded course, hollow if the course is unknown."""
    panel, visits = lanes(["Recorded course", *more_lanes]), history.visits
    hover = [tooltip(f"Recorded: {visit.course or 'unknown'}", visit.date) for visit in visits]
    courses = [visit.course or "" for visit in visits]
    panel.traces.append(course_tokens([visit.date for visit in visits], courses, 0, hover))
    panel.traces += course_legend(courses)
    return panel


def _colour(course: str) -> str:
    return COURSE_COLOURS.get(course, GREY)


def course_legend(courses: Sequence[str]) -> list[Spec]:
    entries = [
        legend_entry(f"{LETTERS[course]}: {meaning}", SYMBOLS[course], _colour(course))
        for course, meaning in LEGEND.items()
        if course in courses
    ]
    if not LEGEND.keys() >= set(courses):
        entries.append(legend_entry("Visit, course unknown or other", "circle-open", GREY))
    return entries


def course_tokens(
    dates: Sequence[When], courses: Sequence[str], lane: int, hover: list[str]
) -> Spec:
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
            "size": [15 if course in SYMBOLS and roomy else 8 for course in courses],
            "color": [_colour(course) for course in courses],
            "symbol": [SYMBOLS.get(course, "circle-open") for course in courses],
            "line": {"width": [0 if course in SYMBOLS else 1.5 for course in courses]},
            "opacity": 1,
        },
    )
