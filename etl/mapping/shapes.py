"""Recognises wide sheets, long sheets, and sheets that have a column for each test."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import polars as pl

from etl.mapping.column_map import ENDING, Block, ColumnSource
from etl.mapping.headers import (
    OCCASION,
    UNIT_IN_BRACKETS,
    Headers,
    endings,
    likeliest_header,
    source_at,
)
from etl.mapping.vocabulary import is_unit_of, unit_column
from etl.reading.sheets import Sheet
from etl.reading.spelling import plain
from warehouse.schema.inputs import Column, Date, InputTable
from warehouse.tables.assessments import SCALES, split_test_and_unit

ITEM_HEADER = re.compile(r"\w*testcd|paramcd|test|testname|item|variable|parameter|measure|name")
VALUE_HEADERS = (r"\w\wstresn|aval|score|value|result", r"\w\worres")
MOST_ITEMS = 200


@dataclass(frozen=True)
class LongShape:
    """A sheet in which one column says what each row's value is."""

    header: str
    items: list[str]
    value_header: str
    blocks: list[Block]
    """A block for each known item. Each still needs its patient_id and date."""


def wide_block(
    row: Headers, table: InputTable, names: Callable[[Column], tuple[str, ...]]
) -> Block | None:
    """The block that reads `Date`, `EDSS`, `Date_2`, `EDSS_2`, if the table's date repeats so."""
    dates = [name for name in table.key if isinstance(table.column(name).kind, Date)]
    patterns_of_dates = _patterns(names(table.column(dates[0])), row) if dates else {}
    of_dates = set[str]().union(*patterns_of_dates.values()) - {"precision"}
    if of_dates <= {""}:
        return None
    found = {c.name: _patterns(names(c), row) for c in table.columns if c.name != "patient_id"}
    counts = Counter(ending for each in found.values() for ending in set().union(*each.values()))
    repeats = {
        ending
        for ending in of_dates - {""}
        if _is_numbered(ending) or (counts[ending] > 1 and len(of_dates) > 1)
    }
    repeated = [name for name in found if any(own & repeats for own in found[name].values())]
    if "" in of_dates and len(repeated) > 1:
        # A finding without an ending is then the first record's, and not every record's.
        repeated += [c.name for c in table.columns if not c.required and c.name != "site"]
    patterns = {
        name: tuple(p for p, own in found[name].items() if own & {"", *repeats})
        for name in repeated
    }
    sources = {name: ColumnSource(own) for name, own in patterns.items() if own}
    return Block(table.name, sources) if sources else None


def is_plainly_wide(block: Block, row: Headers) -> bool:
    """Whether a wide block can be used without asking: several columns repeat, and their endings
    name occasions.

    `Date_2` alone may be another kind of date, and `Date_raw` with `EDSS_raw` is not another visit.
    """
    kept = _endings_read(_wide_headers(block, row))
    wide = [source for source in block.sources.values() if source.is_wide]
    return len(wide) > 1 and all(OCCASION.fullmatch(e) for e in kept if e)


def unrolled(block: Block, row: Headers) -> list[Block]:
    """Split a wide block into an ordinary block for each ending. Other blocks stay as they are."""
    wide = {name: source for name, source in block.sources.items() if source.is_wide}
    found = _wide_headers(block, row)

    def at(ending: str, name: str, source: ColumnSource) -> ColumnSource:
        if source.value is not None:
            return replace(source, value=source.value.replace(ENDING, ending))
        header = found[name].get(ending, source.headers[0].replace(ENDING, ending))
        may_lack = bool(found[name]) and not block.declared.column(name).required
        return replace(source, headers=(header,), optional=source.optional or may_lack)

    return [
        replace(block, sources={**block.sources, **{n: at(ending, n, s) for n, s in wide.items()}})
        for ending in _endings_read(found)
    ] or [block]


def without_unread_headers(block: Block, row: Headers) -> Headers:
    """The row without the headers, such as `Date of birth`, that fit a wide pattern but are not
    read."""
    found = _wide_headers(block, row)
    read = _endings_read(found)
    passed = {h for each in found.values() for ending, h in each.items() if ending not in read}
    return {position: header for position, header in row.items() if header not in passed}


