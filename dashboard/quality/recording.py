"""When each site records each kind of data, and the form in which a manager states it."""

from datetime import date

import polars as pl
import streamlit as st

from dashboard.quality.sites import site_title
from dashboard.shell.access.people import Role
from dashboard.shell.current_user import may, reviewer_name
from dashboard.widgets.layout import table
from dashboard.wording import counted, escaped
from warehouse.dates import When
from warehouse.errors import UserError
from warehouse.read.cohorts import extract_date, has_visits
from warehouse.read.population import Population
from warehouse.read.quality.recording import SiteRecording, site_recordings
from warehouse.read.releases import all_releases
from warehouse.store.recording import KINDS, Statement, state_recording

FOLLOW, ALWAYS, BETWEEN, NEVER = "Use the estimate", "Always", "Between dates", "Not recorded"
DAY_LIMITS = (date(1900, 1, 1), date(2100, 1, 1))
"""The date picker's range. Streamlit's default allows only ten years from the day shown."""


def show_recording(population: Population) -> None:
    recordings = {(each.site, each.kind): each for each in site_recordings(population)}
    if not recordings or not has_visits(population.unfiltered()):
        st.info("This tab needs visits, and the cohort has none.")
        return
    st.caption(
        "When has each site recorded each kind of data? Rates, curves and indicators leave out "
        "the time before and after. Ranvier estimates these dates from the data, unless a manager "
        "has stated one."
    )
    sites = {site_title(site): site for site, _ in recordings}
    rows = [
        {"Site": title} | {KINDS[kind]: _cell(recordings[site, kind]) for kind in KINDS}
        for title, site in sites.items()
    ]
    if not may(Role.MANAGER) or population.cohort in all_releases():
        table(pl.DataFrame(rows), "recording", population)
        return
    answers, form = st.columns([2, 1], gap="medium")
    with answers:
        table(pl.DataFrame(rows), "recording", population)
    with form.container(border=True):
        st.markdown("**State when a site recorded its data**")
        with st.container(horizontal=True):
            title = st.selectbox("Site", list(sites), key="recording_site")
            kind = st.selectbox("Kind of data", list(KINDS), format_func=KINDS.__getitem__)
        _ask_for_a_statement(population, recordings[sites[title], kind])


def _cell(recording: SiteRecording) -> str:
    since = _in_words(recording.recorded, recording.from_date, recording.to_date)
    return f"{since} (stated)" if recording.stated else since


def _in_words(recorded: bool, from_date: date | None, to_date: date | None) -> str:
    if to_date:
        return f"{When(from_date)} to {When(to_date)}" if from_date else f"Until {When(to_date)}"
    return f"From {When(from_date)}" if from_date else ALWAYS if recorded else NEVER


def _ask_for_a_day(label: str, day: date | None, key: str) -> date | None:
    st.session_state.setdefault(label + key, day)  # A picker with a default cannot be emptied.
    return st.date_input(label, None, *DAY_LIMITS, key=label + key)


def _ask_for_a_statement(population: Population, recording: SiteRecording) -> None:
    suggestion = _in_words(
        recording.suggested_recorded, recording.suggested_from_date, recording.suggested_to_date
    )
    evidence = (
        f"Estimate from the data: **{suggestion}**. The site has seen "
        f"{counted(recording.patients_seen, 'patient')}, and has this kind of data for "
        f"{recording.patients_with_rows:,}."
    )
    if recording.stated_at:
        who = f" by {escaped(recording.stated_by)}" if recording.stated_by else ""
        evidence += f" The current answer was stated{who} on {When(recording.stated_at.date())}."
    st.caption(evidence)

    last_day = extract_date(population)
    answers = [FOLLOW, ALWAYS, *([BETWEEN] if last_day else []), NEVER]
    has_days = recording.from_date or recording.to_date
    stated = BETWEEN if has_days else ALWAYS if recording.recorded else NEVER
    # The keys change with what is stored, so the form never shows or saves a stale answer.
    key = f"{population.cohort} {recording}"
    present = answers.index(stated if recording.stated else FOLLOW)
    answer = st.radio("Recorded", answers, present, horizontal=True, key=f"answer {key}")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        start = end = None
        if answer == BETWEEN:
            start = _ask_for_a_day("First day", recording.from_date, key)
            if recording.kind != "edss":  # A patient's EDSS is observed only up to the last score.
                end = _ask_for_a_day("Last day, if it stopped", recording.to_date, key)
        lacks_a_day = answer == BETWEEN and not (start or end)
        is_saved = st.button("Save", type="primary", disabled=lacks_a_day, key=f"save {key}")
    if is_saved:
        statement = None if answer == FOLLOW else Statement(answer != NEVER, start, end)
        try:
            with st.spinner("Recomputing the cohort's outcomes"):
                state_recording(
                    population.cohort, recording.site, recording.kind, statement, reviewer_name()
                )
        except UserError as error:
            st.error(escaped(error))
        else:
            st.rerun()
