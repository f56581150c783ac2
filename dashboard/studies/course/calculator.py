"""The timeline of someone who is not in the warehouse."""

from collections.abc import Callable
from functools import partial
from typing import Any

import polars as pl
import streamlit as st

from dashboard.registry.events import day
from dashboard.registry.history import History, read_history
from dashboard.shell.data import database
from dashboard.studies.course.entry import read_files, read_typed, typed_rows, uploaded_files
from dashboard.studies.course.panel import show_history
from dashboard.widgets.calculating import choose_champion, fitted_champion
from dashboard.widgets.wording import counted, escaped, percent
from warehouse.database import Database
from warehouse.errors import UserError
from warehouse.store.scratch import SCRATCH_COHORT, scratch
from warehouse.studies.course.records import RECORDS
from warehouse.tables import input_table

WAYS = ("Type", "Upload", "Example")
# Tests and scans are missing at most of the visits that the model learns from, too.
ESSENTIAL = RECORDS.in_groups("basic", "relapses")


def show_calculator() -> None:
    scope, run_id = choose_champion(RECORDS.study)
    answer = st.empty()  # Always one line, so that the form stays still under a typing hand.
    # All three forms are drawn, so that looking at the example loses nothing that was typed.
    tabs = st.tabs(WAYS, key="course_input", bind="query-params")
    entries = [_ask(way, tab) for way, tab in zip(WAYS, tabs, strict=True)]
    read, known = next(entry for entry, tab in zip(entries, tabs, strict=True) if tab.open)
    if read is None:
        answer.markdown("Enter or upload a visit with its date and EDSS, or look at the example.")
        return
    try:
        tables, problems = read()
    except UserError as error:
        answer.markdown(f":red[{escaped(error)}]")
        return
    history, records, suspect = _derive(tables, known)
    predictions, outcome = _predict(run_id, history, records)
    problems += suspect
    look = f" :orange[{counted(len(problems), 'problem')} below.]" if problems else ""
    answer.markdown(outcome + look)
    if problems:
        st.warning("\n".join(f"- {escaped(problem)}" for problem in problems))
    show_history(scope, history, partial(_with_sets, predictions), stored=False)


def _ask(way: str, tab: Any) -> tuple[Callable[[], Any] | None, dict[str, bool]]:
    """What reads the entry, if anything is entered, and which empty lists mean "none"."""
    with tab:
        if way == "Upload":
            files = uploaded_files()
            read = partial(read_files, files) if files else None
        else:
            typed = typed_rows(way, example=way == "Example")
            read = partial(read_typed, typed) if "visits" in typed else None
        with st.container(horizontal=True, gap="medium", vertical_alignment="center"):
            known = {
                "relapses": st.checkbox("No relapse ever", key=f"course_no_relapses_{way}"),
                "treatments": st.checkbox("Never treated", key=f"course_no_treatments_{way}"),
            }
            st.caption("Otherwise an empty list means unknown.")
    return read, known


def _derive(
    tables: dict[str, pl.DataFrame], known: dict[str, bool]
) -> tuple[History, pl.DataFrame, list[str]]:
    """The history, the records to predict for, and whatever the tables' checks find suspect."""
    from models.core.sample import read_records

    coverage = tables["patients"].select(
        "patient_id", **{f"{name}_known": none or name in tables for name, none in known.items()}
    )
    with scratch(tables | {"patient_coverage": coverage}) as db:
        return (
            read_history(db.frame, SCRATCH_COHORT, coverage["patient_id"][0]),
            read_records(db, RECORDS, SCRATCH_COHORT).filter("scored"),
            [problem for name in tables for problem in _failed_checks(db, name)],
        )


def _failed_checks(db: Database, table: str) -> list[str]:
    checks = input_table(table).checks
    any_fail = ", ".join(f"bool_or(({check.applies}) AND ({check.fails}))" for check in checks)
    failed = db.value(
        f"SELECT [{any_fail}] FROM {table} this JOIN patients patient USING (cohort, patient_id)",
        cohort=SCRATCH_COHORT,
    )
    return [f"{check.problem}." for check, fails in zip(checks, failed, strict=True) if fails]


def _predict(run_id: int, history: History, records: pl.DataFrame) -> tuple[pl.DataFrame, str]:
    """Each visit's prediction, and a line that gives the latest or says why there is none."""
    from models.jobs.calculator import calculate

    if records.is_empty():
        reasons = history.records["exclusion"].to_list() or ["No visit has an EDSS"]
        return pl.DataFrame(), f"There is no prediction. {reasons[0]}."
    champion = fitted_champion(run_id)
    essential = tuple(name for name in champion.features if name in ESSENTIAL)
    try:
        predictions = calculate(champion, records, essential).with_columns(run_id=run_id)
    except UserError:
        return pl.DataFrame(), (
            "Most inputs that the model needs are unknown, so there is no number yet. Add sex, "
            "birth, onset and relapses."
        )
    latest = predictions.sort("date").row(-1, named=True)
    return predictions, (
        f"**{RECORDS.probability_of}: {escaped(percent(latest['probability']))}** on "
        f"{day(latest['date'])}. The timeline and the reasons are below."
    )


def _with_sets(predictions: pl.DataFrame, confidence: float) -> pl.DataFrame:
    if predictions.is_empty():
        return predictions
    with database() as db, db.viewing("calculated", predictions):
        return db.frame(
            "SELECT *, conformal_set(p_values, classes, $confidence) AS set FROM calculated",
            confidence=confidence,
        )
