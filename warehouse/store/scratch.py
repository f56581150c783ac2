"""A warehouse in memory, in which calculators derive records exactly as a load does."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache

import polars as pl

from warehouse.database import Database
from warehouse.store.migrate import migrate
from warehouse.store.refresh import derived_tables

SCRATCH_COHORT = "scratch"
_in_use = threading.Lock()


@contextmanager
def scratch(tables: Mapping[str, pl.DataFrame]) -> Iterator[Database]:
    """The given rows as `SCRATCH_COHORT`, with whatever else derives from them. Keeps nothing."""
    with _in_use:
        db = _empty_warehouse()
        db.run("BEGIN")
        try:
            for name, rows in tables.items():
                db.insert(name, rows, cohort=SCRATCH_COHORT)
            filled = set(tables)
            for table in derived_tables().values():
                if table.name not in tables and filled.intersection(table.needs):
                    table.rebuild(db, SCRATCH_COHORT)
                    filled.add(table.name)
            yield db
        finally:
            db.run("ROLLBACK")


@cache
def _empty_warehouse() -> Database:
    db = Database()
    migrate(db)
    return db
