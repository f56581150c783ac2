"""A patient's timeline, and what changed at the chosen visit.

Choosing a visit reruns one fragment and leaves the figure as it is, so a zoom is kept.
"""

from collections.abc import Callable
from functools import cache, partial

import plotly.graph_objects as go
import polars as pl
import streamlit as st

from dashboard.charts.palette import GREY
from dashboard.registry import events
from dashboard.registry.changes import show_changes
from dashboard.registry.problems import show_problems
from dashboard.registry.summary import show_facts, summary_facts
from dashboard.registry.timeline import highlight, timeline
from dashboard.registry.timeline.axis import is_at
from dashboard.registry.timeline.canvas import PLOTLY_CONFIG, Panel
from dashboard.registry.timeline.course import course_panel
from dashboard.widgets.details import choose, details, set_choice
from dashboard.wording import bullets, escaped
from warehouse.read.population import Population
from warehouse.read.registry.events import Visit
from warehouse.read.registry.history import INPUT_TABLES, History, edss_bands
from warehouse.read.registry.rules import limits_of_test

CHART = "course_timeline"


class Overlay:
    """What a study's model adds to a timeline. This base class adds nothing."""

    def course_panel(self, history: History) -> Panel:
        return course_panel(history)

    def show_estimate(self, visit: Visit) -> None:
        """Draw the model's estimate, beside what happened since the previous visit."""

    def show_details(self, population: Population, history: History, visit: Visit) -> None:
        show_changes(population, history, visit, {})


def show_history(population: Population, history: History, overlay: Overlay) -> None:
    """Show a history that was typed into a calculator."""
    show_facts(summary_facts(history))
    show_timeline(population, history, overlay, stored=False)


def show_timeline(
    population: Population,
    history: History,
    overlay: Overlay,
    *,
    stored: bool = True,
    on_visit: Callable[[Visit | None], None] = lambda visit: None,
) -> None:
    """Draw the timeline and the chosen visit.

    `on_visit` draws whatever else depends on that visit. A history that is not `stored` puts no
    date into the URL.
    """
    if history.dates:
        bands = edss_bands(population)
        limits = {
            test: limits_of_test(population, history.person.patient_id, test) if stored else {}
            for test in {test.test for test in history.tests}
        }

        @cache
        def figure(*curves: str) -> go.Figure:
            drawn = {test: limits[test] for test in curves}
            return timeline(history, bands, overlay.course_panel(history), drawn)

        def chosen_figure() -> go.Figure:
            return figure(*_choose_curves(history, [t for t in limits if limits[t]], stored))

        how_to_read = _how_to_read(history, bands)
        _show_visits(population, history, overlay, chosen_figure, how_to_read, stored, on_visit)
    else:
        st.info("No visit, relapse, treatment, scan, test or event is recorded yet.")
        on_visit(None)
    if stored:
        show_problems(population, history.person.patient_id, INPUT_TABLES)


@st.fragment
def _show_visits(
    population: Population,
    history: History,
    overlay: Overlay,
    chosen_figure: Callable[[], go.Figure],
    how_to_read: str,
    stored: bool,
    on_visit: Callable[[Visit | None], None],
) -> None:
    visits = {visit.date.key: visit for visit in reversed(history.visits)}
    picker = "record" if stored else "course_visit"
    # The curves are chosen under the chart, so the chart's container is made first.
    st.container().plotly_chart(
        chosen_figure(),
        theme=None,
        config=PLOTLY_CONFIG,
        key=CHART,
        on_select=partial(_follow_click, picker, history.visits, stored),
        selection_mode="points",
        alt="The patient's timeline",
    )
    if not visits:
        on_visit(None)
        return
    left, right = st.columns(2, gap="medium")
    row = left.container(horizontal=True, vertical_alignment="center")
    with row:
        titles = {key: str(visit.date) for key, visit in visits.items()}
        visit = visits[choose("Visit", picker, titles, in_url=stored)]
        st.markdown(f"**{events.visit(visit)}**")
    heading, happened = events.since_visit_before(history, visit)
    left.markdown(f"**{heading}**\n{bullets(happened)}")
    with right:
        overlay.show_estimate(visit)
    st.html(
        f'<p style="font-size: 0.875rem; color: {GREY}">{how_to_read}</p>'
        f"<style>{highlight(CHART, history.visits.index(visit))}</style>"
    )
    on_visit(visit)
    details(partial(overlay.show_details, population, history, visit))


def _choose_curves(history: History, usual: list[str], in_url: bool) -> list[str]:
    """Ask which tests to draw as curves, starting from the URL's or else the `usual` tests."""
    names = dict(sorted({test.test: test.name for test in history.tests}.items()))
    if not names:
        return []
    key = f"curves {history.person.patient_id} {list(names)}"

    def follow() -> None:
        if in_url:
            st.query_params["curve"] = st.session_state[key] or [""]

    wanted = (st.query_params.get_all("curve") if in_url else []) or usual
    st.session_state.setdefault(key, [test for test in names if test in wanted])
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("Draw as a curve:", width="content")
        return st.pills(
            "Draw as a curve",
            list(names),
            selection_mode="multi",
            format_func=lambda test: escaped(names[test]),
            key=key,
            on_change=follow,
            label_visibility="collapsed",
        )


def _follow_click(picker: str, visits: list[Visit], in_url: bool) -> None:
    for point in st.session_state[CHART]["selection"]["points"]:
        for visit in visits:
            if is_at(point["x"], visit.date.day):
                set_choice(picker, visit.date.key, in_url=in_url)


def _how_to_read(history: History, bands: pl.DataFrame) -> str:
    if history.person.onset is None:
        shading = "The EDSS is not compared with the cohort's, because onset is not recorded."
    elif bands.height < 2:
        shading = "The EDSS is not compared with the cohort's, because the cohort is too small."
    else:
        fewest, most = bands.select(pl.min("patients"), most=pl.max("patients")).row(0)
        shading = (
            "Shading: the EDSS of other patients with the same disease duration "
            f"({fewest:,} to {most:,} patients for each year)."
        )
    has_pira = any(event.type == "PIRA" for event in history.worsening)
    pira = f" PIRA is progression independent of relapse activity. {events.PIRA_RULE}"
    star = " The star marks where the Lorscheider definition of SPMS was first met."
    return shading + (pira if has_pira else "") + (star if history.progression else "")
