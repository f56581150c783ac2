"""Finding patients."""

from collections.abc import Sequence

import polars as pl
import streamlit as st

from dashboard.registry.filters import REGISTRY_COLUMNS, registry_filters
from dashboard.shell.scope import choose_population, page_heading, remembered_choice, show_notices
from dashboard.shell.viewer import viewer
from dashboard.study_views.views import views_of
from dashboard.widgets.filters import (
    chosen_confidence,
    confidence_slider,
    demographic_filters,
    one_of,
    some_of,
)
from dashboard.widgets.layout import PATIENT, RECORD, table, titled, without_empty_columns
from dashboard.wording import MODELS_VIEW, counted, escaped, record_part, view_in_words
from warehouse.read.cohorts import (
    choices_of,
    has_calendar,
    has_visits,
    populations,
    size,
    studies_of,
)
from warehouse.read.groups import pasted_ids
from warehouse.read.population import Population, Scope
from warehouse.read.registry.patient_list import PatientList
from warehouse.read.results.status import champion_of
from warehouse.read.studies.records import possible_calls
from warehouse.selection.conditions import Condition, IdContains, Listed, OneOf
from warehouse.studies import record_sets

SHOWN_ROWS = 500
ASCENDING = ("patient_id", "call", "label", "sex", "site", "predicted", "course", "treatment")
ACTIVE = OneOf("active", (True,))


def with_study(population: Population) -> Population:
    """Draw the study picker if the cohort has a study, and return the patients in that study."""
    studies = sorted(studies_of(population), key=lambda s: not views_of(s).timeline_overlay)
    if not studies:
        return population
    study = remembered_choice("Study", "study", studies, lambda s: record_sets()[s].title)
    return population.in_study(study)


def search(population: Population, text: str) -> Listed | IdContains:
    """The condition for a search.

    One term matches any id that contains it; a list matches exactly.
    """
    found, absent = pasted_ids(population, text)
    if len(found) + len(absent) == 1:
        term = IdContains((found or absent)[0])
        if found or size(population.unfiltered().where(term)):
            return term
    if absent:
        st.warning(f"Not in this cohort: {escaped(', '.join(absent))}")
    return Listed(tuple(found))


def view_filter(classes: Sequence[str]) -> list[Condition]:
    calls = {view_in_words(call): call for call in possible_calls(classes)}
    chosen = some_of(MODELS_VIEW, "call", list(calls))
    return [OneOf("call", tuple(calls.get(view, view) for view in chosen))] if chosen else []


def record_filters(scope: Scope) -> list[Condition]:
    if scope.records.is_forecast:  # A latest record has a risk, but no outcome yet.
        return []
    classes = scope.records.classes
    conditions = one_of("Recorded", "label", classes)
    if (champion := champion_of(scope)) and champion.run.main_score:
        conditions += view_filter(classes)
        confidence_slider()
    return conditions


def column_titles(population: Population, *, is_registry: bool) -> dict[str, str]:
    """The titles of the list's columns, by column name.

    A study that draws on the timeline adds only its probability, so that the list has one column
    for the course.
    """
    titles = {"patient_id": PATIENT} | (REGISTRY_COLUMNS if is_registry else {"course": "Course"})
    if isinstance(population, Scope):
        records = population.records
        if len(records.classes) > 2:
            titles["predicted"] = "Predicted"
        titles["probability"] = records.probability_of
        if records.is_forecast:
            titles["date"] = "Risk as of"
        elif not views_of(population.study).timeline_overlay:
            titles |= {"call": MODELS_VIEW, "label": "Recorded", "date": f"Latest {records.record}"}
    return titles | {"age": "Age", "sex": "Sex", "site": "Site"}


def choose_order(titles: dict[str, str]) -> tuple[str, bool]:
    """The column to sort by, and whether its highest values come first."""
    usual = [name for name in ("last_visit", "probability") if name in titles]
    columns = {titles[name]: name for name in (*usual, *titles)}
    title = st.selectbox("Sort by", list(columns), key="sort", bind="query-params", width=190)
    reverse = st.toggle("Reverse order", key="reverse", bind="query-params")
    return columns[title], reverse == (columns[title] in ASCENDING)


