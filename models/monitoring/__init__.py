"""Drift and performance over time, for a champion's current predictions."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, fields

import polars as pl

from models.monitoring.drift import DistributionShift
from models.monitoring.findings import DriftRow, between_cohorts, new_records, within_cohort
from models.monitoring.performance import performance_rows
from models.monitoring.windows import STORED, RunPredictions, windows
from warehouse.database import Database
from warehouse.progress import named_step
from warehouse.schema.records import RecordSet

Rows = list[dict[str, object]]


@dataclass(frozen=True)
class Monitoring:
    drift: dict[str, Rows]
    """Rows of `store.drift`, by the cohort that is their reference."""
    performance: Rows

    def store(self, db: Database, study: str, run_id: int, cohort: str) -> None:
        db.run(
            """INSERT INTO store.training_marks
               SELECT run_id, max(prediction_id) FROM store.predictions
               WHERE run_id = $run AND run_id NOT IN (SELECT run_id FROM store.training_marks)
               GROUP BY run_id""",
            run=run_id,
        )
        key = {"study": study, "cohort": cohort}
        for reference, rows in self.drift.items():
            _replace(db, "store.drift", rows, run_id, reference_cohort=reference, **key)
        _replace(db, "store.window_metrics", self.performance, run_id, **key)


@named_step("Looking for drift")
def monitor(
    db: Database, records: RecordSet, run_id: int, cohort: str, predictions: str = STORED
) -> Monitoring:
    """Compute drift and performance for a run as the cohort's champion. It writes nothing, and so
    needs no lock.

    `predictions` may name a view of the predictions as they will be once a job has stored its own.
    """
    watched = RunPredictions.read(db, records, run_id, cohort, predictions)
    current, drift = watched.current, {}
    findings = list(
        within_cohort(current.places, current.series, _cached_comparisons(db, run_id, cohort))
    )
    if (trained_on := _trained_on(db, run_id)) != cohort:
        drift[trained_on] = _against_training(db, records, run_id, watched)
    elif current.places["is_new"].any():
        findings += new_records(current, watched.known_at_training)
    performance = [
        {"site": window.site, "period": window.year} | vars(measure)
        for window in windows(current.places)
        for measure in performance_rows(current, window.rows)
    ]
    return Monitoring(drift | {cohort: _rows(findings)}, performance)


def compare_with_training(db: Database, records: RecordSet, run_id: int, cohort: str) -> None:
    """Store how a whole cohort differs from the cohort that the run was trained on."""
    rows = _against_training(db, records, run_id, RunPredictions.read(db, records, run_id, cohort))
    key = {"study": records.study, "cohort": cohort, "reference_cohort": _trained_on(db, run_id)}
    _replace(db, "store.drift", rows, run_id, **key)


def _against_training(
    db: Database, records: RecordSet, run_id: int, watched: RunPredictions
) -> Rows:
    training = RunPredictions.read(db, records, run_id, _trained_on(db, run_id)).trained_on
    return _rows(between_cohorts(watched.current, training))


def _cached_comparisons(
    db: Database, run_id: int, cohort: str
) -> dict[str, list[DistributionShift]]:
    """The stored comparisons of each window, by the digest of the values that they compared."""
    stored = db.frame(
        f"""SELECT window_digest, {", ".join(field.name for field in fields(DistributionShift))}
            FROM store.drift WHERE run_id = $run AND cohort = $cohort AND window_digest NOT NULL""",
        run=run_id,
        cohort=cohort,
    )
    cached = defaultdict(list)
    for digest, *shift in stored.rows():
        cached[digest].append(DistributionShift(*shift))
    return dict(cached)


def _trained_on(db: Database, run_id: int) -> str:
    return db.value("SELECT trained_on FROM store.runs WHERE run_id = $run", run=run_id)


def _rows(findings: Iterable[DriftRow]) -> Rows:
    return [
        vars(finding.shift)
        | {name: cell for name, cell in vars(finding).items() if name != "shift"}
        for finding in findings
    ]


def _replace(db: Database, table: str, rows: Rows, run_id: int, **key: str) -> None:
    db.run(f"DELETE FROM {table} WHERE {' AND '.join(f'{name} = ${name}' for name in key)}", **key)
    db.insert(
        table, pl.DataFrame(rows, infer_schema_length=None).fill_nan(None), run_id=run_id, **key
    )
