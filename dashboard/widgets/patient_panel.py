"""One study's part of a patient's page."""

from typing import Any

import polars as pl
import streamlit as st

from dashboard.shell.data import rows
from dashboard.shell.scope import Scope
from dashboard.shell.views import views_of
from dashboard.widgets.filters import confidence_slider
from dashboard.widgets.layout import table
from dashboard.widgets.prediction import patient_predictions, show_prediction, source_of
from dashboard.widgets.wording import escaped, record_title, sentence
from warehouse.status import command


def show_patient_panel(scope: Scope, patient_id: str) -> None:
    (views_of(scope.study).patient_panel or show_records)(scope, patient_id)


def patient_records(scope: Scope, patient_id: str) -> list[dict[str, Any]]:
    """Newest first."""
    return rows(
        f"""FROM {scope.records.table} WHERE cohort = $cohort AND patient_id = $patient
            ORDER BY date DESC, record_id""",
        cohort=scope.cohort,
        patient=patient_id,
    )


def show_records(scope: Scope, patient_id: str) -> None:
    records = {record_title(record): record for record in patient_records(scope, patient_id)}
    body, footer = st.container(), st.container(horizontal=True, vertical_alignment="center")
    record = next(iter(records.values()))
    if len(records) > 1:
        label = sentence(scope.records.record)
        record = records[
            body.selectbox(label, list(records), key="record", bind="query-params", width=300)
        ]
    footer.caption(source_of(scope, record["record_id"], patient_id))
    with footer.container(width=260):
        confidence = confidence_slider()
    predictions = patient_predictions(scope, patient_id, confidence).filter(
        record_id=record["record_id"]
    )
    with body:
        if predictions.is_empty():
            _show_without_prediction(scope, record)
            return
        prediction = predictions.row(0, named=True)
        show_prediction(scope, prediction, confidence)
        if record_view := views_of(scope.study).record_view:
            record_view(scope, prediction)


def _show_without_prediction(scope: Scope, record: dict[str, Any]) -> None:
    noun = scope.records.record
    if record["scored"]:
        step = command("score" if scope.champion() else "train", scope.study, scope.cohort)
        st.info(f"This {noun} has no prediction yet. To make one, run: {escaped(step)}")
    else:
        st.info(f"This {noun} gets no prediction. {record['exclusion']}.")
    values = [{"Finding": f.label, "Value": f.show(record[f.name])} for f in scope.records.features]
    recorded = {"Finding": "Recorded outcome", "Value": record["label"] or "not yet known"}
    table(pl.DataFrame([recorded, *values]), f"{scope.study}_findings", scope)
