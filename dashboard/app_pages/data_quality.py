"""What is wrong in a cohort's files, and what each site has been asked."""

from collections.abc import Callable
from functools import partial

import polars as pl
import streamlit as st

from dashboard.quality.checks import show_checks, show_loads, show_problems
from dashboard.quality.completeness import show_completeness
from dashboard.quality.queries import counted_queries, show_queries
from dashboard.quality.rating import show_rating
from dashboard.quality.recording import show_recording
from dashboard.shell.scope import open_cohort_page
from dashboard.widgets.filters import one_of
from dashboard.widgets.layout import tabs
from dashboard.widgets.rating_shifts import warn_of_shifts
from dashboard.wording import counted
from warehouse.read.population import Population
from warehouse.read.quality.checks import check_results, failing_rows
from warehouse.read.quality.data_queries import data_queries, pending
from warehouse.read.quality.rating_shifts import rating_check
from warehouse.store.decisions.query_events import CONFIRMED


def at_chosen_sites(everyone: Population) -> Population:
    """Filter by site, offering also a site that has no patients because its rows were set aside."""
    sites = check_results(everyone)["site"].unique().sort(nulls_last=True).to_list()
    return everyone.where(*one_of("Site", "site", sites))


def show_summary(population: Population, queries: pl.DataFrame) -> None:
    failures = check_results(population).group_by("table_name", "check_name").agg(pl.sum("failed"))
    all_checks = counted(failures.height, "check")
    said = [f"**None of the {all_checks} found a problem.**"]
    if failing := failures.filter(pl.col("failed") > 0).height:
        rows = counted(failing_rows(population), "row")
        said = [f"**{failing} of {all_checks} found problems**, in {rows}."]
    if waiting := pending(queries).height:
        said.append(f"Sites have yet to answer or correct {counted_queries(waiting)}.")
    if confirmed := queries.filter(status=CONFIRMED).height:
        said.append(f"This leaves out {counted(confirmed, 'problem')} confirmed as correct.")
    (st.warning if failing or waiting else st.success)(" ".join(said))


population = open_cohort_page("Data quality", "What is wrong in this cohort's files, and where?")
summary, picker = st.columns([3, 1], vertical_alignment="bottom")
with picker:
    population = at_chosen_sites(population)
queries = data_queries(population)
with summary:
    show_summary(population, queries)
warn_of_shifts(rating_check(population).shifts)
contents: dict[str, Callable[[Population], None]] = {
    "Checks": show_checks,
    "Offending rows": show_problems,
    "Data queries": partial(show_queries, queries=queries),
    "Completeness": show_completeness,
    "Recording": show_recording,
    "EDSS rating": show_rating,
}
# A user with site limits gets no Loads tab: it counts every site, and file names can hold ids.
tabs(contents if population.viewer.sites else contents | {"Loads": show_loads}, population)
