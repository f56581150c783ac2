"""Intervals and paired comparisons, from resampling patients."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from models.core.model import Prediction
from models.core.parallel import in_parallel
from models.core.sample import Floats, Ints, Sample
from models.core.study import HeldOut, Progress
from models.evaluation.metrics import weighted_metrics

RESAMPLES = 1000
RESAMPLES_IF_LARGE = 200
LARGE_RECORDS = 20_000
WEIGHTS_AT_ONCE = 2_000_000
COMPARED_METRICS = ("roc_auc", "accuracy", "balanced_accuracy", "macro_f1")
MIN_SUBGROUP_PATIENTS = 10

Draws = dict[str, Floats]
"""Each metric's observed value, followed by its value in each resample."""
Row = dict[str, Any]


def resampled_weights(patients: Ints, seed: int, resamples: int | None = None) -> Iterator[Floats]:
    """Blocks of record weights. The first row is the cohort itself; the others are resamples."""
    _, position = np.unique(patients, return_inverse=True)
    count, rng = position.max() + 1, np.random.default_rng(seed)
    remaining = resamples or (RESAMPLES if len(patients) <= LARGE_RECORDS else RESAMPLES_IF_LARGE)
    yield np.ones((1, len(patients)))
    while remaining:
        block = min(remaining, max(1, WEIGHTS_AT_ONCE // len(patients)))
        drawn = [
            np.bincount(rng.integers(count, size=count), minlength=count) for _ in range(block)
        ]
        yield np.array(drawn, dtype=np.float64)[:, position]
        remaining -= block


def draw_metrics(
    held_out: HeldOut, classes: tuple[str, ...], seed: int, resamples: int | None = None
) -> Draws:
    """One seed gives every model the same resamples, which is what pairs them."""
    sample = Sample.of(held_out.records, (), classes)
    folds: Sequence[Ints | None] = held_out.folds or [None] * len(held_out.repeats)
    blocks = defaultdict(list)
    for weights in resampled_weights(sample.patients, seed, resamples):
        repeats = [
            weighted_metrics(weights, sample.y, prediction, classes, fold)
            for prediction, fold in zip(held_out.repeats, folds, strict=True)
        ]
        for metric in repeats[0]:
            blocks[metric].append(np.mean([repeat[metric] for repeat in repeats], axis=0))
    return {metric: np.concatenate(values) for metric, values in blocks.items()}


def interval(draws: Floats) -> Row:
    """The observed value and its 95% percentile interval; None where undefined."""
    if np.isnan(draws[0]):
        return {"value": None, "ci_low": None, "ci_high": None}
    low, high = np.nanpercentile(draws, [2.5, 97.5])
    return {"value": float(draws[0]), "ci_low": float(low), "ci_high": float(high)}


def paired_difference(draws: Floats, against: Floats) -> Row:
    differences = draws - against
    row = interval(differences)
    resampled = differences[1:][~np.isnan(differences[1:])]
    rarer_side = min((resampled <= 0).sum(), (resampled >= 0).sum())
    p_value = min(1.0, 2 * (rarer_side + 1) / (len(resampled) + 1))
    return {"difference": row.pop("value"), **row, "p_value": float(p_value)}


def summarise(
    held_out: list[HeldOut],
    classes: tuple[str, ...],
    references: Collection[str],
    seed: int,
    progress: Progress,
) -> tuple[list[Row], list[Row]]:
    """Metrics of every model, and its comparisons with the references, which also get subgroups."""
    subjects: list[tuple[Row, HeldOut]] = [({}, each) for each in held_out]
    subjects += [part for each in held_out if each.model in references for part in _subgroups(each)]
    tasks = [partial(draw_metrics, each, classes, seed) for _, each in subjects]
    drawn = in_parallel(tasks, partial(progress, "Resampling patients"), threads=True)
    metrics = [
        {
            **_identity(each),
            **subgroup,
            "metric": metric,
            **interval(values),
            "patients": each.records["patient_id"].n_unique(),
            "records": each.records.height,
        }
        for (subgroup, each), draws in zip(subjects, drawn, strict=True)
        for metric, values in draws.items()
    ]
    overall = list(zip(held_out, drawn, strict=False))
    comparisons = [
        {**_identity(one), "against": other.model, "metric": metric}
        | paired_difference(draws[metric], other_draws[metric])
        for one, draws in overall
        for other, other_draws in overall
        if other.model in references and other.split == one.split and other is not one
        for metric in COMPARED_METRICS
    ]
    return metrics, comparisons


def _identity(held_out: HeldOut) -> Row:
    return {
        "cohort": held_out.records["cohort"][0],
        "model": held_out.model,
        "split": held_out.split,
    }


def _subgroups(held_out: HeldOut) -> Iterator[tuple[Row, HeldOut]]:
    if held_out.split == "cv_subsample":
        return
    age = pl.col("age")
    band = pl.when(age < 30).then(pl.lit("0-29")).when(age < 45).then(pl.lit("30-44"))
    groups = held_out.records.select("sex", "site", age=band.when(age >= 45).then(pl.lit("45+")))
    for grouping in groups:
        for group in grouping.drop_nulls().unique().sort():
            rows = (grouping == group).arg_true().to_numpy()
            records = held_out.records.select("cohort", "patient_id", "label")[rows]
            if records["patient_id"].n_unique() >= MIN_SUBGROUP_PATIENTS:
                repeats = [
                    Prediction(p.probabilities[rows], p.predicted[rows]) for p in held_out.repeats
                ]
                part = replace(held_out, records=records, repeats=repeats, folds=None)
                yield {"subgroup_by": grouping.name, "subgroup": group}, part
