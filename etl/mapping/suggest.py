"""Guesses at a column map, for a person to confirm. Nothing is ever loaded on a guess alone."""

import re
import tomllib
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from functools import cache
from pathlib import Path

import polars as pl

from etl.checking.losses import doubtful_codes
from etl.mapping.blocks import blocks_fed, table_named, with_built_in_map
from etl.mapping.column_map import Block, ColumnMap, Source
from etl.mapping.headers import Headers, find_matches, likeliest_header, names_of, source_at
from etl.mapping.layout import Layout, layouts_for
from etl.mapping.shapes import blocks_for_tests, long_shape, wide_block
from etl.reading.redcap import RedcapExport, forms_of
from etl.reading.sheets import Sheet
from etl.reading.spelling import plain, plain_code, without_missing_marks
from etl.reading.values import meanings_of
from warehouse.errors import InputError
from warehouse.schema.inputs import Column, InputTable
from warehouse.schema.kept import CATEGORY, NUMBER
from warehouse.tables import input_table, input_tables

CLOSE_ENOUGH = 0.88
FOUND_ANYWHERE = {"patient_id", "date", "site", "sex", "age", "course", "optic_neuritis"}
"""Columns that say nothing about which table a sheet is."""


def suggest(sheet: Sheet, saved: ColumnMap) -> list[Block]:
    """From a saved or built-in map if one fits the sheet, or else from its headers."""
    for column_map in (saved, with_built_in_map(sheet, None, ColumnMap())):
        with suppress(InputError):
            if column_map.blocks:
                return _as_mapped(sheet, column_map)
    if long := suggest_long(sheet):
        return long
    _, headers = likeliest_header(sheet)
    if sheet.redcap:
        return _from_forms(sheet, sheet.redcap, headers)
    wide = suggest_wide(sheet)
    plain_blocks = [
        b for b in _from_headers(headers, _named(sheet)) if b.table not in {w.table for w in wide}
    ]
    return [*plain_blocks, *wide, *suggest_tests(sheet)]


def suggest_wide(sheet: Sheet) -> list[Block]:
    """A block for each table whose columns repeat along the line, as `Date_2` and `EDSS_2` do."""
    _, headers = likeliest_header(sheet)
    blocks = []
    for table in input_tables().values():
        block = wide_block(headers, table, _names)
        is_named = table.name == _named(sheet)
        if block and (is_named or block.sources.keys() - FOUND_ANYWHERE):
            fixed = {
                name: Source((header,)) for name, header in _headers_for(table, headers).items()
            }
            blocks.append(replace(block, sources=fixed | dict(block.sources)))
    return blocks


def suggest_long(sheet: Sheet) -> list[Block]:
    """A block for each known item of a long sheet, unless assessments can take it as it is."""
    shape = long_shape(sheet)
    if not shape or (
        (_named(sheet) == "assessments" or plain(shape.header) == "test")
        and all(b.table == "assessments" for b in shape.blocks)
    ):
        return []
    return _with_id_and_date(shape.blocks, sheet)


def suggest_tests(sheet: Sheet) -> list[Block]:
    """A block for each column that is headed with a known test, such as `SDMT`."""
    return _with_id_and_date(blocks_for_tests(likeliest_header(sheet)[1]), sheet)


def unknown_codes(cells: pl.Series, column: Column) -> list[str]:
    """The values that a yes/no or choice column would not understand, commonest first."""
    known = set(map(plain_code, meanings_of(column)))
    counts = without_missing_marks(cells).drop_nulls().rename("code").value_counts()
    values = counts.sort("count", "code", descending=[True, False])["code"]
    unknown = [value for value in values if plain_code(value) not in known] if known else []
    return unknown + doubtful_codes(cells) if column.name == "sex" else unknown


def suggest_kind(cells: pl.Series) -> str:
    """What to keep a further column as. A few whole numbers are likelier to be codes."""
    values = without_missing_marks(cells).drop_nulls().unique()
    numbers = values.str.replace(",", ".").cast(pl.Float64, strict=False).drop_nulls()
    is_measured = len(numbers) > 10 or (numbers % 1 != 0).any()
    return NUMBER if is_measured and len(numbers) > len(values) / 2 else CATEGORY