def blocks_for_tests(row: Headers) -> list[Block]:
    """A block for each column that is headed with a known test. Each still needs an id and a
    date."""
    blocks = []
    for position, header in row.items():
        if bracketed := UNIT_IN_BRACKETS.fullmatch(header):
            name, unit = bracketed.groups()
        else:
            name, unit = split_test_and_unit(header) or (header, None)
        test = _test_named(plain(name).removesuffix("score"))
        if test and "%" not in header:
            sources = {"test": ColumnSource(value=test), "score": ColumnSource((header,))}
            if unit is not None:
                sources["unit"] = ColumnSource(value=unit)
            elif SCALES[test].other_units and (units := unit_column(row, position)):
                sources["unit"] = source_at(row, units)
            blocks.append(Block("assessments", sources))
    return blocks


def long_shape(sheet: Sheet) -> LongShape | None:
    line, row = likeliest_header(sheet)
    body = sheet.cells.filter(pl.col("line") > line)
    values = [h for form in VALUE_HEADERS for h in row.values() if re.fullmatch(form, plain(h))]
    for position, header in row.items():
        if not values or not ITEM_HEADER.fullmatch(plain(header)):
            continue
        items = body[position].drop_nulls().unique(maintain_order=True).head(MOST_ITEMS).to_list()
        units = [h for h in row.values() if is_unit_of(h, values[0])]
        blocks = [b for item in items if (b := _item_block(header, item, values[0], units))]
        if len(items) > 1 and (blocks or plain(header).endswith("cd")):
            return LongShape(header, items, values[0], blocks)
    return None


def _item_block(header: str, item: str, value_header: str, units: list[str]) -> Block | None:
    name = re.sub(r"(01)+$", "", item)  # CDISC numbers an instrument's items from 0101.
    value, where = ColumnSource((value_header,)), {header: (item,)}
    if plain(name) == "edss":
        return Block("visits", {"edss": value}, where=where)
    name, unit = split_test_and_unit(name) or (name, None)
    if (test := _test_named(name)) and "%" not in name:
        sources = {"test": ColumnSource(value=test), "score": value}
        if unit:
            sources["unit"] = ColumnSource(value=unit)
        elif units and SCALES[test].other_units:
            sources["unit"] = ColumnSource((units[0],))
        return Block("assessments", sources, where=where)
    return None


def _test_named(text: str) -> str | None:
    return _tests_by_name().get(plain(text))


@cache
def _tests_by_name() -> dict[str, str]:
    return {
        plain(name): test for test, s in SCALES.items() for name in (test, s.label, *s.spellings)
    }


def _patterns(names: tuple[str, ...], row: Headers) -> dict[str, set[str]]:
    """The patterns of a column's names that fit some header, with their endings.

    The longest name is tried first, so that `Visit date 2` is not read as `Visit` with the ending
    `date2`.
    """
    left, found = dict.fromkeys(row.values()), {}
    every_header = " ".join(map(plain, left))
    present = (name for name in names if plain(name) in every_header)
    for name in sorted(present, key=lambda name: -len(plain(name))):
        for pattern in (name + ENDING, ENDING + name):
            if own := endings([pattern], left):
                found[pattern] = set(own)
                left = {header: None for header in left if header not in own.values()}
    return found


def _is_numbered(ending: str) -> bool:
    """Whether an ending is an occasion with a number. A lone `Date_2` may be a second visit, but a
    lone `Baseline date` is not."""
    return bool(OCCASION.fullmatch(ending)) and not ending.isalpha()


def _wide_headers(block: Block, row: Headers) -> dict[str, dict[str, str]]:
    """The headers of each repeated column, by their endings."""
    wide = ((name, s) for name, s in block.sources.items() if s.is_wide and s.headers)
    return {name: endings(source.headers, row.values()) for name, source in wide}


def _endings_read(found: dict[str, dict[str, str]]) -> list[str]:
    """The endings that give records: those that several columns share, or that name an occasion.
    `Date of birth` fits `Date{n}`, but is neither."""
    counts = Counter(ending for each in found.values() for ending in each)
    return [
        ending
        for ending, columns in counts.items()
        if columns > 1 or OCCASION.fullmatch(ending) or (not ending and len(found) == 1)
    ]
