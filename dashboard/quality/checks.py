"""The checks' results, the rows that fail them, and the loads that those rows came from."""

import polars as pl
import streamlit as st

from dashboard.quality.sites import with_site_columns
from dashboard.widgets.filters import one_of
from dashboard.widgets.layout import PATIENT, table, titled
from warehouse.read.population import Population
from warehouse.read.quality.checks import check_results, listed_problems, load_history

LISTED_ROWS = 1000
RESULTS = {"passed": "✓ passed", "failed": "✗ {:,} failed", "not applicable": "not applicable"}
PROBLEM_TITLES = {
    "patient_id": PATIENT,
    "site": "Site",
    "problem": "Problem",
    "details": "Details",
    "action": "What was done",
    "source": "File",
    "line": "Line",
}
LOAD_TITLES = {
    "loaded_at": "When (UTC)",
    "loaded_by": "By",
    "source": "File",
    "table_name": "Table",
    "added": "Rows added",
    "updated": "Rows updated",
    "removed": "Rows removed",
    "set_aside": "Rows set aside",
    "columns_ignored": "Columns not stored",
    "sha256": "File checksum (SHA-256)",
}


def show_checks(population: Population) -> None:
    checks = check_results(population)
    if checks.is_empty():
        st.info("There are no rows to check here.")
        return
    results = [
        RESULTS[status].format(failed) for status, failed in checks["status", "failed"].rows()
    ]
    cells = checks.select("site", Table="table_name", Check="check_name", result=pl.Series(results))
    grid, sites = with_site_columns(cells, "not applicable")
    table(grid, "checks", population, columns=sites, height="content")
    st.caption(
        "Each number counts rows, which the next tab lists. “Not applicable” means that no row at "
        "that site has the values that the check needs."
    )


def show_problems(population: Population) -> None:
    checks = check_results(population.unfiltered())
    with st.container(horizontal=True, gap="medium"):
        tables = one_of("Table", "table_name", checks["table_name"].unique().sort().to_list())
        kinds = one_of(
            "Check", "check_name", checks["check_name"].unique(maintain_order=True).to_list()
        )

    def problems(limit: int | None = None) -> pl.DataFrame:
        return titled(listed_problems(population, [*tables, *kinds], limit), PROBLEM_TITLES)

    shown = problems(LISTED_ROWS)
    if shown.is_empty():
        st.success("No row here fails a check.")
        return
    table(shown, "problems", population, whole=problems)
    if shown.height == LISTED_ROWS:
        st.caption(f"The first {LISTED_ROWS:,} problems are shown. The downloads have all.")


def show_loads(population: Population) -> None:
    loads = load_history(population).with_columns(pl.col("columns_ignored").list.join(", "))
    table(titled(loads, LOAD_TITLES), "loads", population)
