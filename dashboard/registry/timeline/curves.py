"""A test's scores as a curve, with the limits that the registry's warnings set on it."""

from collections.abc import Mapping, Sequence
from html import escape

from dashboard.charts.palette import INK, TEAL, VERMILLION
from dashboard.registry import events
from dashboard.registry.timeline.canvas import Panel, note, points, tooltip, value_axis
from dashboard.registry.timeline.care import lane_title
from warehouse.read.registry.events import Assessment
from warehouse.tables.assessments import SCALES

CURVE_PIXELS = 84
Limits = Mapping[float, str]
"""The limits that warnings set on one test, each with the warning's title."""


def curve_panels(tests: Sequence[Assessment], curves: Mapping[str, Limits]) -> list[Panel]:
    """A panel for each test in `curves`, and for each unit in which that test was measured."""
    series = dict.fromkeys((test.test, test.measured_in) for test in tests if test.test in curves)
    return [
        _curve([test for test in tests if (test.test, test.measured_in) == key], curves[key[0]])
        for key in sorted(series)
    ]


def _curve(tests: list[Assessment], limits: Limits) -> Panel:
    # The code for "unable" is not a measured time, so it is drawn at the test's time limit.
    scores = [SCALES[test.test].high if test.was_unable else test.score for test in tests]
    low, high = min(0, *scores, *limits), max(0, *scores, *limits)
    room = (high - low) or 1
    axis = value_axis(range=[low - 0.08 * room, high + 0.25 * room], nticks=4)
    curve = points(
        (test.date for test in tests),
        scores,
        (tooltip(events.score(test), test.date) for test in tests),
        mode="lines+markers",
        line={"color": TEAL, "width": 2},
        marker={"color": TEAL, "size": 7},
    )
    title = escape(lane_title(tests[0]), quote=False).replace(" (", "<br>(")
    beside = {"x": 0, "xanchor": "right", "xshift": -32, "font": {"color": INK, "size": 12}}
    panel = Panel(CURVE_PIXELS, axis, [curve])
    panel.notes.append(note(title, sum(axis["range"]) / 2, align="right", **beside))
    for limit, rule in limits.items():
        line = {"color": VERMILLION, "width": 1.5, "dash": "dash"}
        ends = {"xref": "paper", "x0": 0, "x1": 1, "y0": limit, "y1": limit}
        panel.shapes.append({"type": "line", "line": line} | ends)
        words = escape(f"Limit {limit:g}: {rule}", quote=False)
        font = {"color": VERMILLION, "size": 11}
        panel.notes.append(note(words, limit, yanchor="bottom", font=font))
    return panel
