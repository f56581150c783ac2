"""The card that compares the sites on one indicator in one year."""

from collections.abc import Collection

import streamlit as st

from dashboard.charts.svg.funnel import (
    HOW_TO_READ_ADJUSTED,
    adjusted_funnel_plot,
    funnel_plot,
    how_to_read,
)
from dashboard.widgets.cards import draw, heading, note
from dashboard.widgets.rating_shifts import shifts_in_words
from dashboard.wording import counted
from warehouse.read.population import Population
from warehouse.read.quality.rating_shifts import rating_check
from warehouse.read.registry.case_mix import adjusted_funnel_of
from warehouse.read.registry.funnel import Funnel, funnel_of
from warehouse.read.registry.years import Year
from warehouse.rules.rule import Rule

CHART_WIDTH, CHART_HEIGHT = 440, 215


def show_funnel(
    every_site: Population,
    population: Population,
    indicator: Rule,
    year: Year,
    target: float | None,
) -> None:
    """Draw the funnel plot of `every_site`, highlighting the sites chosen in `population`."""
    funnel = funnel_of(every_site, indicator.name, year.number)
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        with st.container(width="content"):
            draw(heading(f"Sites in {year}"))
        adjust = st.toggle(
            "Adjust for case mix", key="adjusted", bind="query-params", persist_state="page"
        )
    if adjust and len(funnel.own.sites) > 1:
        _draw_adjusted(every_site, indicator, year, population.chosen("site"))
        return
    if adjust and funnel.others.sites:
        draw(
            note(
                "This plot is not adjusted, because that needs the records of at least two sites. "
                "Ask someone who may see every site."
            )
        )
    chosen = population.chosen("site") or every_site.viewer.sites or ()
    _draw_crude(every_site, funnel, year, target, chosen)


def _draw_crude(
    every_site: Population,
    funnel: Funnel,
    year: Year,
    target: float | None,
    chosen: Collection[object],
) -> None:
    left_out = ""
    if hidden := len(funnel.sites) - len(funnel.points):
        left_out = f" The plot omits {counted(hidden, 'site')} with counts too small to show."
    if every_site.viewer.sites is not None and every_site.group:
        left_out = " Other sites are shown only for all patients, not for a group."
    if len(funnel.points) < 2:
        draw(note(f"A comparison needs at least two sites.{left_out}"))
        return
    label = f"Sites in {year}"
    draw(
        note("Share of patients, against the site's number of patients"),
        funnel_plot(label, funnel, CHART_WIDTH, CHART_HEIGHT, target=target, chosen=chosen),
        note(how_to_read([funnel]), left_out),
    )


def _draw_adjusted(
    every_site: Population, indicator: Rule, year: Year, chosen: Collection[object]
) -> None:
    funnel = adjusted_funnel_of(every_site, indicator.name, year.number)
    if not funnel.sites:
        draw(note("There is nothing to adjust, because all patients had the same result."))
        return
    only_own = " Only your own sites are compared." if every_site.viewer.sites else ""
    label = f"Sites in {year}, adjusted for case mix"
    draw(
        note("Observed ÷ expected, against the site's effective number of patients"),
        adjusted_funnel_plot(label, funnel, CHART_WIDTH, CHART_HEIGHT, chosen=chosen),
        note(HOW_TO_READ_ADJUSTED, only_own),
    )
    # The EDSS that is adjusted for is from before the year.
    shifts = [s for s in rating_check(every_site).shifts if s.month.year < year.number]
    # For an indicator that depends on the EDSS, the top of the page has said this already.
    if shifts and not indicator.depends_on_edss:
        draw(note(f"The expected counts use the EDSS. {shifts_in_words(shifts)}"))
