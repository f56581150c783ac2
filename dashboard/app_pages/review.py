"""The predictions that deserve a human look, and what was decided."""

from functools import partial
from typing import NoReturn

import polars as pl
import streamlit as st

from dashboard.review.case import show_case, show_explanation, show_records, show_timeline
from dashboard.review.form import show_back_button, show_failure, show_verdict_form
from dashboard.review.history import show_history
from dashboard.review.reviewer import current_reviewer
from dashboard.review.sitting import sitting_for
from dashboard.shell.scope import open_study_page, require_champion
from dashboard.widgets.filters import site_filter, some_of
from dashboard.widgets.layout import PATIENT, table, tabs
from dashboard.widgets.wording import counted, escaped
from warehouse.read.population import Scope
from warehouse.read.quality.queue import (
    DONE,
    FOLLOW_UP,
    TO_DO,
    Queue,
    flag_reasons,
    priority_limit,
    reviews_of,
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
        everyone = st.toggle(f"Beyond the top {limit:,} patients", key="all", bind="query-params")
    return Queue(at_sites, tuple(reasons), None if everyone else limit), status


def show_progress(queue: Queue) -> None:
    found = queue.progress()
    st.progress(
        1 - found.to_do / found.patients if found.patients else 0.0,
        f"**{found.to_do:,} to do**, {found.to_follow_up:,} to follow up, {found.done:,} done, "
        f"of {counted(found.patients, 'flagged patient')}",
    )


def queue_table(patients: pl.DataFrame) -> pl.DataFrame:
    return patients.select(
        pl.col("patient_id").alias(PATIENT),
        Rank="rank",
        Site="site",
        Flagged="records",
        Reasons=pl.col("reasons").list.join("; "),
        Reopened="reopened",
    )


def stop_without_a_case(ids: list[str]) -> NoReturn:
    if wanted := st.query_params.get("patient"):
        st.info(f"Patient {escaped(wanted)} has no flag or verdict in this cohort.")
        st.button("Open the queue", type="primary", on_click=sitting.move_on)
    elif ids:
        st.info(f"Other reviewers have the remaining {counted(len(ids), 'patient')} open.")
    else:
        st.success("Nothing is left to do here." if status == TO_DO else "Nobody has this status.")
    show_back_button(sitting)
    show_history(scope, reviews)
    st.stop()


scope = open_study_page(
    "Review", "Which predictions deserve a human look? The most doubtful come first."
)
require_champion(scope)
chosen, status = choose_queue(scope)
reviews = reviews_of(scope)
show_progress(chosen)
patients = chosen.patients(status, LISTED_PATIENTS)
ids = patients["patient_id"].to_list()

show_failure()
sitting = sitting_for(chosen, status)
case = sitting.open_case(ids, current_reviewer())
if case is None:
    stop_without_a_case(ids)

about, form = st.container(border=True).columns([3, 2], gap="medium")
with about.container(gap="xsmall"):
    show_case(scope, case.covered[0])
with form.container(gap="xxsmall"):
    show_verdict_form(sitting, case, has_others=bool(set(ids) - {case.form.patient_id}))

tabs(
    {
        "Explanation": partial(show_explanation, scope, case.covered[0]),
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
        "History": partial(show_history, scope, reviews),
    }
)
