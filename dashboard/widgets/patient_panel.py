"""One study's part of a patient's page."""

import polars as pl
import streamlit as st

from dashboard.shell.views import views_of
from dashboard.widgets.filters import confidence_slider
from dashboard.widgets.layout import table
from dashboard.widgets.prediction import describe_source, show_prediction, why_no_prediction
from dashboard.widgets.wording import record_title, sentence
from warehouse.read.population import Scope
from warehouse.read.registry.history import Person
from warehouse.read.results.predictions import current_predictions
from warehouse.read.studies.records import Record, records_of


def show_patient_panel(scope: Scope, person: Person) -> None:
    (views_of(scope.study).patient_panel or show_records)(scope, person)


def show_records(scope: Scope, person: Person) -> None:
    patient_id = person.patient_id
    records = {record_title(patient_id, r.record_id): r for r in records_of(scope, patient_id)}
    body, footer = st.container(), st.container(horizontal=True, vertical_alignment="center")
    record = next(iter(records.values()))
    if len(records) > 1:
        label = sentence(scope.records.record)
        record = records[
            body.selectbox(label, list(records), key="record", bind="query-params", width=300)
        ]
    footer.caption(describe_source(scope, patient_id, record.record_id))
    with footer.container(width=260):
        confidence = confidence_slider()
    predictions = {p.record_id: p for p in current_predictions(scope, patient_id, confidence)}
    with body:
        prediction = predictions.get(record.record_id)
        if prediction is None:
            _show_without_prediction(scope, record)
            return
        show_prediction(scope, prediction, confidence)
        if record_view := views_of(scope.study).record_view:
            record_view(scope, record, prediction)


def _show_without_prediction(scope: Scope, record: Record) -> None:
    st.info(why_no_prediction(scope, record))
    values = [
        {"Finding": feature.label, "Value": feature.show(record.values[feature.name])}
        for feature in scope.records.features
    ]
    recorded = {"Finding": "Recorded outcome", "Value": record.label or "not yet known"}
    table(pl.DataFrame([recorded, *values]), f"{scope.study}_findings", scope)
