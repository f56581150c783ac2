"""What a load would do, table by table."""

import polars as pl
import streamlit as st

from dashboard.widgets.layout import table, titled
from dashboard.wording import counted, escaped
from etl.checking.problems import SET_ASIDE
from etl.loading.changes import ADDED, REMOVED, TableChanges
from etl.loading.plan import Plan, TablePlan
from etl.loading.report import cautions, counts_of, extract_date_remark, ignored_columns, remarks_on

PREVIEW_ROWS = 100
CHANGES = {
    "patient_id": "Id",
    "row_key": "Row",
    "action": "Change",
    "column_name": "Column",
    "old_value": "From",
    "new_value": "To",
}
PROBLEMS = {
    "sheet": "File",
    "line": "Line",
    "patient_id": "Id",
    "column_name": "Column",
    "value": "Value",
    "problem": "Problem",
    "action": "Action",
}


def show_plan(plan: Plan) -> None:
    for line in (*cautions(plan), *plan.delivery.skipped, *plan.delivery.notes):
        st.warning(escaped(line))
    if remark := extract_date_remark(plan):
        st.info(remark)
    for each in plan.tables:
        _show_table(each, plan)
    for line in ignored_columns(plan):
        st.caption(escaped(line))


def _show_table(planned: TablePlan, plan: Plan) -> None:
    changes, problems = planned.changes, planned.changes.batch.problems
    set_aside = problems.filter(action=SET_ASIDE).n_unique(["part", "line"])
    others = problems.filter(pl.col("action") != SET_ASIDE).height
    name, _, counts = counts_of(planned, plan).partition(":")
    summary = f"**{name}**:{counts}; {set_aside:,} set aside, {counted(others, 'other problem')}"
    remarks = list(remarks_on(planned, plan))
    needs_a_look = bool(
        problems.height
        or changes.overwritten.height
        or changes.removed.height
        or plan.lacking_details
        or (changes.lacking and changes.counts().added)
    )
    icon = ":material/warning:" if needs_a_look else ":material/check:"
    with st.expander(
        summary, expanded=needs_a_look or bool(remarks or changes.counts().added), icon=icon
    ):
        for remark in remarks:
            st.markdown(escaped(remark))
        _show_readings(plan, name)
        _show_rows("Stored rows that change", titled(_altered(changes), CHANGES), f"changes_{name}")
        _show_rows("New rows", _added(changes), f"preview_{name}")
        listed = titled(changes.batch.problems_by_sheet(), PROBLEMS)
        _show_rows("Problems in the files", listed, f"set_aside_{name}")


def _show_readings(plan: Plan, table_name: str) -> None:
    own = [each for each in plan.delivery.readings if each.layout.table.name == table_name]
    has_several_sheets = len({each.layout.sheet for each in own}) > 1
    rows = [
        ({"File": str(each.layout.sheet)} if has_several_sheets else {})
        | {
            "In the file": each.match.header,
            "Loaded as": each.match.column.label,
            "Values in the file → stored values": each.in_words,
        }
        for each in own
    ]
    with st.container(gap="xxsmall"):
        st.caption("How the columns were read")
        st.dataframe(rows, hide_index=True, height="content" if len(rows) <= 12 else 450)


def _added(changes: TableChanges) -> pl.DataFrame:
    """The new rows, with each date, band and sign as the file gave it."""
    columns = (
        (column.as_text if len(column.stored_as) > 1 else pl.col(column.name)).alias(column.label)
        for column in changes.table.columns
        if column.name in changes.batch.rows.columns
    )
    return changes.rows.filter(action=ADDED).select(pl.col("line").alias("Line"), *columns)


def _altered(changes: TableChanges) -> pl.DataFrame:
    """The changes to stored rows, with one row for each removed row and each updated cell."""
    is_removed = pl.col("action") == REMOVED
    cells = changes.listed.filter(pl.col("action") != ADDED)
    once = cells.filter(~is_removed | (pl.col("column_name") == "patient_id"))
    blanked = pl.when(~is_removed).then(pl.col("column_name", "old_value")).name.keep()
    return once.with_columns(blanked).sort("action", "patient_id", "row_key")


def _show_rows(title: str, rows: pl.DataFrame, name: str) -> None:
    if rows.is_empty():
        return
    first = f": the first {PREVIEW_ROWS} of {rows.height:,}" if rows.height > PREVIEW_ROWS else ""
    with st.container(gap="xxsmall"):
        st.caption(title + first)
        height = 210 if rows.height > 5 else "content"
        table(rows.head(PREVIEW_ROWS), name, None, whole=lambda: rows, height=height)
