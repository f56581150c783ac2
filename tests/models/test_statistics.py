"""The shared statistics, against independent implementations and their own guarantees."""

from dataclasses import astuple

import numpy as np
import polars as pl
import pytest
from crepes import ConformalClassifier
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import metrics

from models.core.conformal import Calibration
from models.core.folds import assign_folds
from models.core.model import Prediction, both_classes
from models.core.sample import Sample
from models.core.study import HeldOut
from models.evaluation.bootstrap import draw_metrics, interval, metric_interval, paired_difference
from models.evaluation.metrics import weighted_metrics

seeds = st.integers(0, 10_000)


@given(seeds, st.sampled_from([2, 3]))
def test_weighted_metrics_equal_scikit_learns(seed, k):
    rng = np.random.default_rng(seed)
    y, weights = np.arange(60) % k, rng.integers(1, 4, (1, 60)).astype(float)
    tied = rng.integers(1, 5, (60, k)).astype(float)
    p = tied / tied.sum(axis=1, keepdims=True)
    ours = weighted_metrics(weights, y, Prediction.likeliest(p), tuple("abc"[:k]), None)
    weighted = {"sample_weight": weights[0]}
    expected = {
        "roc_auc": metrics.roc_auc_score(
            y, p[:, 1] if k == 2 else p, multi_class="ovr", **weighted
        ),
        "accuracy": metrics.accuracy_score(y, p.argmax(axis=1), **weighted),
        "macro_f1": metrics.f1_score(y, p.argmax(axis=1), average="macro", **weighted),
    }
    if k == 2:
        expected["pr_auc"] = metrics.average_precision_score(y, p[:, 1], **weighted)
        expected["brier"] = metrics.brier_score_loss(y, p[:, 1], **weighted)
    assert {name: ours[name][0] for name in expected} == pytest.approx(expected)


def auc_draws(y, score, patients):
    records = pl.DataFrame({"patient_id": patients, "label": np.array(["no", "yes"])[y]})
    held_out = HeldOut("model", "cv", records, [Prediction.likeliest(both_classes(score))])
    return draw_metrics(held_out, ("no", "yes"), seed=0, resamples=300)["roc_auc"]


def test_repeating_a_patients_records_does_not_narrow_an_interval():
    rng = np.random.default_rng(0)
    y, patients = np.arange(80) % 2, np.arange(80)
    score = 0.3 * y + 0.7 * rng.random(80)
    once = interval(auc_draws(y, score, patients))
    repeated = interval(auc_draws(*(np.repeat(a, 10) for a in (y, score, patients))))
    assert astuple(repeated) == pytest.approx(astuple(once))


def test_pairing_finds_a_difference_that_overlapping_intervals_hide():
    rng = np.random.default_rng(0)
    y, patients, noise = np.arange(200) % 2, np.arange(200), rng.random(200)
    better, worse = (auc_draws(y, signal * y + 0.7 * noise, patients) for signal in (0.22, 0.2))
    assert interval(better).ci_low < interval(worse).ci_high
    assert paired_difference(better, worse).ci_low > 0


@given(seeds)
def test_a_patient_is_in_one_fold_and_classes_are_spread_evenly(seed):
    rng = np.random.default_rng(seed)
    patients = np.sort(rng.integers(0, 60, 200))
    y = (patients % 4 == 0).astype(int)
    folds = assign_folds(Sample(np.zeros((200, 0)), (), y, patients), seed)
    people = pl.DataFrame({"patient": patients, "fold": folds, "y": y}).unique()
    assert people["patient"].is_unique().all()
    sizes = people.group_by("y", "fold").len().group_by("y").agg(pl.max("len") - pl.min("len"))
    assert sizes["len"].max() <= 1


@given(seeds, st.sampled_from([2, 3]))
def test_p_values_equal_those_of_crepes(seed, k):
    rng = np.random.default_rng(seed)
    calibration, new = (rng.dirichlet(np.ones(k), n).round(1) for n in (90, 20))
    y, folds = np.arange(90) % k, rng.integers(1, 6, 90)
    ours = Calibration.of(calibration, y, folds).p_values(new, without_fold=2)
    others = folds != 2
    reference = ConformalClassifier().fit(1 - calibration[np.arange(90), y][others], bins=y[others])
    for c in range(k):
        assert ours[:, c] == pytest.approx(
            reference.predict_p(1 - new, bins=np.full(20, c), smoothing=False)[:, c]
        )


def test_no_errors_in_a_few_patients_is_not_certainty():
    y = np.repeat([0, 1], [30, 12])
    records = pl.DataFrame({"patient_id": range(42), "label": np.array(["no", "yes"])[y]})
    perfect = HeldOut("model", "cv", records, [Prediction.likeliest(both_classes(y * 1.0))])
    draws = draw_metrics(perfect, ("no", "yes"), seed=0, resamples=50)
    for metric, patients in {"sensitivity": 12, "specificity": 30, "roc_auc": 12}.items():
        found = metric_interval(metric, draws[metric], perfect, ("no", "yes"))
        expected = binomtest(patients, patients).proportion_ci(method="wilson")
        assert (found.ci_low, found.ci_high) == pytest.approx(expected)
