"""The training job, the same for every study: read, check, evaluate, explain, store."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from importlib.metadata import distributions
from typing import Any

import numpy as np
import polars as pl

from models.core import guards
from models.core.champion import NO_FOLDS, Champion, as_lists, prediction_rows
from models.core.leaks import require_no_leak
from models.core.sample import Sample, answerable, recorded_features, trainable
from models.core.storage import serialise
from models.core.study import HeldOut, Paper, Settings, Study
from models.evaluation.bootstrap import summarise
from models.evaluation.default_protocol import choose_entrants, evaluate
from models.evaluation.robustness import robustness_tables
from models.jobs.ranges import training_ranges
from models.jobs.results import CohortSnapshot, Results, analysis_rows, store_run, take_snapshot
from warehouse.database import now
from warehouse.errors import UserError
from warehouse.progress import Progress, silently
from warehouse.schema.analyses import FOLLOW_UP, Analysis
from warehouse.store.generations import read

RECORDED_LIBRARIES = {
    *("ranvier", "duckdb", "polars", "numpy", "scikit-learn", "shap", "optuna", "torch"),
    *("catboost", "lightgbm", "xgboost", "xgboost-cpu", "pystreed"),
}


@dataclass(frozen=True)
class Request:
    study: Study
    cohort: str
    protocol: str = "default"
    model: str | None = None
    validate_on: str | None = None
    settings: Settings = field(default_factory=Settings)


@dataclass(frozen=True)
class Outcome:
    """What a protocol produced, before it is scored and stored."""

    lead: str
    features: tuple[str, ...]
    held_out: list[HeldOut]
    notes: Sequence[str]
    tables: dict[str, pl.DataFrame]
    explained: Sequence[pl.DataFrame] = ()
    models: bytes | None = None
    imported_from: str | None = None


def train(request: Request, progress: Progress = silently) -> int:
    """Run and publish a training job, and return its run's id."""
    started = time.perf_counter()
    snapshots = _read(request)
    protocol = _paper_protocol if request.protocol == "paper" else _default_protocol
    return store_outcome(
        request, snapshots, protocol(request, snapshots, progress), started, progress
    )


def store_outcome(
    request: Request,
    snapshots: list[CohortSnapshot],
    outcome: Outcome,
    started: float,
    progress: Progress,
) -> int:
    """Compute the outcome's metrics, publish them as a run, and return the run's id."""
    tables = outcome.tables | _result_tables(request, outcome, progress)
    run = _run_row(request, snapshots[0], outcome) | {"seconds": time.perf_counter() - started}
    predictions = [*outcome.explained, *_unexplained_predictions(request.study, outcome)]
    return store_run(Results(run, snapshots, tables, predictions, outcome.models))


def _paper_of(study: Study) -> Paper:
    if study.paper is None:
        raise UserError(
            f"The {study.name} study follows no paper, so it has no paper protocol. Leave out "
            "--protocol paper."
        )
    return study.paper


def _read(request: Request) -> list[CohortSnapshot]:
    paper = _paper_of(request.study) if request.protocol == "paper" else None
    if paper and (request.model or request.validate_on):
        raise UserError("The paper protocol is fixed: it takes neither --model nor --validate-on.")
    with read() as db:
        names = [request.cohort, *filter(None, [request.validate_on])]
        snapshots = [take_snapshot(db, request.study.records, name) for name in names]
    if len({each.cohort.source for each in snapshots}) < len(snapshots):
        raise UserError(
            "--validate-on needs a cohort other than the one that is trained on. A cohort and its "
            "releases count as one, since they hold the same patients."
        )
    if paper:
        snapshots = [replace(each, records=paper.as_published(each.records)) for each in snapshots]
    for each in snapshots:
        guards.require_real_model_for(
            each.cohort, request.cohort, simulated=snapshots[0].cohort.simulated
        )
        guards.require_enough_labels(each.records, request.study.records, each.cohort.name)
    return snapshots


