"""Pages' access to the warehouse: one generation for a whole page, and results cached by it."""

from collections.abc import Callable
from contextvars import Context, ContextVar
from pathlib import Path
from typing import Any, TypeVar

import polars as pl
import streamlit as st

from warehouse.database import Database
from warehouse.store.generations import current_generation, read
from warehouse.store.home import home

PINNED = "_pinned_generation"
T = TypeVar("T")
_carried: ContextVar[Database | None] = ContextVar("carried", default=None)


def pin_generation() -> None:
    """Called as each page starts, so that it shows one state even if a job publishes meanwhile."""
    st.session_state[PINNED] = _reader(current_generation() or home())


def database() -> Database:
    """A connection of the caller's own to the pinned generation, usable from any thread."""
    return _pinned().cursor()


def deferred(work: Callable[[], T]) -> Callable[[], T]:
    """Lets a download, which runs later and outside the session, query the page's generation."""
    context = Context()
    context.run(_carried.set, _pinned())
    return lambda: context.copy().run(work)


def query(sql: str, /, **params: Any) -> pl.DataFrame:
    return _cached_query(str(_pinned().path), sql, params)


def rows(sql: str, /, **params: Any) -> list[dict[str, Any]]:
    return query(sql, **params).to_dicts()


def first(sql: str, /, **params: Any) -> dict[str, Any] | None:
    return next(iter(rows(sql, **params)), None)


def _pinned() -> Database:
    return _carried.get() or st.session_state[PINNED]


@st.cache_resource(max_entries=1, show_spinner=False)
def _reader(generation: Path) -> Database:
    """Safe to keep because a generation's file is never reused. Old results go with the old one."""
    _cached_query.clear()
    return read()


@st.cache_data(max_entries=400, show_spinner=False)
def _cached_query(generation: str, sql: str, params: dict[str, Any]) -> pl.DataFrame:
    with database() as db:
        return db.frame(sql, **params)
