"""The import job: make another registry's model the champion, and validate it on local labels."""

import time
from collections.abc import Iterator
from dataclasses import asdict, replace

import polars as pl

from models.core import guards
from models.core.champion import NO_FOLDS, Champion
from models.core.conformal import Calibration
from models.core.folds import EVERYONE, FOLDS, assign_folds
from models.core.formulas import Recalibrated
from models.core.model import Formula
from models.core.sample import Sample, answerable, trainable
from models.core.storage import serialise
from models.core.study import HeldOut, Study
from models.jobs.results import CohortSnapshot, analysis_rows, take_snapshot
from models.jobs.training import (
    Outcome,
    Request,
    explain,
    follow_up_table,
    mean_shap,
    store_outcome,
)
from models.sharing.model_file import (
    FittedCandidate,
    SharedModel,
    read_model_file,
    refusing_damage,
)
from models.sharing.validation import LocalLabels
from warehouse.database import Database
from warehouse.errors import UserError
from warehouse.progress import Progress, silently
from warehouse.read.population import Scope
from warehouse.store.cohorts import source_of
from warehouse.store.generations import read
from warehouse.wording import IMPORTED, metric_name

AS_IMPORTED = "as_imported"


def import_model(
    content: bytes, cohort: str, *, recalibrate: bool = False, progress: Progress = silently
) -> tuple[Scope, int]:
    """Makes the file's model the cohort's champion, and returns the scope and the new run's id."""
    started = time.perf_counter()
    study, shared = read_model_file(content)
    origin = shared.provenance
    if recalibrate and len(study.records.classes) > 2:
        raise UserError(
            f"Only a model of two classes can be recalibrated, and the {study.name} study has "
            f"{len(study.records.classes)}. Import the model without recalibrating it."
        )
    with read() as db:
        snapshot = take_snapshot(db, study.records, cohort)
        guards.require_real_model_for(snapshot.cohort, origin.cohort, simulated=origin.simulated)
        records = _answerable_records(study, shared, snapshot)
        is_own = _was_trained_on(db, shared, snapshot)
    why_untested = _why_untested(study, records, cohort, is_own=is_own)
    if shared.baseline and not any(records[name].count() for name in shared.baseline.features):
        shared = replace(shared, baseline=None)
    labels = None if why_untested else _local_labels(study, trainable(records))
    with refusing_damage():
        champion, held_out = _fit_locally(study, shared, labels, recalibrate=recalibrate)
        folds = labels.records.select("patient_id", fold=labels.folds) if labels else NO_FOLDS
        if is_own:  # Erasing a patient removes the models whose folds list that patient.
            folds = snapshot.records.select("patient_id", fold=pl.lit(EVERYONE, pl.Int64))
        folds = folds.unique(maintain_order=True)
        split = "external" if labels else "scored"
        explained = explain(study, champion, shared.lead.name, snapshot, folds, split, progress)
        models = serialise(champion)
    is_recalibrated = recalibrate and labels is not None
    ranges = pl.DataFrame(map(asdict, shared.ranges), infer_schema_length=None)
    # A recalibrated risk has the time frame of the local labels, and not of the original ones.
    years = (
        study.follow_up_years(labels.records) if labels and recalibrate else origin.follow_up_years
    )
    tables = {
        "folds": folds,
        "importance": mean_shap(explained, shared.lead.features),
        "training_ranges": ranges.join(pl.DataFrame({"fold": range(FOLDS + 1)}), how="cross"),
        "analyses": analysis_rows(follow_up_table(years)),
    }
    refit = champion.models[EVERYONE] if is_recalibrated else None
    notes = [*_notes(study, shared, records, refit), *filter(None, [why_untested])]
    outcome = Outcome(
        lead=shared.lead.name,
        features=shared.lead.features,
        held_out=held_out,
        notes=notes,
        tables=tables,
        explained=[explained],
        models=models,
        imported_from=origin.cohort,
    )
    request = Request(_with_original(study, shared.lead.name, is_recalibrated), cohort, IMPORTED)
    run_id = store_outcome(request, [snapshot], outcome, started, progress)
    return Scope(cohort, snapshot.cohort.simulated, study=study.name), run_id


def _answerable_records(
    study: Study, shared: SharedModel, snapshot: CohortSnapshot
) -> pl.DataFrame:
    features, eligible = shared.lead.features, snapshot.records.filter("scored")
    in_training = sum(seen.missing_share for seen in shared.ranges) / len(features)
    records = answerable(eligible, study.records, features)
    if records.is_empty() or guards.is_too_sparse(eligible, features, in_training):
        raise UserError(
            f"The model cannot be used in cohort '{snapshot.cohort.name}', because most of its "
            f"{len(features)} inputs are missing there. {_never_recorded(study, shared, eligible)}"
        )
    return records


