"""A finished run, and how it is written to the warehouse."""

import json
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from models.core import guards
from models.core.sample import read_records
from models.core.storage import SUFFIX
from models.monitoring import Monitoring, compare_with_training, monitor
from warehouse.database import Database, now
from warehouse.home import folder, write_durably
from warehouse.schema.analyses import Analysis
from warehouse.schema.records import RecordSet
from warehouse.store.cohorts import Cohort, find_cohort, require_nobody_erased
from warehouse.store.generations import publish
from warehouse.store.pruning import prune
from warehouse.studies import record_set
from warehouse.studies.flags import rebuild_flags


@dataclass(frozen=True)
class CohortSnapshot:
    """A cohort's records as a job read them."""

    cohort: Cohort
    records: pl.DataFrame
    fingerprint: str


@dataclass(frozen=True)
class Results:
    run: dict[str, Any]
    """The row of `store.runs`."""
    snapshots: list[CohortSnapshot]
    """The training cohort, then the validation cohort if there is one."""
    tables: Mapping[str, pl.DataFrame]
    """Rows for other tables of `store`, without their `run_id`."""
    predictions: list[pl.DataFrame]
    models: bytes | None = field(default=None, repr=False)
    """The serialised champion, for a run that becomes one."""


def take_snapshot(db: Database, declared: RecordSet, name: str) -> CohortSnapshot:
    cohort = find_cohort(db, name)
    records = read_records(db, declared, name)
    guards.require_records(records, declared, name)
    fingerprint = db.value(
        "SELECT fingerprint FROM store.record_sets WHERE study = $study AND cohort = $cohort",
        study=declared.study,
        cohort=name,
    )
    return CohortSnapshot(cohort, records, fingerprint)


def store_run(results: Results) -> int:
    with publish() as db:
        for snapshot in results.snapshots:
            require_nobody_erased(db, snapshot.cohort)
        run_id = db.reserve_ids("run")
        model_file = None if results.models is None else f"{uuid.uuid4().hex}{SUFFIX}"
        db.insert_row("store.runs", run_id=run_id, model_file=model_file, **results.run)
        for table, rows in results.tables.items():
            db.insert(f"store.{table}", rows, run_id=run_id)
        exclusions = results.snapshots[0].records.group_by("exclusion").len("records")
        db.insert("store.exclusions", exclusions, run_id=run_id)
        for rows in results.predictions:
            store_predictions(db, run_id, rows)
        for snapshot in results.snapshots:
            mark_scored(db, run_id, snapshot)
        records = record_set(results.run["study"])
        if results.models is not None:
            write_durably(folder("models") / str(model_file), results.models)
            set_champion(db, records, results.run["trained_on"], run_id)
        elif results.run["validated_on"]:
            compare_with_training(db, records, run_id, results.run["validated_on"])
        prune(db)
    return run_id


def store_predictions(db: Database, run_id: int, rows: pl.DataFrame) -> None:
    first_id = db.reserve_ids("prediction", rows.height)
    numbered = rows.with_columns(prediction_id=pl.int_range(pl.len()) + first_id)
    db.insert("store.predictions", numbered, run_id=run_id)


def mark_scored(db: Database, run_id: int, snapshot: CohortSnapshot) -> None:
    key = {"run_id": run_id, "cohort": snapshot.cohort.name}
    db.run("DELETE FROM store.scorings WHERE run_id = $run_id AND cohort = $cohort", **key)
    db.insert_row("store.scorings", **key, fingerprint=snapshot.fingerprint, scored_at=now())


def set_champion(
    db: Database, records: RecordSet, cohort: str, run_id: int, judged: Monitoring | None = None
) -> None:
    """Makes a run the cohort's champion, and flags and monitors its predictions."""
    key = {"study": records.study, "cohort": cohort}
    db.run("DELETE FROM store.champions WHERE study = $study AND cohort = $cohort", **key)
    db.insert_row("store.champions", **key, run_id=run_id)
    rebuild_flags(db, records, cohort)
    (judged or monitor(db, records, run_id, cohort)).store(db, records.study, run_id, cohort)


def analysis_rows(analyses: Mapping[Analysis, pl.DataFrame]) -> pl.DataFrame:
    return pl.DataFrame(
        {"name": declared.name, "position": position, "row": json.dumps(row, default=str)}
        for declared, table in analyses.items()
        for position, row in enumerate(declared.checked(table).fill_nan(None).to_dicts())
    )
