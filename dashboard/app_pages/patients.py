"""Finding patients."""

import re
from functools import partial
from itertools import combinations

import streamlit as st

from dashboard.shell.data import database, query
from dashboard.shell.scope import Scope, open_page
from dashboard.shell.views import views_of
from dashboard.widgets.filters import Filters, confidence_slider, demographic_filters
from dashboard.widgets.layout import PATIENT, table
from dashboard.widgets.wording import counted, escaped
from warehouse.database import quoted

SHOWN_PATIENTS = 500


def latest_records(scope: Scope) -> str:
    """One row per patient: their latest record, its prediction, and the study's own columns."""
    extra = views_of(scope.study).patient_columns
    return f"""
        WITH latest AS (
            SELECT patient_id, record_id, date, site, sex, age, label FROM {scope.records.table}
            WHERE rowid IN (
                SELECT arg_max(rowid, (scored, coalesce(date, DATE '0001-01-01'), record_id))
                FROM {scope.records.table} WHERE cohort = $cohort GROUP BY patient_id
            )
        ), predicted AS (
            SELECT record_id, probability, predicted, p_values FROM store.predictions
            WHERE run_id = $run AND cohort = $cohort AND scale IS NOT NULL AND NOT superseded
        )
        SELECT cohort, patient_id, record_id, date, age, label, predicted, probability,
               coalesce(latest.site, patients.site) AS site,
               coalesce(latest.sex, patients.sex) AS sex,
               conformal_set(p_values, $classes, $confidence) AS call
               {", extra.* EXCLUDE (patient_id)" if extra else ""}
        FROM patients
        LEFT JOIN latest USING (patient_id)
        LEFT JOIN predicted USING (record_id)
        {f"LEFT JOIN ({extra.query}) extra USING (patient_id)" if extra else ""}"""


def search(scope: Scope, filters: Filters, text: str) -> None:
    """One term finds every id that contains it. A pasted list finds exactly those ids."""
    terms = [term.strip() for term in re.split(r"[,;\t\n]", text) if term.strip()]
    if not terms:
        filters.add("record_id IS NOT NULL")
        return
    words = {word for term in terms for word in (term, *term.split())}
    known = query(
        "SELECT patient_id FROM patients WHERE cohort = $cohort AND lower(patient_id) IN $ids",
        cohort=scope.cohort,
        ids=sorted(word.lower() for word in words),
    )["patient_id"]
    found = set(known.str.to_lowercase())
    # A space separates ids, unless it is part of one.
    ids = [id_ for term in terms for id_ in ([term] if term.lower() in found else term.split())]
    if len(terms) == 1 and (len(ids) == 1 or not found):
        filters.add("contains(lower(patient_id), $text)", text=terms[0].lower())
        return
    filters.add("lower(patient_id) IN $ids", ids=[id_.lower() for id_ in ids])
    if absent := [id_ for id_ in ids if id_.lower() not in found]:
        st.warning(f"Not in this cohort: {escaped(', '.join(absent))}")


def columns(scope: Scope) -> dict[str, str]:
    """Each shown column's SQL, by its title."""
    records, extra = scope.records, views_of(scope.study).patient_columns
    predicted = {} if len(records.classes) == 2 else {"Predicted": "predicted"}
    return {
        PATIENT: "patient_id",
        **predicted,
        records.probability_of: "round(100 * probability, 1)",
        "Call": "call",
        "Recorded": "label",
        **{title: quoted(name) for name, title in (extra.titles if extra else {}).items()},
        "Age": "floor(age)::INTEGER",
        "Sex": "sex",
        "Site": "site",
        f"Latest {records.record}": "date",
    }


def possible_calls(classes: list[str]) -> list[str]:
    if len(classes) == 2:
        return [*classes, "both", "neither"]
    sizes = range(1, len(classes) + 1)
    return [
        *(" or ".join(some) for size in sizes for some in combinations(classes, size)),
        "no class",
    ]


def order_by(scope: Scope, shown: dict[str, str]) -> str:
    titles = list(dict.fromkeys([scope.records.probability_of, *shown]))
    title = st.selectbox("Sort by", titles, key="sort", bind="query-params", width=220)
    reverse = st.toggle("Reverse", key="reverse", bind="query-params")
    is_text = shown[title] in ("patient_id", "call", "label", "sex", "site", "predicted")
    return f"{shown[title]} {'ASC' if reverse != is_text else 'DESC'} NULLS LAST, patient_id"


scope = open_page("Patients", "Find a patient, or paste a clinic's list. Click an id to open it.")
classes, champion = list(scope.records.classes), scope.champion()
filters = Filters(scope)
with st.container(horizontal=True, gap="medium"):
    text = st.text_input(
        "Patient ids", key="ids", bind="query-params", placeholder="Search, or paste a list"
    )
    demographic_filters(scope, filters)
    filters.one_of("Recorded", "label", classes)
    filters.one_of(
        "Call",
        "call",
        possible_calls(classes) if champion else [],
    )
if own_filters := views_of(scope.study).patient_filters:
    with st.container(horizontal=True, gap="medium"):
        own_filters(scope, filters)
search(scope, filters, text)

shown = columns(scope)
with st.container(horizontal=True, gap="medium", vertical_alignment="center"):
    summary = st.container()
    with st.container(width=220):
        confidence = confidence_slider()
    order = order_by(scope, shown)

selection = ", ".join(f"{sql} AS {quoted(title)}" for title, sql in shown.items())
matching = f"FROM ({latest_records(scope)}) WHERE {filters.where} ORDER BY {order}"
params = filters.params | {
    "run": champion and champion["run_id"],
    "classes": classes,
    "confidence": confidence,
}
patients = query(
    f"SELECT {selection}, count(*) OVER () AS total {matching} LIMIT {SHOWN_PATIENTS}", **params
)
if patients.is_empty():
    st.info("No patient matches. Clear a filter, or check the ids.")
    st.stop()
total = patients["total"][0]
rest = f" The first {SHOWN_PATIENTS} are shown; downloads have all." * (total > SHOWN_PATIENTS)
summary.markdown(
    f"**{counted(total, 'patient')}**, each at their latest {scope.records.record}.{rest}"
)
table(
    patients.select(title for title in shown if patients[title].count()),
    "patients",
    scope,
    percent=scope.records.probability_of,
    whole=partial(database().frame, f"SELECT {selection} {matching}", **params),
    height=min(430, 35 * patients.height + 38),
)
