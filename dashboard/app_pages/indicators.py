"""How often care meets each standard, by site and year."""

import streamlit as st

from dashboard.indicators import tabs as views
from dashboard.indicators.tile import draw_tile
from dashboard.reports.annual import annual_report_buttons
from dashboard.shell.access.people import Role
from dashboard.shell.current_user import may
from dashboard.shell.pickers import picker
from dashboard.shell.scope import choose_population, page_heading
from dashboard.shell.viewer import viewer
from dashboard.widgets.cards import card, draw, heading, note, page_of_cards, row_of_cards
from dashboard.widgets.filters import site_filter
from dashboard.widgets.layout import tabs
from dashboard.widgets.rating_shifts import warn_of_shifts
from dashboard.wording import escaped, left_out_in_words
from warehouse.read.cohorts import populations
from warehouse.read.population import Population
from warehouse.read.quality.rating_shifts import rating_check
from warehouse.read.registry.indicators import targets_of
from warehouse.read.registry.rules import count_rule, indicators_of
from warehouse.read.registry.years import Year, last_whole_year, why_no_years, years_of
from warehouse.read.releases import all_releases
from warehouse.store.targets import set_target


def choose_year(population: Population) -> Year:
    years = {str(year.number): year for year in reversed(years_of(population))}
    usual = str(last_whole_year(years_of(population)).number)
    wanted = st.query_params.get("year", usual)
    return years[picker("Year", "year", list(years), wanted, lambda number: str(years[number]))]


def choose_indicator(population: Population, year: Year, targets: dict[str, float]) -> str | None:
    indicators = indicators_of(population)
    chosen = st.query_params.get("indicator", next(iter(indicators)))
    with row_of_cards("indicators"):
        for name, indicator in indicators.items():
            with card(name, "chosen" if name == chosen else "plain"):
                st.button(
                    escaped(indicator.title),
                    key=f"indicator_{name}",
                    type="tertiary",
                    on_click=st.query_params.update,
                    kwargs={"indicator": name},
                )
                draw_tile(population, indicator, year, targets.get(name))
    return chosen if chosen in indicators else None


def edit_target(indicator: str, target: float | None) -> None:
    with st.popover("Target", icon=":material/flag:"), st.form(f"target_{indicator}", border=False):
        percent = st.number_input(
            "Lowest acceptable share (%)",
            2.0,
            100.0,
            target and max(round(100 * target, 6), 2.0),
            step=1.0,
            format="%g",
            placeholder="None",
        )
        st.caption("The target applies to every site and cohort.")
        buttons = st.container(horizontal=True)
        saved = buttons.form_submit_button("Save", type="primary")
        removed = target is not None and buttons.form_submit_button("Remove")
        if saved or removed:
            set_target(indicator, None if removed else percent)
            st.rerun()


title, pickers = page_heading("Indicators", "How often does care meet each standard?")
every_site = choose_population(title, pickers, populations(viewer()))
if reason := why_no_years(every_site):
    st.info(f"Indicators are counted by year. They do not apply to this cohort, because {reason}.")
    st.stop()
if not indicators_of(every_site):
    st.info("No indicator is switched on. A manager can add one on the Rules page.")
    st.stop()
with pickers:
    year = choose_year(every_site)
targets = targets_of(every_site)
with page_of_cards():
    tiles = st.container()
    about, controls = st.columns([5, 6], vertical_alignment="bottom")
    with controls.container(horizontal=True, vertical_alignment="bottom"):
        population = site_filter(every_site)
        with tiles:
            name = choose_indicator(population, year, targets)
        if name and may(Role.MANAGER) and population.cohort not in all_releases():
            edit_target(name, targets.get(name))
        annual_report_buttons("Annual report", population, year)
    if name is None:
        st.warning("This link names an indicator that does not exist. Choose one above.")
        st.stop()
    with about:
        indicator = indicators_of(population)[name]
        draw(
            heading(indicator.title),
            note(f"Who is eligible: {indicator.who_in_words}."),
            note(f"The standard: {indicator.what_in_words}."),
            note(left_out_in_words(count_rule(population, indicator, year.number).left_out)),
        )
    if indicator.depends_on_edss:
        warn_of_shifts(rating_check(every_site).shifts)
    tabs(
        {
            "Trend and sites": views.show_charts,
            "Overdue patients": views.show_overdue,
            "By site and year": views.show_numbers,
        },
        views.IndicatorSelection(every_site, population, indicator, year, targets.get(name)),
    )
