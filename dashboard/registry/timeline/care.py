"""Relapses, treatments, scans and tests, a lane each."""

from collections.abc import Mapping
from datetime import date, timedelta
from html import escape
from typing import Any

import polars as pl

from dashboard.charts.palette import GREY, INK, PINK, TEAL
from dashboard.registry import events
from dashboard.registry.timeline.canvas import (
    Panel,
    Spec,
    lanes,
    legend_entry,
    note,
    points,
    tooltip,
)
from dashboard.widgets.wording import sentence
from warehouse.read.registry.history import History
from warehouse.tables.assessments import SCALES

Lane = tuple[str, list[Spec] | str]
"""A title, with the lane's traces at height 0 or the reason why it has none."""
TREATMENT_COLOURS = {
    "first-line": ("#BFE0EA", INK),
    "second-line": (TEAL, "white"),
    "stem cell": (INK, "white"),
    "other": ("#D5DBDF", INK),
    "symptomatic": ("#EEF0F2", INK),
}
TEST_LANES = {"msis29_psychological": "MSIS-29 psych."}
LETTERS_ACROSS = 140
"""About how many letters fit along the time axis on a small screen."""
MILLISECOND = timedelta(milliseconds=1)


def care_panel(history: History, window: tuple[date, date]) -> Panel:
    content = [
        ("Relapses", _relapses(history)),
        *_treatments(history, window),
        ("MRI", _scans(history.scans)),
        *_tests(history.tests, window),
    ]
    panel = lanes([title for title, _ in content])
    for height, (_, traces) in enumerate(content):
        if isinstance(traces, str):
            panel.notes.append(note(traces, height, bgcolor="white"))
        else:
            panel.traces += [trace | {"y": [height] * len(trace["x"])} for trace in traces]
    panel.traces += [
        legend_entry(f"Treatment: {drug_class}", "square", fill)
        for drug_class, (fill, _) in TREATMENT_COLOURS.items()
        if drug_class in history.treatments["drug_class"]
    ]
    return panel


def _nothing(*, known: bool) -> str:
    return "None recorded" if known else "Unknown: not recorded here"


def _relapses(history: History) -> list[Spec] | str:
    """Steroid courses last days, so they are a mark in this lane rather than a bar."""
    rows = history.relapses.to_dicts()
    steroids = history.treatments.filter(drug_class="relapse treatment").to_dicts()
    if not rows and not steroids:
        return _nothing(known=history.person.relapses_known)
    courses = points(
        (row["start_date"] for row in steroids),
        [],
        map(_treatment_tooltip, steroids),
        name="Steroid course",
        marker={"symbol": "line-ns", "size": 13, "line": {"width": 2, "color": TEAL}},
    )
    onsets = points(
        history.relapses["date"],
        [],
        (tooltip(events.dated(row), events.relapse(row)) for row in rows),
        marker={"symbol": "triangle-up", "size": 13, "color": PINK},
    )
    return [trace for trace in (courses, onsets) if trace["x"]]


def _treatments(history: History, window: tuple[date, date]) -> list[Lane]:
    """Treatments that overlap get a lane each."""
    courses = history.treatments.filter(pl.col("drug_class") != "relapse treatment").to_dicts()
    if not courses:
        return [("Treatment", _nothing(known=history.person.treatments_known))]
    today = history.person.exit_date or window[1]
    stacked: list[list[dict[str, Any]]] = []
    for course in courses:
        course["drawn_to"] = max(course["end_date"] or today, course["start_date"] + timedelta(7))
        free = (lane for lane in stacked if lane[-1]["drawn_to"] <= course["start_date"])
        if (lane := next(free, None)) is None:
            stacked.append(lane := [])
        lane.append(course)
    return [("" if n else "Treatment", [_bars(lane, window)]) for n, lane in enumerate(stacked)]


def _bars(courses: list[dict[str, Any]], window: tuple[date, date]) -> Spec:
    def label(row: Mapping[str, Any]) -> str:
        """Plotly hides a name that is too long for its bar, but not one that the edge cuts."""
        room = (window[1] - window[0]) * len(row["generic_name"]) / LETTERS_ACROSS
        return escape(sentence(row["generic_name"])) if row["drawn_to"] - window[0] > room else ""

    fills, inks = zip(*(TREATMENT_COLOURS[row["drug_class"]] for row in courses), strict=True)
    return {
        "type": "bar",
        "orientation": "h",
        "base": [row["start_date"].isoformat() for row in courses],
        "x": [(row["drawn_to"] - row["start_date"]) / MILLISECOND for row in courses],
        "width": 0.96,
        "text": list(map(label, courses)),
        "textposition": "inside",
        "insidetextanchor": "end",
        "textangle": 0,
        "textfont": {"color": inks, "size": 11},
        "marker": {"color": fills, "cornerradius": 3, "line": {"color": "white", "width": 1}},
        "unselected": {"marker": {"opacity": 1}},
        "hovertext": list(map(_treatment_tooltip, courses)),
        "hovertemplate": "%{hovertext}<extra></extra>",
        "showlegend": False,
    }


def _treatment_tooltip(row: Mapping[str, Any]) -> str:
    return tooltip(sentence(row["drug"]), sentence(row["drug_class"]), events.treatment_span(row))


def _scans(scans: pl.DataFrame) -> list[Spec] | str:
    marks = {
        "new or enhancing lesions": ("MRI: active", {"symbol": "circle", "color": PINK}),
        "no new lesions": ("MRI: quiet", {"symbol": "circle-open", "color": TEAL}),
        "activity unknown": ("MRI: activity unknown", {"symbol": "circle-open-dot", "color": GREY}),
    }
    rows = scans.to_dicts()
    return [
        points(
            (row["date"] for row in alike),
            [],
            (tooltip(f"MRI, {events.dated(row)}", *events.scan_counts(row)) for row in alike),
            name=name,
            marker=marker | {"size": 10, "line": {"width": 1.6, "color": marker["color"]}},
        )
        for activity, (name, marker) in marks.items()
        if (alike := [row for row in rows if events.scan_activity(row) == activity])
    ] or "None recorded"


def _tests(tests: pl.DataFrame, window: tuple[date, date]) -> list[Lane]:
    found: list[Lane] = []
    for test, scale in SCALES.items():
        if rows := tests.filter(test=test).to_dicts():
            trace = points(
                (row["date"] for row in rows),
                [],
                (tooltip(f"{scale.label}: {row['score']:g}", events.dated(row)) for row in rows),
                mode="markers+text",
                text=_uncrowded_scores(rows, (window[1] - window[0]) * 5 / LETTERS_ACROSS),
                textposition="middle right",
                textfont={"size": 11, "color": INK},
                marker={"size": 5, "color": GREY},
            )
            found.append((TEST_LANES.get(test, scale.label), [trace]))
    return found or [("Tests", "None recorded")]


def _uncrowded_scores(rows: list[dict[str, Any]], room: timedelta) -> list[str]:
    """A score that would run into the next is left to its tooltip."""
    following = [row["date"] for row in rows[1:]] + [date.max]
    return [
        f"{row['score']:g}" if next_date - row["date"] >= room else ""
        for row, next_date in zip(rows, following, strict=True)
    ]
