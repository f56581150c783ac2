"""Applying a champion to records that it has not yet predicted for, and changing champions."""

from dataclasses import dataclass
from functools import partial

import polars as pl

from models.core import guards
from models.core.champion import NO_FOLDS
from models.core.sample import answerable
from models.core.storage import load_champion
from models.jobs.results import mark_scored, set_champion, store_predictions, take_snapshot
from models.monitoring import monitor
from warehouse.database import Database, quoted
from warehouse.errors import UserError
from warehouse.progress import Progress, silently
from warehouse.read.asking import first
from warehouse.read.population import Scope
from warehouse.schema.records import RecordSet
from warehouse.store.cohorts import find_cohort, require_nobody_erased, source_of
from warehouse.store.generations import publish, read
from warehouse.store.migrations.leaky_runs import LEAK, is_leaky
from warehouse.studies import record_set
from warehouse.wording import command

OUTDATED = """prediction_id IN (
    SELECT prediction_id FROM store.standing_predictions WHERE run_id = $run AND cohort = $cohort
    EXCEPT FROM unchanged
)"""


@dataclass(frozen=True)
class Scoring:
    run_id: int
    scored: int
    unchanged: int
    gone: int
    too_sparse: int


@dataclass(frozen=True)
class StoredRun:
    run_id: int
    study: str
    trained_on: str
    protocol: str
    validated_on: str | None
    model: str
    features: list[str]
    simulated: bool
    has_models: bool
    pruned: bool
    exclusion_reasons: list[str]


def score(
    study: str, cohort: str, using: str | None = None, progress: Progress = silently
) -> Scoring:
    """Predicts and looks for drift with no lock, which it takes only to store the results."""
    declared = record_set(study)
    with read() as db:
        snapshot = take_snapshot(db, declared, cohort)
        run = _champion_run(db, declared.study, cohort, using)
        run_id, source = run.run_id, find_cohort(db, run.trained_on)
        guards.require_real_model_for(snapshot.cohort, source.name, simulated=run.simulated)
        _require_no_leak(run)
        eligible = snapshot.records.filter("scored")
        _require_inputs(db, eligible, run, cohort)
        records = answerable(eligible, declared, run.features)
        stored = _stored_records(db, declared, run, cohort)
        champion_before = _champion_id(db, declared.study, cohort)
        unchanged = stored.filter("is_current").join(records, on="record_id", how="semi")
        pending = records.join(unchanged, on="record_id", how="anti", maintain_order="left")
        rows = _predict(db, run, cohort, pending, progress) if pending.height else pl.DataFrame()
        with db.viewing("unchanged", unchanged.select("prediction_id")):
            judged = monitor(db, declared, run_id, cohort, _once_stored(db, run_id, cohort, rows))

    with publish() as db:
        for each in (source, snapshot.cohort):
            require_nobody_erased(db, each)
        if _champion_id(db, declared.study, cohort) != champion_before:
            raise UserError("The champion changed while this job ran. Run it again.")
        with db.viewing("unchanged", unchanged.select("prediction_id")):
            db.run(
                f"UPDATE store.predictions SET superseded = true WHERE {OUTDATED}",
                run=run_id,
                cohort=cohort,
            )
        store_predictions(db, run_id, rows)
        mark_scored(db, run_id, snapshot)
        set_champion(db, declared, cohort, run_id, judged)
    gone = stored.join(eligible, on="record_id", how="anti").height
    return Scoring(run_id, pending.height, unchanged.height, gone, eligible.height - records.height)


def _predict(
    db: Database, run: StoredRun, cohort: str, records: pl.DataFrame, progress: Progress
) -> pl.DataFrame:
    folds = db.frame("SELECT patient_id, fold FROM store.folds WHERE run_id = $run", run=run.run_id)
    # A release has its cohort's patients, and none may be predicted by a model fitted on them.
    has_the_same_patients = source_of(db, run.trained_on) == source_of(db, cohort)
    rows = load_champion(run.run_id).apply(
        records,
        folds if has_the_same_patients else NO_FOLDS,
        partial(progress, f"Scoring {run.study}"),
    )
    return rows.with_columns(model=pl.lit(run.model), split=pl.lit("scored"))


def _once_stored(db: Database, run_id: int, cohort: str, rows: pl.DataFrame) -> str:
    """The name of a view of the predictions as they will be when these rows are stored too."""
    db.run("CREATE TEMPORARY TABLE scored AS FROM store.predictions LIMIT 0")
    last_id = db.value("SELECT last FROM store.counters WHERE name = 'prediction'")
    db.insert("scored", rows, prediction_id=last_id + 1, run_id=run_id, superseded=False)
    db.run(
        f"""CREATE TEMPORARY TABLE outdated AS
            SELECT prediction_id FROM store.predictions WHERE {OUTDATED}""",
        run=run_id,
        cohort=cohort,
    )
    db.run(
        """CREATE TEMPORARY VIEW once_stored AS
           SELECT * REPLACE (superseded OR prediction_id IN (FROM outdated) AS superseded)
           FROM store.predictions UNION ALL FROM scored"""
    )
    return "once_stored"