def as_table(population: Population, rows: pl.DataFrame, titles: dict[str, str]) -> pl.DataFrame:
    """Format the list. If a patient has two latest records, a "Which" column tells them apart."""
    rows = rows.with_columns(pl.col("age").floor().cast(pl.Int32))
    if not isinstance(population, Scope):
        return titled(rows, titles)
    classes = population.records.classes
    calls = {call: view_in_words(call) for call in possible_calls(classes)}
    rows = rows.with_columns((pl.col("probability") * 100).round(1), pl.col("call").replace(calls))
    ids = rows.select("patient_id", pl.col("record_id").fill_null("")).rows()
    parts = pl.Series("Which", [record_part(*pair) or None for pair in ids], pl.String)
    listed = titled(rows, titles)
    return listed.insert_column(1, parts) if parts.count() else listed


def headline(everyone: Population, listed: int, filters: list[Condition], *, active: bool) -> str:
    """Say how many patients are listed, and how many the filters hide."""
    total = size(everyone)
    in_view = size(everyone.where(ACTIVE)) if active else total
    noun = "active patient" if active else "patient"
    said = [f"**{counted(listed, noun)}**" + (f" of {total:,}." if listed < total else ".")]
    if in_view < total:
        said.append(
            f"“Active” hides {total - in_view:,} who have left follow-up, were not seen in the "
            "last 24 months, or do not have MS or CIS."
        )
    if listed < in_view:
        chosen = escaped("; ".join(map(str, filters)))
        said.append(f"Your filters hide {in_view - listed:,} ({chosen}).")
    return " ".join(said)


heading, pickers = page_heading(
    "Patients", "Find a patient, or paste a clinic's list. Click an id to open it."
)
population = choose_population(heading, pickers, populations(viewer()))
with pickers:
    population = with_study(population)
everyone = population.unfiltered()
is_registry = has_visits(everyone)
titles = column_titles(population, is_registry=is_registry)

with st.container(horizontal=True, gap="medium"):
    text = st.text_input(
        "Patient ids", key="ids", bind="query-params", placeholder="Search, or paste a list"
    ).strip(" ,;")
    courses = choices_of(everyone, "course")
    population = population.where(*one_of("Course", "course", courses if any(courses) else []))
    population = demographic_filters(population)
with st.container(horizontal=True, gap="medium", vertical_alignment="bottom"):
    # A search by id also finds patients who are not active.
    active = (
        is_registry
        and has_calendar(everyone)
        and (
            st.segmented_control(
                "Show",
                ("Active", "Everyone"),
                default="Active",
                required=True,
                key="show",
                bind="query-params",
                disabled=bool(text),
            )
            == "Active"
            and not text
        )
    )
    with st.popover("More filters", icon=":material/filter_list:"):
        if is_registry:
            population = population.where(*registry_filters(everyone))
        on_records = record_filters(population) if isinstance(population, Scope) else []
    st.space("stretch")
    sort_by, descending = choose_order(titles)
searched = search(population, text) if text else None
population = population.where(*filter(None, [searched]))
filters = [*population.conditions, *on_records]
if active:
    population = population.where(ACTIVE)

listing = PatientList(population, chosen_confidence(), tuple(on_records), sort_by, descending)
rows = listing.rows(SHOWN_ROWS)
summary = headline(everyone, rows["total"][0] if rows.height else 0, filters, active=active)
if rows.height == SHOWN_ROWS:
    summary += f" The first {SHOWN_ROWS} are shown, and the downloads have them all."
st.markdown(summary)
if isinstance(searched, Listed):
    shown = set(listing.rows()["patient_id"])
    if hidden := [id_ for id_ in searched.ids if id_ not in shown]:
        st.warning(f"In your list, but hidden by a filter: {escaped(', '.join(hidden))}")
if rows.is_empty():
    st.info("No patient matches. Clear a filter, or check the ids.")
    st.stop()
listed = without_empty_columns(as_table(population, rows, titles))
if isinstance(population, Scope):
    show_notices(population)
    if "date" in titles:
        listed = listed.with_columns(rows["record_id"].alias(RECORD))
table(
    listed,
    "patients",
    population,
    percent=titles.get("probability"),
    whole=lambda: as_table(population, listing.rows(), titles),
    height=min(400, 35 * rows.height + 38),
)
