"""One flagged patient: the reasons for the flag, any verdict, and what has changed since."""

import polars as pl
import streamlit as st

from dashboard.review.wording import changes_in_words, flag_in_words
from dashboard.shell.scope import patient_link
from dashboard.study_views.patient_panel import show_patient_panel
from dashboard.study_views.prediction import describe_source, probability_title, show_waterfall
from dashboard.widgets.layout import table
from dashboard.wording import escaped, percent, record_title, sentence
from warehouse.dates import When
from warehouse.read.population import Scope
from warehouse.read.quality.queue import TO_DO, FlaggedRecord, Review
from warehouse.read.quality.record_fields import field_title
from warehouse.read.registry.history import find_person
from warehouse.read.results.predictions import findings_of
from warehouse.read.studies.records import records_of

NO_PREDICTION = "This record has no prediction now. The downloads under History have the old one."


def in_words(scope: Scope, review: Review) -> str:
    """A verdict with its reviewer, day and note, as Markdown."""
    field = f": {escaped(field_title(scope.records, review.field))}" if review.field else ""
    said = ": ".join(filter(None, (review.reviewer, review.note)))
    return (
        f":blue-badge[{sentence(review.verdict)}{field}] "
        f"{When(review.reviewed_at.date())}, {escaped(said)}"
    )


def show_case(scope: Scope, record: FlaggedRecord, all_records: list[FlaggedRecord]) -> None:
    patient_id, which, prediction = record.patient_id, record.title, record.prediction
    noun = scope.records.record
    link = patient_link(scope, patient_id, record.record_id if prediction else None)
    facts = (
        which and f"{noun} of {which}",
        record.site,
        f"number {record.rank:,} in the queue" if record.rank else None,
    )
    title = f"**[Patient {escaped(patient_id)}]({link})**"
    st.markdown(" · ".join([title, *(escaped(fact) for fact in facts if fact)]))
    if said := _earlier_verdict(scope, record, all_records):
        st.markdown(said)
    if prediction is None:
        st.markdown(f"This {noun} is no longer in the data, or no longer has a prediction.")
        return
    reasons = (
        f"- **{sentence(flag.reason)}.** {flag_in_words(scope.records, prediction, flag)}"
        for flag in record.flags
    )
    st.markdown("\n".join(reasons) or f"The current model does not flag this {noun}.")
    st.caption(describe_source(scope, patient_id, record.record_id))


def _earlier_verdict(scope: Scope, record: FlaggedRecord, all_records: list[FlaggedRecord]) -> str:
    """The verdict on this record and what has changed since, or else the patient's last verdict."""
    noun = scope.records.record
    if record.review and record.changes:
        badge = "Reopened" if record.status == TO_DO else "Changed"
        return (
            f":orange-badge[{badge}] {changes_in_words(scope.records, record.changes)}  \n"
            f"Earlier verdict: {in_words(scope, record.review)}"
        )
    if record.review:
        return in_words(scope, record.review)
    if others := [each.review for each in all_records if each.review]:
        last = max(others, key=lambda review: review.reviewed_at)
        return (
            f"This {noun} has no verdict yet.  \n"
            f"Verdict on another {noun} of this patient: {in_words(scope, last)}"
        )
    return ""


def show_explanation(scope: Scope, record: FlaggedRecord) -> None:
    """Draw the tab that opens first.

    It has no table, since a page's first table is slow to draw.
    """
    if (prediction := record.prediction) is None:
        st.info(NO_PREDICTION)
        return
    st.markdown(
        f"{probability_title(prediction, scope.records)}: "
        f"**{escaped(percent(prediction.probability))}** · "
        f"Recorded: **{prediction.label or 'not yet known'}**"
    )
    show_waterfall(prediction, scope.records, findings_of(scope, prediction))


def show_inputs(scope: Scope, record: FlaggedRecord) -> None:
    if record.prediction is None:
        st.info(NO_PREDICTION)
        return
    st.caption("The values that the model used, with the most influential first.")
    listed = findings_of(scope, record.prediction).select(Finding="label", Value="shown")
    table(listed, f"{scope.study}_findings", scope)


def show_timeline(scope: Scope, record: FlaggedRecord) -> None:
    """The patient's panel, opened at the flagged record rather than the latest."""
    is_new = st.session_state.get("_timeline_of") != record.seen.prediction_id
    if record.title and (is_new or "record" not in st.session_state):
        st.session_state["record"] = record_title(record.patient_id, record.record_id)
    st.session_state["_timeline_of"] = record.seen.prediction_id
    person = find_person(scope, record.patient_id)
    if person and records_of(scope, record.patient_id):
        show_patient_panel(scope, person)
    else:
        st.info(f"This patient no longer has any {scope.records.record}.")


def show_records(scope: Scope, records: list[FlaggedRecord]) -> None:
    listed = [
        {
            sentence(scope.records.record): record.title,
            "Recorded": record.seen.label,
            "Predicted": record.seen.predicted,
            "Reasons": "; ".join(flag.reason for flag in record.flags) or "no longer flagged",
            "Status": record.status,
            "Verdict": record.review.verdict if record.review else None,
            "File": record.seen.file,
            "Line": record.seen.line,
        }
        for record in sorted(records, key=lambda record: record.record_id)
    ]
    table(pl.DataFrame(listed, infer_schema_length=None), "flagged_records", scope)
