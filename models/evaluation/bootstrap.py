"""Intervals and paired comparisons, from resampling patients."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from models.core.model import Prediction
from models.core.parallel import in_parallel
from models.core.sample import Floats, Ints, Sample
from models.core.study import HeldOut
from models.evaluation.metrics import recall_name, weighted_metrics
from warehouse.intervals import Estimate, wilson
from warehouse.progress import Progress

RESAMPLES = 1000
RESAMPLES_IF_LARGE = 200
LARGE_RECORDS = 20_000
WEIGHTS_AT_ONCE, FEWEST_AT_ONCE = 2_000_000, 10
"""Each block of resamples sorts the records once."""
COMPARED_METRICS = ("roc_auc", "accuracy", "balanced_accuracy", "macro_f1")
NOT_SHARES = ("brier", "roc_auc_fold_sd", "expected_rate")
MIN_SUBGROUP_PATIENTS = 10

Draws = dict[str, Floats]
"""Each metric's observed value, followed by its value in each resample."""


@dataclass(frozen=True)
class Difference:
    difference: float
    ci_low: float
    ci_high: float
    p_value: float


@dataclass(frozen=True)
class Subgroup:
    """The patients that a metric is measured on. The default is all of them."""

    subgroup_by: str | None = None
    subgroup: str | None = None


def resampled_weights(patients: Ints, seed: int, resamples: int | None = None) -> Iterator[Floats]:
    """Blocks of record weights. The first row is the cohort itself; the others are resamples."""
    _, position = np.unique(patients, return_inverse=True)
    count, rng = position.max() + 1, np.random.default_rng(seed)
    remaining = resamples or (RESAMPLES if len(patients) <= LARGE_RECORDS else RESAMPLES_IF_LARGE)
    yield np.ones((1, len(patients)))
    while remaining:
        block = min(remaining, max(FEWEST_AT_ONCE, WEIGHTS_AT_ONCE // len(patients)))
        # Each resample has a range of bins of its own, so that one pass counts them all.
        drawn = rng.integers(count, size=(block, count)) + count * np.arange(block)[:, None]
        times = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)
        yield times.astype(np.float64)[:, position]
        remaining -= block


def draw_metrics(
    held_out: HeldOut, classes: tuple[str, ...], seed: int, resamples: int | None = None
) -> Draws:
    """Bootstrap every metric. One seed gives all models the same resamples, which pairs them."""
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


def interval(draws: Floats) -> Estimate:
    """The observed value and its 95% percentile interval."""
    if np.isnan(draws[0]):
        return Estimate(math.nan, math.nan, math.nan)
    low, high = np.nanpercentile(draws, [2.5, 97.5])
    return Estimate(float(draws[0]), float(low), float(high))


def metric_interval(
    metric: str, draws: Floats, held_out: HeldOut, classes: tuple[str, ...]
) -> Estimate:
    """A metric's 95% interval: Wilson's for a share of 0 or 1, which no resample can vary."""
    estimate = interval(draws)
    if estimate.value not in (0, 1) or metric in NOT_SHARES:
        return estimate
    patients = _patients_behind(metric, held_out, classes)
    low, high = wilson(estimate.value * patients, patients)
    return Estimate(estimate.value, max(0.0, low), min(1.0, high))


def _patients_behind(metric: str, held_out: HeldOut, classes: tuple[str, ...]) -> int:
    """The number of patients that a metric rests on. With several classes, the rarest counts."""
    sample = Sample.of(held_out.records, (), classes)
    of_class = [sample.patients[sample.y == position] for position in range(len(classes))]
    behind = {
        "accuracy": sample.patients,
        "observed_rate": sample.patients,
        "specificity": of_class[0],
        "sensitivity": of_class[1],
        "precision": sample.patients[held_out.repeats[0].predicted == 1],
    } | dict(zip(map(recall_name, classes), of_class, strict=True))
    groups = [behind[metric]] if metric in behind else of_class
    return min(len(np.unique(group)) for group in groups if len(group))


def paired_difference(draws: Floats, against: Floats) -> Difference:
    differences = draws - against
    estimate = interval(differences)
    resampled = differences[1:][~np.isnan(differences[1:])]
    rarer_side = min((resampled <= 0).sum(), (resampled >= 0).sum())
    p_value = min(1.0, 2 * (rarer_side + 1) / (len(resampled) + 1))
    return Difference(estimate.value, estimate.ci_low, estimate.ci_high, float(p_value))


def summarise(
    held_out: list[HeldOut],
    classes: tuple[str, ...],
    references: Collection[str],
    seed: int,
    progress: Progress,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Metrics of every model, and its comparisons with the references, which also get subgroups."""
    subjects = [(Subgroup(), each) for each in held_out]
    subjects += [part for each in held_out if each.model in references for part in _subgroups(each)]
    tasks = [partial(draw_metrics, each, classes, seed) for _, each in subjects]
    drawn = in_parallel(tasks, partial(progress, "Resampling patients"), threads=True)
    metrics = [
        {
            **_identity(each),
            **asdict(subgroup),
            "metric": metric,
            **asdict(metric_interval(metric, values, each, classes)),
            "patients": each.records["patient_id"].n_unique(),
            "records": each.records.height,
        }
        for (subgroup, each), draws in zip(subjects, drawn, strict=True)
        for metric, values in draws.items()
    ]
    overall = list(zip(held_out, drawn, strict=False))
    comparisons = [
        {**_identity(one), "against": other.model, "metric": metric}
        | asdict(paired_difference(draws[metric], other_draws[metric]))
        for one, draws in overall
        for other, other_draws in overall
        if other.model in references and other.split == one.split and other is not one
        for metric in COMPARED_METRICS
    ]
    return as_table(metrics), as_table(comparisons)


def as_table(rows: Iterable[Mapping[str, object]]) -> pl.DataFrame:
    """The rows as a frame, with nulls for undefined values."""
    return pl.DataFrame(list(rows), infer_schema_length=None).fill_nan(None)


def _identity(held_out: HeldOut) -> dict[str, str]:
    return {
        "cohort": held_out.records["cohort"][0],
        "model": held_out.model,
        "split": held_out.split,
    }


def _subgroups(held_out: HeldOut) -> Iterator[tuple[Subgroup, HeldOut]]:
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
                yield Subgroup(grouping.name, group), part
