"""Freezing a cohort as a release, as `ranvier release` does."""

from datetime import date

import polars as pl
import streamlit as st

from dashboard.shell.current_user import logged_in_as
from dashboard.shell.viewer import viewer
from dashboard.widgets.layout import table
from dashboard.wording import escaped
from warehouse.errors import UserError
from warehouse.read.cohorts import extract_date, live_populations, populations, size
from warehouse.read.releases import all_releases
from warehouse.store.releases import make_release

MADE = "_release_made"


def show_releases() -> None:
    st.caption(
        "A release is a frozen copy of a cohort, with its groups and settings. Choose it under "
        "Cohort on any page. Later loads never change it, but a withdrawal of consent does."
    )
    if made := st.session_state.pop(MADE, None):
        st.success(f"The release “{escaped(made)}” has been made.")
        st.page_link(
            "app_pages/overview.py", label=":primary[Open it]", query_params={"cohort": made}
        )
    if cohorts := sorted(live_populations(viewer())):
        _offer_a_release(cohorts)
    else:
        st.info("Nothing has been loaded yet.")
    _list_releases()


def _offer_a_release(cohorts: list[str]) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        cohort = st.selectbox("Cohort to freeze", cohorts, key="release_of", width=220)
        with st.form("release", border=False, width=420):
            row = st.container(horizontal=True, vertical_alignment="bottom")
            name = row.text_input("Name of the release", placeholder=str(date.today().year))
            if not row.form_submit_button("Make the release", type="primary"):
                return
    try:
        with st.spinner("Copying the cohort"):
            st.session_state[MADE] = make_release(cohort, name.strip(), user=logged_in_as())
    except UserError as error:
        st.error(escaped(error))
    else:
        st.rerun()


def _list_releases() -> None:
    cohorts = populations(viewer())
    rows = [
        {
            "Release": name,
            "Made on": release.released_at.date(),
            "Made by": release.released_by,
            "Data up to": extract_date(cohorts[name]),
            "Patients": size(cohorts[name]),
            "Withdrawn since": release.patients_removed,
        }
        for name, release in all_releases().items()
        if name in cohorts
    ]
    if rows:
        table(pl.DataFrame(rows), "releases", None)
