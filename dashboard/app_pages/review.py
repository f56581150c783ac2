"""The predictions that deserve a human look, and what was decided."""

from functools import partial
from typing import Any

import polars as pl
import streamlit as st

from dashboard.review import queue
from dashboard.review.case import (
    open_patient,
    reasons_in_words,
    show_back_button,
    show_verdict_form,
)
from dashboard.review.history import show_history
from dashboard.shell.data import deferred, query
from dashboard.shell.scope import Scope, open_page, require_champion
from dashboard.widgets.filters import Filters, sites
from dashboard.widgets.layout import PATIENT, table, tabs
from dashboard.widgets.patient_panel import show_patient_panel
from dashboard.widgets.prediction import patient_predictions, show_prediction, source_of
from dashboard.widgets.wording import counted, escaped, record_title, sentence
from warehouse.studies.flags import FLAG_CONFIDENCE

LISTED_PATIENTS = 500
EVERYONE = 10**9


def choose_filters(scope: Scope) -> tuple[Filters, str]:
    filters, limit = Filters(scope), queue.priority_limit(scope)
    reasons = query(
        """SELECT DISTINCT reason FROM store.flags
           WHERE study = $study AND cohort = $cohort ORDER BY reason""",
        **scope.key,
    )
    with st.container(horizontal=True, gap="medium", vertical_alignment="bottom"):
        status = st.selectbox(
            "Status",
            (queue.TO_DO, queue.FOLLOW_UP, queue.DONE),
            key="status",
            bind="query-params",
            width=170,
        )
        if chosen := st.multiselect(
            "Reason",
            reasons["reason"].to_list(),
            key="reason",
            bind="query-params",
            placeholder="All",
        ):
            filters.add("list_has_any(reasons, $reasons)", reasons=chosen)
        filters.one_of("Site", "site", sites(scope))
        if not st.toggle(f"Beyond the top {limit:,} patients", key="all", bind="query-params"):
            filters.add("rank <= $priority", priority=limit)
    return filters, status


def show_progress(counts: dict[str, int]) -> None:
    total = sum(counts.values())
    reviewed = total - counts[queue.TO_DO]
    text = (
        f"**{counts[queue.TO_DO]:,} to do**, {counts[queue.FOLLOW_UP]:,} to follow up, "
        f"{counts[queue.DONE]:,} done"
    )
    st.progress(
        reviewed / total if total else 0.0, f"{text}, of {counted(total, 'flagged patient')}"
    )


def show_case(scope: Scope, record: dict[str, Any]) -> None:
    patient_id = record["patient_id"]
    title = f"**[Patient {escaped(patient_id)}]({scope.link(patient_id, record['record_id'])})**"
    facts = (
        f"{scope.records.record} of {record_title(record)}" * bool(record_title(record)),
        record["site"],
        f"number {record['rank']:,} in the queue",
    )
    st.markdown(" · ".join([title, *(escaped(fact) for fact in facts if fact)]))
    if record["reopened"]:
        st.markdown(
            f":orange-badge[Reopened] It has changed since the verdict “{record['verdict']}”."
        )
    elif record["verdict"]:
        said = ": ".join(filter(None, (record["reviewer"], record["note"])))
        st.markdown(f":blue-badge[{sentence(record['verdict'])}] {escaped(said)}")
    st.markdown("\n".join(f"- {reason}" for reason in reasons_in_words(scope, record)))
    st.caption(source_of(scope, record["record_id"], patient_id))


def show_explanation(scope: Scope, record: dict[str, Any]) -> None:
    predictions = patient_predictions(scope, record["patient_id"], FLAG_CONFIDENCE)
    show_prediction(
        scope,
        predictions.row(by_predicate=pl.col("record_id") == record["record_id"], named=True),
        FLAG_CONFIDENCE,
    )


def show_timeline(scope: Scope, record: dict[str, Any]) -> None:
    """The patient's panel, opened at the flagged record rather than the latest."""
    is_new = st.session_state.get("_timeline_of") != record["prediction_id"]
    if record_title(record) and (is_new or "record" not in st.session_state):
        st.session_state["record"] = record_title(record)
    st.session_state["_timeline_of"] = record["prediction_id"]
    show_patient_panel(scope, record["patient_id"])


def show_records(scope: Scope, records: list[dict[str, Any]]) -> None:
    listed = [
        {
            sentence(scope.records.record): record_title(record),
            "Recorded": record["label"],
            "Predicted": record["predicted"],
            "Reasons": "; ".join(record["reasons"]),
            "Status": record["status"],
            "Verdict": record["verdict"],
            "File": record["file"],
            "Line": record["line"],
        }
        for record in sorted(records, key=lambda record: record["record_id"])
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


scope = open_page("Review", "Which predictions deserve a human look? The most doubtful come first.")
require_champion(scope)
filters, status = choose_filters(scope)
reviews = queue.reviews_of(scope)
show_progress(queue.progress(filters, reviews))
patients = queue.flagged_patients(filters, reviews, status, LISTED_PATIENTS)
ids = patients["patient_id"].to_list()

leave_patient_if_changed(filters.where, filters.params, status)
wanted = st.query_params.get("patient")
every_record = queue.flagged_records(scope, wanted, reviews) if wanted else []
if wanted and not every_record:
    st.info(f"Patient {escaped(wanted)} has no flag in this cohort.")
    open_patient(None)
if not every_record and not ids:
    st.success(
        "Nothing is left to do here." if status == queue.TO_DO else "Nobody has this status."
    )
    show_back_button(scope)
    show_history(scope, reviews)
    st.stop()

every_record = every_record or queue.flagged_records(scope, ids[0], reviews)
records = [record for record in every_record if record["status"] == status] or every_record
case, form = st.container(border=True).columns([3, 2], gap="medium")
with case.container(gap="xsmall"):
    show_case(scope, records[0])
with form.container(gap="xxsmall"):
    show_verdict_form(scope, records, following(ids, records[0]["patient_id"]))

whole_queue = deferred(
    lambda: queue_table(queue.flagged_patients(filters, reviews, status, EVERYONE))
)
tabs(
    {
        "Explanation": partial(show_explanation, scope, records[0]),
        "Timeline and results": partial(show_timeline, scope, records[0]),
        "Flagged records": partial(show_records, scope, every_record),
        "Queue": partial(
            table, queue_table(patients), "queue", scope, whole=whole_queue, links_to="review"
        ),
        "History": partial(show_history, scope, reviews),
    }
)
