"""Pages' access to the warehouse: one generation for a whole page, and results cached by it."""

from pathlib import Path
from typing import Any

import polars as pl
import streamlit as st

from warehouse.database import Database
from warehouse.generations import current_generation, read
from warehouse.home import home

PINNED = "_pinned_generation"


def pin_generation() -> None:
    """Called as each page starts, so that it shows one state even if a job publishes meanwhile."""
    st.session_state[PINNED] = _reader(current_generation() or home())


def database() -> Database:
    """A connection of the caller's own to the pinned generation, usable from any thread."""
    return st.session_state[PINNED].cursor()


def query(sql: str, /, **params: Any) -> pl.DataFrame:
    return _cached_query(str(st.session_state[PINNED].path), sql, params)


def rows(sql: str, /, **params: Any) -> list[dict[str, Any]]:
    return query(sql, **params).to_dicts()


def first(sql: str, /, **params: Any) -> dict[str, Any] | None:
    return next(iter(rows(sql, **params)), None)


@st.cache_resource(max_entries=1, show_spinner=False)
def _reader(generation: Path) -> Database:
    """Safe to keep because a generation's file is never reused. Old results go with the old one."""
    _cached_query.clear()
    return read()


@st.cache_data(max_entries=400, show_spinner=False)
def _cached_query(generation: str, sql: str, params: dict[str, Any]) -> pl.DataFrame:
    with database() as db:
        return db.frame(sql, **params)
