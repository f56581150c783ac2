"""One flagged patient: why they are here, and what has been said of them."""

import json

import polars as pl
import streamlit as st

from dashboard.shell.scope import patient_link
from dashboard.widgets.layout import table
from dashboard.widgets.patient_panel import show_patient_panel
from dashboard.widgets.prediction import describe_source, show_prediction
from dashboard.widgets.wording import escaped, percent, record_title, sentence
from warehouse.read.population import Scope
from warehouse.read.quality.queue import FOLLOW_UP, Flag, FlaggedRecord, Review
from warehouse.read.registry.history import find_person
from warehouse.read.results.predictions import Prediction
from warehouse.read.studies.records import records_of
from warehouse.studies.flags import FLAG_CONFIDENCE

NAMED_FEATURES = 4


def in_words(review: Review) -> str:
    said = ": ".join(filter(None, (review.reviewer, review.note)))
    return f":blue-badge[{sentence(review.verdict)}] {escaped(said)}"


def show_case(scope: Scope, record: FlaggedRecord) -> None:
    patient_id, which, prediction = record.patient_id, record.title, record.prediction
    link = patient_link(scope, patient_id, record.record_id if prediction else None)
    facts = (
        which and f"{scope.records.record} of {which}",
        record.site,
        f"number {record.rank:,} in the queue" if record.rank else None,
    )
    title = f"**[Patient {escaped(patient_id)}]({link})**"
    st.markdown(" · ".join([title, *(escaped(fact) for fact in facts if fact)]))
    if record.review:
        st.markdown(in_words(record.review))
    if record.reopened:
        badge = "Changed" if record.status == FOLLOW_UP else "Reopened"
        st.markdown(f":orange-badge[{badge}] The record or its prediction is new since then.")
    if prediction is None:
        st.markdown("This record is no longer in the data, or no longer has a prediction.")
        return
    reasons = [f"- **{sentence(f.reason)}.** {_detail(scope, prediction, f)}" for f in record.flags]
    st.markdown("\n".join(reasons) or "The current model does not flag this record.")
    st.caption(describe_source(scope, patient_id, record.record_id))


def _detail(scope: Scope, prediction: Prediction, flag: Flag) -> str:
    classes, predicted = prediction.classes, prediction.predicted
    position, baseline = classes.index(predicted), prediction.baseline_probabilities
    model = f"The model gives {percent(prediction.probabilities[position])} to “{predicted}”"
    if flag.features:
        values = prediction.values
        features = [scope.records.feature(name) for name in flag.features]
        named = [
            f.label if values[f.name] is None else f"{f.label} is {f.show(values[f.name])}"
            for f in features
        ]
        more = f" and {len(named) - NAMED_FEATURES} more" if len(named) > NAMED_FEATURES else ""
        return f"{', '.join(named[:NAMED_FEATURES])}{more}."
    if flag.reason == "contradicts the record":
        # A call allows for how rare a class is, so it need not be the likeliest class.
        chance = percent(prediction.probabilities[classes.index(str(prediction.label))])
        return f"The call rules out “{prediction.label}” ({chance}), which is what the record says."
    if flag.reason == "disagrees with the plain baseline" and baseline:
        return f"{model}; the baseline gives it {percent(baseline[position])}."
    return f"{model}."


def show_explanation(scope: Scope, record: FlaggedRecord) -> None:
    if record.prediction:
        show_prediction(scope, record.prediction, FLAG_CONFIDENCE)
    else:
        st.info("There is no prediction to explain. History's downloads have the one reviewed.")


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
        st.info(f"This patient no longer has a {scope.records.record}.")


def show_records(scope: Scope, records: list[FlaggedRecord]) -> None:
    listed = [
        {
            sentence(scope.records.record): record.title,
            "Recorded": record.seen.label,
            "Predicted": record.seen.predicted,
            "Reasons": "; ".join(json.loads(record.seen.reasons)),
            "Status": record.status,
            "Verdict": record.review.verdict if record.review else None,
            "File": record.seen.file,
            "Line": record.seen.line,
        }
        for record in sorted(records, key=lambda record: record.record_id)
    ]
    table(pl.DataFrame(listed, infer_schema_length=None), "flagged_records", scope)