def scorable_studies(cohort: str, using: str | None = None) -> list[str]:
    """The studies that have records in the cohort, and a champion there or in cohort `using`."""
    with read() as db:
        owner = find_cohort(db, using or cohort).name
        studies = db.frame(
            """SELECT study FROM store.champions WHERE cohort = $owner
               INTERSECT SELECT study FROM store.record_sets WHERE cohort = $cohort ORDER BY 1""",
            owner=owner,
            cohort=find_cohort(db, cohort).name,
        )["study"].to_list()
    if not studies:
        raise UserError(
            f"Cohort '{owner}' has no champion that could score the records of '{cohort}'. Train "
            f"one with `{command('train', 'STUDY', owner)}`."
        )
    return studies


def promote(run_id: int) -> Scope:
    """Make an earlier run its cohort's champion again. Returns that cohort and the study."""
    with publish() as db:
        run = _stored_run(db, run_id)
        if run is None:
            raise UserError(f"There is no run {run_id}. The Leaderboard's Runs tab lists them.")
        if not run.has_models:
            raise UserError(f"Run {run_id} cannot be champion: {_why_without_models(run)}.")
        _require_no_leak(run)
        set_champion(db, record_set(run.study), run.trained_on, run_id)
    return Scope(run.trained_on, run.simulated, study=run.study)


def _why_without_models(run: StoredRun) -> str:
    if run.protocol == "paper":
        return "the paper protocol repeats the paper's flaws"
    if run.validated_on:
        return "it only tested the features that two cohorts share"
    return "it was pruned" if run.pruned else "its models were erased with a patient"


def _champion_id(db: Database, study: str, cohort: str) -> int | None:
    return db.value(
        "SELECT run_id FROM store.champions WHERE study = $study AND cohort = $cohort",
        study=study,
        cohort=cohort,
    )


def _champion_run(db: Database, study: str, cohort: str, using: str | None) -> StoredRun:
    owner = find_cohort(db, using or cohort).name
    run = _stored_run(db, _champion_id(db, study, owner))
    if run is None:
        borrow = "" if using else ", or borrow another cohort's with --using COHORT"
        raise UserError(
            f"Cohort '{owner}' has no {study} champion. Train one with "
            f"`{command('train', study, owner)}`{borrow}."
        )
    return run


def _stored_run(db: Database, run_id: int | None) -> StoredRun | None:
    return first(StoredRun, db.frame("FROM runs WHERE run_id = $run", run=run_id))


def _require_no_leak(run: StoredRun) -> None:
    if is_leaky(run.protocol, run.exclusion_reasons):
        raise UserError(
            f"Run {run.run_id} can no longer be used, as {LEAK}. Train again, with "
            f"`{command('train', run.study, run.trained_on)}`."
        )


def _require_inputs(db: Database, records: pl.DataFrame, run: StoredRun, cohort: str) -> None:
    features = tuple(run.features)
    if not set(features) <= set(records.columns):
        raise UserError(f"Run {run.run_id} used features that this release lacks. Train again.")
    in_training = db.value(
        "SELECT avg(missing_share) FROM store.training_ranges WHERE run_id = $run",
        run=run.run_id,
    )
    if guards.is_too_sparse(records, features, in_training):
        absent = [name for name in features if not records[name].count()]
        validate = ("--validate-on", cohort) if cohort != run.trained_on else ()
        raise UserError(
            f"Most of the model's {len(features)} inputs are missing in cohort '{cohort}' (never "
            f"recorded: {', '.join(absent) or 'none'}). To use only what it records, run "
            f"`{command('train', run.study, run.trained_on, *validate)}`."
        )


def _stored_records(db: Database, declared: RecordSet, run: StoredRun, cohort: str) -> pl.DataFrame:
    """The run's standing predictions, with `is_current` true where the record is unchanged."""
    inputs = ", ".join(f"r.{quoted(name)}::DOUBLE" for name in run.features)
    return db.frame(
        f"""SELECT prediction_id, record_id, coalesce(r.scored, false)
                   AND (p.inputs, p.label, p.exclusion, p.date)
                       IS NOT DISTINCT FROM ([{inputs}], r.label, r.exclusion, r.date) AS is_current
            FROM store.standing_predictions p
            LEFT JOIN {declared.table} r USING (cohort, record_id)
            WHERE run_id = $run AND cohort = $cohort""",
        run=run.run_id,
        cohort=cohort,
    )
