"""A warehouse in memory, in which calculators derive records exactly as a load does."""

import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache

import polars as pl

from warehouse.database import Database
from warehouse.store.migrate import migrate
from warehouse.store.refresh import derived_tables

SCRATCH_COHORT = "scratch"
_in_use = threading.Lock()


@contextmanager
def scratch(tables: Mapping[str, pl.DataFrame], *wanted: str) -> Iterator[Database]:
    """Yields an in-memory warehouse with the given rows, as `SCRATCH_COHORT`, and their derived
    tables.

    If `wanted` names any derived tables, only those and their sources are computed. Everything is
    discarded when the block ends.
    """
    with _in_use:
        db = _empty_warehouse()
        db.run("BEGIN")
        try:
            for name, rows in tables.items():
                db.insert(name, rows, cohort=SCRATCH_COHORT)
            filled = set(tables)
            needed = _with_their_sources(wanted or derived_tables())
            for name, table in derived_tables().items():
                if name in needed and name not in tables and filled.intersection(table.needs):
                    table.fill(db, SCRATCH_COHORT)
                    filled.add(name)
            yield db
        finally:
            db.run("ROLLBACK")


def _with_their_sources(wanted: Iterable[str]) -> set[str]:
    needed = set(wanted)
    for name, table in reversed(derived_tables().items()):
        if name in needed:
            needed.update(table.needs)
    return needed


@cache
def _empty_warehouse() -> Database:
    db = Database()
    migrate(db)
    return db
