"""The state of the warehouse that questions are put to, with the answers that it has given."""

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
    """A generation never changes, so an answer holds for as long as the snapshot does."""

    def __init__(self, db: Database, *, shared: bool) -> None:
        # No method of its own: that cycle would keep a replaced generation's file open.
        self._answer = partial(_answer, db, shared)
        self._remembered = lru_cache(REMEMBERED_ANSWERS)(self._answer)

    def frame(self, sql: str, params: Mapping[str, Any]) -> pl.DataFrame:
        """A parameter that is a frame is read as a table, and its answers are not remembered."""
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
    """From here on this thread sees one state, even if a job publishes meanwhile."""
    _pinned.set(_latest())


@contextmanager
def reading(db: Database) -> Iterator[None]:
    """Put questions to another database, such as a calculator's."""
    token = _pinned.set(Snapshot(db, shared=False))
    try:
        yield
    finally:
        _pinned.reset(token)


def close_snapshot() -> None:
    """Let go of the generation's file, which a long-lived program would otherwise keep open."""
    _opened.cache_clear()


def _latest() -> Snapshot:
    with _opening:
        return _opened((home(), current_generation(), definitions(), erasure_mark()))


@lru_cache(maxsize=1)
def _opened(state: object) -> Snapshot:
    return Snapshot(read(), shared=True)
