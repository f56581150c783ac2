"""Curves and intervals, against other implementations."""

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import confusion_matrix, roc_auc_score

from tests.support.commands import ranvier, sql
from warehouse.intervals import wilson
from warehouse.read.population import Scope
from warehouse.read.results import curves
from warehouse.read.results.confidence import class_errors
from warehouse.read.results.runs import find_run
from warehouse.studies.ocb.analyses import THRESHOLDS

pytestmark = pytest.mark.slow


@pytest.fixture
def run(simulated_workups):
    return find_run(Scope("sim", simulated=True, study="cis"), 1)


@pytest.fixture
def held_out(run):
    rows = sql(
        """SELECT label = 'converted', probability FROM predictions
           WHERE is_champion AND split = 'cv'"""
    )
    counts = curves.counts_by_threshold(run, "cv", [run.lead], "converted")
    return rows[:, 0].to_numpy(), rows[:, 1].to_numpy(), counts


def test_the_decision_curve_is_that_of_scikit_learns_confusion_matrices(held_out):
    y, probability, counts = held_out
    for series, threshold, benefit in curves.net_benefit(counts).rows():
        acted_on = np.ones_like(y) if series == curves.EVERYONE else probability >= threshold
        (_, false), (_, true) = confusion_matrix(y, acted_on)
        assert benefit == pytest.approx((true - false * threshold / (1 - threshold)) / len(y))


def test_the_roc_curve_is_scikit_learns_and_calibration_points_are_means_of_tenths(held_out):
    y, probability, counts = held_out
    steps = np.floor(probability * curves.THRESHOLD_STEPS)
    roc = curves.roc_points(counts)
    assert np.trapezoid(roc["y"], roc["x"]) == pytest.approx(roc_auc_score(y, steps))

    # The points are exact for their groups, and a group is a tenth to within one unsplit step.
    points = curves.calibration_points(counts)
    ends = points["records"].cum_sum().to_numpy()
    groups = np.split(np.argsort(probability), ends[:-1])
    np.testing.assert_allclose(points["x"], [probability[group].mean() for group in groups])
    np.testing.assert_allclose(points["y"], [y[group].mean() for group in groups])
    assert np.abs(ends - np.arange(1, 11) * len(y) / 10).max() < counts["records"].max()


@pytest.mark.parametrize(("successes", "total"), [(0, 12), (12, 12), (7, 30), (480, 1000)])
def test_wilsons_interval_is_scipys(successes, total):
    expected = binomtest(successes, total).proportion_ci(method="wilson")
    assert wilson(successes, total) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("confidence", [0.8, 0.999])
def test_with_one_record_each_a_class_error_has_wilsons_interval_even_without_errors(
    run, confidence
):
    for row in class_errors(run, "cv", confidence).to_dicts():
        errors = round(row["value"] * row["records"])
        assert (errors == 0) == (confidence == 0.999)
        expected = binomtest(errors, row["records"]).proportion_ci(method="wilson")
        assert (row["ci_low"], row["ci_high"]) == pytest.approx(expected, abs=1e-6)


def test_an_analysis_has_its_declared_columns_or_is_refused(run):
    assert run.analysis(THRESHOLDS).columns == list(THRESHOLDS.columns)
    with pytest.raises(ValueError, match="thresholds has the columns"):
        THRESHOLDS.checked(sql("SELECT 1 AS treshold"))


def test_one_worker_and_two_give_the_same_numbers(run, monkeypatch):
    monkeypatch.setenv("RANVIER_JOBS", "2")
    ranvier("train", "cis", "--cohort", "sim", "--quick")
    for numbers in (
        "model, split, metric, value, ci_low, ci_high FROM leaderboard",
        "model, record_id, probabilities, p_values, shap FROM store.predictions",
        "curve, features, noise_sd, value FROM robustness",
    ):
        one, two = (sql(f"SELECT {numbers} WHERE run_id = {n} ORDER BY ALL") for n in (1, 2))
        assert one.height and one.equals(two)


def test_a_class_with_no_errors_still_has_an_interval(run):
    for errors in class_errors(run, "cv", 0.999).to_dicts():
        expected = binomtest(0, errors["patients"]).proportion_ci(method="wilson")
        assert (errors["value"], errors["ci_high"]) == pytest.approx((0, expected.high))