def _was_trained_on(db: Database, shared: SharedModel, snapshot: CohortSnapshot) -> bool:
    """Whether the model learned from this cohort, at any time, or from one of its releases."""
    fingerprint, name = shared.provenance.data_fingerprint, snapshot.cohort.name
    own_runs = db.frame(
        "FROM store.runs WHERE data_fingerprint = $data AND protocol <> $imported",
        data=fingerprint,
        imported=IMPORTED,
    )
    sources = [source_of(db, cohort) for cohort in own_runs["trained_on"]]
    return fingerprint == snapshot.fingerprint or source_of(db, name) in sources


def _why_untested(study: Study, records: pl.DataFrame, cohort: str, *, is_own: bool) -> str | None:
    """Why the cohort's labels cannot test the model, or None if they can."""
    consequence = "so it was not validated or recalibrated, and it gives no conformal sets"
    if is_own:
        return f"The model was trained on this cohort's own patients, {consequence}."
    try:
        guards.require_enough_labels(records, study.records, cohort)
    except UserError:
        return (
            f"This cohort has too few recorded outcomes to test the model, {consequence}. A test "
            f"needs {guards.MIN_PATIENTS} patients with an outcome, and "
            f"{guards.MIN_PATIENTS_PER_CLASS} in each class."
        )
    return None


def _local_labels(study: Study, records: pl.DataFrame) -> LocalLabels:
    classes = study.records.classes
    return LocalLabels(records, classes, assign_folds(Sample.of(records, (), classes), seed=0))


def _fit_locally(
    study: Study, shared: SharedModel, labels: LocalLabels | None, *, recalibrate: bool
) -> tuple[Champion, list[HeldOut]]:
    """The champion and its evaluation, in which no patient's label shaped their own prediction."""

    def by_fold(fitted: FittedCandidate, *, refit: bool = recalibrate) -> list[Formula]:
        return labels.recalibrated(fitted) if labels and refit else [fitted.formula] * (FOLDS + 1)

    lead, baseline = shared.lead, shared.baseline
    models, baselines = by_fold(lead), by_fold(baseline) if baseline else []
    plain_features = baseline.features if baseline else ()
    champion = Champion(
        study.records.classes, lead.features, models, plain_features, baselines, None
    )
    if labels is None:
        return champion, []
    if recalibrate and any(isinstance(fit, Recalibrated) and fit.slope <= 0 for fit in models):
        raise UserError(
            "The model cannot be recalibrated, because it ranks this cohort's patients no better "
            "than chance, and recalibration would reverse its ranking. Import it without "
            "recalibrating to see its results."
        )
    tested = [(lead.name, lead.features, models)]
    tested += [(baseline.name, plain_features, baselines)] if baseline else []
    tested += [(AS_IMPORTED, lead.features, by_fold(lead, refit=False))] if recalibrate else []
    # Each fold has its own recalibration, so AUC is then compared within folds.
    held_out = [labels.held_out(*each, pooled=not recalibrate) for each in tested]
    y = Sample.of(labels.records, (), labels.classes).y
    calibration = Calibration.of(held_out[0].repeats[0].probabilities, y, labels.folds)
    return replace(champion, calibration=calibration), held_out


def _with_original(study: Study, lead: str, is_recalibrated: bool) -> Study:
    """The study with its candidates as the Leaderboard should list them for this run."""
    candidates = {each.name: replace(each, note="") for each in study.candidates}
    if is_recalibrated:
        title = candidates[lead].title
        original = replace(candidates[lead], name=AS_IMPORTED, role="candidate")
        candidates[AS_IMPORTED] = replace(original, title=f"{title}, before recalibration")
    return replace(study, candidates=tuple(candidates.values()))


def _notes(
    study: Study, shared: SharedModel, records: pl.DataFrame, refit: Formula | None
) -> Iterator[str]:
    origin = shared.provenance
    yield (
        f"The model was trained on {origin.day} in the {'simulated ' if origin.simulated else ''}"
        f"cohort '{origin.cohort}', on about {origin.patients:,} patients. Its cross-validated "
        f"{metric_name(study.headline_metric)} there was {origin.score:.3f}."
    )
    if unrecorded := _never_recorded(study, shared, records):
        yield unrecorded
    if isinstance(refit, Recalibrated):
        yield (
            f"The model was recalibrated on this cohort's labels, with an intercept of "
            f"{refit.intercept:+.2f} and a slope of {refit.slope:.2f}. A model that needed no "
            "recalibration would have 0 and 1. Each patient is judged by a fit that left them out."
        )


def _never_recorded(study: Study, shared: SharedModel, records: pl.DataFrame) -> str:
    absent = [name for name in shared.lead.features if not records[name].count()]
    labels = ", ".join(study.records.feature(name).label for name in absent)
    return f"These inputs are never recorded in this cohort: {labels}." if absent else ""
