"""Stored summaries outlive a withdrawal, so none may give one patient's value."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.commands import scalar, sql
from tests.support.drift import drift_rows
from tests.support.files import load_frame, workups
from tests.support.studies import train_only
from warehouse.store.erasing.summaries import rounded_outward


@pytest.mark.parametrize(
    ("exact", "stored"),
    [((15, 77), (10, 80)), ((0, 1), (0, 1)), ((0.3, 0.8731), (0.3, 0.9)), ((2, 2), (2, 2))],
)
def test_a_range_is_widened_to_round_numbers(exact, stored):
    assert rounded_outward(*exact) == stored


@given(st.integers(-(10**7), 10**7), st.integers(1, 10**7))
def test_a_widened_range_holds_the_exact_one_and_little_more(start, length):
    low, high = start / 1000, (start + length) / 1000
    wide_low, wide_high = rounded_outward(low, high)
    assert wide_low <= low and high <= wide_high
    assert wide_high - wide_low <= 2 * (high - low)
    assert rounded_outward(wide_low, wide_high) == (wide_low, wide_high)


@pytest.mark.parametrize(("patients", "mean"), [(1, None), (4, None), (5, 3.0)])
def test_drift_stores_no_mean_of_fewer_than_five(patients, mean):
    few, many = {"x": np.full(patients, 3.0)}, {"x": np.arange(50.0)}
    assert drift_rows(few, many)[0].mean == mean
    assert drift_rows(many, few)[0].reference_mean == mean


@pytest.mark.slow
def test_training_ranges_give_neither_the_oldest_age_nor_a_rare_input(tmp_path):
    row = pl.int_range(pl.len())
    rows = (
        workups(tmp_path, 120)
        .drop("date")
        .with_columns(
            age=pl.when(row == 0).then(83.37).otherwise("age"),
            schooling_years=pl.when(row < 4).then(row + 9),
        )
    )
    load_frame(rows, tmp_path, "cis", "c")
    train_only("cis", "c", "logistic_regression")
    ranges = sql("SELECT feature, low, high, assumed FROM store.training_ranges WHERE fold = 0")
    assert ranges.filter(feature="age")["high"].item() == 90
    assert "schooling_years" not in scalar("SELECT features FROM runs")
