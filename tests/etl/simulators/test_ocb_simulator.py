import numpy as np
import polars as pl
import pytest

from etl.simulators import ocb
from tests.support.commands import ranvier, sql
from tests.support.csf import simulated_samples
from warehouse.tables.csf import MEASUREMENTS

pytestmark = pytest.mark.slow

PAPER_MEDIANS = {
    "age": 42,
    "csf_protein": 43.4,
    "csf_igg": 32.9,
    "csf_albumin": 189,
    "csf_microalbumin": 209,
    "csf_glucose": 65.8,
    "csf_sodium": 146.2,
    "csf_potassium": 3.0,
    "csf_chloride": 128.1,
    "csf_lactate": 1.5,
    "csf_wbc": 0,
    "serum_igg": 8.8,
    "serum_albumin": 40,
    "crp": 0.6,
    "esr": 8,
}
HAS_BANDS = pl.col("ocb_pattern").is_in([2, 3])


@pytest.fixture(scope="module")
def many():
    return simulated_samples(20_000)


def test_the_default_cohort_has_the_papers_size_with_repeats_and_a_queue():
    ranvier("simulate", "ocb", "--cohort", "lab")
    counts = sql(
        """SELECT count(*), count(DISTINCT patient_id), count(*) FILTER (label IS NULL),
                  max(date) FILTER (label IS NOT NULL) <= min(date) FILTER (label IS NULL)
           FROM ocb_records"""
    )
    assert counts.row(0) == (1709, 1628, 51, True)


def test_medians_are_roughly_the_papers_and_every_value_is_possible(many):
    assert many.select(*PAPER_MEDIANS).median().row(0, named=True) == pytest.approx(
        PAPER_MEDIANS, rel=0.1
    )
    for column in MEASUREMENTS:
        assert many[column.name].is_between(column.kind.low, column.kind.high).all()


def test_the_igg_index_has_the_papers_sensitivity_and_specificity(many):
    index = (
        pl.col("csf_igg") / pl.col("serum_igg") / pl.col("csf_albumin") * pl.col("serum_albumin")
    )
    rates = many.select(
        positive=HAS_BANDS.mean(),
        sensitivity=(index >= 0.7).filter(HAS_BANDS).mean(),
        specificity=(index < 0.7).filter(~HAS_BANDS).mean(),
    )
    assert rates.row(0) == pytest.approx((0.42, 0.65, 0.85), abs=0.015)


def test_the_new_analyser_biases_its_own_columns_and_no_other(many):
    is_late = pl.col("date") >= ocb.ANALYSER_CHANGED_ON
    for name in (*ocb.ANALYSER_BIAS, "csf_chloride", "csf_potassium", "csf_albumin"):
        ratio = many.filter(is_late)[name].median() / many.filter(~is_late)[name].median()
        tolerance = 0.05 if name in ("csf_protein", "csf_albumin") else 0.005
        assert ratio == pytest.approx(ocb.ANALYSER_BIAS.get(name, 1), rel=tolerance)


def test_most_people_with_ms_have_bands_and_keep_them(many):
    people = many.head(500).unique("patient_id", maintain_order=True).with_columns(has_ms=True)
    twice = pl.concat([people, people.with_columns(pl.col("date").dt.offset_by("1y"))])
    samples = ocb.draw_samples(twice, np.random.default_rng(0)).drop_nulls("ocb_pattern")
    assert samples.select(HAS_BANDS.mean()).item() == pytest.approx(ocb.BANDS_WITH_MS, abs=0.04)
    assert samples.group_by("patient_id").agg(HAS_BANDS.n_unique())["ocb_pattern"].max() == 1
