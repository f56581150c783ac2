"""The headers and codes that are known without a map: the declared names, and `hints.toml`."""

import re
import tomllib
from dataclasses import replace
from functools import cache
from pathlib import Path

import polars as pl

from etl.mapping.column_map import ColumnSource
from etl.mapping.headers import Headers, find_matches, names_of, source_of
from etl.reading.sheets import Sheet
from etl.reading.spelling import plain, plain_code, without_missing_marks
from etl.reading.values import meanings_of
from warehouse.schema.inputs import Column, InputTable, Number
from warehouse.tables import input_tables

ANOTHER_ID = re.compile(r"mrn|(pat|subj|person|participant)\w*(id|no|nr|num|number|code|key)")
ABBREVIATION = re.compile(r"([^\W\d_]{3,})\.(.*)")
MOST_CODES = 15


def table_named(sheet: Sheet) -> InputTable | None:
    """The table whose own name is in the name of the sheet or of its file.

    A table with common headers is left to `table_of`: "relapse events" are relapses.
    """
    tables = {key: table for key, table in input_tables().items() if not table.has_common_headers}
    for name in (sheet.name or "", Path(sheet.file).stem):
        words = set(re.findall("[a-z]+", name.lower()))
        named = [table for key, table in tables.items() if key in words]
        if len(named) == 1:
            return named[0]
    return None


def table_hinted(title: str) -> str | None:
    """The table that a title names by a word in `hints.toml`, such as "besök"."""
    words = set(re.findall(r"[^\W\d_]+", title.casefold()))
    hinted = [name for name, hints in _hints()["tables"].items() if words & {name, *hints}]
    # A file called "patient export" is as likely to be a flat sheet.
    return hinted[0] if len(hinted) == 1 and hinted != ["patients"] else None


def known_names(column: Column) -> tuple[str, ...]:
    return (*names_of(column), *_hints()["columns"].get(column.name, ()))


def known_columns(table: InputTable, row: Headers) -> dict[str, ColumnSource]:
    """A source for each column that the row names. Where two headers name a column equally well,
    the source lists both, and the loader asks which it is."""
    found: dict[str, ColumnSource] = {}
    free = dict(row)
    for rank in range(4):
        for column in (column for column in table.columns if column.name not in found):
            if source := _named(column, free, rank):
                found[column.name] = source
        taken = {header for source in found.values() for header in source.headers}
        free = {position: header for position, header in row.items() if header not in taken}
    if "date" in table.key and "date" not in found and (time := _date(table, free)):
        found["date"] = time
    rivals = tuple(header for header in row.values() if ANOTHER_ID.fullmatch(plain(header)))
    if (ids := found.get("patient_id")) and plain(ids.headers[0]) == "id" and rivals:
        found["patient_id"] = ColumnSource(
            (ids.headers[0], rivals[0])
        )  # "id" may be a row's number.
    return found


def own_date(table: InputTable, row: Headers) -> ColumnSource | None:
    """The source for a date header that is particular to the table, such as "Relapse date"."""
    if "date" not in table.key:
        return None
    column = table.column("date")
    names = (*column.aliases, *_hints()["dates"].get(table.name, ()))
    return source_of(find_matches(column, row, ColumnSource(names)), row)


def with_unit_column(source: ColumnSource, column: Column, row: Headers) -> ColumnSource:
    """The source, with the column beside it that gives each row's unit, if there is one."""
    if (
        source.unit
        or source.unit_from
        or not (isinstance(column.kind, Number) and column.kind.other_units)
    ):
        return source
    for match in find_matches(column, row, source):
        if match.position and (units := unit_column(row, match.position)):
            return replace(source, unit_from=row[units])
    return source


def unit_column(row: Headers, position: str) -> str | None:
    """The position of the column that gives the units of the column at `position`."""
    words, name = _hints()["columns"]["unit"], plain(row[position])
    own = {text for word in words for text in (name + word, word + name)}
    for other, header in row.items():
        if plain(header) in own or (int(other) == int(position) + 1 and plain(header) in words):
            return other
    return None


def is_unit_of(header: str, value_header: str) -> bool:
    """Whether a header gives the units of a long sheet's values, as LBSTRESU does of LBSTRESN."""
    name = plain(value_header)
    own = (name.removesuffix("n") + "u", name + "unit", name + "units")
    return plain(header) in (*own, *_hints()["columns"]["unit"])


def unknown_codes(cells: pl.Series, column: Column) -> list[str]:
    """The values that a yes/no or choice column would not understand, commonest first."""
    known = set(map(plain_code, meanings_of(column)))
    if not known:
        return []
    counts = without_missing_marks(cells).drop_nulls().rename("code").value_counts()
    values = counts.sort("count", "code", descending=[True, False])["code"]
    return [value for value in values if plain_code(value) not in known]


def translated_codes(cells: pl.Series, column: Column) -> dict[str, str]:
    """The meaning of each of the column's values that is a known word of another language."""
    meanings = set(meanings_of(column).values())
    words = {
        plain(word): m for m, words in _hints()["codes"].items() if m in meanings for word in words
    }
    codes = sorted(unknown_codes(cells.unique(), column)[:MOST_CODES]) if words else []
    return {code: words[plain(code)] for code in codes if plain(code) in words}


def _named(column: Column, row: Headers, rank: int) -> ColumnSource | None:
    """The source for the headers that match the column at one rank: 0 is its name, 1 its label or
    an alias, 2 a hint, and 3 an abbreviation."""
    if rank == 3:
        names = tuple(header for header in row.values() if _abbreviates(header, column))
    else:
        hints = tuple(_hints()["columns"].get(column.name, ()))
        names = ((column.name,), (column.label, *column.aliases), hints)[rank]
    return source_of(find_matches(column, row, ColumnSource(names)), row) if names else None


def _abbreviates(header: str, column: Column) -> bool:
    """Whether a header such as "Geschl." or "Geb.-Datum" is short for one of the column's names."""
    if not (parts := ABBREVIATION.fullmatch(header)):
        return False
    begins, ends = map(plain, parts.groups())
    is_long_enough = len(begins + ends) > 4
    names = map(plain, known_names(column))
    return is_long_enough and any(
        n.startswith(begins) and n[len(begins) :].endswith(ends) for n in names
    )


def _date(table: InputTable, row: Headers) -> ColumnSource | None:
    """The source for the date of a sheet that has no plain date column: the table's own date
    header, an age or a study day."""
    if source := own_date(table, row):
        return source
    for given_as in ("age", "study day"):
        names = ColumnSource(tuple(_hints()["times"][given_as]), given_as=given_as)
        if source := source_of(find_matches(table.column("date"), row, names), row):
            return source
    return None


@cache
def _hints() -> dict[str, dict[str, list[str]]]:
    return tomllib.loads(Path(__file__).with_name("hints.toml").read_text("utf-8"))
