"""Ranvier deletes only what it can prove is its own and spare."""

import shutil
import zipfile
from pathlib import Path

import pytest

from tests.support.commands import attempt, ranvier, refused, scalar
from tests.support.files import write
from tests.support.stored import workups_command
from warehouse.store.generations import current_generation

pytestmark = pytest.mark.slow


def three_patients():
    ranvier("simulate", "cis", "--cohort", "c", "--patients", 3)


def test_files_that_were_in_the_home_before_outlive_every_command(home, tmp_path):
    names = (
        *("models/forest.skops", "models/notes.txt", "models/old/weights.pt"),
        *("warehouse/sales.duckdb", "warehouse/sales.duckdb.wal", "jobs/nightly.log"),
        *("spill/report.csv", "reviews/paper.sqlite"),
    )
    theirs = [write(home / name, "mine") for name in names]
    ranvier(*workups_command(tmp_path, "c", {"a": 1, "b": 2}))
    ranvier("backup", tmp_path / "backup.zip")
    for command in (
        ("prune",),
        ("drop", "c", "--patient", "a", "--yes"),
        ("restore", tmp_path / "backup.zip", "--yes"),
        ("drop", "c", "--yes"),
    ):
        ranvier(*command)
    assert [path.read_text() for path in theirs] == ["mine"] * len(names)
    with zipfile.ZipFile(tmp_path / "backup.zip") as backup:
        assert backup.namelist() == ["warehouse.duckdb", "reviews.sqlite", "patients.json"]


@pytest.mark.parametrize("pointer", ["{name}\n", "{name}\r\n", "", "åäö", None])
def test_a_garbled_or_missing_pointer_loses_nothing(prepared, pointer):
    path, name = prepared(three_patients) / "warehouse" / "current", current_generation().name
    path.unlink()
    if pointer is not None:
        write(path, pointer.format(name=name))
    ranvier("prune")
    assert scalar("SELECT count(*) FROM cis") == 3
    assert path.read_text() == current_generation().name


@pytest.mark.parametrize("pointer", [None, f"{'f' * 32}.duckdb"])
def test_where_the_warehouse_is_in_doubt_nothing_is_guessed_or_removed(prepared, tmp_path, pointer):
    folder = prepared(three_patients) / "warehouse"
    shutil.copy(current_generation(), folder / f"{'0' * 32}.duckdb")
    (folder / "current").unlink()
    if pointer:
        write(folder / "current", pointer)
    for command in (("status",), ("prune",), workups_command(tmp_path, "d", {"a": 1})):
        result = attempt(*command)
        assert result.code == 1 and "ranvier restore" in result.err
    assert len(list(folder.glob("*.duckdb"))) == 2


def test_the_pointer_is_swapped_and_read_although_windows_refuses_at_first(prepared, monkeypatch):
    prepared(three_patients)
    calls = []

    def busy_at_first(step):
        def attempt(path, *args):
            if path.name.startswith("current"):
                calls.append(step)
                if calls.count(step) % 2:
                    raise PermissionError("The file is in use by another process")
            return step(path, *args)

        return attempt

    before = current_generation()
    for name in ("replace", "read_bytes"):
        monkeypatch.setattr(Path, name, busy_at_first(getattr(Path, name)))
    ranvier("prune")
    assert current_generation() != before and len(set(calls)) == 2


def test_simulated_and_real_ids_in_one_delivery_are_refused(tmp_path):
    message = refused(*workups_command(tmp_path, "c", {"AB12": 1, "CD34": 1, "SIM-1": 1}))
    assert "such as SIM-1" in message and "such as AB12" in message
