"""A clinic's work lists."""

from functools import partial

import streamlit as st

from dashboard.registry.work_lists import REGISTRY_LISTS
from dashboard.shell.scope import choose_population, page_heading
from dashboard.shell.viewer import viewer
from dashboard.study_views.views import views_of
from dashboard.widgets.filters import site_filter
from dashboard.widgets.layout import tabs
from dashboard.widgets.rating_shifts import warn_of_shifts
from dashboard.widgets.undated import say_it_needs_a_calendar
from warehouse.dates import When
from warehouse.read.cohorts import extract_date, has_visits, populations, studies_of
from warehouse.read.quality.rating_shifts import shifts_behind

heading, pickers = page_heading("Watchlist", "Who needs a look, and why? Click an id to open it.")
population = choose_population(heading, pickers, populations(viewer()))
if not has_visits(population.unfiltered()):
    st.info(
        "These lists need visits, and there are none here. Choose another cohort, or import visits."
    )
    st.page_link("app_pages/import_files.py")
    st.stop()
today = extract_date(population)
if today is None:
    say_it_needs_a_calendar("The Watchlist")
    st.stop()
with pickers, st.container(width=200):
    population = site_filter(population)
warn_of_shifts(shifts_behind(population))

lists = {title: partial(show, population) for title, show in REGISTRY_LISTS.items()}
for study in studies_of(population):
    for title, show_own in views_of(study).work_lists.items():
        lists[title] = partial(show_own, population.in_study(study))
tabs(lists)
if st.session_state["tab"] in REGISTRY_LISTS:
    st.query_params.pop("confidence", None)
st.caption(
    f"All periods count back from the extract date, {When(today)}. An active patient has MS or "
    "CIS, has not left follow-up, and was seen in the last 24 months."
)