def _checked_sample(study: Study, snapshots: list[CohortSnapshot]) -> Sample:
    features = study.records.feature_names
    for snapshot in snapshots:
        features = recorded_features(trainable(snapshot.records), features)
    if not features:
        names = " and ".join(f"'{snapshot.cohort.name}'" for snapshot in snapshots)
        raise UserError(f"No feature of the {study.name} study is recorded in {names}.")
    sample = Sample.of(trainable(snapshots[0].records), features, study.records.classes)
    require_no_leak(sample, study.records)
    return sample


def _paper_protocol(
    request: Request, snapshots: list[CohortSnapshot], progress: Progress
) -> Outcome:
    study = request.study
    features = _checked_sample(study, snapshots).features
    result = _paper_of(study).protocol(trainable(snapshots[0].records), request.settings, progress)
    tables = {"analyses": analysis_rows(result.analyses)}
    return Outcome(result.held_out[0].model, features, result.held_out, result.notes, tables)


def _default_protocol(
    request: Request, snapshots: list[CohortSnapshot], progress: Progress
) -> Outcome:
    study, (own, *external) = request.study, snapshots
    sample = _checked_sample(study, snapshots)
    entrants = choose_entrants(study, sample.features, request.model, request.settings)
    evaluation = evaluate(
        study,
        entrants,
        trainable(own.records),
        sample,
        external[0].records if external else None,
        request.settings,
        progress,
    )
    folds = evaluation.records.select("patient_id", fold=evaluation.folds).unique(
        maintain_order=True
    )
    champion = evaluation.champion
    explain_in = partial(explain, study, champion, evaluation.lead, progress=progress)
    explained = [explain_in(own, folds, "cv")]
    explained += [explain_in(each, NO_FOLDS, "external") for each in external]
    years = study.follow_up_years(evaluation.records)
    analyses = {
        name: rows for analyse in study.analyses for name, rows in analyse(evaluation).items()
    }
    importance = mean_shap(explained[0], champion.features)
    tables = {
        "folds": folds,
        "importance": importance,
        "training_ranges": training_ranges(evaluation),
        "analyses": analysis_rows(analyses | follow_up_table(years)),
        **robustness_tables(study, evaluation, importance),
    }
    notes = [*evaluation.notes, *_unrecorded_note(study, sample.features, len(snapshots))]
    models = None if external else serialise(champion)
    return Outcome(
        evaluation.lead,
        tuple(champion.features),
        evaluation.held_out,
        notes,
        tables,
        explained,
        models,
    )


def explain(
    study: Study,
    champion: Champion,
    model: str,
    snapshot: CohortSnapshot,
    folds: pl.DataFrame,
    split: str,
    progress: Progress,
) -> pl.DataFrame:
    """The champion's explained predictions for a cohort. Evaluated records are given `split`."""
    records = answerable(snapshot.records, study.records, champion.features)
    if records.is_empty():
        raise UserError(
            f"Every {study.records.record} of cohort '{snapshot.cohort.name}' lacks most of the "
            "model's inputs, so none would get a prediction."
        )
    rows = champion.apply(records, folds, partial(progress, "Explaining predictions"))
    is_evaluated = pl.col("exclusion").is_null()
    return rows.with_columns(
        model=pl.lit(model),
        split=pl.when(is_evaluated).then(pl.lit(split)).otherwise(pl.lit("scored")),
    )


def _unrecorded_note(study: Study, used: tuple[str, ...], cohorts: int) -> list[str]:
    unused = [feature.label for feature in study.records.features if feature.name not in used]
    where = "this cohort" if cohorts == 1 else "one of the two cohorts"
    why = f"Not used, because few or no patients of {where} have a value"
    return [f"{why}: {', '.join(unused)}."] if unused else []


