"""A patient's summary, to print on one page."""

from collections.abc import Iterator
from dataclasses import asdict
from datetime import date
from typing import Any

from dashboard.registry.summary import standing
from dashboard.reports import render
from dashboard.widgets.prediction import probability_title
from dashboard.widgets.wording import record_part
from warehouse.read.population import Scope
from warehouse.read.registry.history import INPUT_TABLES, Person, history_of, latest_rows
from warehouse.read.results.predictions import current_predictions, findings_of, latest_predictions
from warehouse.read.results.status import champion_of
from warehouse.schema.inputs import Choice, Column, InputTable, Number, YesNo
from warehouse.tables import input_table, input_tables

LEADING_FINDINGS = 4
LATEST_ROWS = 3
DATE_STYLES = {"day": "%d %b %Y", "month": "%b %Y", "year": "%Y"}


def patient_summary(scopes: list[Scope], person: Person, confidence: float) -> str:
    population, patient_id = scopes[0], person.patient_id

    def latest(table: InputTable) -> list[str]:
        rows = latest_rows(population, patient_id, table, LATEST_ROWS)
        return [_describe(table, row) for row in rows.to_dicts()]

    history = history_of(population, person)
    tables = [t for t in input_tables().values() if t.name in INPUT_TABLES and t.name != "patients"]
    return render(
        "patient",
        population,
        patient_id=patient_id,
        person="".join(latest(input_table("patients"))),
        facts=standing(history) if history.scored.height else (),
        scores=history.scored.select("date", "edss").rows(),
        results=[result for s in scopes for result in _latest_results(s, patient_id, confidence)],
        history={table.name: events for table in tables if (events := latest(table))},
        confidence=confidence,
    )


def _latest_results(scope: Scope, patient_id: str, confidence: float) -> Iterator[dict[str, Any]]:
    dated = [p for p in current_predictions(scope, patient_id, confidence) if p.date]
    for latest in latest_predictions(scope, patient_id, confidence):
        found, part = findings_of(scope, latest), record_part(patient_id, latest.record_id)
        alike = (p for p in dated if record_part(patient_id, p.record_id) == part)
        yield asdict(latest) | {
            "records": scope.records,
            "champion": champion_of(scope),
            "title": ", ".join(filter(None, (probability_title(latest, scope.records), part))),
            "leading": found.head(LEADING_FINDINGS).to_dicts(),
            "unknown": found["missing"].sum(),
            "outside": found.filter("outside")["finding"].to_list(),
            "trend": [(p.date, 100 * p.probability) for p in alike],
        }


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
