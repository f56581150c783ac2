"""The predictions that deserve a human look, and what was decided."""

from functools import partial

import polars as pl
import streamlit as st

from dashboard.review.case import (
    open_patient,
    reasons_in_words,
    show_back_button,
    show_verdict_form,
    title_of,
)
from dashboard.review.history import show_history
from dashboard.shell.scope import open_study_page, patient_link, require_champion
from dashboard.widgets.filters import site_filter
from dashboard.widgets.layout import PATIENT, table, tabs
from dashboard.widgets.patient_panel import show_patient_panel
from dashboard.widgets.prediction import describe_source, show_prediction
from dashboard.widgets.wording import counted, escaped, sentence
from warehouse.read.population import Scope
from warehouse.read.quality.queue import (
    DONE,
    FOLLOW_UP,
    TO_DO,
    FlaggedRecord,
    Queue,
    flag_reasons,
    priority_limit,
    reviews_of,
)
from warehouse.read.registry.history import find_person
from warehouse.studies.flags import FLAG_CONFIDENCE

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
        reasons = st.multiselect(
            "Reason", flag_reasons(scope), key="reason", bind="query-params", placeholder="All"
        )
        at_sites = site_filter(scope)
        everyone = st.toggle(f"Beyond the top {limit:,} patients", key="all", bind="query-params")
    return Queue(at_sites, tuple(reasons), None if everyone else limit), status


def show_progress(counts: dict[str, int]) -> None:
    total = sum(counts.values())
    reviewed = total - counts[TO_DO]
    text = f"**{counts[TO_DO]:,} to do**, {counts[FOLLOW_UP]:,} to follow up, {counts[DONE]:,} done"
    st.progress(
        reviewed / total if total else 0.0, f"{text}, of {counted(total, 'flagged patient')}"
    )


def show_case(scope: Scope, record: FlaggedRecord) -> None:
    patient_id, which = record.patient_id, title_of(record)
    title = (
        f"**[Patient {escaped(patient_id)}]({patient_link(scope, patient_id, record.record_id)})**"
    )
    facts = (
        which and f"{scope.records.record} of {which}",
        record.site,
        f"number {record.rank:,} in the queue",
    )
    st.markdown(" · ".join([title, *(escaped(fact) for fact in facts if fact)]))
    if record.reopened:
        st.markdown(f":orange-badge[Reopened] It has changed since the verdict “{record.verdict}”.")
    elif record.verdict:
        said = ": ".join(filter(None, (record.reviewer, record.note)))
        st.markdown(f":blue-badge[{sentence(record.verdict)}] {escaped(said)}")
    st.markdown("\n".join(f"- {reason}" for reason in reasons_in_words(scope, record)))
    st.caption(describe_source(scope, patient_id, record.record_id))


def show_timeline(scope: Scope, record: FlaggedRecord) -> None:
    """The patient's panel, opened at the flagged record rather than the latest."""
    is_new = st.session_state.get("_timeline_of") != record.prediction.prediction_id
    if title_of(record) and (is_new or "record" not in st.session_state):
        st.session_state["record"] = title_of(record)
    st.session_state["_timeline_of"] = record.prediction.prediction_id
    if person := find_person(scope, record.patient_id):
        show_patient_panel(scope, person)


def show_records(scope: Scope, records: list[FlaggedRecord]) -> None:
    listed = [
        {
            sentence(scope.records.record): title_of(record),
            "Recorded": record.prediction.label,
            "Predicted": record.prediction.predicted,
            "Reasons": "; ".join(record.reasons),
            "Status": record.status,
            "Verdict": record.verdict,
            "File": record.file,
            "Line": record.line,
        }
        for record in sorted(records, key=lambda record: record.record_id)
    ]
    table(pl.DataFrame(listed), "flagged_records", scope)


def queue_table(patients: pl.DataFrame) -> pl.DataFrame:
    return patients.select(
        pl.col("patient_id").alias(PATIENT),
        Rank="rank",
        Site="site",
        Flagged="records",
        Reasons=pl.col("reasons").list.join("; "),
        Reopened="reopened",
    )


def following(ids: list[str], patient_id: str) -> str | None:
    position = ids.index(patient_id) if patient_id in ids else -1
    return next((id_ for id_ in ids[position + 1 :] + ids if id_ != patient_id), None)


def leave_patient_if_changed(*view: object) -> None:
    """A patient in the URL opens whatever their status, until another list is asked for."""
    if st.session_state.setdefault("_review_view", view) != view:
        open_patient(None)
    st.session_state["_review_view"] = view


scope = open_study_page(
    "Review", "Which predictions deserve a human look? The most doubtful come first."
)
require_champion(scope)
chosen, status = choose_queue(scope)
reviews = reviews_of(scope)
show_progress(chosen.progress())
patients = chosen.patients(status, LISTED_PATIENTS)
ids = patients["patient_id"].to_list()

leave_patient_if_changed(chosen, status)
wanted = st.query_params.get("patient")
every_record = Queue(scope).records_of(wanted) if wanted else []
if wanted and not every_record:
    st.info(f"Patient {escaped(wanted)} has no flag in this cohort.")
    open_patient(None)
if not every_record and not ids:
    st.success("Nothing is left to do here." if status == TO_DO else "Nobody has this status.")
    show_back_button(scope)
    show_history(scope, reviews)
    st.stop()

every_record = every_record or Queue(scope).records_of(ids[0])
records = [record for record in every_record if record.status == status] or every_record
case, form = st.container(border=True).columns([3, 2], gap="medium")
with case.container(gap="xsmall"):
    show_case(scope, records[0])
with form.container(gap="xxsmall"):
    show_verdict_form(scope, records, following(ids, records[0].patient_id))

tabs(
    {
        "Explanation": partial(show_prediction, scope, records[0].prediction, FLAG_CONFIDENCE),
        "Timeline and results": partial(show_timeline, scope, records[0]),
        "Flagged records": partial(show_records, scope, every_record),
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
