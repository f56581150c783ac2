"""Everything about one person."""

from functools import partial

import streamlit as st

from dashboard.reports import report_button
from dashboard.reports.patient import patient_summary
from dashboard.shell.data import first
from dashboard.shell.scope import Scope, mark_simulated, page_heading, show_notices
from dashboard.widgets.filters import DEFAULT_CONFIDENCE_PERCENT
from dashboard.widgets.patient_panel import patient_records, show_patient_panel
from dashboard.widgets.prediction import probability_title
from dashboard.widgets.wording import escaped, percent
from warehouse.studies import record_sets


def describe(scope: Scope, patient_id: str) -> str:
    latest = patient_records(scope, patient_id)[0]
    age = latest["age"] and f"{int(latest['age'])} years old at the latest {scope.records.record}"
    return " · ".join(
        escaped(fact) for fact in (latest["sex"], age, latest["site"], scope.cohort) if fact
    )


def with_latest_result(scope: Scope, patient_id: str) -> str:
    """A study's title with its latest probability, so that all of them show side by side."""
    champion = scope.champion()
    latest = champion and first(
        """SELECT probability, predicted FROM store.predictions
           WHERE run_id = $run AND cohort = $cohort AND patient_id = $patient
             AND scale IS NOT NULL AND NOT superseded
           ORDER BY date DESC, probability DESC LIMIT 1""",
        run=champion["run_id"],
        cohort=scope.cohort,
        patient=patient_id,
    )
    if not latest:
        return scope.records.title
    return f"{probability_title(latest, scope.records)}: **{percent(latest['probability'])}**"


def follow_open_study() -> None:
    st.query_params["study"] = st.session_state["open_study"]


cohort, patient_id = st.query_params.get("cohort"), st.query_params.get("patient")
person = first(
    """FROM patients JOIN store.cohorts USING (cohort)
       WHERE cohort = $cohort AND patient_id = $patient""",
    cohort=cohort,
    patient=patient_id,
)
if person is None or cohort is None or patient_id is None:
    page_heading("Patient", "")
    st.info(
        f"There is no patient {escaped(patient_id)} in this cohort."
        if patient_id
        else "Choose a patient from the list."
    )
    st.page_link("app_pages/patients.py")
    st.stop()

every_scope = (Scope(cohort, person["simulated"], records) for records in record_sets().values())
counts = {scope: len(patient_records(scope, patient_id)) for scope in every_scope}
scopes = {s.study: s for s in sorted(counts, key=counts.__getitem__, reverse=True) if counts[s]}
scope = scopes.get(st.query_params.get("study", ""), next(iter(scopes.values()), None))
heading, actions = page_heading(
    f"Patient {escaped(patient_id)}", describe(scope, patient_id) if scope else escaped(cohort)
)
with heading:
    mark_simulated(person["simulated"])
actions.page_link(
    "app_pages/patients.py",
    label="All patients",
    query_params=scope.key if scope else {"cohort": cohort},
)
if scope is None:
    st.info("This patient has no visits with an EDSS, and no other results, yet.")
    st.stop()
if len(scopes) > 1:
    st.session_state["open_study"] = scope.study
    st.segmented_control(  # type: ignore[call-overload]  # Two overloads match without a default.
        "Results",
        list(scopes),
        format_func=lambda study: with_latest_result(scopes[study], patient_id),
        key="open_study",
        required=True,
        on_change=follow_open_study,
        label_visibility="collapsed",
    )
show_notices(scope)
show_patient_panel(scope, patient_id)
with actions:  # Last, so that the slider has its value.
    confidence = st.session_state.get("confidence", DEFAULT_CONFIDENCE_PERCENT) / 100
    summary = partial(patient_summary, list(scopes.values()), patient_id, confidence)
    report_button("Summary to print", "patient_summary", scope, summary)
