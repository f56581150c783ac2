"""A champion's performance in one window: measured where labels exist, and estimated regardless.

A window has one record per patient, so textbook intervals for independent records apply.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from models.core.sample import UNLABELLED, Floats, Ints
from models.monitoring.windows import Predictions
from warehouse.intervals import Z_95, wilson
from warehouse.read.quality.drift import MIN_PATIENTS
from warehouse.studies.flags import FLAG_CONFIDENCE

MIN_PER_CLASS = 5


@dataclass(frozen=True)
class Measure:
    metric: str
    n: int
    value: float
    ci_low: float | None = None
    ci_high: float | None = None


def performance_rows(predictions: Predictions, rows: Ints) -> Iterator[Measure]:
    if len(rows) >= MIN_PATIENTS:
        yield from _estimated(predictions.probabilities[rows], predictions.predicted[rows])
    labelled = rows[predictions.sample.y[rows] != UNLABELLED]
    if len(labelled) >= MIN_PATIENTS:
        yield from _conformal_errors(predictions, labelled)
        # Where one class's labels are not yet settled, the other's alone would look like drift.
        if len(set(predictions.sample.y[labelled])) > 1:
            yield from _measured(predictions, labelled)


def _estimated(probabilities: Floats, predicted: Ints) -> Iterator[Measure]:
    """Estimate accuracy and AUC without labels, assuming that the probabilities stay calibrated.
    Each record counts toward each class by its probability."""
    n = len(predicted)
    accuracy = probabilities[np.arange(n), predicted].mean()
    yield Measure("estimated_accuracy", n, float(accuracy))
    yield Measure("estimated_roc_auc", n, _auc(probabilities, probabilities))


def _measured(predictions: Predictions, rows: Ints) -> Iterator[Measure]:
    y, probabilities = predictions.sample.y[rows], predictions.probabilities[rows]
    predicted, n = predictions.predicted[rows], len(rows)
    is_class = np.eye(len(predictions.classes))[y]
    yield _proportion("accuracy", predicted == y)
    if (counts := is_class.sum(axis=0)).min() >= MIN_PER_CLASS:
        yield _auc_row(_auc(probabilities, is_class), counts[-1], n - counts[-1])
    subject = np.ones_like(y) if len(predictions.classes) == 2 else predicted
    yield Measure("expected_rate", n, float(predictions.probability[rows].mean()))
    yield _proportion("observed_rate", y == subject)


def _conformal_errors(predictions: Predictions, rows: Ints) -> Iterator[Measure]:
    y = predictions.sample.y[rows]
    for position, name in enumerate(predictions.classes):
        p_values = predictions.p_values[rows[y == position], position]
        if len(p_values) >= MIN_PER_CLASS and not np.isnan(p_values).any():
            yield _proportion(f"conformal_error {name}", p_values <= round(1 - FLAG_CONFIDENCE, 9))


def _auc(probabilities: Floats, membership: Floats) -> float:
    """The mean of each class's AUC against the rest. Membership of a class may be fractional."""
    aucs = []
    for score, inside in zip(probabilities.T, membership.T, strict=True):
        _, level = np.unique(score, return_inverse=True)
        positives, negatives = np.bincount(level, inside), np.bincount(level, 1 - inside)
        if pairs := positives.sum() * negatives.sum():
            aucs.append(positives @ (negatives.cumsum() - negatives / 2) / pairs)
    return float(np.mean(aucs)) if aucs else 0.5


def _auc_row(auc: float, positives: float, negatives: float) -> Measure:
    """The AUC with the interval of Hanley and McNeil, Radiology 1982;143:29."""
    variance = (
        auc * (1 - auc)
        + (positives - 1) * (auc / (2 - auc) - auc**2)
        + (negatives - 1) * (2 * auc**2 / (1 + auc) - auc**2)
    ) / (positives * negatives)
    margin = Z_95 * math.sqrt(max(variance, 0))
    low, high = max(0.0, auc - margin), min(1.0, auc + margin)
    return Measure("roc_auc", int(positives + negatives), auc, low, high)


def _proportion(metric: str, happened: np.ndarray) -> Measure:
    n, count = len(happened), float(happened.sum())
    return Measure(metric, n, count / n, *wilson(count, n))
