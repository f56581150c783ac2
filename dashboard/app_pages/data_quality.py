"""What is wrong in a cohort's files, and where."""

from functools import partial

import polars as pl
import streamlit as st

from dashboard.shell.data import database, query, rows
from dashboard.shell.scope import (
    Scope,
    mark_simulated,
    page_heading,
    remembered_choice,
    stop_without_data,
)
from dashboard.widgets.filters import Filters
from dashboard.widgets.layout import PATIENT, table, tabs
from dashboard.widgets.wording import counted
from warehouse.studies import record_sets

NO_SITE = "No site"
LISTED_ROWS = 1000


def show_checks(scope: Scope) -> None:
    checks = query(
        f"""SELECT table_name AS "Table", check_name AS "Check",
                   coalesce(site, '{NO_SITE}') AS site,
                   CASE status WHEN 'failed' THEN format('✗ {{:,}} failed', failed)
                               WHEN 'passed' THEN '✓ passed' ELSE status END AS result
            FROM checks WHERE cohort = $cohort
            ORDER BY sum(failed) OVER (PARTITION BY table_name, check_name) DESC,
                     table_name, check_name""",
        cohort=scope.cohort,
    )
    grid = checks.with_columns(site="Site: " + pl.col("site")).pivot(
        "site", index=["Table", "Check"], values="result"
    )
    sites = {name: name.removeprefix("Site: ") for name in sorted(grid.columns[2:])}
    grid = grid.select(
        "Table", "Check", *(grid[name].fill_null("not applicable") for name in sites)
    )
    table(
        grid,
        "checks",
        scope,
        columns=sites | {f"Site: {NO_SITE}": NO_SITE if len(sites) > 1 else "Result"},
        height="content",
    )
    st.caption("A check is not applicable where no row has the values that it needs.")


def show_problems(scope: Scope) -> None:
    options = query(
        "SELECT DISTINCT table_name, site, check_name FROM store.problems WHERE cohort = $cohort",
        cohort=scope.cohort,
    )
    if options.is_empty():
        st.success("No row failed a check.")
        return
    filters = Filters(scope)
    with st.container(horizontal=True, gap="medium"):
        for label, column in (("Site", "site"), ("Table", "table_name"), ("Check", "check_name")):
            filters.one_of(label, column, options[column].drop_nulls().unique().sort().to_list())
    problems = f"""
        SELECT patient_id AS {PATIENT}, max(site) AS Site,
               concat_ws(', sheet ', file, sheet) AS File, line AS Line, problem AS Problem,
               column_name AS "Column", string_agg(DISTINCT value, ' | ' ORDER BY value) AS Value,
               action AS "What was done"
        FROM problems WHERE {filters.where}
        GROUP BY patient_id, file, sheet, line, problem, column_name, action
        ORDER BY file, sheet, line, problem"""
    st.caption("Choose a site, and download its rows to send back to it.")
    shown = query(f"{problems} LIMIT {LISTED_ROWS}", **filters.params)
    table(shown, "problems", scope, whole=partial(database().frame, problems, **filters.params))
    if shown.height == LISTED_ROWS:
        st.caption(f"The first {LISTED_ROWS:,} are shown; downloads have all.")


def show_loads(scope: Scope) -> None:
    loads = query(
        """SELECT loaded_at AS "When (UTC)", loaded_by AS "By",
                  concat_ws(', sheet ', file, sheet) AS File, table_name AS "Table",
                  added AS Added, updated AS Updated, removed AS Removed, set_aside AS "Set aside",
                  array_to_string(columns_ignored, ', ') AS "Columns not stored",
                  sha256 AS "SHA-256"
           FROM loads WHERE cohort = $cohort ORDER BY load_id DESC""",
        cohort=scope.cohort,
    )
    table(loads, "loads", scope)


heading, pickers = page_heading("Data quality", "What is wrong in this cohort's files, and where?")
cohorts = dict(
    query("SELECT cohort, simulated FROM store.cohorts ORDER BY simulated, cohort").rows()
)
if not cohorts:
    stop_without_data()
with pickers:
    cohort = remembered_choice("Cohort", "cohort", list(cohorts))
with heading:
    mark_simulated(cohorts[cohort])
[totals] = rows(
    """SELECT count(*) AS checks, count(*) FILTER (failed > 0) AS failing,
              (SELECT count(DISTINCT (file, sheet, line)) FROM problems WHERE cohort = $cohort)
                  AS failures
       FROM (SELECT sum(failed) AS failed FROM checks
             WHERE cohort = $cohort GROUP BY table_name, check_name)""",
    cohort=cohort,
)
if totals["failing"]:
    st.warning(
        f"**{totals['failing']} of {counted(totals['checks'], 'check')} failed**, in "
        f"{counted(totals['failures'], 'row')}."
    )
else:
    st.success(f"**None of the {counted(totals['checks'], 'check')} failed.**")
# Any study will do for patients' links: their page opens on one that they have records for.
scope = Scope(cohort, cohorts[cohort], next(iter(record_sets().values())))
tabs({"Checks": show_checks, "Offending rows": show_problems, "Loads": show_loads}, scope)
