"""One study's part of a patient's page: the findings, then the estimate."""

from collections.abc import Sequence
from datetime import timedelta
from functools import partial

import polars as pl
import streamlit as st

from dashboard.registry.panel import show_history
from dashboard.registry.problems import show_problems
from dashboard.shell.scope import show_notices
from dashboard.study_views.prediction import (
    describe_source,
    probability_title,
    show_call,
    show_earlier_stages,
    show_prediction,
    why_no_prediction,
)
from dashboard.study_views.views import views_of
from dashboard.widgets.details import choose, details, offer_confidence
from dashboard.widgets.filters import chosen_confidence
from dashboard.widgets.layout import table
from dashboard.wording import escaped, percent, record_part, record_title, sentence
from warehouse.dates import When
from warehouse.read.population import Scope
from warehouse.read.registry.history import PatientSummary, history_of
from warehouse.read.results.predictions import ExplainedPrediction, current_predictions
from warehouse.read.studies.records import Record, records_of

NO_LONGER_NEEDED = "The model's estimate is kept only for reference."
OLD_AFTER = timedelta(365)


def show_patient_panel(scope: Scope, person: PatientSummary) -> None:
    views = views_of(scope.study)
    if views.timeline_overlay:
        show_history(scope, history_of(scope, person), views.timeline_overlay(scope, person))
    else:
        show_problems(scope, person.patient_id, scope.records.needs[:1])
        (views.patient_panel or show_records)(scope, person)


def part_title(scope: Scope, when: When | None) -> str:
    """What was examined, and when."""
    examination = views_of(scope.study).examination
    title = examination.title if examination else scope.records.title
    return f"{title}, {when}" if when else title


def known_diagnosis(person: PatientSummary) -> str | None:
    if not person.diagnosis_known:
        return None
    course = "MS" if person.course in (None, "CIS", "RIS") else person.course
    return f"The diagnosis is known: {course}."


def known_answer(scope: Scope, person: PatientSummary, record: Record) -> str | None:
    examination = views_of(scope.study).examination
    return examination.known_answer(person, record) if examination else None


def as_of(scope: Scope, person: PatientSummary, record: Record) -> str:
    """Name the record that a verdict rests on, and its age if it is over a year old."""
    noun = scope.records.record
    if record.date is None:
        return f"as of the {noun}, whose date is not recorded"
    said = f"as of the {noun} of {record.date}"
    if person.today and _is_old(person, record):
        return f"{said}, {record.date.until(person.today)} before the extract date"
    return said


def age_warning(scope: Scope, person: PatientSummary, record: Record) -> str:
    return f"The estimate is {as_of(scope, person, record)}." if _is_old(person, record) else ""


def _is_old(person: PatientSummary, record: Record) -> bool:
    return bool(person.today and record.date and person.today.day - record.date.day > OLD_AFTER)


def estimate_in_words(
    scope: Scope, patient_id: str, predictions: Sequence[ExplainedPrediction]
) -> str:
    """Give the probability for one day's records, naming each record if there are two."""
    values = (
        f"{percent(p.probability)} ({part})" if part else percent(p.probability)
        for p in predictions
        for part in [record_part(patient_id, p.record_id)]
    )
    return f"{probability_title(predictions[0], scope.records)}: {', '.join(values)}"


def show_records(scope: Scope, person: PatientSummary) -> None:
    patient_id, examination = person.patient_id, views_of(scope.study).examination
    records = {record_title(patient_id, r.record_id): r for r in records_of(scope, patient_id)}
    record = next(iter(records.values()))
    if len(records) > 1:
        titles = {key: each.title for key, each in records.items()}
        record = records[choose(sentence(scope.records.record), "record", titles)]
    if examination and examination.show_findings:
        examination.show_findings(scope, record)
    confidence = chosen_confidence()
    predictions = {p.record_id: p for p in current_predictions(scope, patient_id, confidence)}
    if prediction := predictions.get(record.record_id):
        same_day = [p for p in predictions.values() if p.date == prediction.date]
        _show_estimate(scope, person, record, prediction, same_day)
    else:
        st.caption(why_no_prediction(scope, record))
        details(partial(_show_inputs, scope, record))
    st.caption(describe_source(scope, patient_id, record.record_id))


def _show_estimate(
    scope: Scope,
    person: PatientSummary,
    record: Record,
    prediction: ExplainedPrediction,
    same_day: list[ExplainedPrediction],
) -> None:
    confidence, known = chosen_confidence(), known_answer(scope, person, record)

    def show_in_full() -> None:
        show_prediction(scope, prediction, confidence)
        if record_view := views_of(scope.study).record_view:
            record_view(scope, record, prediction)

    def show_details() -> None:
        if prediction.call:
            offer_confidence(confidence)
        show_call(scope, prediction, confidence)
        show_earlier_stages(prediction)
        if known:
            show_in_full()

    estimate = escaped(estimate_in_words(scope, person.patient_id, same_day))
    if known:
        st.caption(f"{known} {NO_LONGER_NEEDED} {estimate}.")
    elif len(same_day) > 1:
        st.markdown(estimate)
    show_notices(scope)
    if not known:
        if old := age_warning(scope, person, record):
            st.markdown(f":orange[:material/history:] {old}")
        show_in_full()
    if prediction.call or prediction.earlier_stages or known:
        details(show_details)


def _show_inputs(scope: Scope, record: Record) -> None:
    values = [
        {"Finding": feature.label, "Value": feature.show(record.values[feature.recorded_column])}
        for feature in scope.records.features
    ]
    recorded = {"Finding": "Recorded outcome", "Value": record.label or "not yet known"}
    table(pl.DataFrame([recorded, *values]), f"{scope.study}_findings", scope)
