"""Identity comes from the file. Without ids, rows are numbered once and never matched again."""

import shutil

import pytest

from tests.support.commands import ranvier, refused, scalar, sql
from tests.support.files import write
from tests.support.registry import load_texts
from tests.support.stored import review

pytestmark = pytest.mark.slow

NUMBERED = "age,vep\n31,yes\n22,yes\n43,yes\n43,yes"
REPEATED = "patient_id,age,vep\n217,30,yes\n217,40,yes\n5,50,yes"


@pytest.fixture
def load(tmp_path):
    def run(text, *options, cohort="c", table="cis", using=ranvier):
        return using("load", write(tmp_path / f"{table}.csv", text), "--cohort", cohort, *options)

    return run


def drop(patient):
    return ranvier("drop", "c", "--patient", patient, "--yes")


def ages():
    return dict(sql("SELECT patient_id, age FROM cis").rows())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (NUMBERED, {"1": 31, "2": 22, "3": 43, "4": 43}),
        (REPEATED, {"217#1": 30, "217#2": 40, "5": 50}),
    ],
)
def test_the_same_file_changes_nothing_and_any_other_is_refused(load, text, expected):
    assert "the cohort c is frozen" in load(text)
    assert ages() == expected and scalar("SELECT frozen FROM cohorts")
    assert "Nothing changed" in load(text, "--replace")
    for options in ((), ("--replace",), ("--merge",)):
        said = load(
            f"{text}\n" + text.splitlines()[-1].replace(",", "1,", 1), *options, using=refused
        )
        assert "is frozen" in said and "Load into another cohort" in said
    assert "is frozen" in load("id,date\n5,2020", table="visits", using=refused)


def test_beside_other_tables_a_repeated_id_is_one_patient_in_conflict(tmp_path):
    load_texts(
        tmp_path,
        patients="patient_id,sex,birth_date\n217,F,1970\n217,F,1980",
        visits="patient_id,date,edss\n217,2020,2",
    )
    assert sql("SELECT patient_id, sex, birth_date FROM patients").rows() == [
        ("217", "female", None)
    ]
    assert "disagree" in scalar("SELECT DISTINCT problem FROM problems")
    assert not scalar("SELECT frozen FROM cohorts")


def test_a_cohort_with_ids_keeps_them(load):
    load("patient_id,age,vep\n217,30,yes\n5,50,yes")
    load(REPEATED)
    assert ages() == {"217": None, "5": 50}
    assert "does not give each patient an id" in load(NUMBERED, "--replace", using=refused)


def test_a_withdrawal_takes_one_row_and_holds_through_the_same_file_and_a_restore(load, tmp_path):
    load(NUMBERED)
    for number in "1234":
        review("c", number, f"About {number}")
    ranvier("backup", tmp_path / "backup.zip")
    drop(3)
    load(NUMBERED)
    assert "may hold them" not in ranvier("restore", tmp_path / "backup.zip", "--yes")
    assert ages() == {"1": 31, "2": 22, "4": 43}
    assert sorted(sql("SELECT note FROM reviews")["note"]) == ["About 1", "About 2", "About 4"]


def test_a_restore_says_when_a_backup_is_from_another_file_than_the_withdrawal(load, tmp_path):
    load("age,vep\n43,yes")
    ranvier("backup", tmp_path / "backup.zip")
    ranvier("drop", "c", "--yes")
    load(NUMBERED)
    drop(3)
    assert "may hold them under another number" in ranvier(
        "restore", tmp_path / "backup.zip", "--yes"
    )


@pytest.mark.parametrize(("text", "patient"), [(NUMBERED, "2"), (REPEATED, "217#1")])
def test_a_name_from_which_someone_without_an_id_withdrew_is_not_used_again(load, text, patient):
    load(text)
    drop(patient)
    ranvier("drop", "c", "--yes")
    assert "cannot be recognised" in load(text, using=refused)


def test_no_review_passes_to_the_row_of_another_file(load, home):
    load(NUMBERED)
    review("c", "2")
    shutil.rmtree(home / "warehouse")
    assert "would pass to other patients" in load("age,vep\n50,no\n60,no", using=refused)
    ranvier("drop", "c", "--yes")
    load("age,vep\n50,no\n60,no")
