"""A withdrawal is for good, however the patient's id or row comes back."""

import shutil
from pathlib import Path

import polars as pl
import pytest

from tests.support.commands import attempt, ranvier, refused, scalar, sql
from tests.support.faults import failing_write
from tests.support.files import load_frame, workups, write
from tests.support.queries import load_export
from tests.support.stored import load_command, review, workups_command
from warehouse.errors import UserError
from warehouse.read.cohorts import size
from warehouse.read.groups import groups_of, save_group
from warehouse.read.population import Population
from warehouse.selection.conditions import Listed
from warehouse.store.decisions import durable, durable_tables
from warehouse.store.decisions.deciding import record
from warehouse.store.decisions.durable import DurableStore
from warehouse.store.decisions.durable_tables import DurableTable
from warehouse.store.decisions.withdrawals import Withdrawal, Withdrawn
from warehouse.store.erasing import erasure
from warehouse.store.erasing.identity import masked, normalised_id
from warehouse.store.generations import current_generation, publish

slow = pytest.mark.slow


def drop(patient, cohort="c"):
    return ranvier("drop", cohort, "--patient", patient, "--yes")


def is_in_any_file(home, text):
    return any(text.encode() in path.read_bytes() for path in home.rglob("*") if path.is_file())


def ages():
    return dict(sql("SELECT patient_id, age FROM cis").rows())


@pytest.mark.parametrize(
    ("one", "other"),
    [("AB12", "ab12"), ("007", "7"), ("217#1", "217"), ("AB-012", "ab 12"), ("7", "7.0")],
)
def test_retyped_ids_are_alike(one, other):
    assert normalised_id(one) == normalised_id(other)


@pytest.mark.parametrize(("one", "other"), [("1-23", "12-3"), ("70", "7"), ("AB12", "AC12")])
def test_other_ids_are_not(one, other):
    assert normalised_id(one) != normalised_id(other)


@pytest.mark.parametrize(
    ("then", "now"), [("AB12", "ab12"), ("007", "7"), ("217#1", "217"), ("3.0", "3")]
)
def test_a_withdrawal_from_format_1_also_knows_the_usual_retypings(then, now):
    new = Withdrawn([], "c").new(then)
    withdrawn = Withdrawn([Withdrawal("c", new.salt, new.digest)], "c")
    assert withdrawn.covers(then) and not withdrawn.covers(now)
    assert withdrawn.resembling(now) and not withdrawn.resembling("8")


def test_only_a_whole_id_is_masked_in_a_name():
    assert masked("ab12_OD AB123.csv", ["AB12"]) == "(withdrawn)_OD AB123.csv"


@slow
def test_a_retyped_id_stops_a_load_until_someone_says_who_it_is(tmp_path):
    ranvier(*workups_command(tmp_path, "c", {"AB12": 1, "007": 1, "kept": 1}))
    drop("AB12"), drop("007")
    again = workups_command(tmp_path, "c", {"ab12": 1, "7": 1, "kept": 1})
    assert "withdrew from 'c': 7, ab12." in refused(*again)
    drop("ab12")
    assert "1 skipped as withdrawn" in ranvier(*again, "--not-withdrawn", "7")
    assert "Nothing changed" in ranvier(*again)
    assert sorted(sql("FROM patients")["patient_id"]) == ["7", "kept"]


@slow
def test_drop_names_similar_ids_and_suggests_the_stored_spelling(tmp_path):
    ranvier(*workups_command(tmp_path, "c", {"AB12": 1, "kept": 1}))
    ranvier(*workups_command(tmp_path, "trial", {"ab-12": 1}))
    assert "Did you mean AB12?" in refused("drop", "c", "--patient", "ab12", "--yes")
    assert "ranvier drop trial --patient ab-12" in drop("AB12")


@slow
def test_someone_whom_a_load_removed_can_still_withdraw(home, tmp_path):
    ranvier(*workups_command(tmp_path, "c", {"QZ-gone": 1, "kept": 1}))
    ranvier("backup", tmp_path / "backup.zip")
    ranvier(*workups_command(tmp_path, "c", {"kept": 1}, "--replace"))
    drop("QZ-gone")
    assert not is_in_any_file(home, "QZ-gone")
    ranvier("restore", tmp_path / "backup.zip", "--yes")
    assert sql("FROM cis")["patient_id"].to_list() == ["kept"]


@slow
def test_a_mistyped_id_is_refused_even_after_a_load_has_removed_rows(tmp_path):
    ranvier(*workups_command(tmp_path, "c", {"QZ-gone": 1, "kept": 1}))
    ranvier(*workups_command(tmp_path, "c", {"kept": 1}, "--replace"))
    assert "nothing was erased" in refused("drop", "c", "--patient", "QZ-gome", "--yes")
    said = ranvier("drop", "c", "--patient", "QZ-later", "--unlisted", "--yes")
    assert "Erased" not in said and "Recorded the withdrawal" in said
    assert "1 skipped" in ranvier(*workups_command(tmp_path, "c", {"QZ-later": 1, "kept": 2}))


