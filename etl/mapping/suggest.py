"""Suggests the whole map of each sheet. The command, the Import page and the calculators all load
what this module suggests, and the loader matches no header by itself."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from etl.mapping.answers import has_only_answers, with_answer
from etl.mapping.applicable_blocks import built_in_map_for, fitting_blocks, is_for
from etl.mapping.column_map import Block, ColumnMap, ColumnSource
from etl.mapping.from_headers import SHARED, blocks_from_headers, redcap_sources, table_of
from etl.mapping.headers import (
    Headers,
    endings,
    find_matches,
    likeliest_header,
    names_of,
    opening_rows,
    source_of,
)
from etl.mapping.layout import layouts_for
from etl.mapping.map_files import built_in_maps
from etl.mapping.remembered import LostMatch, Memory, carried_over, most_similar_layout
from etl.mapping.shapes import is_plainly_wide
from etl.mapping.vocabulary import known_columns, translated_codes, with_unit_column
from etl.reading.sheets import Sheet
from etl.reading.spelling import plain
from warehouse.errors import InputError, Setting, located
from warehouse.tables import input_table, input_tables
from warehouse.tables.common import PATIENT_ID

GIVEN, REMEMBERED, HEADERS = "given", "remembered", "headers"


@dataclass(frozen=True)
class Suggestion:
    sheet: Sheet
    column_map: ColumnMap
    """The map of every column that is read. A sheet whose map has no blocks is not loaded."""
    basis: str = HEADERS
    """`GIVEN`, `REMEMBERED`, `HEADERS`, or the name of a built-in map."""
    is_stated: bool = False
    """Whether a person gave or confirmed any of the map, so that it is worth remembering."""
    lost: list[LostMatch] = field(default_factory=list)
    expected_tables: tuple[str, ...] = ()
    """The tables that the given map means to feed from some sheet."""
    question: InputError | None = None
    """What a person must answer or confirm before the sheet can be loaded."""
    is_skipped: bool = False
    """Whether the sheet is something else, such as a codebook, and the others load without it."""


def suggest_maps(
    sheets: Sequence[Sheet],
    table: str | None = None,
    given: ColumnMap | None = None,
    memory: Memory | None = None,
) -> list[Suggestion]:
    """Suggest a map for each sheet, from the first of these that applies: the `given` map, the
    cohort's earlier maps, a built-in map, and the sheet's own name and headers."""
    given, memory = given or ColumnMap(), memory or Memory()
    if has_only_answers(given):
        usual = suggest_maps(sheets, table, replace(given, blocks=()), memory)
        if amended := _amended(usual, given):
            return amended
    only = input_table(table).name if table else None
    named = {sheet: table_of(sheet) for sheet in sheets}
    unnamed = input_tables().keys() - named.values()
    maps = [built_in_maps()[name] for sheet in sheets if (name := built_in_map_for(sheet, only))]
    goes_by_name = any(block.file for each in maps for block in each.blocks)

    suggestions = []
    for sheet in sheets:
        own = only or named[sheet]
        # A table that has a sheet of its own takes no stray columns from the other sheets.
        tables = {own, *(() if only or given.blocks or goes_by_name else unnamed)}
        try:
            with located(str(sheet)):
                suggestion = _suggest(sheet, own, set(filter(None, tables)), only, given, memory)
            suggestions.append(_checked(suggestion))
        except InputError as error:
            suggestions.append(Suggestion(sheet, replace(given, blocks=()), question=error))
    return [_skipped_if_harmless(each, suggestions) for each in suggestions]


def _amended(usual: list[Suggestion], given: ColumnMap) -> list[Suggestion] | None:
    """The suggestions amended by the given answers, or None if an answer cannot be applied to
    them."""
    amended, unused = [], list(given.blocks)
    for each in usual:
        blocks, (_, row) = list(each.column_map.blocks), likeliest_header(each.sheet)
        fed = {block.table for block in blocks}
        own = [b for b in given.blocks if b.table in fed and is_for(b, each.sheet)]
        for answer in own:
            if (changed := with_answer(blocks, answer, row)) is None:
                return None
            blocks = changed
        unused = [answer for answer in unused if answer not in own]
        read = (
            _with_units_and_codes(each.sheet, b)
            for b in blocks
            if b.sources.keys() - {"patient_id"}
        )
        column_map = replace(each.column_map, blocks=tuple(read))
        named = {(answer.table, name) for answer in own for name in answer.sources}
        lost = [gone for gone in each.lost if (gone.table, gone.column) not in named]
        stated = replace(each, column_map=column_map, is_stated=True, lost=lost, question=None)
        amended.append(_checked(stated) if own else each)
    return None if unused else [_skipped_if_harmless(each, amended) for each in amended]


def _checked(suggestion: Suggestion) -> Suggestion:
    try:
        with located(str(suggestion.sheet)):
            _require_clear(suggestion)
    except InputError as error:
        return replace(suggestion, question=error)
    return suggestion


def _suggest(
    sheet: Sheet,
    named: str | None,
    tables: set[str],
    only: str | None,
    given: ColumnMap,
    memory: Memory,
) -> Suggestion:
    basis, lost = HEADERS, list[LostMatch]()
    if given.blocks:
        basis, start = GIVEN, given
    elif name := built_in_map_for(sheet, only):
        basis, start = name, _with_settings(built_in_maps()[name], given)
    else:
        start = given
    blocks = _from_map(sheet, start, named, only) or (
        [] if start.only_listed else blocks_from_headers(sheet, named, tables)
    )
    if not given.blocks:
        if layout := most_similar_layout(memory.layouts, sheet, only):
            blocks, lost = carried_over(layout, likeliest_header(sheet)[1], blocks)
            basis, start = REMEMBERED, _with_settings(layout.column_map, given)
        elif memory.older_map and (
            older := _from_map(sheet, memory.older_map, named, only, strictly=True)
        ):
            basis, blocks, start = REMEMBERED, older, _with_settings(memory.older_map, given)
    blocks = [_with_units_and_codes(sheet, b) for b in blocks if only in (None, b.table)]
    if not blocks and named:
        blocks = [Block(named)]
    whole = replace(start, blocks=tuple(blocks), only_listed=True)
    expected = tuple(block.table for block in given.blocks if not block.file)
    is_stated = basis == REMEMBERED or given != ColumnMap()
    return Suggestion(sheet, whole, basis, is_stated, lost, expected)


def _with_settings(column_map: ColumnMap, given: ColumnMap) -> ColumnMap:
    """The map with the given map's top-level settings.

    The two lists of codes for missing are joined, as answers are on the Import page. A code is
    dropped if the given map lists it as real, and all are dropped if its own list is empty.
    """
    unset = vars(ColumnMap())
    stated = {name: value for name, value in vars(given).items() if value != unset[name]}
    if column_map.missing and given.missing != ():
        codes = dict.fromkeys((*column_map.missing, *(given.missing or ())))
        stated["missing"] = tuple(code for code in codes if code not in given.real) or None
    return replace(column_map, **stated)


def _from_map(
    sheet: Sheet,
    column_map: ColumnMap,
    named: str | None,
    only: str | None,
    *,
    strictly: bool = False,
) -> list[Block]:
    """The map's blocks that apply to the sheet, each with the exact headers that it reads.

    If no block fits, the blocks that were meant for the sheet are returned, so that the loader can
    name the missing header. With `strictly`, nothing is returned instead.
    """
    blocks = [b for b in column_map.blocks if is_for(b, sheet) and only in (None, b.table)]
    meant = [] if strictly else [block for block in blocks if named in (None, block.table)]
    blocks = fitting_blocks(sheet, blocks, named) or meant
    claimed = [s for block in blocks for name, s in block.sources.items()]
    shared = [
        s for block in blocks for name, s in block.sources.items() if name in (*SHARED, "site")
    ]

    def completed(block: Block, row: Headers) -> tuple[int, Block]:
        found = {
            name: source_of(find_matches(block.declared.column(name), row, source), row)
            for name, source in block.sources.items()
            if source.headers and not source.is_wide
        }
        absent = {name: None for name, s in found.items() if not s and block.sources[name].optional}
        known = {}
        if not column_map.only_listed:
            own = [*block.sources.values(), *(s for s in claimed if s not in shared)]
            free = {p: h for p, h in row.items() if not any(_reads(s, h) for s in own)}
            known = known_columns(input_table(block.table), free)
            known |= redcap_sources(sheet.redcap, block.table) if sheet.redcap else {}
        known = {name: source for name, source in known.items() if name not in block.sources}
        present = known | {name: source for name, source in found.items() if source}
        return len(present), block.with_sources({**absent, **present})

    rows = [likeliest_header(sheet)[1], *opening_rows(sheet).values()]
    return [max((completed(b, row) for row in rows), key=lambda each: each[0])[1] for b in blocks]


def _reads(source: ColumnSource, header: str) -> bool:
    return plain(header) in map(plain, source.headers) or bool(endings(source.headers, [header]))


def _with_units_and_codes(sheet: Sheet, block: Block) -> Block:
    """The block with the sheet's unit columns, and with codes for its words in other languages."""
    line, row = likeliest_header(sheet)
    body = sheet.cells.filter(pl.col("line") > line)
    sources = {}
    for name, source in block.sources.items():
        column = block.declared.column(name)
        for match in find_matches(column, row, source):
            if match.position and (words := translated_codes(body[match.position], column)):
                source = replace(source, codes=words | dict(source.codes))
        sources[name] = with_unit_column(source, column, row)
    return block.with_sources(sources)


