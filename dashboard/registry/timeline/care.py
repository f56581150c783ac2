"""Relapses, treatments, scans, events and tests, a lane each."""

from collections import defaultdict
from collections.abc import Collection
from datetime import date
from html import escape

from dashboard.charts.palette import GREEN, GREY, INK, ORANGE, PINK, TEAL
from dashboard.registry import events
from dashboard.registry.timeline.axis import TimeWindow, length, position
from dashboard.registry.timeline.canvas import SMALL, Panel, Spec, lanes, note, points, tooltip
from dashboard.registry.timeline.treatments import (
    bar_trace,
    treatment_lanes,
    treatment_legend,
    treatment_tooltip,
)
from warehouse.read.registry.events import Assessment, ClinicalEvent, Scan
from warehouse.read.registry.history import History

Lane = tuple[str, list[Spec] | str]
"""A title, with the lane's traces or the reason why it has none."""
TITLE_LETTERS = 20
SHORT_NAMES = {"msis29_psychological": "MSIS-29 psych.", "9hpt_nondominant": "9HPT non-dom."}
EVENT_MARKS = {False: ("Adverse event", "diamond-open"), True: ("Serious adverse event", "diamond")}
SCAN_MARKS = {
    True: ("MRI: new or enhancing lesions", "circle", PINK),
    False: ("MRI: no new lesions", "circle-open", TEAL),
    None: ("MRI: activity unknown", "circle-open-dot", GREY),
}


def care_panel(history: History, window: TimeWindow, curves: Collection[str]) -> Panel:
    """The panel of lanes. It omits the tests in `curves`, which have panels of their own."""
    person = history.person
    first, *others = treatment_lanes(history, window) or [[]]
    content: list[Lane] = [
        ("Relapses", _relapses(history) or _nothing(known=person.relapses_known)),
        ("Treatment", first or _nothing(known=person.treatments_known)),
        *(("", lane) for lane in others),
        ("MRI", _scans(history.scans) or "None recorded"),
        *_events(history.events, window),
        *_tests([test for test in history.tests if test.test not in curves], window),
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
    """Markers for relapses, and for steroid courses, which are too short to draw as bars."""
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


def _events(found: list[ClinicalEvent], window: TimeWindow) -> list[Lane]:
    adverse = _adverse_events([event for event in found if not event.is_pregnancy], window)
    pregnancies = _pregnancies([event for event in found if event.is_pregnancy])
    both = [("Adverse events", adverse), ("Pregnancy", pregnancies)]
    return [(title, traces) for title, traces in both if traces]


def _event_tooltip(event: ClinicalEvent) -> str:
    return tooltip(events.clinical_event(event), events.event_span(event))


def _adverse_events(adverse: list[ClinicalEvent], window: TimeWindow) -> list[Spec]:
    """A marker for each adverse event, with its name if there is room before the next event."""
    following = [event.date.day for event in adverse[1:]] + [window.end]
    named = {
        event
        for event, next_day in zip(adverse, following, strict=False)
        if next_day - event.date.day >= window.room_for(len(event.name) + 3)
    }
    return [
        points(
            (event.date for event in alike),
            [],
            map(_event_tooltip, alike),
            name=name,
            mode="markers+text",
            text=[escape(event.name, quote=False) if event in named else "" for event in alike],
            textposition="middle right",
            textfont=SMALL,
            marker={
                "symbol": symbol,
                "size": 10,
                "color": ORANGE,
                "line": {"width": 1.6, "color": INK},
            },
        )
        for serious, (name, symbol) in EVENT_MARKS.items()
        if (alike := [event for event in adverse if bool(event.serious) is serious])
    ]


def _pregnancies(pregnancies: list[ClinicalEvent]) -> list[Spec]:
    """A mark at each start, and a bar where the end is recorded."""
    ended = {event: event.end.day for event in pregnancies if event.end}
    spans = bar_trace(
        base=[position(event.date.day) for event in ended],
        x=[length(event.date.day, end) for event, end in ended.items()],
        width=0.5,
        marker={"color": GREEN, "cornerradius": 3},
        hovertext=[*map(_event_tooltip, ended)],
    )
    starts = points(
        (event.date for event in pregnancies),
        [],
        map(_event_tooltip, pregnancies),
        name="Pregnancy, to its recorded end",
        marker={"symbol": "triangle-right", "size": 13, "color": GREEN},
    )
    return [trace for trace in (spans, starts) if trace["x"]]


def _tests(tests: list[Assessment], window: TimeWindow) -> list[Lane]:
    """A lane for each test and unit, so that scores in different units are never mixed."""
    by_lane = defaultdict(list)
    for test in tests:
        by_lane[test.name, test.measured_in].append(test)
    return [
        (lane_title(by_lane[key][0]), [_scores(by_lane[key], window)]) for key in sorted(by_lane)
    ]


def lane_title(test: Assessment) -> str:
    unit = f" ({test.measured_in})" if test.measured_in else ""
    name, room = SHORT_NAMES.get(test.test, test.name), max(TITLE_LETTERS - len(unit), 8)
    return f"{name[: room - 1]}…{unit}" if len(name) > room else name + unit


def _scores(tests: list[Assessment], window: TimeWindow) -> Spec:
    """A marker for each test, with its score if there is room before the next test."""
    following = [test.date.day for test in tests[1:]] + [date.max]
    return points(
        (test.date for test in tests),
        [],
        (tooltip(events.score(test), test.date) for test in tests),
        name="Test, with its score",
        mode="markers+text",
        text=[
            ("unable" if test.was_unable else escape(f"{test.score_sign or ''}{test.score:g}"))
            if next_day - test.date.day >= window.room_for(6)
            else ""
            for test, next_day in zip(tests, following, strict=True)
        ],
        textposition="middle right",
        cliponaxis=False,
        textfont=SMALL,
        marker={"size": 5, "color": GREY},
    )
