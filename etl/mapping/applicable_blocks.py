"""Chooses the blocks of a given or built-in map that apply to a sheet."""

from collections import defaultdict
from fnmatch import fnmatchcase
from pathlib import Path

from etl.mapping.column_map import Block, ColumnSource
from etl.mapping.headers import endings, opening_rows
from etl.mapping.map_files import built_in_maps
from etl.reading.sheets import Sheet
from etl.reading.spelling import plain
from warehouse.errors import InputError, Setting

RECOGNISED_SHARE = 0.75
"""A built-in block that names no file applies to a sheet that has this share of its headers."""


def built_in_map_for(sheet: Sheet, table: str | None) -> str | None:
    """The name of the built-in map that recognises this sheet, if any."""
    rows = [set(map(plain, row.values())) for row in opening_rows(sheet).values()]
    for name, built_in in built_in_maps().items():
        blocks = (b for b in built_in.blocks if table in (None, b.table) and is_for(b, sheet))
        if any(_recognises(block, rows) for block in blocks):
            return name
    return None


def is_for(block: Block, sheet: Sheet) -> bool:
    """Whether the block names the sheet or its file, or names none."""
    names = (sheet.file, Path(sheet.file).stem, sheet.name or sheet.file, str(sheet))
    patterns = block.file or ("*",)
    return any(fnmatchcase(name.casefold(), each.casefold()) for name in names for each in patterns)


def _recognises(block: Block, rows: list[set[str]]) -> bool:
    """Whether any of the rows has enough of the block's headers."""
    sources = [block.sources["patient_id"]] if block.file else block.sources.values()
    wanted = {frozenset(map(plain, source.headers)) for source in sources}
    present = (sum(not row.isdisjoint(headers) for headers in wanted) for row in rows)
    return any(count >= RECOGNISED_SHARE * len(wanted) for count in present)


def fitting_blocks(sheet: Sheet, blocks: list[Block], named: str | None) -> list[Block]:
    """The blocks that name the sheet, and those whose headers it has.

    A list of visits also has all that a list of relapses needs, an id and a date. So a table is
    fed only if it uses some header of its own, or the sheet is named after it.
    """
    present = {header for row in opening_rows(sheet).values() for header in row.values()}
    fitting, used = [], defaultdict[str, set[str]](set)
    for block in blocks:
        sources = [s for s in block.sources.values() if s.headers]
        found = [
            (s, _headers_found(s, present)) for s in (*sources, *map(_source_for, block.where))
        ]
        fits = all(headers or source.optional for source, headers in found)
        if block.file or (fits and (found or block.table == named)):
            fitting.append(block)
            used[block.table] |= {header for _, headers in found for header in headers}

    def is_evident(block: Block) -> bool:
        if block.file or block.reshapes or block.table == named:
            return True
        others = (headers for table, headers in used.items() if table != block.table)
        return not any(used[block.table] <= headers for headers in others)

    fed = list(filter(is_evident, fitting))
    if fitting and not fed:
        raise InputError(
            f"It could be {' or '.join(used)}.",
            "Give --table, or name the file or sheet after its table.",
            setting=Setting.TABLE,
            choices=tuple(used),
        )
    if named and named not in used:
        # The sheet is named after another table, so an id and a date are not evidence enough.
        return [
            block for block in fed if block.file or block.reshapes or len(used[block.table]) > 2
        ]
    return fed


def _source_for(header: str) -> ColumnSource:
    return ColumnSource((header,))


def _headers_found(source: ColumnSource, present: set[str]) -> set[str]:
    if source.is_wide:
        return set(endings(source.headers, present).values())
    found = set(map(plain, present)).intersection(map(plain, source.headers))
    return {f"{header} {source.position or 1}" for header in found}
