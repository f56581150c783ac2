"""Lets a person confirm and correct where each column of a sheet goes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache

import polars as pl
import streamlit as st

from dashboard.widgets.wording import escaped
from etl.checking.losses import doubtful_codes
from etl.mapping.column_map import Block, ColumnMap, Source
from etl.mapping.headers import likeliest_header, source_at
from etl.mapping.map_files import to_toml
from etl.mapping.suggest import suggest, suggest_meaning, unknown_codes
from etl.reading.sheets import Sheet
from etl.reading.values import labelled, meanings_of
from warehouse.errors import UserError
from warehouse.schema.inputs import Column, Number
from warehouse.tables import input_table, input_tables

PATIENT_ID = "Patient id"
MOST_CODES = 15
MANY_COLUMNS = 25
WIDTHS = (2, 3, 5)

Pick = tuple[str, Source]
"""A target, and the column of the file that goes there."""


@cache
def targets() -> dict[str, tuple[str, Column]]:
    """Each table's columns by the name that a person picks them by. The id serves all tables."""
    return {
        f"{table.name}: {column.label}": (table.name, column)
        for table in input_tables().values()
        for column in table.columns
        if column.name != "patient_id"
    }


def match_sheet(sheet: Sheet, saved: ColumnMap, key: str) -> list[Block]:
    line, headers = likeliest_header(sheet)
    suggestion = suggest(sheet, saved)
    reshaping = [block for block in suggestion if block.reshapes]
    body = sheet.cells.filter(pl.col("line") > line)
    feeds = " and ".join(dict.fromkeys(block.table for block in suggestion)) or "no table yet"
    title = f"**{escaped(sheet)}**: {body.height:,} rows, suggested as {feeds}"
    is_open = len(headers) <= MANY_COLUMNS or not suggestion
    with st.expander(title, expanded=is_open), st.container(gap="xsmall"):
        if reshaping:
            st.caption("Besides the matches below, this sheet is read so:")
            st.code(to_toml(ColumnMap(blocks=tuple(reshaping))), "toml", height=160)
        for place, heading in zip(
            st.columns(WIDTHS), ("In the file", "Examples", "Load as"), strict=True
        ):
            place.caption(heading)
        picks = [
            pick
            for p in headers
            for pick in _match_column(
                source_at(headers, p), body[p], sheet.labels.get(p, {}), suggestion, f"{key}_{p}"
            )
        ]
    return [*_blocks(sheet, picks), *reshaping]


def _blocks(sheet: Sheet, picks: list[Pick]) -> list[Block]:
    chosen: dict[str, Source] = {}
    for target, source in picks:
        if earlier := chosen.get(target):
            raise UserError(
                f"{sheet}: both '{earlier.headers[0]}' and '{source.headers[0]}' are loaded as "
                f"{target}. Remove one."
            )
        chosen[target] = source
    patient_id = {"patient_id": chosen.pop(PATIENT_ID)} if PATIENT_ID in chosen else {}
    tables: dict[str, dict[str, Source]] = defaultdict(lambda: dict(patient_id))
    for target, source in chosen.items():
        table, column = targets()[target]
        tables[table][column.name] = source
    return [Block(table, sources) for table, sources in tables.items()]


def _match_column(
    own: Source, cells: pl.Series, labels: Mapping[str, str], suggestion: list[Block], key: str
) -> Iterator[Pick]:
    header, suggested = own.headers[0], _suggested_sources(suggestion, own)
    is_reshaped = any(block.reshapes for block in suggestion)
    name, examples, picker = st.columns(WIDTHS, vertical_alignment="center")
    name.text(header)
    examples.text(" | ".join(cells.drop_nulls().head(200).unique(maintain_order=True).head(3))[:70])
    with picker.container(gap="xsmall"):
        for target in st.multiselect(
            f"Load {escaped(header)} as",
            [PATIENT_ID, *targets()],
            list(suggested),
            key=key,
            placeholder="Only as said above" if is_reshaped else "Not stored",
            label_visibility="collapsed",
            select_all=False,
        ):
            source = suggested.get(target, own)
            if target != PATIENT_ID:
                column = targets()[target][1]
                seen = labelled(cells, labels, column, source)
                source = _refine(source, column, seen, f"{key}_{target}")
            yield target, source


def _suggested_sources(suggestion: list[Block], own: Source) -> dict[str, Source]:
    return {
        PATIENT_ID
        if name == "patient_id"
        else f"{block.table}: {input_table(block.table).column(name).label}": source
        for block in suggestion
        for name, source in block.sources.items()
        if not block.reshapes and (source.headers, source.position) == (own.headers, own.position)
    }


def _refine(source: Source, column: Column, cells: pl.Series, key: str) -> Source:
    """Ask for the column's unit, and for the meaning of each code that is not understood."""
    if isinstance(column.kind, Number) and column.kind.other_units:
        units = [column.kind.unit, *column.kind.other_units]
        index = units.index(source.unit) if source.unit in units else None
        unit = st.selectbox(
            "Unit",
            units,
            index,
            key=f"{key}_unit",
            placeholder="Unit: as the header says",
            label_visibility="collapsed",
        )
        return replace(source, unit=unit)
    codes = dict(source.codes)
    unknown = unknown_codes(cells, column)
    if not unknown or len(unknown) > MOST_CODES:
        return source
    meanings = [*dict.fromkeys(meanings_of(column).values()), "unknown"]
    # Where 2 means "no", 1 needs confirming too.
    numbers = sorted(
        c for c in cells.drop_nulls().unique() if c in ("0", "1") and unknown[0].isdigit()
    )
    is_doubtful = bool(doubtful_codes(cells))
    with st.container(horizontal=True, gap="xsmall"):
        for code in dict.fromkeys([*numbers, *unknown]):
            known = meanings_of(column)
            guess = (
                known.get(codes.get(code, ""), codes.get(code))
                or suggest_meaning(code)
                or known.get(code)
            )
            index = (
                meanings.index(guess)
                if guess in meanings and not (is_doubtful and code not in codes)
                else None
            )
            if meaning := st.selectbox(
                f"{escaped(code)} means", meanings, index, key=f"{key}_{code}", width=135
            ):
                codes[code] = meaning
    return replace(source, codes=codes)