def _require_clear(suggestion: Suggestion) -> None:
    sheet, column_map = suggestion.sheet, suggestion.column_map
    if not column_map.blocks:
        raise InputError(
            "Neither its name nor its headers say which table it is.",
            f"Give --table or a column map, or name it after one of: {', '.join(input_tables())}.",
            setting=Setting.TABLE,
            choices=tuple(input_tables()),
        )
    layouts_for(sheet, column_map)
    _, row = likeliest_header(sheet)
    for block in column_map.blocks if suggestion.basis == HEADERS else ():
        if block.is_wide and not is_plainly_wide(block, row):
            wide = {name: source for name, source in block.sources.items() if source.is_wide}
            date = next(name for name in wide if name in block.declared.date_names)
            patterns = " and ".join(f'{name} = "{s.headers[0]}"' for name, s in wide.items())
            raise InputError(
                f"It has several dates, so a line may hold several rows of {block.table}.",
                f"In a column map, {patterns} reads them all; or name just one.",
                table=block.table,
                column=date,
                setting=Setting.HEADER,
                choices=wide[date].headers,
            )


def _skipped_if_harmless(suggestion: Suggestion, suggestions: list[Suggestion]) -> Suggestion:
    """Mark an unreadable sheet as skipped if other sheets load and it is plainly not their data: a
    file that the map's file patterns leave out, or a sheet without ids in the same workbook."""
    sheet, question = suggestion.sheet, suggestion.question
    loading = [each for each in suggestions if not each.question and each is not suggestion]
    if question is None or not loading:
        return suggestion
    is_left_out = question.setting is Setting.TABLE and all(
        block.file for each in loading for block in each.column_map.blocks
    )
    ids = set(map(plain, names_of(PATIENT_ID)))
    is_an_aside = (
        ids.isdisjoint(map(plain, likeliest_header(sheet)[1].values()))
        and plain(sheet.name or "") != table_of(sheet)
        and any(each.sheet.sha256 == sheet.sha256 for each in loading)
    )
    if not (is_left_out or is_an_aside):
        return suggestion
    return replace(
        suggestion, column_map=replace(suggestion.column_map, blocks=()), is_skipped=True
    )
