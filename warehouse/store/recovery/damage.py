"""How a store can fail, and how damage to a warehouse file is found."""

from pathlib import Path

import duckdb

from warehouse.database import Database, cause, quoted
from warehouse.errors import UserError
from warehouse.store.home import home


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
        raise DamagedWarehouseError(cause(error)) from error
