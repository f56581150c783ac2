"""Damage is found, is never backed up or restored, and a good backup repairs it."""

import os
import random
import shutil
import zipfile
from pathlib import Path

import pytest

from tests.support.commands import attempt, ranvier, refused, scalar
from tests.support.stored import PATIENTS, Stored, review, workups_command
from warehouse.database import Database
from warehouse.store.decisions.durable import DurableStore
from warehouse.store.generations import current_generation
from warehouse.store.recovery.damage import DamagedError, verify_warehouse

pytestmark = pytest.mark.slow

ANNA, BERT = PATIENTS[:2]
BLOCK_BYTES, HEADER_BYTES = 256 * 1024, 3 * 4096


def a_withdrawal_after_a_backup():
    home = Path(os.environ["RANVIER_HOME"])
    ranvier(*workups_command(home, "north", dict.fromkeys(PATIENTS, 30)))
    for patient in (ANNA, BERT):
        review("north", patient, f"A long note, {'and so on ' * 20}")
    ranvier("backup", home / "backup.zip")
    ranvier("drop", "north", "--patient", ANNA, "--yes")


@pytest.fixture
def backup(prepared):
    return prepared(a_withdrawal_after_a_backup) / "backup.zip"


def overwrite(path, position):
    with path.open("r+b") as file:
        file.seek(position)
        file.write(b"x" * 64)


def damage_the_workups(path):
    with Database(path, read_only=True) as db:
        block = db.value("SELECT max(block_id) FROM pragma_storage_info('cis')")
    overwrite(path, HEADER_BYTES + block * BLOCK_BYTES + 100)


def damage_a_note(path):
    overwrite(path, path.read_bytes().index(b"and so on"))


def truncate(size):
    return lambda path: os.truncate(path, size)


DAMAGE = {
    "64 bytes of the warehouse": (current_generation, damage_the_workups),
    "a warehouse cut short": (current_generation, truncate(5000)),
    "no warehouse file": (current_generation, Path.unlink),
    "64 bytes of a review": (lambda: DurableStore().path, damage_a_note),
    "reviews cut short": (lambda: DurableStore().path, truncate(5000)),
    "reviews cut to nothing": (lambda: DurableStore().path, truncate(0)),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_is_named_and_a_restore_repairs_it_without_whoever_withdrew(
    backup, home, tmp_path, kind
):
    before, (file, damage) = Stored.in_home(), DAMAGE[kind]
    damage(file())
    for command in (("status",), ("backup", tmp_path / "bad.zip")):
        message = refused(*command)
        assert "damaged" in message and "ranvier restore" in message
    assert not list(tmp_path.glob("bad.zip*"))
    said = ranvier("restore", backup, "--yes")
    assert Stored.in_home() == before and ("north", ANNA) in before.withdrawn
    ranvier("status")
    aside = list((home / "reviews").glob("damaged-*"))
    assert len(aside) == ("review" in kind) and all(str(path) in said for path in aside)


def test_a_later_erasure_takes_the_damaged_file_with_it(backup, home):
    damage_a_note(DurableStore().path)
    ranvier("restore", backup, "--yes")
    assert "will be deleted too" in ranvier("drop", "north", "--patient", BERT, "--yes")
    assert not any(BERT.encode() in path.read_bytes() for path in (home / "reviews").iterdir())


def test_with_both_stores_lost_a_restore_does_not_claim_to_keep_withdrawals(backup):
    for path in (current_generation(), DurableStore().path):
        os.truncate(path, 100)
    said = ranvier("restore", backup, "--yes")
    assert "knows of 0 withdrawals" in said and "are kept" not in said


def test_a_withdrawal_outlives_the_loss_of_either_store(backup, home, tmp_path):
    reload = workups_command(tmp_path, "north", dict.fromkeys(PATIENTS, 40))
    for name in ("reviews", "warehouse"):
        shutil.rmtree(home / name)
        assert "1 skipped as withdrawn" in ranvier(*reload)


def test_a_query_that_meets_damage_says_what_to_do(backup, tmp_path):
    damage_the_workups(current_generation())
    for command in (("prune",), workups_command(tmp_path, "north", {BERT: 40}, "--merge")):
        assert "ranvier restore" in refused(*command)


@pytest.mark.parametrize(
    ("member", "damage"),
    [("warehouse.duckdb", damage_the_workups), ("reviews.sqlite", damage_a_note)],
)
def test_a_whole_zip_of_a_damaged_store_is_not_restored(backup, tmp_path, member, damage):
    shutil.unpack_archive(backup, tmp_path / "unpacked")
    damage(tmp_path / "unpacked" / member)
    bad = shutil.make_archive(tmp_path / "bad", "zip", tmp_path / "unpacked")
    assert "not a whole Ranvier backup" in refused("restore", bad, "--yes")


def test_an_encrypted_zip_gets_a_message(backup):
    with zipfile.ZipFile(backup, "a") as archive:
        archive.writestr("readme.txt", "")  # So that the directory is written again.
        for member in archive.infolist():
            member.flag_bits |= 0x1
    assert "is encrypted" in refused("restore", backup, "--yes")


def test_a_restore_names_a_dropped_cohort_that_it_brings_back(backup, tmp_path):
    assert "had been dropped" not in ranvier("restore", backup, "--yes")
    ranvier("drop", "north", "--yes")
    assert "'north' had been dropped" in ranvier("restore", backup, "--yes")
    ranvier("backup", tmp_path / "later.zip")
    assert "had been dropped" not in ranvier("restore", tmp_path / "later.zip", "--yes")


def test_a_damaged_model_is_found_and_restored(simulated_workups, tmp_path):
    ranvier("backup", tmp_path / "backup.zip")
    [model] = (simulated_workups / "models").iterdir()
    overwrite(model, model.stat().st_size // 3)
    assert "model file" in refused("backup", tmp_path / "bad.zip")
    ranvier("restore", tmp_path / "backup.zip", "--yes")
    assert attempt("status").code == 0 and scalar("SELECT has_models FROM champions")


def test_damage_anywhere_in_a_warehouse_is_found_or_harmless(backup, tmp_path):
    def content(path):
        with Database(path, read_only=True) as db:
            tables = db.frame("SELECT schema_name || '.' || table_name FROM duckdb_tables()")
            return {name: db.frame(f"FROM {name}").rows() for [name] in tables.rows()}

    original, found = current_generation(), 0
    expected = content(original)
    for position in random.Random(0).sample(range(original.stat().st_size - 64), 15):
        copy = shutil.copy(original, tmp_path / "copy.duckdb")
        overwrite(copy, position)
        try:
            verify_warehouse(copy)
        except DamagedError:
            found += 1
        else:
            assert content(copy) == expected
    assert found
