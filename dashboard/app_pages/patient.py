"""Everything about one person."""

from functools import partial

import streamlit as st

from dashboard.reports import report_button
from dashboard.reports.patient import patient_summary
from dashboard.shell.data import viewer
from dashboard.shell.scope import address_of, mark_simulated, page_heading, show_notices
from dashboard.widgets.filters import DEFAULT_CONFIDENCE_PERCENT
from dashboard.widgets.patient_panel import show_patient_panel
from dashboard.widgets.prediction import probability_title
from dashboard.widgets.wording import escaped, percent, record_part
from warehouse.read.cohorts import populations, studies_of
from warehouse.read.population import Population, Scope
from warehouse.read.registry.history import Person, find_person
from warehouse.read.results.predictions import latest_predictions
from warehouse.read.studies.records import records_of


def describe(population: Population, person: Person) -> str:
    age = person.age and f"{int(person.age)} years old"
    facts = (person.sex, age, person.site, population.cohort)
    return " · ".join(escaped(fact) for fact in facts if fact)


def with_latest_result(scope: Scope, patient_id: str) -> str:
    """A study's title with its latest probability, so that all of them show side by side."""
    latest = latest_predictions(scope, patient_id, DEFAULT_CONFIDENCE_PERCENT / 100)
    if not latest:
        return scope.records.title
    results = (
        f"**{percent(p.probability)}** {record_part(patient_id, p.record_id)}" for p in latest
    )
    return f"{probability_title(latest[0], scope.records)}: {', '.join(map(str.strip, results))}"


def follow_open_study() -> None:
    st.query_params["study"] = st.session_state["open_study"]


population = populations(viewer()).get(st.query_params.get("cohort", ""))
patient_id = st.query_params.get("patient", "")
person = find_person(population, patient_id) if population else None
if population is None or person is None:
    page_heading("Patient", "")
    st.info(
        f"There is no patient {escaped(patient_id)} in this cohort."
        if patient_id
        else "Choose a patient from the list."
    )
    st.page_link("app_pages/patients.py")
    st.stop()

every_scope = map(population.in_study, studies_of(population))
counts = {scope: len(records_of(scope, patient_id)) for scope in every_scope}
scopes = {s.study: s for s in sorted(counts, key=counts.__getitem__, reverse=True) if counts[s]}
scope = scopes.get(st.query_params.get("study", ""), next(iter(scopes.values()), None))
heading, actions = page_heading(f"Patient {escaped(patient_id)}", describe(population, person))
with heading:
    mark_simulated(population.simulated)
actions.page_link(
    "app_pages/patients.py",
    label="All patients",
    query_params=address_of(scope or population),
)
if scope is None:
    st.info("This patient has no visits with an EDSS, and no other results, yet.")
    st.stop()
if len(scopes) > 1:
    st.session_state["open_study"] = scope.study
    st.segmented_control(
        "Results",
        list(scopes),
        format_func=lambda study: with_latest_result(scopes[study], patient_id),
        key="open_study",
        required=True,
        on_change=follow_open_study,
        label_visibility="collapsed",
    )
show_notices(scope)
show_patient_panel(scope, person)
with actions:  # Last, so that the slider has its value.
    confidence = st.session_state.get("confidence", DEFAULT_CONFIDENCE_PERCENT) / 100
    summary = partial(patient_summary, list(scopes.values()), person, confidence)
    report_button("Summary to print", "patient_summary", scope, summary)
