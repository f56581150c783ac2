"""A patient's timeline, with where they stand and what changed at the chosen visit."""

from datetime import date
from functools import partial
from typing import Any

import polars as pl
import streamlit as st

from dashboard.registry.changes import show_changes
from dashboard.registry.summary import Fact, show_facts, standing
from dashboard.registry.timeline import SPANS, timeline
from dashboard.registry.timeline.canvas import Panel
from dashboard.registry.timeline.course import course_panel
from dashboard.widgets.wording import counted, escaped
from warehouse.read.population import Population
from warehouse.read.quality.checks import problems_of
from warehouse.read.registry.history import INPUT_TABLES, History, edss_bands

CHART = "course_timeline"
PLOTLY_CONFIG = {"displayModeBar": False, "doubleClick": "reset", "showTips": False}


class Overlay:
    """What a model may add to a timeline. This one adds nothing."""

    def show_controls(self) -> None:
        """Called first, beside the summary."""

    def facts(self) -> list[Fact]:
        return []

    def course_panels(self, history: History) -> list[Panel]:
        return [course_panel(history)]

    def show_verdict(self, visit: date) -> None:
        """One line about the chosen visit."""

    def explain(self, population: Population, history: History, visit: date) -> None:
        show_changes(population, history, visit, {})


def show_history(
    population: Population, history: History, overlay: Overlay, *, stored: bool = True
) -> date | None:
    """Returns the chosen visit. Of a history that is not `stored`, no date goes into the URL."""
    visits = {str(when): when for when in history.scored["date"].reverse()}
    if not visits:
        st.info("There is no visit with an EDSS, so there is no timeline to draw.")
        return None
    with st.container(horizontal=True, gap="medium", vertical_alignment="center"):
        summary = st.container()
        overlay.show_controls()
    with summary:
        course, *others = standing(history)
        show_facts([course, *overlay.facts(), *others])

    picker = "record" if stored else "course_visit"
    chart = st.container()
    with st.container(horizontal=True, gap="medium", vertical_alignment="center"):
        bind: Any = "query-params" if stored else None
        title = st.selectbox(
            "Visit", list(visits), key=picker, bind=bind, width=140, label_visibility="collapsed"
        )
        chosen = visits[title]
        with st.container(gap=None):
            overlay.show_verdict(chosen)
        span = _choose_span()
    bands = edss_bands(population)
    chart.plotly_chart(
        timeline(history, bands, overlay.course_panels(history), chosen=chosen, span=span),
        theme=None,
        config=PLOTLY_CONFIG,
        key=CHART,
        on_select=partial(_follow_click, picker, list(visits)),
        selection_mode="points",
    )
    st.caption(_how_to_read(history, bands))
    overlay.explain(population, history, chosen)
    return chosen


def _choose_span() -> str:
    return st.segmented_control(
        "Time span",
        SPANS,
        default=SPANS[0],
        required=True,
        key="course_span",
        label_visibility="collapsed",
    )


def _follow_click(picker: str, visits: list[str]) -> None:
    for point in st.session_state[CHART]["selection"]["points"]:
        if (day := str(point.get("x"))[:10]) in visits:
            st.session_state[picker] = day


def _how_to_read(history: History, bands: pl.DataFrame) -> str:
    if history.person.onset_date is None:
        about_bands = "Percentile bands need a date of onset."
    elif bands.height < 2:
        about_bands = "The cohort is too small for percentile bands."
    else:
        fewest, most = bands.select(pl.min("patients"), most=pl.max("patients")).row(0)
        about_bands = f"Bands: the cohort, as long after onset (n = {fewest:,} to {most:,})."
    return (
        "Click a visit to explain it; drag to zoom, double-click to reset. Worsening is on the "
        f"roving baseline: PIRA without a relapse, RAW with one. {about_bands}"
    )


def show_problems(population: Population, patient_id: str) -> None:
    problems = problems_of(population, patient_id, INPUT_TABLES)
    if problems.height:
        listed = (
            f"- {escaped(problem)}: {action} ({escaped(file)}, line {', '.join(map(str, lines))})"
            for problem, action, file, lines in problems.rows()
        )
        heading = f"**{counted(problems.height, 'problem')} in this patient's data**"
        st.warning("\n".join([heading, *listed]))
