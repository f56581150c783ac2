"""A patient's summary, to print on one page."""

from datetime import date
from typing import Any

import polars as pl

from dashboard.reports import render
from dashboard.shell.data import first, rows
from dashboard.shell.scope import Scope
from dashboard.shell.views import views_of
from dashboard.widgets.prediction import (
    findings,
    patient_predictions,
    probability_title,
    training_ranges,
)
from warehouse.schema.inputs import Choice, Column, Date, InputTable, Number, YesNo
from warehouse.tables import input_table, input_tables

LEADING_FINDINGS = 4
LATEST_ROWS = 3
HISTORY_COLUMNS = 8
"""Wider tables, such as a work-up's, appear through their study's leading findings instead."""
DATE_STYLES = {"day": "%d %b %Y", "month": "%b %Y", "year": "%Y"}


def patient_summary(scopes: list[Scope], patient_id: str, confidence: float) -> str:
    key = {"cohort": scopes[0].cohort, "patient": patient_id}
    person = first("FROM patients WHERE cohort = $cohort AND patient_id = $patient", **key) or {}
    history = {
        table.name: events
        for table in input_tables().values()
        if not table.one_row_per_patient and len(table.columns) <= HISTORY_COLUMNS
        if (events := _latest_events(table, key))
    }
    return render(
        "patient",
        scopes[0],
        patient_id=patient_id,
        person=_describe(input_table("patients"), person),
        printed=[
            own(scope, patient_id) for scope in scopes if (own := views_of(scope.study).printed)
        ],
        results=[result for s in scopes if (result := _latest_result(s, patient_id, confidence))],
        history=history,
        confidence=confidence,
    )


def _latest_result(scope: Scope, patient_id: str, confidence: float) -> dict[str, Any] | None:
    predictions = patient_predictions(scope, patient_id, confidence)
    if predictions.is_empty():
        return None
    latest = predictions.sort("date", "probability").row(-1, named=True)
    found = findings(latest, scope.records, training_ranges(latest["run_id"], latest["fold"]))
    return latest | {
        "records": scope.records,
        "champion": scope.champion(),
        "title": probability_title(latest, scope.records),
        "leading": found.head(LEADING_FINDINGS).to_dicts(),
        "unknown": found["missing"].sum(),
        "outside": found.filter("outside")["finding"].to_list(),
        "trend": predictions.drop_nulls("date").select("date", 100 * pl.col("probability")).rows(),
    }


def _latest_events(table: InputTable, key: dict[str, str]) -> list[str]:
    when = next(column.name for column in table.columns if isinstance(column.kind, Date))
    events = rows(
        f"""FROM {table.name} WHERE cohort = $cohort AND patient_id = $patient
            ORDER BY {when} DESC, line LIMIT {LATEST_ROWS}""",
        **key,
    )
    return [_describe(table, event) for event in events]


def _describe(table: InputTable, row: dict[str, Any]) -> str:
    shown = (c for c in table.columns if c.name != "patient_id" and row.get(c.name) is not None)
    return " · ".join(
        _value(column, row) if column.name == "date" else f"{column.label}: {_value(column, row)}"
        for column in shown
    )


def _value(column: Column, row: dict[str, Any]) -> str:
    value = row[column.name]
    if isinstance(value, date):
        return value.strftime(DATE_STYLES[row[f"{column.name}_precision"] or "day"])
    if isinstance(column.kind, YesNo):
        return column.kind.words[value]
    if isinstance(column.kind, Number):
        return row.get(f"{column.name}_band") or f"{value:g}"
    if isinstance(column.kind, Choice):
        return column.kind.titles.get(value, value)
    return value