@slow
def test_someone_whose_two_ids_were_merged_is_gone_under_both(home, tmp_path):
    def export(*ids):
        people = "".join(f"\n{id_},F,1970-03-04,2000-05-06" for id_ in ids)
        return {
            "patients": f"id,sex,birth_date,onset_date\nkept,M,1980,2010{people}",
            "visits": "id,date,edss" + "".join(f"\n{id_},2020-02-03,2" for id_ in ("kept", *ids)),
        }

    load_export(tmp_path, **export("QZ-anna", "QZ-twice"))
    load_export(tmp_path, "--replace", **export("QZ-anna"))
    assert "ranvier drop c --patient QZ-twice" in drop("QZ-anna")
    assert not is_in_any_file(home, "QZ-")
    assert "before a patient was erased" in refused("undo", "--cohort", "c")
    drop("QZ-twice")
    assert "2 skipped as withdrawn" in load_export(tmp_path, **export("QZ-anna", "QZ-twice"))


@slow
def test_drop_names_the_backups_that_hold_the_patient_and_no_others(tmp_path):
    before, holding, moved = (tmp_path / f"{name}.zip" for name in ("before", "holding", "moved"))
    ranvier(*workups_command(tmp_path, "c", {"kept": 1}))
    ranvier("backup", before)
    ranvier(*workups_command(tmp_path, "c", {"QZ-anna": 1, "kept": 1}))
    ranvier("backup", holding), ranvier("backup", moved)
    moved.unlink()
    said = drop("QZ-anna")
    assert f"{holding} still holds" in said and f"{moved} is no longer there" in said
    assert str(before) not in said


@slow
def test_drop_says_when_an_old_file_could_not_be_deleted(tmp_path, monkeypatch):
    ranvier(*workups_command(tmp_path, "c", {"QZ-anna": 1, "QZ-bert": 1, "kept": 1}))
    assert "could not be deleted" not in drop("QZ-bert")
    old, unlink = current_generation(), Path.unlink

    def as_on_windows(path, **options):
        if path == old:
            raise PermissionError("It is open in another program.")
        unlink(path, **options)

    monkeypatch.setattr(Path, "unlink", as_on_windows)
    assert f"{old} could not be deleted" in drop("QZ-anna")


@slow
def test_a_load_into_another_cohort_reports_an_id_that_withdrew_elsewhere(tmp_path):
    ranvier(*workups_command(tmp_path, "c", {"QZ-anna": 1, "kept": 1}))
    drop("QZ-anna")
    said = ranvier(*workups_command(tmp_path, "trial", {"QZ-anna": 1, "kept": 1}))
    assert "withdrew from the cohort c: QZ-anna." in said


@slow
def test_she_stays_out_of_a_backup_that_spells_her_id_otherwise(home, tmp_path):
    ranvier(*workups_command(tmp_path, "c", {"007": 1, "kept": 2}))
    ranvier("backup", tmp_path / "backup.zip")
    answer = write(tmp_path / "map.toml", 'similar_ids = "different"')
    ranvier(*workups_command(tmp_path, "c", {"7": 1, "kept": 2}, "--replace", "--map", answer))
    drop(7)
    shutil.rmtree(home / "warehouse")
    assert "were left out" in ranvier("restore", tmp_path / "backup.zip", "--yes")
    assert ages() == {"kept": 2}


@slow
def test_an_id_is_erased_from_the_names_of_files_and_stays_out(home, tmp_path):
    text = "patient_id,date,edss\nQZ-anna,2020,1\nkept,2020,{}\n"
    file = tmp_path / "QZ-anna_and_others.csv"
    ranvier("load", write(file, text.format(1)), "--table", "visits", "--cohort", "c")
    review("c", "kept", file=file.name)
    drop("QZ-anna")
    ranvier("load", write(file, text.format(2)), "--table", "visits", "--cohort", "c")
    names = sql("SELECT file FROM loads UNION SELECT file FROM reviews")
    assert names.item() == "(withdrawn)_and_others.csv"
    assert not is_in_any_file(home, "QZ-anna")
    DurableStore().verify()


@slow
def test_a_failed_drop_says_that_it_is_recorded_and_the_next_command_finishes_it(home, tmp_path):
    ranvier(*workups_command(tmp_path, "c", {"QZ-anna": 1, "kept": 1}))
    review("c", "QZ-anna")
    assert size(Population("c")) == 2
    with failing_write(4):
        failed = attempt("drop", "c", "--patient", "QZ-anna", "--yes")
    assert size(Population("c")) == 1
    assert "is recorded, but is not finished" in failed.err and "as it was" not in failed.err
    with pytest.raises(UserError, match="no longer in the cohort"):
        review("c", "QZ-anna", "Too late")
    assert not is_in_any_file(home, "QZ-anna")


