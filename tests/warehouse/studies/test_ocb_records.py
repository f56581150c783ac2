from datetime import date

import polars as pl
import pytest

from tests.support.commands import ranvier, refused, scalar, sql
from tests.support.csf import WORKED_EXAMPLE, simulated_samples, written

pytestmark = pytest.mark.slow


def load(folder, *rows):
    samples = pl.DataFrame(
        [{"patient_id": f"{n:03}", "date": date(2020, 1, 1), **row} for n, row in enumerate(rows)]
    )
    ranvier("load", written(samples, folder), "--cohort", "lab")
    return sql("FROM ocb_records ORDER BY patient_id").to_dicts()


def test_the_worked_example_gives_its_index_limit_and_fraction(tmp_path):
    [record] = load(tmp_path, WORKED_EXAMPLE | {"age": 30})
    assert record["record_id"] == "000|2020-01-01"
    assert record["igg_index"] == 1.2
    assert round(record["igg_limit"], 3) == 3.478
    assert round(record["intrathecal_fraction"], 1) == 42.0
    assert record["albumin_limit"] == 6


def test_ratios_compare_like_with_like(tmp_path):
    chemistry = {"csf_protein": 40, "csf_glucose": 60, "csf_sodium": 146, "csf_potassium": 3}
    [record] = load(tmp_path, WORKED_EXAMPLE | chemistry)
    assert record["protein_albumin_ratio"] == 2
    assert record["glucose_protein_ratio"] == 1.5
    assert record["sodium_minus_potassium"] == 143
    assert record["log_csf_igg"] == pytest.approx(4.110874)
    assert record["log_serum_igg"] == pytest.approx(9.210440)


def test_the_fraction_is_zero_under_the_limit_and_unknown_without_a_protein(tmp_path):
    under, lacking = load(
        tmp_path, WORKED_EXAMPLE | {"csf_igg": 25}, WORKED_EXAMPLE | {"serum_igg": None}
    )
    assert under["intrathecal_fraction"] == 0
    assert lacking["intrathecal_fraction"] is lacking["igg_index"] is None


def test_only_patterns_two_and_three_are_positive(tmp_path):
    patterns = ("1", "type 2", "III", "Pattern 4", "5")
    records = load(tmp_path, *(WORKED_EXAMPLE | {"ocb_pattern": each} for each in patterns))
    assert [r["label"] for r in records] == ["negative", *["positive"] * 2, *["negative"] * 2]


def test_a_sample_without_one_clear_result_is_never_negative(tmp_path):
    records = load(
        tmp_path,
        WORKED_EXAMPLE | {"ocb_pattern": None, "ocb_positive": "yes"},
        WORKED_EXAMPLE,
        WORKED_EXAMPLE | {"ocb_pattern": 2, "ocb_positive": "no"},
        {"ocb_pattern": 1},
    )
    assert [(r["label"], r["exclusion"], r["scored"]) for r in records] == [
        ("positive", None, True),
        (None, "Awaiting a result", True),
        (None, "Band pattern and result disagree", True),
        ("negative", "No laboratory values", False),
    ]


def test_a_value_under_the_detection_limit_is_read_as_the_limit(tmp_path):
    assert load(tmp_path, WORKED_EXAMPLE | {"crp": "<0.5"})[0]["crp"] == 0.5


def test_molar_glucose_and_lactate_by_mass_are_converted(tmp_path):
    [record] = load(tmp_path, {"CSF glucose (mmol/L)": 3.5, "CSF lactate [mg/dL]": 13.5})
    assert record["csf_glucose"] == pytest.approx(63.06, abs=0.01)
    assert record["csf_lactate"] == pytest.approx(1.5, abs=0.01)


@pytest.mark.parametrize(
    ("column", "header", "factor", "likely"),
    [
        ("serum_igg", "serum_igg (g/L)", 1000, "mg/L"),
        ("serum_albumin", "serum_albumin", 0.1, "g/dL"),
        ("csf_igg", "csf_igg (mg/L)", 0.1, "mg/dL"),
        ("csf_protein", "csf_protein", 0.01, "g/L"),
    ],
)
def test_a_column_in_the_wrong_unit_is_refused_by_name(tmp_path, column, header, factor, likely):
    samples = simulated_samples(40).with_columns((pl.col(column) * factor).round(4))
    message = refused("load", written(samples.rename({column: header}), tmp_path), "--cohort", "x")
    assert column in message
    assert f"looks like {likely}" in " ".join(message.split())


def test_one_unusual_sample_loads_when_its_unit_is_stated(tmp_path):
    load(tmp_path, {"CSF IgG (mg/L)": 300})
    assert scalar("SELECT csf_igg FROM csf") == 300
