"""The paper's tables, for either protocol: tests, thresholds, calibration and correlations."""

from dataclasses import asdict, replace
from itertools import product
from typing import Any

import numpy as np
import polars as pl

from models.core.folds import EVERYONE
from models.core.model import Prediction, both_classes
from models.core.sample import Ints, Sample, recorded_features
from models.core.study import Evaluation, HeldOut
from models.evaluation.bootstrap import draw_metrics, metric_interval, paired_difference
from models.studies.ocb.delong import delong
from warehouse.intervals import wilson
from warehouse.schema.analyses import Analysis
from warehouse.studies.ocb.analyses import AGAINST_INDEX, CALIBRATION, CORRELATIONS, THRESHOLDS
from warehouse.studies.ocb.records import RECORDS

PAIRED_RESAMPLES = 2000
CALIBRATION_BINS = 10
THRESHOLD_METRICS = ("sensitivity", "specificity", "precision", "accuracy", "f1")


def analyse_evaluation(evaluation: Evaluation) -> dict[Analysis, pl.DataFrame]:
    return analyse(evaluation.held_out[0], evaluation.records, evaluation.settings.seed)


def analyse(lead: HeldOut, training: pl.DataFrame, seed: int) -> dict[Analysis, pl.DataFrame]:
    return {
        AGAINST_INDEX: against_index(lead, seed),
        THRESHOLDS: at_thresholds(lead, seed),
        CALIBRATION: calibration(lead),
        CORRELATIONS: correlations(training),
    }


def against_index(lead: HeldOut, seed: int) -> pl.DataFrame:
    """Compare the lead model's AUC with the IgG index's, by DeLong's test and a paired bootstrap.

    DeLong's test needs independent records, so both tests use each patient's first sample that has
    an index.
    """
    records = (
        lead.records.with_columns(probability=lead.repeats[0].probability)
        .drop_nulls("igg_index")
        .sort("patient_id", "date")
        .unique("patient_id", keep="first", maintain_order=True)
    )
    y = _labels(records)
    if lead.model == "igg_index" or np.bincount(y, minlength=2).min() < 2:
        return pl.DataFrame()
    probability, index = records["probability"].to_numpy(), records["igg_index"].to_numpy()

    def auc_draws(score: np.ndarray) -> np.ndarray:
        scored = HeldOut("", "", records, [Prediction.likeliest(both_classes(score))])
        return draw_metrics(scored, RECORDS.classes, seed, PAIRED_RESAMPLES)["roc_auc"]

    # The index is mapped into 0 to 1 like a probability, which keeps its order and so its AUC.
    model_auc, index_auc = auc_draws(probability), auc_draws(index / (1 + index))
    tests = {
        "DeLong": asdict(delong(y, probability, index)),
        "Paired bootstrap": asdict(paired_difference(model_auc, index_auc)),
    }
    shared = {"patients": len(y), "model_auc": model_auc[0], "index_auc": index_auc[0]}
    return pl.DataFrame({"test": test, **shared, **result} for test, result in tests.items())


def at_thresholds(lead: HeldOut, seed: int) -> pl.DataFrame:
    """The metrics at the threshold that each rule chose, with their intervals.

    A record is classified at the threshold of its fold's model, which was not trained on it.
    """
    chosen = {fold: details.get("thresholds", {}) for fold, details in lead.details.items()}
    folds = lead.folds[0] if lead.folds else np.full(lead.records.height, EVERYONE)
    prediction, rows = lead.repeats[0], []
    for rule, final in chosen.get(EVERYONE, {}).items():
        cuts = np.array([chosen[fold][rule] for fold in folds])
        called = replace(prediction, predicted=(prediction.probability >= cuts).astype(np.int64))
        cut = replace(lead, repeats=[called], folds=None)
        draws = draw_metrics(cut, RECORDS.classes, seed)
        rows += [
            {"rule": rule, "threshold": final, "metric": metric}
            | asdict(metric_interval(metric, draws[metric], cut, RECORDS.classes))
            for metric in THRESHOLD_METRICS
        ]
    return pl.DataFrame(rows)


def calibration(lead: HeldOut) -> pl.DataFrame:
    """The predicted and observed shares with bands in equal-width bins, with Wilson intervals."""
    probability, y = lead.repeats[0].probability, _labels(lead.records)
    bins = np.minimum((probability * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    rows: list[dict[str, Any]] = []
    for number in np.unique(bins):
        inside = bins == number
        positives, records = int(y[inside].sum()), int(inside.sum())
        low, high = wilson(positives, records)
        rows.append(
            {
                "bin_from": number / CALIBRATION_BINS,
                "bin_to": (number + 1) / CALIBRATION_BINS,
                "records": records,
                "predicted": probability[inside].mean(),
                "observed": positives / records,
                "ci_low": low,
                "ci_high": high,
            }
        )
    return pl.DataFrame(rows)


def correlations(records: pl.DataFrame) -> pl.DataFrame:
    """Spearman's correlation of each pair of features, over the records that have both."""
    features = recorded_features(records, RECORDS.feature_names)
    values = records.select(features).cast(pl.Float64)
    return pl.DataFrame(
        {
            "feature": one,
            "other": other,
            "records": values.drop_nulls([one, other]).height,
            "rho": values.select(pl.corr(one, other, method="spearman")).item(),
        }
        for one, other in product(features, repeat=2)
    )


def _labels(records: pl.DataFrame) -> Ints:
    return Sample.of(records, (), RECORDS.classes).y