def follow_up_table(median_years: float | None) -> dict[Analysis, pl.DataFrame]:
    return (
        {} if median_years is None else {FOLLOW_UP: pl.DataFrame({"median_years": [median_years]})}
    )


def mean_shap(explained: pl.DataFrame, features: Sequence[str]) -> pl.DataFrame:
    shap = explained["shap"].list.to_array(len(features)).to_numpy()
    return pl.DataFrame({"feature": features, "importance": np.abs(shap).mean(axis=0)})


def _unexplained_predictions(study: Study, outcome: Outcome) -> list[pl.DataFrame]:
    """The held-out predictions that have no SHAP values, as rows to store."""
    frames = []
    for each in outcome.held_out:
        rows = prediction_rows(each.records, each.repeats[0], study.records.classes)
        rows = rows.with_columns(model=pl.lit(each.model), split=pl.lit(each.split))
        if each.folds:
            rows = rows.with_columns(fold=each.folds[0])
        if each.p_values is not None:
            rows = rows.with_columns(p_values=as_lists(each.p_values))
        if each.model == outcome.lead:
            for explained in outcome.explained:
                rows = rows.join(explained, on=["cohort", "record_id", "split"], how="anti")
        frames.append(rows)
    return frames


def _result_tables(
    request: Request, outcome: Outcome, progress: Progress
) -> dict[str, pl.DataFrame]:
    study = request.study
    candidates = {candidate.name: candidate for candidate in study.candidates}
    names = dict.fromkeys([outcome.lead, *(each.model for each in outcome.held_out)])
    taking_part = [candidates[name] for name in names]
    references = {outcome.lead, *(c.name for c in taking_part if c.role == "baseline")}
    metrics, comparisons = summarise(
        outcome.held_out, study.records.classes, references, request.settings.seed, progress
    )
    details = {
        (each.model, fold): json.dumps(details)
        for each in reversed(outcome.held_out)  # A model's first split is its main one.
        for fold, details in each.details.items()
    }
    tables: dict[str, list[dict[str, object]]] = {
        "models": [
            {"model": c.name, "title": c.title, "role": c.role, "note": c.note}
            | {"explainable": c.is_explainable(request.settings)}
            for c in taking_part
        ],
        "model_details": [{"model": m, "fold": f, "details": d} for (m, f), d in details.items()],
        "paper_figures": [
            {"model": model, "split": split, "metric": metric, "value": value}
            for (model, split, metric), value in (
                study.paper.figures if study.paper else {}
            ).items()
        ],
    }
    frames = {name: pl.DataFrame(rows) for name, rows in tables.items()}
    return frames | {"metrics": metrics, "comparisons": comparisons}


def _run_row(request: Request, snapshot: CohortSnapshot, outcome: Outcome) -> dict[str, Any]:
    study = request.study
    versions = {d.name: d.version for name in RECORDED_LIBRARIES for d in distributions(name=name)}
    repeats = len(outcome.held_out[0].repeats) if outcome.held_out else 0
    return {
        "study": study.name,
        "trained_on": request.cohort,
        "imported_from": outcome.imported_from,
        "protocol": request.protocol,
        "validated_on": request.validate_on,
        "model": outcome.lead,
        "headline_metric": study.headline_metric,
        "classes": list(study.records.classes),
        "features": list(outcome.features),
        "simulated": snapshot.cohort.simulated,
        "data_fingerprint": snapshot.fingerprint,
        "seed": request.settings.seed,
        "settings": json.dumps(
            {"quick": request.settings.quick, "repeats": repeats, "chosen": bool(request.model)}
        ),
        "versions": json.dumps(versions, sort_keys=True),
        "paper": study.paper.citation if study.paper else "",
        "paper_flaws": study.paper.flaws if study.paper else "",
        # A study's notes say whom an evaluation leaves out, and an untested model had none.
        "notes": [*outcome.notes, *(study.notes(snapshot.records) if outcome.held_out else ())],
        "trained_at": now(),
    }
