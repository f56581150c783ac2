"""Sheets that are not one row a record: wide ones, long ones, and those with a column a test."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

import polars as pl

from etl.mapping.column_map import ENDING, Block, Source
from etl.mapping.headers import (
    NUMBERED,
    UNIT_IN_BRACKETS,
    Headers,
    endings,
    likeliest_header,
    names_of,
)
from etl.reading.sheets import Sheet
from etl.reading.spelling import plain
from warehouse.schema.inputs import Column, Date, InputTable
from warehouse.tables.assessments import SCALES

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
    """For the items that are known. Each still needs its patient_id and date."""


def wide_block(
    row: Headers, table: InputTable, names: Callable[[Column], tuple[str, ...]] = names_of
) -> Block | None:
    """The block that reads `Date`, `EDSS`, `Date_2`, `EDSS_2`, if the table's date repeats so."""
    dates = [name for name in table.key if isinstance(table.column(name).kind, Date)]
    if not dates or not _best_pattern(names(table.column(dates[0])), row)[1]:
        return None
    numbered = {
        c.name: _best_pattern(names(c), row) for c in table.columns if c.name != "patient_id"
    }
    date_endings = numbered[dates[0]][1]
    sources = {
        name: Source((pattern,)) for name, (pattern, own) in numbered.items() if own & date_endings
    }
    return Block(table.name, sources) if sources else None


def unrolled(block: Block, row: Headers) -> list[Block]:
    """A wide block as an ordinary one for each ending. Any other block stays as it is."""
    wide = {name: source for name, source in block.sources.items() if source.is_wide}
    found = {name: endings(s.headers, row.values()) for name, s in wide.items() if s.headers}
    counts = Counter(ending for each in found.values() for ending in each)
    # "Date of birth" fits `Date{n}`, but no other column ends so.
    kept = [
        e
        for e, n in counts.items()
        if n > 1 or NUMBERED.fullmatch(e) or (not e and len(found) == 1)
    ]

    def at(ending: str, name: str, source: Source) -> Source:
        if source.value is not None:
            return replace(source, value=source.value.replace(ENDING, ending))
        header = found[name].get(ending, source.headers[0].replace(ENDING, ending))
        return replace(source, headers=(header,), optional=source.optional or bool(found[name]))

    return [
        replace(block, sources={**block.sources, **{n: at(ending, n, s) for n, s in wide.items()}})
        for ending in kept
    ] or [block]


def blocks_for_tests(row: Headers) -> list[Block]:
    """One for each column that is headed with a known test. Each still needs an id and a date."""
    blocks = []
    for header in row.values():
        bracketed = UNIT_IN_BRACKETS.fullmatch(header)
        if test := _test_named(plain(bracketed[1] if bracketed else header).removesuffix("score")):
            unit = {"unit": Source(value=bracketed[2])} if bracketed else {}
            sources = {"test": Source(value=test), "score": Source((header,)), **unit}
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
        blocks = [block for item in items if (block := _item_block(header, item, values[0]))]
        if len(items) > 1 and (blocks or plain(header).endswith("cd")):
            return LongShape(header, items, values[0], blocks)
    return None


def _item_block(header: str, item: str, value_header: str) -> Block | None:
    name = re.sub(r"(01)+$", "", item)  # CDISC numbers an instrument's items from 0101.
    value, where = Source((value_header,)), {header: (item,)}
    if plain(name) == "edss":
        return Block("visits", {"edss": value}, where=where)
    if test := _test_named(name):
        return Block("assessments", {"test": Source(value=test), "score": value}, where=where)
    return None


def _test_named(text: str) -> str | None:
    names = {
        plain(name): test for test, s in SCALES.items() for name in (test, s.label, *s.spellings)
    }
    return names.get(plain(text))


def _best_pattern(names: tuple[str, ...], row: Headers) -> tuple[str, set[str]]:
    """The pattern of a column's names that the most numbered headers fit, and their endings."""
    patterns = [form for name in names for form in (name + ENDING, ENDING + name)]
    headers = [header for header in row.values() if re.search(r"\d", header)]
    found = {p: set(filter(NUMBERED.fullmatch, endings([p], headers))) for p in patterns}
    return max(found.items(), key=lambda each: len(each[1]))
