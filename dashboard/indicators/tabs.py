"""One indicator in one year: its trend and sites, its overdue patients, and its numbers."""

from dataclasses import dataclass

import polars as pl
import streamlit as st

from dashboard.charts.svg.trend import share_trend
from dashboard.indicators.funnel import CHART_HEIGHT, show_funnel
from dashboard.registry import rule_lists
from dashboard.widgets.cards import card, draw, heading, note, row_of_cards
from dashboard.widgets.layout import table, titled
from warehouse.read.population import Population
from warehouse.read.registry.indicators import indicator_table, shares_by_year
from warehouse.read.registry.years import Year, span_to, years_of
from warehouse.rules.rule import Rule
from warehouse.selection.conditions import value_title

TREND_YEARS = 20


@dataclass(frozen=True)
class IndicatorSelection:
    every_site: Population
    population: Population
    """The patients of `every_site` who are at the chosen sites."""
    rule: Rule
    year: Year
    target: float | None

    @property
    def indicator(self) -> str:
        return self.rule.name


def show_charts(selection: IndicatorSelection) -> None:
    population, year, title = selection.population, selection.year, selection.rule.title
    shares = shares_by_year(population, selection.indicator)
    if not shares:
        st.info(
            "No patient is eligible for this indicator, or the data that it needs is not recorded."
        )
        return
    years = years_of(population)
    span = span_to(years[-1], years, max(TREND_YEARS, years[-1].number - year.number + 1))
    hollow = " A hollow dot is a year that is not over." if years[-1].partial else ""
    with row_of_cards("charts"):
        with card("trend"):
            draw(
                heading("Year by year", "Share of patients"),
                share_trend(
                    title, shares, span, CHART_HEIGHT, marked=year, target=selection.target
                ),
                note(f"The shading is the 95% interval.{hollow}"),
            )
        with card("funnel"):
            show_funnel(selection.every_site, population, selection.rule, year, selection.target)


def show_overdue(selection: IndicatorSelection) -> None:
    population, indicator, year = selection.population, selection.indicator, selection.year
    share, latest = shares_by_year(population, indicator).get(year), years_of(population)[-1]
    if share is None:
        st.info(f"No patient is eligible for this indicator in {year}.")
        return
    if not share.missed:
        st.success(f"Every eligible patient met this standard in {year}.")
        return
    if year != latest:
        st.button(
            "Who is overdue now?",
            type="tertiary",
            icon=":material/arrow_forward:",
            on_click=st.query_params.update,
            kwargs={"year": str(latest.number)},
        )
    rule_lists.show_overdue(population, [selection.rule], year)


def show_numbers(selection: IndicatorSelection) -> None:
    rows = indicator_table(selection.population, selection.indicator)
    sites = [
        "Together" if together else value_title("site", site)
        for site, together in rows.select("site", "together").rows()
    ]
    partial = [year.number for year in years_of(selection.population) if year.partial]
    shown = rows.with_columns(
        (pl.col("value", "ci_low", "ci_high") * 100).round(1),
        site=pl.Series(sites, dtype=pl.String),
        whole=pl.when(pl.col("year").is_in(partial)).then(pl.lit("no")).otherwise(pl.lit("yes")),
    )
    titles = {
        "year": "Year",
        "site": "Site",
        "met": "Met the standard",
        "patients": "Eligible patients",
        "value": "Share (%)",
        "ci_low": "95% interval from",
        "ci_high": "95% interval to",
        "whole": "Whole year",
    }
    table(titled(shown, titles), selection.indicator, selection.population, height=320)
