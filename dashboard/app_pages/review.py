"""The predictions that deserve a human look, and what was decided."""

from functools import partial
from typing import NoReturn

import polars as pl
import streamlit as st

from dashboard.review.case import (
    show_case,
    show_explanation,
    show_inputs,
    show_records,
    show_timeline,
)
from dashboard.review.form import show_back_button, show_failure, show_verdict_form
from dashboard.review.history import show_history, show_verdict_totals
from dashboard.review.session import session_for
from dashboard.shell.scope import open_study_page, require_champion
from dashboard.widgets.filters import site_filter, some_of
from dashboard.widgets.layout import PATIENT, table, tabs
from dashboard.widgets.reviewer import current_reviewer
from dashboard.wording import counted, escaped
from warehouse.read.population import Scope
from warehouse.read.quality.queue import (
    DONE,
    FOLLOW_UP,
    TO_DO,
    Queue,
    flag_reasons,
    priority_limit,
)

LISTED_PATIENTS = 500


def choose_queue(scope: Scope) -> tuple[Queue, str]:
    limit = priority_limit(scope)
    with st.container(horizontal=True, gap="medium", vertical_alignment="bottom"):
        status = st.selectbox(
            "Status",
            (TO_DO, FOLLOW_UP, DONE),
            key="status",
            bind="query-params",
            width=170,
        )
        reasons = some_of("Reason", "reason", flag_reasons(scope))
        at_sites = site_filter(scope)
        everyone = st.toggle(
            "Include lower-priority patients",
            key="all",
            bind="query-params",
            help=f"Otherwise the queue holds the {limit:,} most doubtful patients, and everyone "
            "who already has a verdict.",
        )
    return Queue(at_sites, tuple(reasons), None if everyone else limit), status


def show_progress(queue: Queue) -> None:
    found = queue.progress()
    st.progress(
        1 - found.to_do / found.patients if found.patients else 0.0,
        f"{counted(found.patients, 'flagged patient')}: **{found.to_do:,} to do**, "
        f"{found.to_follow_up:,} to follow up, {found.done:,} done",
    )


def queue_table(patients: pl.DataFrame) -> pl.DataFrame:
    return patients.select(
        pl.col("patient_id").alias(PATIENT),
        pl.col("rank").alias("Number in the queue"),
        pl.col("site").alias("Site"),
        pl.col("records").alias(f"Flagged {scope.records.record}s"),
        Reasons=pl.col("reasons").list.join("; "),
        Reopened="reopened",
    )


def stop_without_a_case(ids: list[str]) -> NoReturn:
    if wanted := st.query_params.get("patient"):
        st.info(f"Patient {escaped(wanted)} has no flag or verdict in this cohort.")
        st.button("Open the queue", type="primary", on_click=session.move_on)
    elif ids:
        st.info(f"Other reviewers have the remaining {counted(len(ids), 'patient')} open.")
    else:
        st.success(
            "Nothing is left to do in this queue."
            if status == TO_DO
            else f"No patient is marked “{status}”."
        )
    show_back_button(session)
    tabs(verdict_tabs)
    st.stop()


scope = open_study_page(
    "Review", "Which predictions should a person check? The most doubtful come first."
)
require_champion(scope)
chosen, status = choose_queue(scope)
verdict_tabs = {
    "History": partial(show_history, chosen.scope),
    "What was wrong": partial(show_verdict_totals, chosen.scope),
}
show_progress(chosen)
patients = chosen.patients(status, LISTED_PATIENTS)
ids = patients["patient_id"].to_list()

show_failure()
session = session_for(chosen, status)
case = session.open_case(ids, current_reviewer())
if case is None:
    stop_without_a_case(ids)

about, form = st.container(border=True).columns([3, 2], gap="medium")
with about.container(gap="xsmall"):
    show_case(scope, case.covered[0], case.records)
with form.container(gap="xxsmall"):
    show_verdict_form(session, case, has_others=bool(set(ids) - {case.form.patient_id}))

tabs(
    {
        "Explanation": partial(show_explanation, scope, case.covered[0]),
        "Inputs": partial(show_inputs, scope, case.covered[0]),
        "Timeline and results": partial(show_timeline, scope, case.covered[0]),
        "Flagged records": partial(show_records, scope, case.records),
        "Queue": partial(
            table,
            queue_table(patients),
            "queue",
            scope,
            whole=lambda: queue_table(chosen.patients(status)),
            links_to="review",
        ),
        **verdict_tabs,
    }
)
