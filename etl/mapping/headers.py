"""The rows that may be a sheet's header, and which of their cells name a column."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import pairwise

from etl.mapping.column_map import ENDING, ColumnSource
from etl.reading.grids import HEADER_SEARCH_ROWS
from etl.reading.sheets import Sheet
from etl.reading.spelling import plain
from warehouse.schema.inputs import Column, Number
from warehouse.tables import input_tables

UNIT_IN_BRACKETS = re.compile(r"(.+?)\s*[(\[\uff08]([^()\[\]]*)[)\]\uff09]")
OCCASION = re.compile(r"[a-z]{0,5}\d.*|(bl|base(line)?|screening|fu|followup|pre|post)\d*")
"""A header's ending that names an occasion, such as `2`, `v2` or `fu`, after `plain`."""

Headers = dict[str, str]
"""The filled cells of a row, by their column in `Sheet.cells`."""


@dataclass(frozen=True)
class Match:
    """A column of an input table, and the place in a sheet that it is read from."""

    column: Column
    position: str | None
    """The column's position in the sheet, or None for a constant."""
    header: str
    source: ColumnSource
    unit: str | None
    unit_position: str | None = None
    """The column that gives each row's unit."""

    @property
    def holds_numbers(self) -> bool:
        return isinstance(self.column.kind, Number) or self.source.counted_as is not None


def opening_rows(sheet: Sheet) -> dict[int, Headers]:
    """The sheet's first rows by line. The lower row of a two-row header is completed from the
    upper."""
    rows = _as_written(sheet)
    return rows | _two_row_headers(rows)


def likeliest_header(sheet: Sheet) -> tuple[int, Headers]:
    """The line and cells of the first row near the top that is about as full as any."""
    rows = _as_written(sheet)
    fullest = max(map(len, rows.values()))
    line = next(line for line, row in rows.items() if len(row) > 0.75 * fullest)
    joined = _two_row_headers(rows)
    return next(((n, joined[n]) for n in (line, line + 1) if n in joined), (line, rows[line]))


def names_of(column: Column) -> tuple[str, ...]:
    return (column.name, column.label, *column.aliases)


def find_matches(column: Column, row: Headers, source: ColumnSource) -> list[Match]:
    if source.value is not None:
        return [Match(column, None, source.value, source, source.unit)]
    kind = column.kind
    units = (kind.unit, *kind.other_units) if isinstance(kind, Number) else ()
    spellings = _spellings(source.headers, units)
    matches = []
    for position, header in row.items():
        bracketed = UNIT_IN_BRACKETS.fullmatch(header) if not header[-1].isalnum() else None
        if bracketed and plain(bracketed[1]) in spellings:
            unit = bracketed[2]
        elif plain(header) in spellings:
            unit = bracketed[2] if bracketed else spellings[plain(header)]
        else:
            continue
        matches.append(Match(column, position, header, source, source.unit or unit))
    if source.position:
        return matches[source.position - 1 : source.position]
    exact = [match for match in matches if match.header in source.headers]
    return exact if len(exact) == 1 and column.name not in source.headers else matches


def source_at(row: Headers, position: str, settings: ColumnSource | None = None) -> ColumnSource:
    """A source that picks the column at this position, even if other columns have its header."""
    same_header = [p for p, header in row.items() if plain(header) == plain(row[position])]
    number = same_header.index(position) + 1 if same_header[1:] else None
    return replace(
        settings or ColumnSource(), headers=(row[position],), position=number, optional=False
    )


def source_of(matches: list[Match], row: Headers) -> ColumnSource | None:
    """A source that finds these matches again by their exact headers, or None if there are none."""
    if not matches:
        return None
    first = matches[0]
    if matches[1:]:
        return replace(first.source, headers=tuple(dict.fromkeys(m.header for m in matches)))
    # A unit in brackets is read from the header again, but one that is run into it is not.
    unit = first.source.unit if UNIT_IN_BRACKETS.fullmatch(first.header) else first.unit
    return source_at(row, str(first.position), replace(first.source, unit=unit))


def endings(patterns: Iterable[str], headers: Iterable[str]) -> dict[str, str]:
    """The headers that fit any of the patterns, keyed by the text that `{n}` stands for.

    >>> endings(["EDSS{n}"], ["Date", "EDSS", "EDSS_2", "edss (v3)"])
    {'': 'EDSS', '2': 'EDSS_2', 'v3': 'edss (v3)'}
    """
    around = [tuple(map(plain, p.split(ENDING, 1))) for p in patterns if ENDING in p]
    found = {}
    for header in headers:
        text = plain(_without_unit(header))
        for before, after in around:
            if text.startswith(before) and text[len(before) :].endswith(after):
                found[text[len(before) : len(text) - len(after)]] = header
                break
    return found


@lru_cache(maxsize=50_000)
def _without_unit(header: str) -> str:
    bracketed = UNIT_IN_BRACKETS.fullmatch(header)
    return bracketed[1] if bracketed and not OCCASION.fullmatch(plain(bracketed[2])) else header


def _as_written(sheet: Sheet) -> dict[int, Headers]:
    return {
        row.pop("line"): {position: cell for position, cell in row.items() if cell}
        for row in sheet.cells.head(HEADER_SEARCH_ROWS).to_dicts()
    }


def _two_row_headers(rows: dict[int, Headers]) -> dict[int, Headers]:
    joined = {}
    for (line, upper), (next_line, lower) in pairwise(rows.items()):
        is_words = not any(cell[0].isdigit() for cell in lower.values())
        if next_line == line + 1 and is_words and (grouped := _grouped(upper, lower)):
            both = upper | lower | grouped
            joined[next_line] = {position: both[position] for position in sorted(both, key=int)}
    return joined


def _grouped(upper: Headers, lower: Headers) -> Headers:
    """The lower labels joined to the heading that spans them, as "CSF" and "IgG" give "CSF IgG". A
    label is joined only if it is repeated, or if the result is a known name."""
    starts = sorted(map(int, upper))
    spanning = [s for s in starts if str(s + 1) in lower and str(s + 1) not in upper]
    if not spanning:
        return {}
    repeats = Counter(plain(_without_unit(label)) for label in lower.values())
    grouped = {}
    for position, label in lower.items():
        start = max((s for s in starts if s <= int(position)), default=None)
        joined = f"{upper.get(str(start))} {label}"
        is_ambiguous = repeats[plain(_without_unit(label))] > 1 and len(upper) > 1
        if (is_ambiguous and start in spanning) or plain(_without_unit(joined)) in _known_names():
            grouped[position] = joined
    return grouped


@cache
def _known_names() -> frozenset[str]:
    columns = (column for table in input_tables().values() for column in table.columns)
    return frozenset(plain(name) for column in columns for name in names_of(column))


@cache
def _spellings(headers: tuple[str, ...], units: tuple[str, ...]) -> dict[str, str | None]:
    """Each accepted header, with the unit that it names."""
    with_unit = {plain(header + unit): unit for header in headers for unit in units}
    return {**with_unit, **dict.fromkeys(map(plain, headers))}
