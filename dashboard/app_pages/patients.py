"""Finding patients."""

import re

import polars as pl
import streamlit as st

from dashboard.registry.filters import REGISTRY_COLUMNS, registry_filters
from dashboard.shell.scope import open_study_page
from dashboard.widgets.filters import confidence_slider, demographic_filters, one_of
from dashboard.widgets.layout import PATIENT, RECORD, table, titled, without_empty_columns
from dashboard.widgets.wording import counted, escaped, record_part
from warehouse.read.cohorts import has_visits
from warehouse.read.conditions import Condition, IdContains, Listed
from warehouse.read.population import Scope
from warehouse.read.results.status import champion_of
from warehouse.read.studies.records import PatientList, known_ids, possible_calls

SHOWN_ROWS = 500
ASCENDING = ("patient_id", "call", "label", "sex", "site", "predicted")


def search(scope: Scope, text: str) -> list[Condition]:
    """One term finds every id that contains it. A pasted list finds exactly those ids."""
    terms = [term.strip() for term in re.split(r"[,;\t\n]", text) if term.strip()]
    if not terms:
        return []
    found = known_ids(scope.unfiltered(), [word for t in terms for word in (t, *t.split())])
    # A space separates ids, unless it is part of one.
    ids = [id_ for term in terms for id_ in ([term] if term.lower() in found else term.split())]
    if len(terms) == 1 and (len(ids) == 1 or not found):
        return [IdContains(terms[0])]
    if absent := [id_ for id_ in ids if id_.lower() not in found]:
        st.warning(f"Not in this cohort: {escaped(', '.join(absent))}")
    return [Listed(tuple(ids))]


def column_titles(scope: Scope) -> dict[str, str]:
    records = scope.records
    return {
        "patient_id": PATIENT,
        **({} if len(records.classes) == 2 else {"predicted": "Predicted"}),
        "probability": records.probability_of,
        "call": "Call",
        "label": "Recorded",
        **(REGISTRY_COLUMNS if has_visits(scope.unfiltered()) else {}),
        "age": "Age",
        "sex": "Sex",
        "site": "Site",
        "date": f"Latest {records.record}",
    }


def choose_order(titles: dict[str, str]) -> tuple[str, bool]:
    """The column to sort by, and whether its highest values come first."""
    columns = {titles[name]: name for name in ("probability", *titles)}
    title = st.selectbox("Sort by", list(columns), key="sort", bind="query-params", width=220)
    reverse = st.toggle("Reverse", key="reverse", bind="query-params")
    return columns[title], reverse == (columns[title] in ASCENDING)


def as_table(rows: pl.DataFrame, titles: dict[str, str]) -> pl.DataFrame:
    """Where a patient has two latest records, a column after the id says which each row is."""
    ids = rows.select("patient_id", pl.col("record_id").fill_null("")).rows()
    parts = pl.Series("Which", [record_part(*pair) or None for pair in ids], pl.String)
    shown = rows.with_columns(
        (100 * pl.col("probability")).round(1), pl.col("age").floor().cast(pl.Int32)
    )
    listed = titled(shown, titles)
    return listed.insert_column(1, parts) if parts.count() else listed


scope = open_study_page(
    "Patients", "Find a patient, or paste a clinic's list. Click an id to open it."
)
classes, titles = scope.records.classes, column_titles(scope)
with st.container(horizontal=True, gap="medium"):
    text = st.text_input(
        "Patient ids", key="ids", bind="query-params", placeholder="Search, or paste a list"
    )
    scope = demographic_filters(scope)
    on_records = one_of("Recorded", "label", classes)
    on_records += one_of("Call", "call", possible_calls(classes) if champion_of(scope) else [])
if has_visits(scope.unfiltered()):
    with st.container(horizontal=True, gap="medium"):
        scope = scope.where(*registry_filters(scope.unfiltered()))
searched = search(scope, text)
with st.container(horizontal=True, gap="medium", vertical_alignment="center"):
    summary = st.container()
    with st.container(width=220):
        confidence = confidence_slider()
    sort_by, descending = choose_order(titles)

listing = PatientList(
    scope.where(*searched), confidence, tuple(on_records), sort_by, descending, bool(searched)
)
rows = listing.rows(SHOWN_ROWS)
if rows.is_empty():
    st.info("No patient matches. Clear a filter, or check the ids.")
    st.stop()
rest = (
    f" The first {SHOWN_ROWS} are shown; downloads have all." if rows.height == SHOWN_ROWS else ""
)
total = counted(rows["total"][0], "patient")
summary.markdown(f"**{total}**, each at their latest {scope.records.record}.{rest}")
table(
    without_empty_columns(as_table(rows, titles)).with_columns(rows["record_id"].alias(RECORD)),
    "patients",
    scope,
    percent=scope.records.probability_of,
    whole=lambda: as_table(listing.rows(), titles),
    height=min(430, 35 * rows.height + 38),
)
