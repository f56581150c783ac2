from datetime import date

import polars as pl
import pytest

from models.jobs.calculator import derive_records
from tests.support.commands import sql
from tests.support.registry import load_texts
from warehouse.studies.cis.records import HELD_BACK, RECORDS
from warehouse.tables.cis import SYMPTOMS

NAMES = [column.name for column in SYMPTOMS]
ANSWERS = {"y": True, "n": False, "?": None}


@pytest.mark.parametrize(
    ("given", "derived"),
    [
        ("y????", "ynnnn"),
        ("yy???", "yynny"),
        ("y???y", "y???y"),
        ("nnn??", "nnn?n"),
        ("n????", "n????"),
        ("yynnn", "yynnn"),
    ],
)
def test_the_symptoms_and_polysymptomatic_fill_each_others_blanks(given, derived):
    entered = pl.DataFrame([[ANSWERS[a] for a in given]], dict.fromkeys(NAMES, bool), orient="row")
    record = derive_records(RECORDS, {"cis": entered.with_columns(patient_id=pl.lit("a"))})
    assert list(record.select(NAMES).row(0)) == [ANSWERS[answer] for answer in derived]


def test_recent_workups_are_held_back_whatever_their_outcome():
    recent, old = date(2022, 6, 1), date(2012, 6, 1)
    entered = pl.DataFrame(
        {
            "patient_id": list("abcde"),
            "date": [recent, recent, old, old, None],
            "converted": [True, False, True, False, False],
        }
    )
    records = derive_records(RECORDS, {"cis": entered})
    assert records["exclusion"].to_list() == [HELD_BACK, HELD_BACK, None, None, None]
    assert records["follow_up_years"].round().to_list() == [0, 0, 10, 10, None]
    assert records["scored"].all()


def test_a_second_attack_is_a_conversion_that_is_neither_predicted_nor_trained_on(tmp_path):
    load_texts(
        tmp_path,
        cis="patient_id,ocb,second_attack,converted\na,no,yes,\nb,no,yes,no\nc,no,no,no\nd,no,,yes",
    )
    records = sql("SELECT label, exclusion IS NULL, scored FROM cis_records ORDER BY patient_id")
    assert records.rows() == [
        ("converted", False, False),
        ("converted", False, False),
        ("not converted", True, True),
        ("converted", True, True),
    ]
    assert sql("SELECT patient_id, problem FROM problems").rows() == [
        ("b", "Recorded as not converted despite a second attack")
    ]
