"""How a table of the durable store is declared.

A module of this package declares one as `DURABLE`. That is enough for it to be created, checked,
backed up, merged on a restore and erased. `deciding.record` adds rows to it, and
`DurableStore().frame` reads them.
"""

import json
import sqlite3
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from warehouse.database import quoted
from warehouse.discovery import declared_in

SQL_TYPES = {str: "TEXT", int: "INTEGER", float: "REAL"}
FREE_TEXT = frozenset({"file", "sheet", "source", "details", "note", "name"})
"""The columns in which someone may have written anyone's id."""

Row = Mapping[str, str | int | float | None]


@dataclass(frozen=True)
class DurableTable:
    """An append-only table of decisions. A changed decision is a new row, so a restore loses none.

    Every table of decisions has a `cohort`. A patient's id may go only in `patient_id`, one to a
    row, and text that people write only in the `FREE_TEXT` columns, because an erasure looks
    nowhere else.
    """

    name: str
    columns: Mapping[str, type]
    """Each column's type: `str`, `int` or `float`."""
    key: tuple[str, ...]
    """The columns that identify a row, even among the rows of other homes. They are never null."""
    about_erasures: bool = False
    """Whether the table is bookkeeping for erasures. Such a table is neither erased nor merged."""
    outlives_its_cohort: bool = False
    """Whether the rows stay when their cohort is dropped. They must then hold no id or free
    text."""

    @property
    def listed(self) -> str:
        return ", ".join(map(quoted, self.columns))


@cache
def durable_tables() -> list[DurableTable]:
    return list(declared_in("warehouse.store.decisions", "DURABLE").values())


class Transaction(sqlite3.Connection):
    def append(self, table: DurableTable, row: Row) -> None:
        """Add a row, unless one with its key is there."""
        added = self.execute(
            f"""INSERT INTO {table.name} ({table.listed})
                VALUES ({", ".join("?" for _ in table.columns)}) ON CONFLICT DO NOTHING""",
            [row[name] for name in table.columns],
        )
        if added.rowcount:
            _store_checksums(self, table, f"rowid = {added.lastrowid}")


def decision_tables() -> list[DurableTable]:
    return [table for table in durable_tables() if not table.about_erasures]


def tables_dropped_with_a_cohort() -> list[DurableTable]:
    return [table for table in decision_tables() if not table.outlives_its_cohort]


def missing_columns(store: Transaction, table: DurableTable) -> list[str]:
    stored = {
        name for [name] in store.execute("SELECT name FROM pragma_table_info(?)", [table.name])
    }
    return [name for name in (*table.columns, "checksum") if name not in stored]


def declare_tables(store: Transaction) -> None:
    """Creates any missing table, column and checksum, and the triggers that refuse changes.

    A new table, or a new column at the end of a table, therefore needs no migration.
    """
    for table in durable_tables():
        kinds = {**table.columns, "checksum": int}
        typed = {name: f"{quoted(name)} {SQL_TYPES[kind]}" for name, kind in kinds.items()}
        store.execute(
            f"""CREATE TABLE IF NOT EXISTS {table.name}
                ({", ".join(typed.values())}, UNIQUE ({", ".join(map(quoted, table.key))}))"""
        )
        for name in missing_columns(store, table):
            store.execute(f"ALTER TABLE {table.name} ADD COLUMN {typed[name]}")
        _store_checksums(store, table, "checksum IS NULL")
        for name, change in (("update", f"UPDATE OF {table.listed}"), ("delete", "DELETE")):
            store.execute(
                f"""CREATE TRIGGER {table.name}_refuse_{name} BEFORE {change} ON {table.name}
                    BEGIN SELECT raise(ABORT, 'This table is append-only'); END"""
            )


def drop_append_only_triggers(store: Transaction) -> None:
    for [name] in store.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'").fetchall():
        store.execute(f"DROP TRIGGER {quoted(name)}")


def _store_checksums(store: Transaction, table: DurableTable, rows: str) -> None:
    store.execute(f"UPDATE {table.name} SET checksum = checksum({table.listed}) WHERE {rows}")


def checksum(*values: object) -> int:
    """A row's checksum. Nulls are left out, so that adding a column does not change it."""
    return zlib.crc32(json.dumps([value for value in values if value is not None]).encode())
