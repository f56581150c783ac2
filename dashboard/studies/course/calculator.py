"""The timeline of someone who is not in the warehouse."""

from functools import partial

import polars as pl
import streamlit as st

from dashboard.calculating import choose_champion, fitted_champion
from dashboard.data import database
from dashboard.studies.course.entry import read_files, typed_files, uploaded_files
from dashboard.studies.course.history import History, read_history
from dashboard.studies.course.panel import show_history
from dashboard.wording import escaped
from warehouse.database import Database
from warehouse.errors import UserError
from warehouse.records.course import RECORDS
from warehouse.scratch import SCRATCH_COHORT, scratch
from warehouse.tables import input_table

WAYS = ("Type", "Upload", "Example")
# Tests and scans are missing at most of the visits that the model learns from, too.
ESSENTIAL = RECORDS.in_groups("basic", "relapses")


def show_calculator() -> None:
    scope, run_id = choose_champion(RECORDS.study)
    with st.expander("The patient's history", expanded=True):
        with st.container(horizontal=True, gap="medium", vertical_alignment="center"):
            way = st.segmented_control(
                "Input",
                WAYS,
                default=WAYS[0],
                required=True,
                key="course_input",
                bind="query-params",
                label_visibility="collapsed",
            )
            known = {
                "relapses": st.checkbox("No relapse ever", key="course_no_relapses"),
                "treatments": st.checkbox("Never treated", key="course_no_treatments"),
            }
            st.caption("Otherwise an empty list means unknown.")
        files = uploaded_files() if way == "Upload" else typed_files(example=way == "Example")
    if not files:
        st.info("Enter or upload a visit with its date and EDSS, or look at the example.")
        return
    try:
        tables, problems = read_files(files)
    except UserError as error:
        st.info(escaped(error))
        return
    history, records, suspect = _derive(tables, known)
    if problems or suspect:
        st.warning("\n".join(f"- {escaped(problem)}" for problem in (*problems, *suspect)))
    predictions = _predict(run_id, records) if records.height else pl.DataFrame()
    if history.records.height and records.is_empty():
        st.info(f"There is no prediction. {history.records['exclusion'][0]}.")
    show_history(scope, history, partial(_with_sets, predictions), stored=False)


def _derive(
    tables: dict[str, pl.DataFrame], known: dict[str, bool]
) -> tuple[History, pl.DataFrame, list[str]]:
    """The history, the records to predict for, and whatever the tables' checks find suspect."""
    from models.sample import read_records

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


def _predict(run_id: int, records: pl.DataFrame) -> pl.DataFrame:
    from models.calculator import calculate

    champion = fitted_champion(run_id)
    essential = tuple(name for name in champion.features if name in ESSENTIAL)
    try:
        return calculate(champion, records, essential).with_columns(run_id=run_id)
    except UserError as error:
        st.info(f"{error} Sex, birth, onset and the details of relapses all count.")
        return pl.DataFrame()


def _with_sets(predictions: pl.DataFrame, confidence: float) -> pl.DataFrame:
    if predictions.is_empty():
        return predictions
    with database() as db, db.viewing("calculated", predictions):
        return db.frame(
            "SELECT *, conformal_set(p_values, classes, $confidence) AS set FROM calculated",
            confidence=confidence,
        )
