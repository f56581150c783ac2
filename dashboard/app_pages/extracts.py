"""Making and downloading an extract for a research project."""

import streamlit as st

from dashboard.shell.access.people import Role
from dashboard.shell.current_user import logged_in_as, require
from dashboard.shell.scope import open_cohort_page
from dashboard.widgets.layout import file_stem, table
from dashboard.wording import counted, escaped
from warehouse.errors import UserError
from warehouse.extracts.formats import FORMATS
from warehouse.extracts.making import ExtractRequest, earlier_extracts, zip_extract
from warehouse.read.cohorts import size
from warehouse.read.population import Population

TITLES = {
    "project": "Project",
    "made_on": "Made on",
    "taken_from": "Cohort",
    "patients": "Patients",
    "made_by": "Made by",
}


def offer_extract(population: Population) -> None:
    st.markdown(
        f"The extract will hold **{counted(size(population), 'patient')}**, under the project's "
        "own pseudonyms. Any dates are moved by up to six months, and notes and free "
        "text are left out."
    )
    with (
        st.form("extract", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        project = st.text_input("Project", placeholder="The same name each time", width=320)
        form = st.selectbox("Format", FORMATS, format_func=lambda f: FORMATS[f].title, width=160)
        if not st.form_submit_button("Make the extract", type="primary"):
            return
    group = population.group.name if population.group else None
    try:
        with st.spinner("Making the extract"):
            made, content = zip_extract(
                ExtractRequest(population.cohort, project, group, form, logged_in_as())
            )
    except UserError as error:
        st.error(escaped(error))
        return
    st.success(escaped(" ".join(made.notes)))
    st.download_button(
        f"Download {counted(made.patients, 'patient')}",
        content,
        # Without the group's name, which is free text.
        f"{file_stem('extract', population.unfiltered())}.zip",
        "application/zip",
        icon=":material/download:",
        on_click="ignore",
    )


def show_earlier_extracts(population: Population) -> None:
    extracts = earlier_extracts(population.cohort)
    if extracts.height:
        st.subheader("Extracts so far", anchor=False)
        table(extracts.select(*TITLES).rename(TITLES), "extracts", population.unfiltered())


population = open_cohort_page("Extracts", "Give a research project its own copy of the data.")
require(Role.MANAGER, "make an extract")
offer_extract(population)
show_earlier_extracts(population)