def suggest_meaning(code: str) -> str | None:
    hints = _hints()["codes"]
    return next((meaning for meaning in hints if plain(code) in map(plain, hints[meaning])), None)


def _as_mapped(sheet: Sheet, column_map: ColumnMap) -> list[Block]:
    blocks = blocks_fed(sheet, None, column_map)
    layouts = layouts_for(sheet, blocks, column_map)
    settled = [
        replace(b, sources={n: column_map.settle(s, is_number=False) for n, s in b.sources.items()})
        for b in blocks
        if b.reshapes
    ]
    wide_tables = {b.table for b in blocks if any(s.is_wide for s in b.sources.values())}
    plain_layouts = [
        lay for lay in layouts if not lay.block.reshapes and lay.table.name not in wide_tables
    ]
    return [*map(_as_matched, plain_layouts), *settled]


def _as_matched(layout: Layout) -> Block:
    """With each source narrowed to the header that this sheet has."""
    sources = {}
    for name, match in layout.matches.items():
        exact = source_at(layout.headers, str(match.position))
        sources[name] = replace(
            match.source, headers=exact.headers, position=exact.position, optional=False
        )
    return Block(layout.table.name, sources)


def _with_id_and_date(blocks: list[Block], sheet: Sheet) -> list[Block]:
    found = _headers_for(input_table("visits"), likeliest_header(sheet)[1])
    if not {"patient_id", "date"} <= found.keys():
        return []
    shared = {name: Source((found[name],)) for name in ("patient_id", "date")}
    return [replace(block, sources=shared | dict(block.sources)) for block in blocks]


def _from_forms(sheet: Sheet, export: RedcapExport, headers: Headers) -> list[Block]:
    """Each of a REDCap project's forms is matched as if it were a file of its own."""
    tables: dict[str, dict[str, Source]] = defaultdict(dict)
    for form in forms_of(sheet.cells):
        # A field's name must be unique in the project, so it often begins with its form's.
        fields = {p: text.removeprefix(f"{form.name}_") for p, text in form.fields.items()}
        positions = {text: position for position, text in reversed(fields.items())}
        named = table_named(sheet)
        for block in _from_headers(fields, named.name if named else _hinted(form.name)):
            own = {n: source_at(headers, positions[s.headers[0]]) for n, s in block.sources.items()}
            tables[block.table] = own | tables[block.table]
    for table, sources in tables.items():
        sources["patient_id"] = Source((export.id_header,))
        if export.group_header and table in ("patients", "cis"):
            sources["site"] = Source((export.group_header,))
    return [Block(table, sources) for table, sources in tables.items()]


def _from_headers(headers: Headers, named: str | None) -> list[Block]:
    tables = input_tables()
    found = {name: _headers_for(table, headers) for name, table in tables.items()}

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
    suggestion: dict[str, dict[str, Source]] = {}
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
    return [Block(table, sources) for table, sources in suggestion.items()]


def _named(sheet: Sheet) -> str | None:
    if table := table_named(sheet):
        return table.name
    return _hinted(f"{sheet.name or ''} {Path(sheet.file).stem}")


def _hinted(title: str) -> str | None:
    words = set(re.findall(r"[^\W\d_]+", title.casefold()))
    hinted = [name for name, hints in _hints()["tables"].items() if words & {name, *hints}]
    # A file called "patient export" is as likely to be a flat sheet.
    return hinted[0] if len(hinted) == 1 and hinted != ["patients"] else None


def _headers_for(table: InputTable, headers: Headers) -> dict[str, str]:
    found: dict[str, str] = {}
    for column in table.columns:
        if matches := find_matches(column, headers, Source(_names(column))):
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


def _names(column: Column) -> tuple[str, ...]:
    return (*names_of(column), *_hints()["columns"].get(column.name, ()))


@cache
def _hints() -> dict[str, dict[str, list[str]]]:
    return tomllib.loads(Path(__file__).with_name("hints.toml").read_text("utf-8"))
