import numpy as np
import polars as pl
import pytest
from scipy.stats import fisher_exact, mannwhitneyu

from tests.support.commands import ranvier, sql
from tests.support.drift import drift_rows
from tests.support.files import load_frame, workups

pytestmark = pytest.mark.slow


def window(rng, size):
    """Twenty-seven features of every shape that a registry has, some with gaps."""
    columns = [
        *(rng.normal(size=size) for _ in range(9)),
        *(rng.lognormal(size=size) for _ in range(4)),
        *(rng.poisson(rate, size) for rate in (0.05, 0.2, 0.5, 1, 3)),
        *(rng.random(size) < share for share in (0.02, 0.05, 0.1, 0.3, 0.5)),
        *(
            np.where(rng.random(size) < gaps, np.nan, rng.normal(size=size))
            for gaps in (0.05, 0.1, 0.3, 0.6)
        ),
    ]
    return {f"f{i}": column.astype(float) for i, column in enumerate(columns)}


def alerts(here, there):
    return {row.feature for row in drift_rows(here, there) if row.status == "alert"}


@pytest.mark.parametrize(
    ("size", "reference", "windows"),
    [(30, 30, 500), (30, 2000, 500), (200, 200, 500), (5000, 5000, 100)],
)
def test_without_drift_at_most_one_window_in_twenty_alerts(size, reference, windows):
    rng = np.random.default_rng(size)
    alarms = [bool(alerts(window(rng, size), window(rng, reference))) for _ in range(windows)]
    assert np.mean(alarms) <= 0.05


def test_half_a_standard_deviation_is_caught_nine_times_in_ten():
    rng, caught = np.random.default_rng(0), []
    for _ in range(400):
        shifted = window(rng, 200)
        shifted["f0"] += 0.5
        caught.append("f0" in alerts(shifted, window(rng, 200)))
    assert np.mean(caught) >= 0.9


def test_a_significant_but_trivial_shift_is_no_alert():
    rng = np.random.default_rng(0)
    [row] = drift_rows({"x": rng.normal(0.1, 1, 20_000)}, {"x": rng.normal(size=20_000)})
    assert row.p_value < 1e-6 and row.status == "ok"


def test_a_small_window_says_that_it_is_too_small():
    [row] = drift_rows({"x": np.full(19, 9.0)}, {"x": np.arange(500.0)})
    assert (row.status, row.p_value) == ("too_few", None)


def test_the_tests_are_mann_whitneys_and_fishers():
    rng = np.random.default_rng(0)
    here, there = rng.poisson(3.5, 60) * 1.0, rng.poisson(3, 90) * 1.0
    [ranked] = drift_rows({"x": here}, {"x": there})
    assert ranked.p_value == pytest.approx(mannwhitneyu(here, there, use_continuity=False).pvalue)
    [exact] = drift_rows({"x": (np.arange(40) < 12) * 1.0}, {"x": (np.arange(50) < 5) * 1.0})
    assert exact.p_value == pytest.approx(2 * fisher_exact([[12, 28], [5, 45]], "greater").pvalue)


def test_a_shift_at_one_site_is_found_there_and_performance_is_estimated_without_labels(
    simulated_workups, tmp_path
):
    is_north = pl.col("site") == "Northgate"
    rows = workups(tmp_path, 900, real=False, seed=1).with_columns(vep=pl.col("vep") | is_north)
    load_frame(rows.drop("converted"), tmp_path, "cis", "new")
    ranvier("score", "cis", "--cohort", "new", "--using", "sim")
    found = sql(
        """FROM drift WHERE cohort = 'new' AND feature = 'vep' AND period IS NULL
             AND status = 'alert' AND effect > 0"""
    )
    assert set(found.select("reference_cohort", "site").rows()) == {
        ("sim", None),
        ("new", "Northgate"),
    }

    overall = """SELECT metric, value FROM window_metrics
           WHERE cohort = 'new' AND site IS NULL AND period IS NULL"""
    estimated = dict(sql(overall).rows())
    assert set(estimated) == {"estimated_accuracy", "estimated_roc_auc"}
    load_frame(rows, tmp_path, "cis", "new")
    ranvier("score", "cis", "--cohort", "new")
    assert dict(sql(overall).rows())["roc_auc"] == pytest.approx(
        estimated["estimated_roc_auc"], abs=0.07
    )
