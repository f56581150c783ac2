"""Guesses at a column map, for a person to confirm. Nothing is ever loaded on a guess alone."""

import re
import tomllib
from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache
from pathlib import Path

import polars as pl

from etl.mapping.column_map import ColumnMap, Source
from etl.mapping.layout import Headers, find_layouts, find_matches, likeliest_header, table_named
from etl.reading.sheets import Sheet
from etl.reading.spelling import plain, plain_code, without_missing_marks
from etl.reading.values import meanings_of
from warehouse.errors import UserError
from warehouse.schema.inputs import Column, InputTable
from warehouse.tables import input_tables

CLOSE_ENOUGH = 0.88
FOUND_ANYWHERE = {"patient_id", "date", "site", "sex", "age", "course", "optic_neuritis"}
"""Columns that say nothing about which table a sheet is."""

Suggestion = dict[str, dict[str, Source]]
"""Sources by table and column."""


def suggest(sheet: Sheet, saved: ColumnMap) -> Suggestion:
    """From a saved or built-in map if one fits the sheet, or else from its headers."""
    try:
        layouts = find_layouts(sheet, None, saved)
    except UserError:
        layouts = []
    if not layouts or not layouts[0].column_map.tables:
        return _from_headers(sheet)
    return {
        layout.table.name: {
            name: Source(
                (match.header,), match.source.codes, match.source.unit, match.source.date_order
            )
            for name, match in layout.matches.items()
        }
        for layout in layouts
    }


def unknown_codes(cells: pl.Series, column: Column) -> list[str]:
    """The values that a yes/no or choice column would not understand, commonest first."""
    known = set(map(plain_code, meanings_of(column)))
    counts = without_missing_marks(cells).drop_nulls().rename("code").value_counts()
    values = counts.sort("count", "code", descending=[True, False])["code"]
    return [value for value in values if plain_code(value) not in known] if known else []


def suggest_meaning(code: str) -> str | None:
    hints = _hints()["codes"]
    return next((meaning for meaning in hints if plain(code) in map(plain, hints[meaning])), None)


def _from_headers(sheet: Sheet) -> Suggestion:
    _, headers = likeliest_header(sheet)
    tables = input_tables()
    found = {name: _headers_for(table, headers) for name, table in tables.items()}
    named = _named(sheet)

    def is_told_by_its_date(name: str) -> bool:
        return tables[name].needs_own_date and _own_date(tables[name], headers) is not None

    def evidence(name: str) -> int:
        required = {c.name for c in tables[name].columns if c.required and not c.if_absent}
        is_complete = required - {"patient_id"} <= found[name].keys()
        return is_complete * (len(found[name].keys() - FOUND_ANYWHERE) + is_told_by_its_date(name))

    # The patients table takes what no table of events wants, such as sex beside a visit.
    events = sorted(
        (name for name in tables if name != "patients"),
        key=lambda n: (n != named, tables[n].needs_own_date, -evidence(n)),
    )
    suggestion: Suggestion = {}
    taken: set[str] = set()
    stands_alone = named is not None and (named == "patients" or tables[named].needs_own_date)
    for name in [str(named)] if stands_alone else [*events, "patients"]:
        free = {column: header for column, header in found[name].items() if header not in taken}
        telling = free.keys() - ({"patient_id"} if name == "patients" else FOUND_ANYWHERE)
        used = {source.headers[0] for sources in suggestion.values() for source in sources.values()}
        if tables[name].needs_own_date and free.get("date") in used:
            continue
        is_told = telling or is_told_by_its_date(name)
        if name == named or (is_told and (name == "patients" or evidence(name))):
            suggestion[name] = {column: Source((header,)) for column, header in free.items()}
            taken |= {
                header for column, header in free.items() if column not in ("patient_id", "date")
            }
    return suggestion


def _named(sheet: Sheet) -> str | None:
    if table := table_named(sheet):
        return table.name
    words = set(re.findall(r"[^\W\d_]+", f"{sheet.name or ''} {Path(sheet.file).stem}".casefold()))
    hinted = [name for name, hints in _hints()["tables"].items() if words.intersection(hints)]
    # A file called "patient export" is as likely to be a flat sheet.
    return hinted[0] if len(hinted) == 1 and hinted != ["patients"] else None


def _headers_for(table: InputTable, headers: Headers) -> dict[str, str]:
    found: dict[str, str] = {}
    for column in table.columns:
        if matches := find_matches(column, headers, Source(tuple(_names(column)))):
            found[column.name] = matches[0].header
    if own_date := _own_date(table, headers):
        found["date"] = own_date
    unused = {plain(header): header for header in headers.values() if header not in found.values()}
    for column in (column for column in table.columns if column.name not in found):
        # Names that differ by a digit, such as grid cells, are close but never the same thing.
        names = (plain(name) for name in _names(column) if not re.search(r"\d", name))
        close = (hit for name in names for hit in get_close_matches(name, unused, 1, CLOSE_ENOUGH))
        if hit := next(close, None):
            found[column.name] = unused.pop(hit)
    return found


def _own_date(table: InputTable, headers: Headers) -> str | None:
    """A header such as "Relapse date", which no other table would want."""
    if "date" not in table.key:
        return None
    column = table.column("date")
    names = (*column.aliases, *_hints()["dates"].get(table.name, ()))
    return next((match.header for match in find_matches(column, headers, Source(names))), None)


def _names(column: Column) -> Iterable[str]:
    return (column.name, column.label, *column.aliases, *_hints()["columns"].get(column.name, ()))


@cache
def _hints() -> dict[str, dict[str, list[str]]]:
    return tomllib.loads(Path(__file__).with_name("hints.toml").read_text("utf-8"))
