"""A DuckDB connection that returns polars frames and binds every value as a parameter."""

import copy
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

import duckdb
import polars as pl

from warehouse.home import folder

STORAGE_VERSION = "v2.0.0"
"""The format of new files, which every DuckDB that `pyproject.toml` allows can read. By default
DuckDB writes its latest, so a backup might not open on a computer with an earlier DuckDB."""
SESSION = "USE warehouse; SET enable_progress_bar = false"


class Database:
    """Queries name their parameters `$like_this`; those that a query does not use are ignored."""

    def __init__(self, path: Path | None = None, *, read_only: bool = False) -> None:
        self.path = path
        self.connection = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "python_enable_replacements": False,
                "storage_compatibility_version": STORAGE_VERSION,
                # DuckDB would take most of the machine before it began to spill.
                "memory_limit": "2GB",
                # By default DuckDB spills patient data into the working directory.
                "temp_directory": str(folder("spill") / uuid.uuid4().hex),
            }
        )
        # Only drafts are written, and an interrupted draft is thrown away, so a write-ahead log is
        # not needed.
        options = "(READ_ONLY)" if read_only else "(RECOVERY_MODE no_wal_writes)" if path else ""
        self.run(f"ATTACH {literal(str(path or ':memory:'))} AS warehouse {options}; {SESSION}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()

    def cursor(self) -> Self:
        """Another connection to the same database, for another thread."""
        twin = copy.copy(self)
        twin.connection = self.connection.cursor()
        twin.run(SESSION)
        return twin

    def run(self, sql: str, /, **params: Any) -> None:
        self.connection.execute(sql, _used(sql, params))

    def frame(self, sql: str, /, **params: Any) -> pl.DataFrame:
        return without_decimals(self.connection.sql(sql, params=_used(sql, params)).pl())

    def rows(self, sql: str, /, **params: Any) -> list[dict[str, Any]]:
        return self.frame(sql, **params).to_dicts()

    def value(self, sql: str, /, **params: Any) -> Any:
        """The first cell of the result, or None if it has no rows."""
        rows = self.connection.sql(sql, params=_used(sql, params)).fetchall()
        return rows[0][0] if rows else None

    def columns(self, table: str) -> dict[str, str]:
        """The name and type of each column, in order. Empty if there is no such table."""
        try:
            rows = self.connection.table(table)
        except duckdb.CatalogException:
            return {}
        return dict(zip(rows.columns, map(str, rows.types), strict=True))

    @contextmanager
    def viewing(self, name: str, frame: pl.DataFrame) -> Iterator[None]:
        """Let queries read a frame under a name."""
        self.connection.register(name, frame)
        yield
        self.connection.unregister(name)

    def insert(self, table: str, frame: pl.DataFrame, /, **constants: Any) -> None:
        """Append a frame by column name, with the same `constants` in each row."""
        if frame.is_empty():
            return
        extra = "".join(f", ${name} AS {quoted(name)}" for name in constants)
        with self.viewing("inserted", frame):
            self.run(f"INSERT INTO {table} BY NAME SELECT *{extra} FROM inserted", **constants)

    def insert_row(self, table: str, /, **row: Any) -> None:
        values = ", ".join(f"${name} AS {quoted(name)}" for name in row)
        self.run(f"INSERT INTO {table} BY NAME SELECT {values}", **row)

    def reserve_ids(self, counter: str, count: int = 1) -> int:
        """Reserves `count` consecutive ids and returns the first. An id is never used twice, even
        after its row is erased."""
        last = self.value("SELECT last FROM store.counters WHERE name = $name", name=counter) or 0
        self.run("DELETE FROM store.counters WHERE name = $name", name=counter)
        self.insert_row("store.counters", name=counter, last=last + count)
        return last + 1

    def reserve_ids_up_to(self, counter: str, last: int) -> None:
        self.reserve_ids(counter, max(0, last - self.reserve_ids(counter, 0) + 1))


def without_decimals(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame with decimal columns cast to integers or floats, which charts can draw.

    DuckDB returns decimals for sums of integers and for literals such as 0.5.
    """
    decimals = {
        name: dtype for name, dtype in frame.schema.items() if isinstance(dtype, pl.Decimal)
    }
    return frame.with_columns(
        frame[n].cast(pl.Float64 if d.scale else pl.Int64) for n, d in decimals.items()
    )


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    """The text as a quoted SQL string, for statements that take no parameters, such as ATTACH."""
    return "'" + text.replace("'", "''") + "'"


def cause(error: Exception) -> str:
    """An error's message without DuckDB's name for its kind."""
    return re.sub(r"^[A-Za-z ]+ Error: ", "", str(error))


def now() -> datetime:
    """The current time as it is stored: in UTC, without a time zone."""
    return datetime.now(UTC).replace(tzinfo=None, microsecond=0)


def _used(sql: str, params: dict[str, Any]) -> dict[str, Any] | None:
    named = set(re.findall(r"\$(\w+)", sql))
    return {name: value for name, value in params.items() if name in named} or None
