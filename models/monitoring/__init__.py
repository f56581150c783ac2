"""Flags, drift and performance over time, for a champion's current predictions."""

import polars as pl

from models.monitoring.drift import drift_rows
from models.monitoring.performance import performance_rows
from models.monitoring.windows import Predictions, windows
from warehouse.database import Database
from warehouse.schema.records import RecordSet
from warehouse.studies.flags import rebuild_flags


def monitor(db: Database, records: RecordSet, run_id: int, cohort: str) -> None:
    """For a run that has just become, or still is, the cohort's champion."""
    rebuild_flags(db, records, cohort)
    current = Predictions.read(db, records, run_id, cohort)
    drift, performance = [], []
    for window in windows(current):
        place = {"site": window.site, "period": window.period}
        performance += [place | row for row in performance_rows(current, window.rows)]
        if window.reference is not None:
            drift += [
                place | row
                for row in drift_rows(current.at(window.rows), current.at(window.reference))
            ]
    key = {"study": records.study, "cohort": cohort}
    _replace(db, "store.drift", drift, run_id, reference_cohort=cohort, **key)
    _replace(db, "store.window_metrics", performance, run_id, **key)
    compare_with_training(db, records, run_id, cohort)


def compare_with_training(db: Database, records: RecordSet, run_id: int, cohort: str) -> None:
    """A whole cohort against the one that the run was trained on, if that is another."""
    trained_on = db.value("SELECT trained_on FROM store.runs WHERE run_id = $run", run=run_id)
    if trained_on == cohort:
        return
    current = Predictions.read(db, records, run_id, cohort)
    training = Predictions.read(db, records, run_id, trained_on, as_trained=True)
    drift = drift_rows(*(each.at(each.one_per_patient()) for each in (current, training)))
    _replace(
        db,
        "store.drift",
        drift,
        run_id,
        study=records.study,
        cohort=cohort,
        reference_cohort=trained_on,
    )


def _replace(
    db: Database, table: str, rows: list[dict[str, object]], run_id: int, **key: str
) -> None:
    db.run(f"DELETE FROM {table} WHERE {' AND '.join(f'{name} = ${name}' for name in key)}", **key)
    db.insert(
        table, pl.DataFrame(rows, infer_schema_length=None).fill_nan(None), run_id=run_id, **key
    )
