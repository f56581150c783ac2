"""The generation of the warehouse that queries read, with a cache of their results."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cached_property, lru_cache, partial
from typing import Any

import polars as pl

from warehouse.database import Database
from warehouse.home import home
from warehouse.store.definitions import definitions
from warehouse.store.erasing.erasure_mark import erasure_mark
from warehouse.store.generations import current_generation, read

REMEMBERED_ANSWERS = 500


class Snapshot:
    """An open generation and its cached results, which stay valid because a generation never
    changes."""

    def __init__(self, db: Database, *, shared: bool) -> None:
        # Caching a bound method would make a reference cycle, and keep an old generation's file
        # open.
        self._answer = partial(_answer, db, shared)
        self._remembered = lru_cache(REMEMBERED_ANSWERS)(self._answer)

    def frame(self, sql: str, params: Mapping[str, Any]) -> pl.DataFrame:
        """Runs a query, or returns its cached result.

        A parameter that is a frame can be read as a table. The result of such a query is not
        cached.
        """
        if any(isinstance(value, pl.DataFrame) for value in params.values()):
            return self._answer(sql, **params)
        hashable = {name: tuple(v) if isinstance(v, list) else v for name, v in params.items()}
        return self._remembered(sql, **hashable).clone()

    @cached_property
    def cohort_tables(self) -> dict[str, list[str]]:
        """The columns of each table and view that has a `cohort`, by the name that queries use."""
        found = self._answer(
            """SELECT if(schema_name = 'main', '', schema_name || '.') || table_name,
                      list(column_name) AS columns
               FROM duckdb_columns() WHERE database_name = 'warehouse'
               GROUP BY 1 HAVING list_contains(columns, 'cohort')"""
        )
        return dict(found.rows())


def _answer(source: Database, is_shared: bool, sql: str, /, **params: Any) -> pl.DataFrame:
    values = {name: list(v) if isinstance(v, tuple) else v for name, v in params.items()}
    with source.cursor() if is_shared else nullcontext(source) as db, ExitStack() as held:
        for name, value in values.items():
            if isinstance(value, pl.DataFrame):
                held.enter_context(db.viewing(name, value))
        return db.frame(sql, **values)


_pinned: ContextVar[Snapshot | None] = ContextVar("pinned", default=None)
_opening = threading.Lock()


def snapshot() -> Snapshot:
    return _pinned.get() or _latest()


def pin() -> None:
    """Makes this thread read the latest generation from now on, even if a job publishes a newer
    one."""
    _pinned.set(_latest())


@contextmanager
def reading(db: Database) -> Iterator[None]:
    """Sends the block's queries to another database, such as a calculator's."""
    token = _pinned.set(Snapshot(db, shared=False))
    try:
        yield
    finally:
        _pinned.reset(token)


def close_snapshot() -> None:
    """Closes the generation's file, which a long-running program would otherwise keep open."""
    _opened.cache_clear()


def _latest() -> Snapshot:
    with _opening:
        return _opened((home(), current_generation(), definitions(), erasure_mark()))


@lru_cache(maxsize=1)
def _opened(state: object) -> Snapshot:
    return Snapshot(read(), shared=True)
