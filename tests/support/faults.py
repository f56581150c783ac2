"""Making any one of a command's writes fail."""

import errno
import os
import shutil
import sqlite3
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from unittest.mock import patch

import duckdb

from warehouse.store.decisions.durable_tables import Transaction
from warehouse.store.drafts import Draft


class Killed(BaseException):
    """Like a real kill, it lets nothing more be written."""


@dataclass
class Writes:
    count: int = 0
    failed: bool = False


def _full_disk():
    return OSError(errno.ENOSPC, "No space left on device")


def _full_sqlite():
    error = sqlite3.OperationalError("database or disk is full")
    error.sqlite_errorcode = sqlite3.SQLITE_FULL
    return error


WRITES = (
    *((os, name, lambda *_: True, _full_disk) for name in ("fsync", "replace", "rmdir")),
    (os, "unlink", lambda path, *_: not str(path).endswith(".lock"), _full_disk),
    (shutil, "copyfile", lambda *_: True, _full_disk),
    (Draft, "run", lambda _, sql: "CHECKPOINT" in sql, lambda: duckdb.IOException("Disk full")),
    (
        Transaction,
        "execute",
        lambda _, sql, *__: sql.startswith(("INSERT", "DELETE", "VACUUM")),
        _full_sqlite,
    ),
)
"""Each function that writes, which of its calls do, and how it fails."""


@contextmanager
def failing_write(number, *, killed=False):
    """Write `number`, from 0, finds the disk full, or is where the process dies."""
    writes = Writes()

    def failing(write, applies, error):
        def attempt(*args, **kwargs):
            if applies(*args):
                writes.count += 1
                if writes.count - 1 == number or (writes.failed and killed):
                    writes.failed = True
                    raise Killed if killed else error()
            return write(*args, **kwargs)

        return attempt

    with ExitStack() as patches, suppress(Killed):
        for owner, name, applies, error in WRITES:
            patches.enter_context(
                patch.object(owner, name, failing(getattr(owner, name), applies, error))
            )
        yield writes
