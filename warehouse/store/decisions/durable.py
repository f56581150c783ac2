"""The durable store: what people decide, which cannot be recomputed, in its own SQLite file."""

import sqlite3
import uuid
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl
from filelock import FileLock

from warehouse.errors import UserError
from warehouse.home import folder, retry_while_locked, write_durably
from warehouse.store.decisions.durable_tables import (
    FREE_TEXT,
    DurableTable,
    Transaction,
    checksum,
    decision_tables,
    declare_tables,
    drop_append_only_triggers,
    durable_tables,
    missing_columns,
    tables_dropped_with_a_cohort,
)
from warehouse.store.erasing.identity import masked, masked_in_a_sentence
from warehouse.store.migrate import FORMAT_VERSION
from warehouse.store.migrations.reviews import complete_reviews
from warehouse.store.recovery.damage import DamagedDurableStoreError

WAIT_SECONDS = 60
CANNOT_WRITE_NOW = {
    *(sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR),
    *(sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM),
}


@dataclass(frozen=True)
class DurableStore:
    path: Path = field(default_factory=lambda: folder("reviews") / "reviews.sqlite")

    def frame(self, table: DurableTable) -> pl.DataFrame:
        """A table's rows, in the order in which they were added."""
        with self._open() as store:
            rows = store.execute(f"SELECT {table.listed} FROM {table.name} ORDER BY rowid")
            return pl.DataFrame(rows.fetchall(), schema=dict(table.columns), orient="row")

    def patient_ids(self, cohort: str) -> set[str]:
        with self._open() as store:
            return {
                id_
                for table in decision_tables()
                if "patient_id" in table.columns
                for [id_] in store.execute(
                    f"SELECT patient_id FROM {table.name} WHERE cohort = ? AND patient_id NOT NULL",
                    [cohort],
                )
            }

    def cohorts(self) -> set[str]:
        """The names of the cohorts that have any decision in the store."""
        tables = tables_dropped_with_a_cohort()
        return {name for table in tables for name in self.frame(table)["cohort"]}

    def holds(self, cohort: str) -> bool:
        return cohort in self.cohorts()

    @contextmanager
    def writing(self) -> Iterator[Transaction]:
        with self._open() as store, store:
            store.execute("BEGIN IMMEDIATE")
            yield store

    def erase_cohort(self, cohort: str) -> None:
        with self._erasing() as store:
            for table in tables_dropped_with_a_cohort():
                store.execute(f"DELETE FROM {table.name} WHERE cohort = ?", [cohort])

    def erase_patients(self, cohort: str, ids: Collection[str]) -> None:
        """Deletes these patients' rows, and masks their ids in the free text of other rows."""

        def mask(column: str, text: str | None) -> str | None:
            return text and (masked if column == "file" else masked_in_a_sentence)(text, ids)

        with self._erasing() as store:
            store.create_function("mask", 2, mask)
            for table in decision_tables():
                if "patient_id" in table.columns:
                    store.executemany(
                        f"DELETE FROM {table.name} WHERE cohort = ? AND patient_id = ?",
                        [(cohort, id_) for id_ in ids],
                    )
                for text in FREE_TEXT.intersection(table.columns):
                    store.execute(
                        f"""UPDATE {table.name} SET {text} = mask(:column, {text}), checksum = NULL
                            WHERE cohort = :cohort AND {text} <> mask(:column, {text})""",
                        {"cohort": cohort, "column": text},
                    )

    def clear(self, table: DurableTable) -> None:
        with self._erasing() as store:
            store.execute(f"DELETE FROM {table.name}")

    def copy_to(self, path: Path) -> None:
        with self._open() as store, closing(sqlite3.connect(path)) as copy:
            store.backup(copy)

    def merge(self, other: "DurableStore") -> None:
        """Add the decisions of another store that this one lacks."""
        with self.writing() as store:
            for table in decision_tables():
                for row in other.frame(table).iter_rows(named=True):
                    store.append(table, row)

    def verify(self) -> None:
        """Raises an error if the store is damaged.

        SQLite checks only the file's structure, so each row also carries a checksum of its values.
        """
        with self._open() as store:
            [finding] = store.execute("PRAGMA integrity_check(1)").fetchone()
            if finding != "ok":
                raise DamagedDurableStoreError(self.path, finding.splitlines()[-1])
            for table in durable_tables():
                altered = f"SELECT 1 FROM {table.name} WHERE checksum <> checksum({table.listed})"
                if store.execute(altered).fetchone():
                    raise DamagedDurableStoreError(self.path, f"a row of {table.name} is altered")

    def set_aside(self) -> None:
        """Rename a damaged file, so that an empty store takes its place."""
        aside = self.path.with_name(f"damaged-{uuid.uuid4().hex}.sqlite")
        journal = Path(f"{self.path}-journal")
        if journal.exists():
            journal.replace(f"{aside}-journal")
        retry_while_locked(lambda: self.path.replace(aside))

    @contextmanager
    def _erasing(self) -> Iterator[Transaction]:
        """A transaction that may delete and update rows, which the store otherwise refuses.

        The file is vacuumed afterwards, so that nothing erased stays in its bytes.
        """
        with self.writing() as store:
            drop_append_only_triggers(store)
            yield store
            declare_tables(store)
        with self._open() as store:
            store.execute("VACUUM")

    @contextmanager
    def _open(self) -> Iterator[Transaction]:
        if not self.path.exists():
            self._create()
        try:
            with closing(
                sqlite3.connect(
                    self.path, timeout=WAIT_SECONDS, isolation_level=None, factory=Transaction
                )
            ) as store:
                store.create_function("checksum", -1, checksum)
                store.execute("PRAGMA secure_delete = ON")
                self._bring_up_to_date(store)
                yield store
        except (sqlite3.ProgrammingError, sqlite3.IntegrityError):
            raise
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in CANNOT_WRITE_NOW:
                raise UserError(f"{self.path} cannot be used just now: {error}.") from error
            # Python's decoding errors quote the text, which may be patient data.
            reason = str(error) if hasattr(error, "sqlite_errorcode") else "unreadable text"
            raise DamagedDurableStoreError(self.path, reason) from error

    def _create(self) -> None:
        """Creates the store's file in one step, so that an empty file always means damage."""
        with FileLock(self.path.with_suffix(".lock")), closing(sqlite3.connect(":memory:")) as new:
            if not self.path.exists():
                new.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
                write_durably(self.path, new.serialize())

    def _bring_up_to_date(self, store: Transaction) -> None:
        [version] = store.execute("PRAGMA user_version").fetchone()
        if version < 1:
            raise DamagedDurableStoreError(self.path, "the file is empty")
        if version > FORMAT_VERSION:
            raise UserError(
                f"The reviews have format {version}, from a newer Ranvier; this one reads up to "
                f"format {FORMAT_VERSION}. Upgrade Ranvier. Nothing was changed."
            )
        if version < FORMAT_VERSION or any(
            missing_columns(store, table) for table in durable_tables()
        ):
            with store:
                store.execute("BEGIN IMMEDIATE")
                drop_append_only_triggers(store)
                declare_tables(store)
                complete_reviews(store, version)
                store.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
