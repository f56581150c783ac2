"""Sparing the tests' own process the fixed costs of storage. Subprocesses pay them as users do."""

import os
import shutil
from contextlib import contextmanager
from unittest.mock import patch

import duckdb

from warehouse.database import Database
from warehouse.store import drafts
from warehouse.store.migrate import is_current, migrate


@contextmanager
def without_syncs():
    """Do not wait for the disk, since no test cuts the power. A bad descriptor still fails."""
    connect = duckdb.connect

    def connect_unsynced(*arguments, config=(), **options):
        return connect(*arguments, config={"fsync_mode": "none", **dict(config)}, **options)

    with patch.object(duckdb, "connect", connect_unsynced), patch.object(os, "fsync", os.fstat):
        yield


@contextmanager
def one_empty_warehouse(file):
    """Create the tables once, in `file`, since creating them takes longer than most tests.

    A home without a warehouse then reads that file, and its first draft is a copy of the file.
    """
    with Database(file) as db:
        migrate(db)

    def open_database(path=None, **options):
        if path is None:
            empty = Database(file, read_only=True)
            if is_current(empty):  # It is outdated for a home with edited settings.
                empty.path = None
                return empty
            empty.connection.close()
        return Database(path, **options)

    def open_draft(draft, path):
        if not path.exists():
            shutil.copyfile(file, path)
        Database.__init__(draft, path)

    with (
        patch.object(drafts, "Database", open_database),
        patch.object(drafts.Draft, "__init__", open_draft),
    ):
        yield
