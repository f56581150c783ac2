"""Metrics of weighted records, for many sets of weights at once.

A bootstrap resample is a row of weights: how many times each record's patient was drawn.
"""

from collections.abc import Iterator

import numpy as np

from models.core.model import Prediction
from models.core.sample import Floats, Ints


def weighted_metrics(
    weights: Floats, y: Ints, prediction: Prediction, classes: tuple[str, ...], folds: Ints | None
) -> dict[str, Floats]:
    """Each metric's value for each row of weights; NaN where a class is absent."""
    return dict(_in_turn(weights, y, prediction, classes, folds))


def weighted_metric(
    name: str,
    weights: Floats,
    y: Ints,
    prediction: Prediction,
    classes: tuple[str, ...],
    folds: Ints | None,
) -> Floats:
    """One of `weighted_metrics`, without the cost of those that come after it."""
    metrics = _in_turn(weights, y, prediction, classes, folds)
    return next(values for metric, values in metrics if metric == name)


def _in_turn(
    weights: Floats, y: Ints, prediction: Prediction, classes: tuple[str, ...], folds: Ints | None
) -> Iterator[tuple[str, Floats]]:
    """Yield each metric's name and values. The slow metrics, which need a sort, come last."""
    yield from _from_sums(weights, y, prediction, classes).items()
    yield from _roc_auc(weights, y, prediction.probabilities, folds).items()
    if len(classes) == 2:
        yield "pr_auc", _average_precision(weights, prediction.probabilities[:, 1], y == 1)


def recall_name(class_: str) -> str:
    return f"recall_{class_.replace(' ', '_')}"


def _scored_classes(count: int) -> list[int]:
    return [1] if count == 2 else list(range(count))


@np.errstate(invalid="ignore", divide="ignore")
def _from_sums(
    weights: Floats, y: Ints, prediction: Prediction, classes: tuple[str, ...]
) -> dict[str, Floats]:
    k, probabilities = len(classes), prediction.probabilities
    confusion = (weights @ np.eye(k * k)[y * k + prediction.predicted]).reshape(-1, k, k)
    correct = confusion.diagonal(axis1=1, axis2=2)
    actual, called = confusion.sum(axis=2), confusion.sum(axis=1)
    total = actual.sum(axis=1)
    recall, f1 = correct / actual, 2 * correct / (actual + called)
    squared_error = ((probabilities - np.eye(k)[y])[:, _scored_classes(k)] ** 2).sum(axis=1)
    metrics = {
        "accuracy": correct.sum(axis=1) / total,
        "balanced_accuracy": recall.mean(axis=1),
        "macro_f1": f1.mean(axis=1),
        "brier": weights @ squared_error / total,
    }
    if k > 2:
        return metrics | dict(zip(map(recall_name, classes), recall.T, strict=True))
    return metrics | {
        "sensitivity": recall[:, 1],
        "specificity": recall[:, 0],
        "precision": correct[:, 1] / called[:, 1],
        "f1": f1[:, 1],
        "expected_rate": weights @ probabilities[:, 1] / total,
        "observed_rate": actual[:, 1] / total,
    }


@np.errstate(invalid="ignore", divide="ignore")
def _roc_auc(
    weights: Floats, y: Ints, probabilities: Floats, folds: Ints | None
) -> dict[str, Floats]:
    scored = _scored_classes(probabilities.shape[1])
    groups = [np.arange(len(y))] if folds is None else _rows_by_fold(folds)
    fold_aucs = np.array(
        [
            np.mean([_auc(weights, rows, probabilities[:, c], y == c) for c in scored], axis=0)
            for rows in groups
        ]
    )
    metrics = {"roc_auc": _mean_over_folds(fold_aucs)}
    if folds is not None:
        variance = _mean_over_folds((fold_aucs - metrics["roc_auc"]) ** 2)
        metrics["roc_auc_fold_sd"] = np.sqrt(variance)
    return metrics


def _mean_over_folds(values: Floats) -> Floats:
    """Leaves out folds whose value is NaN. Unlike `np.nanmean`, it does not warn if all are."""
    return np.nansum(values, axis=0) / (~np.isnan(values)).sum(axis=0)


def _rows_by_fold(folds: Ints) -> list[Ints]:
    return [np.flatnonzero(folds == fold) for fold in np.unique(folds)]


def _auc(weights: Floats, rows: Ints, score: Floats, positive: np.ndarray) -> Floats:
    """The chance that a positive outscores a negative, ties counting half."""
    negatives, positives = rows[~positive[rows]], rows[positive[rows]]
    negatives, below = _cumulative(weights, negatives, score)
    lower, upper = (
        np.searchsorted(negatives, score[positives], side) for side in ("left", "right")
    )
    weight = weights[:, positives]
    wins = (weight * (below[:, lower] + below[:, upper])).sum(axis=1) / 2
    return wins / (weight.sum(axis=1) * below[:, -1])


@np.errstate(invalid="ignore", divide="ignore")
def _average_precision(weights: Floats, score: Floats, positive: np.ndarray) -> Floats:
    positives = np.flatnonzero(positive)
    at_least = []
    for rows in (positives, np.flatnonzero(~positive)):
        ordered, below = _cumulative(weights, rows, score)
        at_least.append(below[:, -1:] - below[:, np.searchsorted(ordered, score[positives])])
    true, false = at_least
    weight = weights[:, positives]
    return np.nansum(weight * true / (true + false), axis=1) / weight.sum(axis=1)


def _cumulative(weights: Floats, rows: Ints, score: Floats) -> tuple[Floats, Floats]:
    """The rows' scores in order, and the weight that lies before each position."""
    rows = rows[np.argsort(score[rows], kind="stable")]
    before = np.zeros((len(weights), len(rows) + 1))
    np.cumsum(weights[:, rows], axis=1, out=before[:, 1:])
    return score[rows], before
