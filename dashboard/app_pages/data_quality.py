"""What is wrong in a cohort's files, and where."""

import polars as pl
import streamlit as st

from dashboard.shell.scope import open_cohort_page
from dashboard.widgets.filters import one_of
from dashboard.widgets.layout import PATIENT, table, tabs, titled
from dashboard.widgets.wording import counted
from warehouse.read.conditions import Condition
from warehouse.read.population import Population
from warehouse.read.quality.checks import (
    check_results,
    failing_rows,
    listed_problems,
    load_history,
    problem_kinds,
)

NO_SITE = "No site"
LISTED_ROWS = 1000
PROBLEM_FILTERS = {"site": "Site", "table_name": "Table", "check_name": "Check"}
PROBLEM_TITLES = {
    "patient_id": PATIENT,
    "site": "Site",
    "source": "File",
    "line": "Line",
    "problem": "Problem",
    "column_name": "Column",
    "value": "Value",
    "action": "What was done",
}
LOAD_TITLES = {
    "loaded_at": "When (UTC)",
    "loaded_by": "By",
    "source": "File",
    "table_name": "Table",
    "added": "Added",
    "updated": "Updated",
    "removed": "Removed",
    "set_aside": "Set aside",
    "columns_ignored": "Columns not stored",
    "sha256": "SHA-256",
}


def show_checks(population: Population) -> None:
    checks = check_results(population)
    words = {"passed": "✓ passed", "failed": "✗ {:,} failed", "not applicable": "not applicable"}
    results = [words[status].format(failed) for status, failed in checks["status", "failed"].rows()]
    grid = checks.select(
        Table="table_name",
        Check="check_name",
        site="Site: " + pl.col("site").fill_null(NO_SITE),
        result=pl.Series(results, dtype=pl.String),
    ).pivot("site", index=["Table", "Check"], values="result")
    sites = {name: name.removeprefix("Site: ") for name in sorted(grid.columns[2:])}
    grid = grid.select(
        "Table", "Check", *(grid[name].fill_null("not applicable") for name in sites)
    )
    table(
        grid,
        "checks",
        population,
        columns=sites | {f"Site: {NO_SITE}": NO_SITE if len(sites) > 1 else "Result"},
        height="content",
    )
    st.caption("A check is not applicable where no row has the values that it needs.")


def show_problems(population: Population) -> None:
    kinds = problem_kinds(population)
    if kinds.is_empty():
        st.success("No row failed a check.")
        return
    chosen: list[Condition] = []
    with st.container(horizontal=True, gap="medium"):
        for field, label in PROBLEM_FILTERS.items():
            chosen += one_of(label, field, kinds[field].drop_nulls().unique().sort().to_list())

    def problems(limit: int | None = None) -> pl.DataFrame:
        return titled(listed_problems(population, chosen, limit), PROBLEM_TITLES)

    st.caption("Choose a site, and download its rows to send back to it.")
    shown = problems(LISTED_ROWS)
    table(shown, "problems", population, whole=problems)
    if shown.height == LISTED_ROWS:
        st.caption(f"The first {LISTED_ROWS:,} are shown; downloads have all.")


def show_loads(population: Population) -> None:
    loads = load_history(population).with_columns(pl.col("columns_ignored").list.join(", "))
    table(titled(loads, LOAD_TITLES), "loads", population)


population = open_cohort_page("Data quality", "What is wrong in this cohort's files, and where?")
failures = check_results(population).group_by("table_name", "check_name").agg(pl.sum("failed"))
all_checks = counted(failures.height, "check")
if failing := failures.filter(pl.col("failed") > 0).height:
    rows = counted(failing_rows(population), "row")
    st.warning(f"**{failing} of {all_checks} failed**, in {rows}.")
else:
    st.success(f"**None of the {all_checks} failed.**")
tabs({"Checks": show_checks, "Offending rows": show_problems, "Loads": show_loads}, population)
