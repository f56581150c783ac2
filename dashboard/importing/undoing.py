"""A cohort's latest load: what it changed, and the way to take it back."""

import polars as pl
import streamlit as st

from dashboard.importing.preview import CHANGES, PREVIEW_ROWS
from dashboard.importing.report import forget_report, show_next_step
from dashboard.shell.current_user import logged_in_as
from dashboard.shell.scope import remembered_choice
from dashboard.shell.viewer import viewer
from dashboard.widgets.layout import table, titled
from dashboard.wording import bullets, escaped
from etl.loading.report import describe_undo
from etl.loading.undo import undo, why_no_undo
from warehouse.read.cohorts import live_populations
from warehouse.read.population import Population
from warehouse.read.quality.loads import LatestLoad, latest_changes, undoable_load

ASKED, UNDONE = "_undo_asked", "_undone"
COUNTS = {"table_name": "Table", "added": "Added", "updated": "Updated", "removed": "Removed"}


def show_latest_load() -> None:
    if asked := st.session_state.pop(ASKED, None):
        _undo(*asked)
    if lines := st.session_state.pop(UNDONE, None):
        st.success(bullets(lines))
    cohorts = live_populations(viewer())
    if not cohorts:
        st.info("Nothing has been loaded yet.")
        return
    population = cohorts[remembered_choice("Cohort", "cohort", sorted(cohorts))]
    show_next_step(population.cohort)
    refusal = why_no_undo(population.cohort)
    if refusal:
        st.info(escaped(refusal))
    if latest := undoable_load(population):
        _show_load(population, latest, can_be_undone=refusal is None)


def _show_load(population: Population, latest: LatestLoad, *, can_be_undone: bool) -> None:
    last = latest.loads.row(-1, named=True)
    files = ", ".join(latest.loads["file"].unique(maintain_order=True))
    with st.container(horizontal=True, vertical_alignment="center"):
        made = (
            f"{files}, loaded by {last['loaded_by']} on {last['loaded_at']:%d %b %Y at %H:%M} UTC."
        )
        st.markdown(escaped(made), width="stretch")
        if can_be_undone:
            _offer_undo(population.cohort, last["load_id"], is_the_first=latest.is_the_first)
    totals = latest.loads.group_by("table_name", maintain_order=True)
    st.dataframe(
        titled(totals.agg(pl.sum("added", "updated", "removed")), COUNTS),
        hide_index=True,
        width=500,
    )
    titles = {"table_name": "Table"} | CHANGES
    st.caption(
        f"The load's first {PREVIEW_ROWS} changes are shown here. The downloads have them all."
    )
    table(
        titled(latest_changes(population, PREVIEW_ROWS), titles),
        "latest_changes",
        population,
        whole=lambda: titled(latest_changes(population), titles),
    )


def _offer_undo(cohort: str, load_id: int, *, is_the_first: bool) -> None:
    with st.popover("Undo this load", key=f"undo_{load_id}"):
        st.write(
            "This is the cohort's only load, so undoing it removes the cohort."
            if is_the_first
            else "Every table goes back to what it held before this load."
        )
        # The click carries the id of the load on screen, so it cannot undo a later load.
        asked = {ASKED: (cohort, load_id)}
        st.button("Yes, undo it", type="primary", on_click=st.session_state.update, args=(asked,))


def _undo(cohort: str, load_id: int) -> None:
    with st.spinner("Undoing"):
        undone = undo(cohort, user=logged_in_as(), expected_load_id=load_id)
    forget_report()
    st.session_state[UNDONE] = list(describe_undo(undone))
    if undone.was_the_first:
        st.query_params.pop("cohort", None)
    st.rerun()
