"""How a cohort is doing, at a glance. Each card leads to its page."""

import streamlit as st

from dashboard.overview.cross_section import show_cross_section
from dashboard.overview.registry import show_registry
from dashboard.overview.status import show_failed_update, show_models, show_status_cards
from dashboard.reports.annual import annual_report_buttons
from dashboard.shell.scope import choose_population, page_heading
from dashboard.shell.viewer import viewer
from dashboard.widgets.cards import draw, note, page_of_cards
from warehouse.read.cohorts import populations, size
from warehouse.read.population import Population
from warehouse.read.registry.years import last_whole_year, why_no_years, years_of


@st.fragment
def offer_report(population: Population) -> None:
    years = years_of(population)[::-1]
    year = st.selectbox("Year", years, years.index(last_whole_year(years)))
    with st.container(horizontal=True, vertical_alignment="center"):
        annual_report_buttons("Download", population, year)
    st.caption(
        "The report is one HTML file to print or send. It rounds counts to protect patients."
    )


title, pickers = page_heading("Overview", "How is this cohort doing? Each card leads to its page.")
if not populations(viewer()):
    st.page_link("app_pages/calculator.py", label="The CIS calculator works without any data")
population = choose_population(title, pickers, populations(viewer()))
show_failed_update(population)
if not size(population):
    st.info("No patient of this cohort is in the chosen group.")
    st.stop()
reason = why_no_years(population)
with page_of_cards():
    if reason:
        show_cross_section(population)
    else:
        with pickers.popover("Annual report", icon=":material/description:", key="annual_report"):
            offer_report(population)
        show_registry(population)
    show_status_cards(population)
    show_models(population)
    if reason:
        draw(
            note(f"Indicators and the annual report do not apply to this cohort, because {reason}.")
        )
