"""Everything about one person."""

from functools import partial

import streamlit as st

from dashboard.registry.panel import Overlay, show_timeline
from dashboard.registry.summary import alerts, identity, show_facts, summary_facts
from dashboard.reports.buttons import report_button
from dashboard.reports.patient import patient_summary
from dashboard.shell.scope import mark_simulated, page_heading
from dashboard.shell.viewer import viewer
from dashboard.study_views.patient_panel import part_title, show_patient_panel
from dashboard.study_views.views import views_of
from dashboard.widgets.filters import chosen_confidence
from dashboard.widgets.list_links import show_list_links
from dashboard.wording import escaped
from warehouse.read.cohorts import populations, studies_of
from warehouse.read.population import Population, Scope
from warehouse.read.registry.events import Visit
from warehouse.read.registry.history import History, find_person, history_of
from warehouse.read.registry.rules import findings_of_patient
from warehouse.read.studies.records import last_examined
from warehouse.studies import record_sets

TIMELINE = "timeline"


def choose_part(titles: dict[str, str]) -> str:
    """Offer the parts of the page, and return the chosen part.

    The URL names a part by its study. A study that has no separate part is on the timeline.
    """

    def follow() -> None:
        st.query_params["study"] = st.session_state["open_study"]
        st.query_params.pop("record", None)

    linked = st.query_params.get("study", "")
    part = linked if linked in titles else next(iter(titles))
    if linked != part and linked in record_sets() and not views_of(linked).timeline_overlay:
        st.caption(f":orange[This patient has no {record_sets()[linked].record}.]")
    if len(titles) > 1:
        st.session_state["open_study"] = part
        st.segmented_control(
            "Part",
            list(titles),
            format_func=titles.__getitem__,
            key="open_study",
            required=True,
            on_change=follow,
            label_visibility="collapsed",
        )
    return part


def overlay_of(scopes: list[Scope], history: History) -> Overlay:
    for scope in scopes:
        if overlay := views_of(scope.study).timeline_overlay:
            return overlay(scope, history.person)
    return Overlay()


def offer_printout(population: Population, history: History, visit: Visit | None) -> None:
    summary = partial(patient_summary, population, history, visit, chosen_confidence())
    with printing:
        report_button("Summary to print", "patient_summary", population, summary)


# The address says which visit or scan is open, so a choice never carries over to the next patient.
for choice in ("record", "scan"):
    st.session_state.pop(choice, None)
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

heading, actions = page_heading(
    f"Patient {escaped(patient_id)}", escaped(identity(population, person))
)
with heading:
    mark_simulated(population.simulated)
with actions:
    show_list_links()
printing = actions.container(width="content")
history = history_of(population, person)
findings = findings_of_patient(population, patient_id)
for alert in alerts(findings):
    st.error(escaped(alert), icon=":material/warning:")
show_facts(summary_facts(history, findings))

examined = last_examined(population, studies_of(population), patient_id)
parts = {
    scope.study: part_title(scope, when)
    for scope, when in examined.items()
    if not views_of(scope.study).timeline_overlay
}
if history.dates or not parts:
    parts = {TIMELINE: "Timeline"} | parts
part = choose_part(parts)
if part == TIMELINE:
    overlay = overlay_of(list(examined), history)
    show_timeline(
        population, history, overlay, on_visit=partial(offer_printout, population, history)
    )
else:
    if len(parts) == 1:
        st.subheader(parts[part], anchor=False)
    offer_printout(population, history, history.visits[-1] if history.visits else None)
    show_patient_panel(population.in_study(part), person)
