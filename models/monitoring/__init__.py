"""Flags, drift and performance over time, for a champion's current predictions."""

from collections.abc import Iterable

import polars as pl

from models.monitoring.findings import Finding, between_cohorts, new_records, within_cohort
from models.monitoring.performance import performance_rows
from models.monitoring.windows import KNOWN_AT_TRAINING, TRAINED_ON, Predictions, windows
from warehouse.database import Database
from warehouse.schema.records import RecordSet
from warehouse.studies.flags import rebuild_flags


def monitor(db: Database, records: RecordSet, run_id: int, cohort: str) -> None:
    """For a run that has just become, or still is, the cohort's champion."""
    rebuild_flags(db, records, cohort)
    db.run(
        """INSERT INTO store.training_marks
           SELECT run_id, max(prediction_id) FROM store.predictions
           WHERE run_id = $run AND run_id NOT IN (SELECT run_id FROM store.training_marks)
           GROUP BY run_id""",
        run=run_id,
    )
    current = Predictions.read(db, records, run_id, cohort)
    findings = list(within_cohort(current.places, current.series))
    if _trained_on(db, run_id) != cohort:
        compare_with_training(db, records, run_id, cohort)
    elif current.places["is_new"].any():
        training = Predictions.read(db, records, run_id, cohort, KNOWN_AT_TRAINING)
        findings += new_records(current, training)
    performance = [
        {"site": window.site, "period": window.year} | vars(measure)
        for window in windows(current.places)
        for measure in performance_rows(current, window.rows)
    ]
    key = {"study": records.study, "cohort": cohort}
    _replace(db, "store.drift", _rows(findings), run_id, reference_cohort=cohort, **key)
    _replace(db, "store.window_metrics", performance, run_id, **key)


def compare_with_training(db: Database, records: RecordSet, run_id: int, cohort: str) -> None:
    """A whole cohort against the other one that the run was trained on."""
    trained_on = _trained_on(db, run_id)
    current = Predictions.read(db, records, run_id, cohort)
    training = Predictions.read(db, records, run_id, trained_on, TRAINED_ON)
    key = {"study": records.study, "cohort": cohort, "reference_cohort": trained_on}
    _replace(db, "store.drift", _rows(between_cohorts(current, training)), run_id, **key)


def _trained_on(db: Database, run_id: int) -> str:
    return db.value("SELECT trained_on FROM store.runs WHERE run_id = $run", run=run_id)


def _rows(findings: Iterable[Finding]) -> list[dict[str, object]]:
    return [
        vars(finding.shift)
        | {name: cell for name, cell in vars(finding).items() if name != "shift"}
        for finding in findings
    ]


def _replace(
    db: Database, table: str, rows: list[dict[str, object]], run_id: int, **key: str
) -> None:
    db.run(f"DELETE FROM {table} WHERE {' AND '.join(f'{name} = ${name}' for name in key)}", **key)
    db.insert(
        table, pl.DataFrame(rows, infer_schema_length=None).fill_nan(None), run_id=run_id, **key
    )
