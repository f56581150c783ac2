"""A warehouse that is whole, but cannot be opened here and now, is not called damaged."""

import struct
import subprocess
import sys
from contextlib import contextmanager

import duckdb
import pytest

from tests.support.commands import ranvier, refused
from tests.support.stored import workups_command
from warehouse import database
from warehouse.database import Database, literal
from warehouse.store.generations import current_generation, read
from warehouse.store.recovery.damage import DamagedError, unreadable_warehouse

HEADER_BYTES = 4096
STORED_VERSION = "SELECT tags['storage_version'] FROM duckdb_databases() WHERE database_name = $db"


@contextmanager
def locked(path):
    hold = "import duckdb, sys; held = duckdb.connect(sys.argv[1]); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", hold, path], **pipes) as program:
        program.stdout.readline()
        try:
            yield
        finally:
            program.communicate(b"\n")


@contextmanager
def from_a_newer_duckdb(path):
    """The file's first block is its checksum, "DUCK", and the storage version."""
    whole = path.read_bytes()
    header = b"DUCK" + struct.pack("<Q", 200) + whole[20:HEADER_BYTES]
    checksum = 5381
    for (word,) in struct.iter_unpack("<Q", header):
        checksum ^= word * 0xBF58476D1CE4E5B9 % 2**64
    path.write_bytes(struct.pack("<Q", checksum) + header + whole[HEADER_BYTES:])
    yield
    path.write_bytes(whole)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("obstacle", "advice"),
    [(locked, "Close that program"), (from_a_newer_duckdb, "Upgrade Ranvier and its DuckDB")],
)
def test_every_command_names_the_obstacle_and_leaves_the_file(tmp_path, obstacle, advice):
    load, backup = workups_command(tmp_path, "north", {"a": 30}), tmp_path / "backup.zip"
    ranvier(*load)
    ranvier("backup", backup)
    with obstacle(current_generation()):
        for command in (
            ("status",),
            ("sql", "FROM cis"),
            load,
            ("prune",),
            ("backup", tmp_path / "second.zip"),
            ("restore", backup, "--yes"),
        ):
            message = refused(*command)
            assert advice in message and "damaged" not in message
    assert "north" in ranvier("status")


@pytest.mark.parametrize(
    ("reason", "advice"),
    [
        ("Der Prozess kann nicht zugreifen.\nFile is already open in R.exe", "Close that program"),
        ("Permission denied", "may read its files"),
    ],
)
def test_a_lock_on_windows_and_a_missing_permission_are_no_damage(reason, advice):
    error = unreadable_warehouse(duckdb.IOException(f'IO Error: Cannot open file "w": {reason}'))
    assert advice in str(error) and not isinstance(error, DamagedError)


def test_new_files_have_the_pinned_format_and_not_duckdbs_latest(tmp_path, monkeypatch):
    ranvier(*workups_command(tmp_path, "north", {"a": 30}))
    with read() as db:
        assert db.value(STORED_VERSION, db="warehouse") == "v2.0.0+"
    monkeypatch.setattr(database, "STORAGE_VERSION", "v1.4.0")
    with Database(tmp_path / "first.duckdb") as db:
        db.run(f"ATTACH {literal(str(tmp_path / 'second.duckdb'))} AS rebuilt")
        assert {db.value(STORED_VERSION, db=n) for n in ("warehouse", "rebuilt")} == {"v1.4.0+"}
