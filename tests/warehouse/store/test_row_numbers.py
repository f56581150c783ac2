"""A patient who goes by a number or a suffix shares it with nobody, and withdraws for good."""

import os
import shutil
from pathlib import Path

import pytest

from tests.support.commands import ranvier, refused, sql
from tests.support.files import write
from tests.support.stored import review
from warehouse.read.conditions import Listed
from warehouse.read.groups import groups_of, save_group
from warehouse.read.population import Population

pytestmark = pytest.mark.slow


def load(*rows, header="age"):
    lines = [f"{header},vep", *(f"{row},yes" for row in rows)]
    file = write(Path(os.environ["RANVIER_HOME"]) / "cis.csv", "\n".join(lines))
    ranvier("load", file, "--cohort", "c", "--replace", "--not-withdrawn", file.name)


def with_ids(*rows):
    lines = ["patient_id,age,vep", *(f"{row},yes" for row in rows)]
    file = write(Path(os.environ["RANVIER_HOME"]) / "cis.csv", "\n".join(lines))
    return ("load", file, "--cohort", "c", "--replace")


def drop(number):
    return ranvier("drop", "c", "--patient", number, "--yes")


def ages():
    return dict(sql("SELECT patient_id, age FROM cis").rows())


def notes():
    return sorted(sql("SELECT note FROM reviews")["note"])


def four_reviewed_rows_and_their_backup():
    load(31, 22, 43, 43)
    for number in "1234":
        review("c", number, f"About {number}")
    save_group(Population("c"), "Listed", [Listed(("1", "2"))], None)
    ranvier("backup", Path(os.environ["RANVIER_HOME"]) / "backup.zip")


@pytest.fixture
def backup(prepared):
    return prepared(four_reviewed_rows_and_their_backup) / "backup.zip"


def test_she_stays_out_of_a_backup_from_before_her_values_were_corrected(backup):
    load(32, 22, 43, 43)
    load(32, 43, 43)  # Number 2 was there beside her new number, so is someone else.
    assert ages() == {"3": 43, "4": 43, "5": 32}
    assert "1 row(s) that a load changed or removed" in drop(5)
    assert notes() == ["About 2", "About 3", "About 4"]
    assert sql("FROM changes WHERE patient_id IN ('1', '5')").is_empty()
    ranvier("restore", backup, "--yes")
    assert ages() == {"2": 22, "3": 43, "4": 43}
    assert notes() == ["About 2", "About 3", "About 4"]
    assert groups_of(Population("c"))["Listed"].rules == (Listed(("2",)),)


def test_she_stays_out_of_a_backup_of_a_correction_that_was_undone(backup, tmp_path):
    load(32, 22, 43, 43)
    ranvier("backup", tmp_path / "corrected.zip")
    ranvier("undo", "--cohort", "c")
    drop(1)
    ranvier("restore", tmp_path / "corrected.zip", "--yes")
    assert ages() == {"2": 22, "3": 43, "4": 43}


def test_a_restore_takes_her_and_not_the_row_that_is_like_hers(backup):
    drop(3)
    ranvier("restore", backup, "--yes")
    assert ages() == {"1": 31, "2": 22, "4": 43}
    assert notes() == ["About 1", "About 2", "About 4"]


def test_no_number_is_given_twice_whatever_became_of_its_row(backup, home):
    load(50, 22)
    assert ages() == {"5": 50, "2": 22}
    ranvier("restore", backup, "--yes")
    load(51, 22)
    assert ages() == {"6": 51, "2": 22}
    shutil.rmtree(home / "warehouse")
    load(52)
    assert not ages().keys() & set("1234")


def test_a_new_column_changes_no_number_but_those_of_rows_that_were_alike(backup):
    load("43,F", "22,M", "43,M", "31,F", header="age,sex")
    assert ages() == {"1": 31, "2": 22, "5": 43, "6": 43}


@pytest.mark.parametrize("again", [5, 99])
def test_a_repeated_or_mistyped_drop_takes_nobody_elses_review(backup, again):
    load(32, 22, 43, 43)
    load(32, 43, 43)
    drop(5)
    assert "may have been theirs" not in drop(again)
    assert notes() == ["About 2", "About 3", "About 4"]


def test_an_undo_puts_back_every_number_with_its_review(backup):
    before = sql("FROM cis ORDER BY patient_id")
    load(43, 32, 22)
    ranvier("undo", "--cohort", "c")
    assert sql("FROM cis ORDER BY patient_id").equals(before) and len(notes()) == 4


def test_ids_may_replace_numbers_unless_a_review_would_pass_to_someone_else(backup):
    assert "pass to other patients" in refused(*with_ids("2,31", "1,22", "3,43", "4,43"))
    ranvier(*with_ids("1,31", "2,22", "3,43", "4,43", "5,60"))
    ranvier("undo", "--cohort", "c")
    ranvier(*with_ids("a,22", "b,31"))
    assert ages() == {"a": 22, "b": 31}


def test_the_first_file_with_ids_asks_about_whoever_withdrew_without_one(backup):
    drop(1)
    assert "--not-withdrawn cis.csv" in refused(*with_ids("a,31", "b,22"))
    ranvier(*with_ids("b,22"), "--not-withdrawn", "cis.csv")
    ranvier(*with_ids("b,22", "c,50"))
    assert ages() == {"b": 22, "c": 50}


def two_reviewed_rows_with_one_id_and_their_backup():
    ranvier(*with_ids("217,30", "217,40", "007,50"))
    for id_ in ("217#1", "217#2"):
        review("c", id_, f"Aged {ages()[id_]:.0f}")
    ranvier("backup", Path(os.environ["RANVIER_HOME"]) / "backup.zip")


@pytest.fixture
def suffixed_backup(prepared):
    return prepared(two_reviewed_rows_with_one_id_and_their_backup) / "backup.zip"


def test_a_suffix_stays_with_its_row(suffixed_backup):
    newcomer = with_ids("217,20", "217,40", "217,30")
    ranvier(*newcomer)
    assert ages() == {"217#1": 30, "217#2": 40, "217#3": 20}
    assert "Nothing changed" in ranvier(*newcomer)


def test_with_a_suffix_she_stays_out_of_a_backup_from_before_a_correction(suffixed_backup):
    ranvier(*with_ids("217,45", "217,40", "007,50"))
    ranvier("backup", suffixed_backup.with_name("corrected.zip"))
    assert "1 row(s) that a load changed or removed" in drop("217#3")
    assert notes() == ["Aged 40"]
    for name, is_doubtful in (("corrected.zip", False), ("backup.zip", True)):
        said = ranvier("restore", suffixed_backup.with_name(name), "--yes")
        assert ("were left out" in said) == is_doubtful
        assert ages() == {"217#2": 40, "007": 50} and notes() == ["Aged 40"]


def test_she_stays_out_of_a_backup_that_spells_her_id_otherwise(suffixed_backup, home):
    ranvier(*with_ids("217,30", "217,40", "7,50"))
    drop(7)
    shutil.rmtree(home / "warehouse")
    ranvier("restore", suffixed_backup, "--yes")
    assert ages() == {"217#1": 30, "217#2": 40}