@slow
def test_an_erasure_blurs_the_summaries_that_format_1_stored(simulated_workups):
    with publish() as db:
        db.run("UPDATE store.training_ranges SET low = 15, high = 83.37 WHERE feature = 'age'")
        db.run("UPDATE store.training_ranges SET missing_share = 0.99 WHERE feature = 'vep'")
        window = {"cohort": "sim", "reference_cohort": "sim", "n": 1, "reference_n": 4}
        rest = {"run_id": 1, "study": "cis", "kind": "value", "feature": "x", "status": "too_few"}
        db.insert_row("store.drift", mean=83.37, reference_mean=40, **window, **rest)
        larger = window | {"n": 40, "reference_n": 80, "spread": 10}
        db.insert_row("store.drift", mean=33.37, reference_mean=40.37, **larger, **rest)
    drop("SIM-000007", "sim")
    blurred = sql("SELECT mean, reference_mean FROM drift WHERE feature = 'x' AND n = 40")
    assert blurred.rows() == [(33, 40.5)]
    assert sql("SELECT mean, reference_mean FROM drift WHERE n = 1").rows() == [(None, None)]
    ranges = sql("SELECT DISTINCT feature, low, high FROM store.training_ranges")
    assert ranges.filter(feature="age").rows() == [("age", 10, 90)]
    assert ranges.filter(feature="vep").rows() == [("vep", None, None)]


@slow
def test_an_erasure_keeps_current_predictions_current_and_stale_ones_stale(
    simulated_workups, tmp_path
):
    drop("SIM-000007", "sim")
    assert not scalar("SELECT stale FROM champions")
    rows = workups(tmp_path, 300, real=False).with_columns(age=pl.col("age") + 1)
    load_frame(rows, tmp_path, "cis", "sim")
    drop("SIM-000008", "sim")
    assert scalar("SELECT stale FROM champions")


@slow
def test_predictions_are_stale_if_an_erasure_changes_other_patients_records(
    simulated_workups, monkeypatch
):
    def refresh_with_a_knock_on_effect(db, cohort, changed):
        db.run("UPDATE cis SET age = age + 1 WHERE patient_id = 'SIM-000009'")
        refresh(db, cohort, {**changed, "cis": changed["cis"] | {"SIM-000009"}})

    refresh = erasure.refresh
    monkeypatch.setattr(erasure, "refresh", refresh_with_a_knock_on_effect)
    drop("SIM-000007", "sim")
    assert scalar("SELECT stale FROM champions")


@slow
def test_a_new_durable_table_is_backed_up_merged_and_erased_with_no_further_code(
    tmp_path, monkeypatch
):
    ranvier(*workups_command(tmp_path, "c", {"a": 1, "b": 1}))
    stars = DurableTable("stars", {"id": int, "cohort": str, "patient_id": str}, key=("id",))
    tables = [*durable_tables.durable_tables(), stars]
    for module in (durable, durable_tables):
        monkeypatch.setattr(module, "durable_tables", lambda: tables)

    def star(number, patient):
        record(stars, [{"id": number, "cohort": "c", "patient_id": patient}])

    def starred():
        return sorted(DurableStore().frame(stars)["id"])

    star(1, "a"), star(2, "b")
    ranvier("backup", tmp_path / "backup.zip")
    ranvier("drop", "c", "--yes")
    assert starred() == []
    ranvier(*workups_command(tmp_path, "c", {"a": 1, "b": 1}))
    star(3, "a"), star(4, "b")
    drop("a")
    ranvier("restore", tmp_path / "backup.zip", "--yes")
    assert starred() == [2, 4]


@slow
def test_an_id_leaves_others_notes_and_groups_names_and_stays_out_of_later_names(home, tmp_path):
    ranvier(*load_command(tmp_path, "c", {"QZ-anna": 1, "kept": 2, "3": 3}))
    review("c", "kept", "EDSS 3, the same as qz-anna's. See patient 3.")
    save_group(Population("c"), "Like QZ-anna", [Listed(("QZ-anna", "kept"))], None)
    drop("QZ-anna")
    drop("3")
    later = write(tmp_path / "visits 3 without QZ_Anna.csv", "patient_id,date,edss\nkept,2021,2")
    ranvier("load", later, "--cohort", "c", "--merge")
    note = scalar("SELECT note FROM reviews")
    assert note == "EDSS 3, the same as (withdrawn)'s. See patient (withdrawn)."
    assert groups_of(Population("c"))["Like (withdrawn)"].conditions == (Listed(("kept",)),)
    assert scalar("SELECT arg_max(file, load_id) FROM loads") == "visits 3 without (withdrawn).csv"
    assert not any(is_in_any_file(home, id_) for id_ in ("QZ-anna", "qz-anna", "QZ_Anna"))
    DurableStore().verify()
