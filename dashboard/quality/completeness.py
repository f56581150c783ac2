"""How much each site has recorded, year by year."""

import polars as pl
import streamlit as st

from dashboard.quality.sites import with_site_columns
from dashboard.widgets.layout import table, titled
from dashboard.widgets.undated import say_it_needs_a_calendar
from dashboard.wording import percent
from warehouse.read.cohorts import undated_axis
from warehouse.read.population import Population
from warehouse.read.quality.completeness import ITEMS, completeness

TITLES = {name: name.capitalize() for name in ("site", "year", "item", "recorded", "patients")}


def show_completeness(population: Population) -> None:
    if undated_axis(population):
        say_it_needs_a_calendar("Completeness by year")
        return
    counts = completeness(population)
    if counts.is_empty():
        st.info(
            "Completeness counts the patients with a visit in each year, and there are no visits."
        )
        return
    item = st.radio(
        "What is recorded", list(ITEMS), key="item", bind="query-params", horizontal=True
    )
    st.caption(f"Among the patients with a visit in each year, the share who {ITEMS[item]}.")
    rows = counts.filter(item=item).sort("year", descending=True)
    if rows.is_empty():
        st.info(f"None of these patients is expected to have a recorded {item.lower()}.")
        return
    shares = [
        f"{percent(recorded / patients)} ({recorded:,} of {patients:,})"
        for recorded, patients in rows["recorded", "patients"].rows()
    ]
    cells = rows.select("site", Year=pl.col("year").cast(pl.String), result=pl.Series(shares))
    grid, sites = with_site_columns(cells, "–")
    table(grid, "completeness", population, columns=sites, whole=lambda: titled(counts, TITLES))
