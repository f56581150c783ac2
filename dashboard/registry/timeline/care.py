"""Relapses, treatments, scans and tests, a lane each."""

from collections import defaultdict
from datetime import date

from dashboard.charts.palette import GREY, PINK, TEAL
from dashboard.registry import events
from dashboard.registry.timeline.axis import Window
from dashboard.registry.timeline.canvas import SMALL, Panel, Spec, lanes, note, points, tooltip
from dashboard.registry.timeline.treatments import (
    treatment_lanes,
    treatment_legend,
    treatment_tooltip,
)
from warehouse.read.registry.events import Assessment, Scan
from warehouse.read.registry.history import History

Lane = tuple[str, list[Spec] | str]
"""A title, with the lane's traces or the reason why it has none."""
TITLE_LETTERS = 20
SHORT_NAMES = {"msis29_psychological": "MSIS-29 psych.", "9hpt_nondominant": "9HPT non-dom."}
SCAN_MARKS = {
    True: ("MRI: new or enhancing lesions", "circle", PINK),
    False: ("MRI: no new lesions", "circle-open", TEAL),
    None: ("MRI: activity unknown", "circle-open-dot", GREY),
}


def care_panel(history: History, window: Window) -> Panel:
    person = history.person
    first, *others = treatment_lanes(history, window) or [[]]
    content: list[Lane] = [
        ("Relapses", _relapses(history) or _nothing(known=person.relapses_known)),
        ("Treatment", first or _nothing(known=person.treatments_known)),
        *(("", lane) for lane in others),
        ("MRI", _scans(history.scans) or "None recorded"),
        *_tests(history.tests, window),
    ]
    panel = lanes([title for title, _ in content])
    for height, (title, traces) in enumerate(content):
        if isinstance(traces, str):
            panel.notes.append(note(traces, height, bgcolor="white"))
            continue
        for trace in traces:
            trace["y"] = [height] * len(trace["x"])
        panel.traces += traces
        if title == "Treatment":
            panel.traces += treatment_legend(history)
    return panel


def _nothing(*, known: bool) -> str:
    return "None recorded" if known else "Unknown: not recorded for this patient"


def _relapses(history: History) -> list[Spec]:
    """Steroid courses last days, so they are a mark in this lane rather than a bar."""
    steroids = [course for course in history.treatments if course.is_for_a_relapse]
    courses = points(
        (course.start for course in steroids),
        [],
        map(treatment_tooltip, steroids),
        name="Steroid course",
        marker={"symbol": "line-ns", "size": 13, "line": {"width": 2, "color": TEAL}},
    )
    onsets = points(
        (relapse.date for relapse in history.relapses),
        [],
        (tooltip(relapse.date, events.relapse(relapse)) for relapse in history.relapses),
        name="Relapse (and its dotted line)",
        marker={"symbol": "triangle-up", "size": 13, "color": PINK},
    )
    return [trace for trace in (courses, onsets) if trace["x"]]


def _scans(scans: list[Scan]) -> list[Spec]:
    return [
        points(
            (scan.date for scan in alike),
            [],
            (tooltip(f"MRI, {scan.date}", *events.scan_counts(scan)) for scan in alike),
            name=name,
            marker={
                "symbol": symbol,
                "color": colour,
                "size": 10,
                "line": {"width": 1.6, "color": colour},
            },
        )
        for active, (name, symbol, colour) in SCAN_MARKS.items()
        if (alike := [scan for scan in scans if scan.active is active])
    ]


def _tests(tests: list[Assessment], window: Window) -> list[Lane]:
    """Scores in different units never share a lane."""
    by_lane = defaultdict(list)
    for test in tests:
        by_lane[test.name, test.measured_in].append(test)
    return [(_title(by_lane[key][0]), [_scores(by_lane[key], window)]) for key in sorted(by_lane)]


def _title(test: Assessment) -> str:
    unit = f" ({test.measured_in})" if test.measured_in else ""
    name, room = SHORT_NAMES.get(test.test, test.name), max(TITLE_LETTERS - len(unit), 8)
    return f"{name[: room - 1]}…{unit}" if len(name) > room else name + unit


def _scores(tests: list[Assessment], window: Window) -> Spec:
    """A score that would run into the next is left to its tooltip."""
    following = [test.date.day for test in tests[1:]] + [date.max]
    return points(
        (test.date for test in tests),
        [],
        (tooltip(events.score(test), test.date) for test in tests),
        name="Test, with its score",
        mode="markers+text",
        text=[
            ("unable" if test.was_unable else f"{test.score:g}")
            if next_day - test.date.day >= window.room_for(6)
            else ""
            for test, next_day in zip(tests, following, strict=True)
        ],
        textposition="middle right",
        cliponaxis=False,
        textfont=SMALL,
        marker={"size": 5, "color": GREY},
    )
