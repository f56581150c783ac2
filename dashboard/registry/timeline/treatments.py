"""Treatments as bars, with why they stopped and how long they go on acting."""

from datetime import date, timedelta
from html import escape
from typing import Any, NamedTuple

from dashboard.charts.palette import GREY, INK
from dashboard.charts.svg.mix import TIERS, Category
from dashboard.registry import events
from dashboard.registry.timeline.axis import TimeWindow, length, position
from dashboard.registry.timeline.canvas import SMALL, Spec, legend_entry, points, tooltip
from dashboard.wording import sentence
from warehouse.read.registry.events import Treatment
from warehouse.read.registry.history import History

DRUG_CATEGORIES = {
    **{tier: TIERS[tier] for tier in ("high", "moderate", "other")},
    "symptomatic": Category("Symptomatic", "#EEF0F2"),
}
STILL_ACTING = "Still acting after the last dose"
SHORTEST_BAR = timedelta(7)


class Bar(NamedTuple):
    course: Treatment
    end: date
    reach: date
    """The last day that the bar occupies in its lane, including the line or words after it."""


def treatment_lanes(history: History, window: TimeWindow) -> list[list[Spec]]:
    """The traces of each treatment lane. Treatments that overlap go in separate lanes."""
    person = history.person
    today = person.exit.day if person.exit else window.end
    stacked: list[list[Bar]] = []
    for course in history.treatments:
        if course.is_for_a_relapse:
            continue
        free = (lane for lane in stacked if lane[-1].reach <= course.start.day)
        if (lane := next(free, None)) is None:
            stacked.append(lane := [])
        lane.append(_bar(course, today, window))
    return [[_bars(lane, window), *_endings(lane)] for lane in stacked]


def treatment_legend(history: History) -> list[Spec]:
    courses = [course for course in history.treatments if not course.is_for_a_relapse]
    entries = [
        legend_entry(f"Treatment: {category.label.lower()}", "square", category.colour)
        for tier, category in DRUG_CATEGORIES.items()
        if any(course.tier == tier for course in courses)
    ]
    if any(map(_goes_on_acting, courses)):
        entries.append(
            legend_entry(STILL_ACTING, "line-ew", GREY, line={"width": 4, "color": GREY})
        )
    return entries


def _goes_on_acting(course: Treatment) -> bool:
    if course.end is None or course.acts_until is None or course.end_unknown:
        return False
    return course.acts_until.day > max(course.end.day, course.start.day + SHORTEST_BAR)


def treatment_tooltip(course: Treatment) -> str:
    span, why = events.treatment_span(course), events.stop_reason(course)
    kind = "Relapse treatment" if course.is_for_a_relapse else DRUG_CATEGORIES[course.tier].label
    return tooltip(sentence(course.drug), kind, span, why)


def _bar(course: Treatment, today: date, window: TimeWindow) -> Bar:
    end = max(course.end.day if course.end else today, course.start.day + SHORTEST_BAR)
    if course.end_unknown:
        return Bar(course, end, end + window.room_for(len(_unknown_end(course)) + 2))
    return Bar(course, end, max(end, course.acts_until.day) if course.acts_until else end)


def _unknown_end(course: Treatment) -> str:
    why = f" ({course.stop_reason})" if course.stop_reason else ""
    return f"{sentence(course.generic_name)}, end unknown{why}"


def _label(bar: Bar, window: TimeWindow) -> str:
    """The longest label that fits in the bar's visible part.

    Plotly hides a label that is too long for its bar, but not a label that the chart's edge cuts.
    """
    name, why = sentence(bar.course.generic_name), events.stop_reason(bar.course)
    in_view = bar.end - max(bar.course.start.day, window.start)
    if why and in_view > window.room_for(len(f"{name}. {why}")):
        return f"{name}. {why}"
    return name if bar.end - window.start > window.room_for(len(name)) else ""


def _bars(lane: list[Bar], window: TimeWindow) -> Spec:
    fills = [DRUG_CATEGORIES[bar.course.tier].colour for bar in lane]
    inks = ["white" if bar.course.tier == "high" else INK for bar in lane]
    return bar_trace(
        base=[position(bar.course.start.day) for bar in lane],
        x=[length(bar.course.start.day, bar.end) for bar in lane],
        width=0.96,
        text=[escape(_label(bar, window), quote=False) for bar in lane],
        textposition="inside",
        insidetextanchor="end",
        textangle=0,
        textfont={"color": inks, "size": 11},
        marker={"color": fills, "cornerradius": 3, "line": {"color": "white", "width": 1}},
        hovertext=[treatment_tooltip(bar.course) for bar in lane],
    )


def _endings(lane: list[Bar]) -> list[Spec]:
    """An open arrow where nobody knows the end, and a thin bar while a drug goes on acting."""
    traces = []
    if unknown := [bar.course for bar in lane if bar.course.end_unknown]:
        traces.append(
            points(
                (course.end or course.start for course in unknown),
                [],
                map(treatment_tooltip, unknown),
                name="Stopped on an unknown day",
                mode="markers+text",
                text=[escape(_unknown_end(course), quote=False) for course in unknown],
                textposition="middle right",
                textfont=SMALL,
                marker={"symbol": "triangle-right-open", "size": 11, "color": INK},
            )
        )
    if acting := [bar for bar in lane if _goes_on_acting(bar.course)]:
        traces.append(
            bar_trace(
                base=[position(bar.end) for bar in acting],
                x=[length(bar.end, bar.reach) for bar in acting],
                width=0.2,
                marker={"color": GREY},
                hovertext=[tooltip(sentence(bar.course.drug), STILL_ACTING) for bar in acting],
            )
        )
    return traces


def bar_trace(**settings: Any) -> Spec:
    return {
        "type": "bar",
        "orientation": "h",
        "unselected": {"marker": {"opacity": 1}},
        "hovertemplate": "%{hovertext}<extra></extra>",
    } | settings
