"""Finds a sheet's header row, the tables that it feeds, and the cells of each column."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from etl.mapping.column_map import ColumnMap, Source, built_in_maps
from etl.reading.sheets import HEADER_SEARCH_ROWS, Sheet
from etl.reading.spelling import plain
from warehouse.errors import UserError
from warehouse.schema.inputs import Column, InputTable, Number
from warehouse.tables import input_table, input_tables

RECOGNISED_SHARE = 0.75
"""A built-in map applies to a sheet that has this share of its headers."""
ANOTHER_ID = re.compile(r"mrn|(pat|subj|person|participant)\w*(id|no|nr|num|number|code|key)")
UNIT_IN_BRACKETS = re.compile(r"(.+?)\s*[(\[]([^()\[\]]*)[)\]]")

Headers = dict[str, str]
"""The filled cells of a row, by their column in `Sheet.cells`."""


@dataclass(frozen=True)
class Match:
    column: Column
    position: str
    header: str
    source: Source
    unit: str | None


@dataclass(frozen=True)
class Layout:
    sheet: Sheet
    table: InputTable
    column_map: ColumnMap
    header_line: int
    headers: Headers
    matches: dict[str, Match]
    shared_positions: frozenset[str] = frozenset()
    """The columns that also feed another table, as the id does in a flat sheet."""
    telling_positions: frozenset[str] = frozenset()
    """The columns of a flat sheet in which a value makes one of its tables take the row."""

    @property
    def feeds_several_tables(self) -> bool:
        return bool(self.shared_positions)

    @property
    def own_columns(self) -> list[str]:
        return [name for name, m in self.matches.items() if m.position not in self.shared_positions]

    @property
    def takes_every_row(self) -> bool:
        """In a flat sheet, a visit without a relapse or a scan leaves those columns empty."""
        needs_its_own = self.table.needs_one_of or set(self.own_columns) & set(self.table.key)
        return not (self.feeds_several_tables and needs_its_own)


def find_layouts(sheet: Sheet, table: str | None, column_map: ColumnMap) -> list[Layout]:
    """One layout for each table that the sheet feeds."""
    if not column_map.tables:
        column_map = _with_built_in_map(sheet, table, column_map)
    return layouts_for(sheet, _tables_fed(sheet, table, column_map), column_map)


def layouts_for(sheet: Sheet, tables: list[InputTable], column_map: ColumnMap) -> list[Layout]:
    layouts = [_layout(sheet, table, column_map) for table in tables]
    for layout in layouts:
        _require_columns(layout, alone=len(layouts) == 1)
    uses = Counter(p for layout in layouts for p in {m.position for m in layout.matches.values()})
    shared = frozenset(position for position, tables_fed in uses.items() if tables_fed > 1)
    for layout in layouts:
        if layout.table.needs_own_date and layout.matches["date"].position in shared:
            raise UserError(
                f"{sheet}: {layout.table.name} need a date column of their own. Sharing "
                f"'{layout.matches['date'].header}' with another table would make one of every row."
            )
    layouts = [replace(layout, shared_positions=shared) for layout in layouts]
    telling = frozenset(uses if any(lay.takes_every_row for lay in layouts) else set(uses) - shared)
    return [replace(layout, telling_positions=telling) for layout in layouts]


def likeliest_header(sheet: Sheet) -> tuple[int, Headers]:
    """Without knowing the table: the first row near the top that is about as full as any."""
    rows = _opening_rows(sheet)
    fullest = max(map(len, rows.values()))
    return next((line, row) for line, row in rows.items() if len(row) > 0.75 * fullest)


def _opening_rows(sheet: Sheet) -> dict[int, Headers]:
    return {
        row.pop("line"): {position: cell for position, cell in row.items() if cell}
        for row in sheet.cells.head(HEADER_SEARCH_ROWS).to_dicts()
    }


def _with_built_in_map(sheet: Sheet, table: str | None, given: ColumnMap) -> ColumnMap:
    for built_in in built_in_maps():
        for name, sources in built_in.tables.items():
            wanted = table is None or input_table(table).name == name
            if wanted and _share_present(sheet, list(sources.values())) >= RECOGNISED_SHARE:
                return ColumnMap(
                    built_in.name, built_in.tables, given.date_order, given.decimal, None, True
                )
    return given


def _share_present(sheet: Sheet, sources: list[Source]) -> float:
    spellings = {frozenset(map(plain, source.headers)) for source in sources}
    rows = [set(map(plain, row.values())) for row in _opening_rows(sheet).values()]
    return max(sum(bool(row & wanted) for wanted in spellings) for row in rows) / len(spellings)


def _tables_fed(sheet: Sheet, table: str | None, column_map: ColumnMap) -> list[InputTable]:
    if table:
        return [input_table(table)]
    named = table_named(sheet)
    if mapped := _mapped_tables(sheet, column_map, named):
        return mapped
    if named:
        return [named]
    if column_map.tables:
        return list(map(input_table, column_map.tables))
    raise UserError(
        f"{sheet}: its name does not say which table it is. Give --table, or name it after one "
        f"of: {', '.join(input_tables())}."
    )


def _mapped_tables(
    sheet: Sheet, column_map: ColumnMap, named: InputTable | None
) -> list[InputTable]:
    """The map's tables whose headers the sheet has.

    A list of visits also has all that a list of relapses needs, an id and a date. So a table is
    fed only if it uses some header of its own, or the sheet is named after it.
    """
    present = {plain(header) for row in _opening_rows(sheet).values() for header in row.values()}
    used = {}
    for name, sources in column_map.tables.items():
        found = [
            (source, present.intersection(map(plain, source.headers)))
            for source in sources.values()
        ]
        if found and all(headers or source.optional for source, headers in found):
            used[name] = {header for _, headers in found for header in headers}
    fed = [
        name
        for name, headers in used.items()
        if input_table(name) is named
        or not any(headers <= used[other] for other in used if other != name)
    ]
    if used and not fed:
        raise UserError(
            f"{sheet} could be {' or '.join(used)}. Give --table, or name it after one."
        )
    if named and named.name not in used:
        # Its name says otherwise, so it takes more than an id and a date to feed another table.
        fed = [name for name in fed if len(used[name]) > 2]
    return list(map(input_table, fed))


def table_named(sheet: Sheet) -> InputTable | None:
    for name in (sheet.name or "", Path(sheet.file).stem):
        words = set(re.findall("[a-z]+", name.lower()))
        named = [table for key, table in input_tables().items() if key in words]
        if len(named) == 1:
            return named[0]
    return None


def _layout(sheet: Sheet, table: InputTable, column_map: ColumnMap) -> Layout:
    rows = _opening_rows(sheet)
    found = {line: _match_row(row, table, column_map) for line, row in rows.items()}
    line = max(found, key=lambda line: len(found[line]))
    for first, *others in found[line].values():
        if others:
            raise UserError(
                f"{sheet}: both '{first.header}' and '{others[0].header}' could be "
                f"{first.column.name}. Remove or rename one, or choose in a column map."
            )
    matches = {name: candidates[0] for name, candidates in found[line].items()}
    if "patient_id" in matches and "patient_id" not in column_map.tables.get(table.name, {}):
        _refuse_a_row_number(sheet, matches["patient_id"].header, rows[line])
    return Layout(sheet, table, column_map, line, rows[line], matches)


def _refuse_a_row_number(sheet: Sheet, chosen: str, headers: Headers) -> None:
    rivals = [header for header in headers.values() if ANOTHER_ID.fullmatch(plain(header))]
    if plain(chosen) == "id" and rivals:
        raise UserError(
            f"{sheet}: both '{chosen}' and '{rivals[0]}' could be patient_id. Remove or rename "
            "one, "
            "or choose in a column map."
        )


def _match_row(row: Headers, table: InputTable, column_map: ColumnMap) -> dict[str, list[Match]]:
    sources = column_map.tables.get(table.name, {})
    claimed = {plain(header) for source in sources.values() for header in source.headers}
    unclaimed = {position: text for position, text in row.items() if plain(text) not in claimed}
    matches = {}
    for column in table.columns:
        if source := sources.get(column.name):
            matches[column.name] = find_matches(column, row, source)
        elif not column_map.only_listed:
            by_name = find_matches(column, unclaimed, Source((column.name,)))
            others = Source((column.label, *column.aliases))
            matches[column.name] = by_name or find_matches(column, unclaimed, others)
    return {name: found for name, found in matches.items() if found}


def find_matches(column: Column, row: Headers, source: Source) -> list[Match]:
    kind = column.kind
    units = (kind.unit, *kind.other_units) if isinstance(kind, Number) else ()
    spellings = _spellings(source.headers, units)
    matches = []
    for position, header in row.items():
        bracketed = UNIT_IN_BRACKETS.fullmatch(header)
        if bracketed and plain(bracketed[1]) in spellings:
            unit = bracketed[2]
        elif plain(header) in spellings:
            unit = bracketed[2] if bracketed else spellings[plain(header)]
        else:
            continue
        matches.append(Match(column, position, header, source, source.unit or unit))
    exact = [match for match in matches if match.header in source.headers]
    return exact if len(exact) == 1 and column.name not in source.headers else matches


@cache
def _spellings(headers: tuple[str, ...], units: tuple[str, ...]) -> dict[str, str | None]:
    """Each accepted header, with the unit that it names."""
    with_unit = {plain(header + unit): unit for header in headers for unit in units}
    return {**with_unit, **dict.fromkeys(map(plain, headers))}


def _require_columns(layout: Layout, *, alone: bool) -> None:
    table, matches = layout.table, layout.matches
    sources = layout.column_map.tables.get(table.name, {})
    can_be_numbered = table.one_row_per_patient and alone
    mapped = [
        f"'{source.headers[0]}' ({name})"
        for name, source in sources.items()
        if name not in matches and not source.optional
    ]
    required = [
        f"'{column.name}'"
        for column in table.columns
        if column.required and column.name not in matches
        if not (can_be_numbered or column.if_absent)
    ]
    # With no match at all, the first row may be a patient's rather than a header.
    seen = f" Its headers are: {', '.join(list(layout.headers.values())[:30])}." if matches else ""
    if missing := mapped or required:
        raise UserError(f"{layout.sheet} has no column {' or '.join(missing)}.{seen}")
    if table.needs_one_of and not matches.keys() & set(table.needs_one_of):
        raise UserError(
            f"{layout.sheet} does not look like a {table.name} table: it has none of the columns "
            f"{', '.join(table.needs_one_of[:15])}.{seen} A column map can rename them."
        )
