"""Which tables a sheet feeds, and by which blocks of which map."""

import re
from collections import defaultdict
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from etl.mapping.column_map import Block, ColumnMap, Source
from etl.mapping.headers import endings, likeliest_header, opening_rows
from etl.mapping.map_files import built_in_maps
from etl.mapping.shapes import blocks_for_tests, is_plainly_wide, wide_block
from etl.reading.sheets import Sheet
from etl.reading.spelling import plain
from warehouse.errors import InputError, Setting
from warehouse.schema.inputs import InputTable
from warehouse.tables import input_table, input_tables

RECOGNISED_SHARE = 0.75
"""A built-in block that names no file applies to a sheet that has this share of its headers."""


def with_built_in_map(sheet: Sheet, table: str | None, given: ColumnMap) -> ColumnMap:
    """The given settings, with the blocks of the built-in map that knows this sheet, if any."""
    rows = [set(map(plain, row.values())) for row in opening_rows(sheet).values()]
    for built_in in built_in_maps().values():
        blocks = (b for b in built_in.blocks if table is None or input_table(table).name == b.table)
        named = [block for block in blocks if not block.file or _is_for(block, sheet)]
        if any(_recognises(block, row) for block in named for row in rows):
            return replace(
                given,
                name=built_in.name,
                blocks=built_in.blocks,
                date_order=given.date_order or built_in.date_order,
                only_listed=True,
            )
    return given


def blocks_fed(sheet: Sheet, table: str | None, column_map: ColumnMap) -> list[Block]:
    candidates = [b for b in column_map.blocks if not b.file or _is_for(b, sheet)]
    named = input_table(table) if table else table_named(sheet)
    if table and named:
        candidates = [block for block in candidates if block.table == named.name]
    if fed := _fitting_blocks(sheet, candidates, named):
        return fed
    # No block fits. Those that are returned all the same will name the header that is absent.
    if named:
        own = [block for block in candidates if block.table == named.name]
        return own or _unmapped_blocks(sheet, named)
    if candidates:
        return candidates
    if sheet.redcap:
        raise InputError(
            "It is a REDCap export, whose forms have yet to be matched to tables.",
            "Give a column map. The Import page suggests one.",
            setting=Setting.TABLE,
            choices=tuple(input_tables()),
        )
    raise InputError(
        "Its name does not say which table it is.",
        f"Give --table or a column map, or name it after one of: {', '.join(input_tables())}.",
        setting=Setting.TABLE,
        choices=tuple(input_tables()),
    )


def table_named(sheet: Sheet) -> InputTable | None:
    for name in (sheet.name or "", Path(sheet.file).stem):
        words = set(re.findall("[a-z]+", name.lower()))
        named = [table for key, table in input_tables().items() if key in words]
        if len(named) == 1:
            return named[0]
    return None


def _is_for(block: Block, sheet: Sheet) -> bool:
    names = (sheet.file, Path(sheet.file).stem, sheet.name or sheet.file)
    return any(fnmatchcase(n.casefold(), each.casefold()) for n in names for each in block.file)


def _recognises(block: Block, row: set[str]) -> bool:
    def is_present(source: Source) -> bool:
        return not row.isdisjoint(map(plain, source.headers))

    if block.file:
        return is_present(block.sources["patient_id"])
    distinct = {frozenset(map(plain, s.headers)): s for s in block.sources.values()}.values()
    return sum(map(is_present, distinct)) >= RECOGNISED_SHARE * len(distinct)


def _fitting_blocks(sheet: Sheet, blocks: list[Block], named: InputTable | None) -> list[Block]:
    """Those that name the sheet, and those whose headers it has.

    A list of visits also has all that a list of relapses needs, an id and a date. So a table is
    fed only if it uses some header of its own, or the sheet is named after it.
    """
    present = {header for row in opening_rows(sheet).values() for header in row.values()}
    fitting, used = [], defaultdict[str, set[str]](set)
    for block in blocks:
        sources = [s for s in block.sources.values() if s.headers]
        found = [(s, _headers_found(s, present)) for s in (*sources, *map(_asked, block.where))]
        fits = all(headers or source.optional for source, headers in found)
        if block.file or (fits and (found or input_table(block.table) is named)):
            fitting.append(block)
            used[block.table] |= {header for _, headers in found for header in headers}

    def is_evident(block: Block) -> bool:
        if block.file or block.reshapes or input_table(block.table) is named:
            return True
        others = (headers for table, headers in used.items() if table != block.table)
        return not any(used[block.table] <= headers for headers in others)

    fed = list(filter(is_evident, fitting))
    if fitting and not fed:
        raise InputError(
            f"It could be {' or '.join(used)}.",
            "Give --table, or name it after one.",
            setting=Setting.TABLE,
            choices=tuple(used),
        )
    if named and named.name not in used:
        # Its name says otherwise, so it takes more than an id and a date to feed another table.
        return [
            block for block in fed if block.file or block.reshapes or len(used[block.table]) > 2
        ]
    return fed


def _asked(header: str) -> Source:
    return Source((header,))


def _headers_found(source: Source, present: set[str]) -> set[str]:
    if source.is_wide:
        return set(endings(source.headers, present).values())
    found = set(map(plain, present)).intersection(map(plain, source.headers))
    return {f"{header} {source.position or 1}" for header in found}


def _unmapped_blocks(sheet: Sheet, table: InputTable) -> list[Block]:
    """Without a map, headers speak for themselves: `EDSS_2` beside `Date_2` is a second visit."""
    _, row = likeliest_header(sheet)
    if table.name == "assessments" and (tests := blocks_for_tests(row)):
        return tests
    wide = wide_block(row, table)
    if wide and not is_plainly_wide(wide, row):
        name, source = next((n, s) for n, s in wide.sources.items() if n in table.date_names)
        patterns = " and ".join(f'{n} = "{s.headers[0]}"' for n, s in wide.sources.items())
        raise InputError(
            f"It has several dates, so a line may hold several rows of {table.name}.",
            f"In a column map, {patterns} reads them all; or name just one.",
            table=table.name,
            column=name,
            setting=Setting.HEADER,
            choices=source.headers,
        )
    return [wide or Block(table.name)]
