"""From when each site records each kind of data, and the form in which a manager states it."""

from datetime import date

import polars as pl
import streamlit as st

from dashboard.quality.sites import site_title
from dashboard.shell.access.people import Role
from dashboard.shell.gate import may, reviewer_name
from dashboard.widgets.layout import table
from dashboard.widgets.wording import escaped
from warehouse.errors import UserError
from warehouse.read.cohorts import extract_date, has_visits
from warehouse.read.dates import When
from warehouse.read.population import Population
from warehouse.read.quality.recording import SiteRecording, site_recordings
from warehouse.store.recording import KINDS, Statement, state_recording

FOLLOW, ALWAYS, FROM_A_DAY, NEVER = "Follow the data", "Always", "From a day", "Not recorded"
EARLIEST_DAY = date(1900, 1, 1)


def show_recording(population: Population) -> None:
    recordings = {(each.site, each.kind): each for each in site_recordings(population)}
    if not recordings or not has_visits(population.unfiltered()):
        st.info("A patient is observed from their first visit, and there are no visits here.")
        return
    st.caption(
        "Rates, curves and indicators count only the time in which a site was recording. Outside "
        "that time, a missing row means unknown, and not that nothing happened. Each day follows "
        "the data unless a manager has stated it."
    )
    sites = list(dict.fromkeys(site for site, _ in recordings))
    rows = [
        {"Site": site_title(site)} | {KINDS[kind]: _cell(recordings[site, kind]) for kind in KINDS}
        for site in sites
    ]
    table(pl.DataFrame(rows), "recording", population)
    if may(Role.MANAGER):
        st.subheader("State when a site began", anchor=False)
        with st.container(horizontal=True):
            chosen = st.selectbox("Site", sites, format_func=site_title, key="recording_site")
            kind = st.selectbox("Kind of data", list(KINDS), format_func=KINDS.__getitem__)
        _ask_for_a_statement(population, recordings[chosen, kind])


def _cell(recording: SiteRecording) -> str:
    since = _in_words(recording.recorded, recording.from_date)
    return f"{since} (stated)" if recording.stated else since


def _in_words(recorded: bool, from_date: date | None) -> str:
    return f"From {When(from_date)}" if from_date else ALWAYS if recorded else NEVER


def _ask_for_a_statement(population: Population, recording: SiteRecording) -> None:
    suggestion = _in_words(recording.suggested_recorded, recording.suggested_from_date)
    evidence = (
        f"The data suggest: **{suggestion}**. Patients with such rows: "
        f"{recording.patients_with_rows:,}. Patients with a visit: {recording.patients_seen:,}."
    )
    if recording.stated_at:
        who = f" by {escaped(recording.stated_by)}" if recording.stated_by else ""
        evidence += f" The present answer was stated{who} on {When(recording.stated_at.date())}."
    st.markdown(evidence)

    last_day = extract_date(population)
    answers = [FOLLOW, ALWAYS, *([FROM_A_DAY] if last_day else []), NEVER]
    stated = FROM_A_DAY if recording.from_date else ALWAYS if recording.recorded else NEVER
    # The key changes with what is stored, so the form never shows another site's answer.
    key = f"{population.cohort} {recording}"
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        present = answers.index(stated if recording.stated else FOLLOW)
        answer = st.radio("Recorded", answers, present, horizontal=True, key=f"answer {key}")
        day = None
        if answer == FROM_A_DAY:
            day = st.date_input(
                "First day", recording.from_date, EARLIEST_DAY, key=f"day {key}", width=160
            )
        is_saved = st.button("Save", type="primary", disabled=answer == FROM_A_DAY and not day)
    if is_saved:
        statement = None if answer == FOLLOW else Statement(answer != NEVER, day)
        try:
            with st.spinner("Recomputing the cohort's outcomes"):
                state_recording(
                    population.cohort, recording.site, recording.kind, statement, reviewer_name()
                )
        except UserError as error:
            st.error(escaped(error))
        else:
            st.rerun()
