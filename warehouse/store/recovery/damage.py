"""How a store can fail, and how damage to a warehouse file is found."""

import lzma
import re
import zipfile
import zlib
from pathlib import Path

import duckdb

from warehouse.database import Database, cause, quoted
from warehouse.errors import UserError
from warehouse.home import home

# DuckDB gives all of these as an IOException, so only its words tell them apart.
LOCKED = re.compile("Could not set lock|already open in|being used by another process")
FROM_NEWER_DUCKDB = re.compile("newer version of DuckDB")
ACCESS_REFUSED = re.compile("Cannot open file")

UNREADABLE_ZIP = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError)
"""What `zipfile` raises for a file that is damaged, encrypted or compressed in an unknown way."""


class DamagedError(UserError):
    """A stored file does not hold what was written to it."""

    def __init__(self, message: str, reason: str) -> None:
        super().__init__(message)
        self.reason = reason


class DamagedWarehouseError(DamagedError):
    def __init__(self, reason: str) -> None:
        super().__init__(
            f"The warehouse in {home()} is damaged ({reason}). `ranvier restore FILE` brings back "
            "a backup. Without one, move its `warehouse` folder away and load the files again.",
            reason,
        )


class DamagedDurableStoreError(DamagedError):
    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(
            f"The reviews and other decisions in {path} are damaged ({reason}). `ranvier restore "
            "FILE` brings back a backup. Without one, move that file away to go on without them.",
            reason,
        )


class WriteError(UserError):
    """The disk refused a write."""

    def __init__(self, error: Exception) -> None:
        super().__init__(f"Could not write to {home()}: {cause(error)}.")


def unreadable_warehouse(error: duckdb.Error) -> UserError:
    """The error to show for a warehouse that DuckDB cannot read. It is a `DamagedError` only if
    nothing else explains the failure, as the remedies for damage give up the file."""
    reason = cause(error)
    if LOCKED.search(reason):
        return UserError(
            f"Another program has locked the warehouse in {home()}. Close that program, or have it "
            f"open the file read-only, and try again. DuckDB says: {reason}"
        )
    if FROM_NEWER_DUCKDB.search(reason):
        return UserError(
            "This warehouse was written by a newer DuckDB than the installed version, "
            f"{duckdb.__version__}. Upgrade Ranvier and its DuckDB to open it. Nothing was changed."
        )
    if ACCESS_REFUSED.search(reason):
        return UserError(
            f"The system did not let Ranvier open the warehouse in {home()}. Check that this "
            f"account may read its files, and try again. DuckDB says: {reason}"
        )
    return DamagedWarehouseError(reason)


def verify_warehouse(path: Path) -> None:
    """Read every value, as DuckDB checks a block against its checksum only when it reads it."""
    try:
        with Database(path, read_only=True) as db:
            db.value("FROM store.format")
            for schema, table in db.frame(
                """SELECT schema_name, table_name FROM duckdb_tables()
                   WHERE database_name = 'warehouse'"""
            ).rows():
                db.value(f"SELECT bit_xor(hash(COLUMNS(*))) FROM {quoted(schema)}.{quoted(table)}")
    except duckdb.Error as error:
        raise unreadable_warehouse(error) from error
