"""Chooses the map of an earlier load that suits a new sheet, and adapts it to that sheet."""

import hashlib
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from etl.mapping.column_map import Block, ColumnMap, ColumnSource, Precision
from etl.mapping.headers import Headers, endings, find_matches, likeliest_header, source_of
from etl.mapping.vocabulary import table_hinted, table_named, with_unit_column
from etl.reading.sheets import Sheet
from etl.reading.spelling import plain

SHARE_IF_NAMED_ALIKE, SHARE_OTHERWISE = 0.5, 0.7
"""The share of headers that two sheets must have in common to count as the same layout."""
DIGEST_LENGTH = 8


@dataclass(frozen=True)
class SavedLayout:
    """The map that a person gave or confirmed for a sheet. The sheet's name and headers are kept
    as digests, since a file can be named after a patient."""

    name: str
    headers: list[str]
    column_map: ColumnMap

    @classmethod
    def of(cls, sheet: Sheet, column_map: ColumnMap) -> "SavedLayout":
        # Digits in a name are usually a date, but a single digit may tell Sheet1 from Sheet2.
        title = f"{Path(sheet.file).stem} {sheet.name or ''}"
        name = _digest(re.sub(r"\d", "", title)) + _digest(re.sub(r"\d\d+", "", title))
        headers = sorted(set(map(_digest, likeliest_header(sheet)[1].values())))
        return cls(name, headers, column_map)


@dataclass(frozen=True)
class Memory:
    """The facts from a cohort's earlier loads that affect how its next files are read."""

    layouts: Sequence[SavedLayout] = ()
    """The saved layouts, the latest first."""
    older_map: ColumnMap | None = None
    """One map for all of the cohort's files, as an earlier release kept it."""
    ids: Sequence[str] = ()
    age_precisions: Mapping[tuple[str, str], Precision] = field(default_factory=dict)
    """Whether a whole age is a "year" of life or an exact "day", by table and column."""
    has_withdrawn: Callable[[str], bool] = field(default=lambda _: False, compare=False)

    @property
    def encoding(self) -> str | None:
        maps = (*(layout.column_map for layout in self.layouts), self.older_map)
        return next((each.encoding for each in maps if each and each.encoding), None)


@dataclass(frozen=True)
class LostMatch:
    """A remembered match whose header the sheet no longer has."""

    table: str
    column: str
    header: str


def most_similar_layout(
    layouts: Sequence[SavedLayout], sheet: Sheet, only: str | None = None
) -> SavedLayout | None:
    """The saved layout that is most like the sheet, or None if none is close enough.

    A list of visits and a list of relapses can have the same headers, so the sheet's name counts
    too. `only` is the table that the user says the sheet is.
    """
    own, named = SavedLayout.of(sheet, ColumnMap()), table_named(sheet)
    table = only or (named.name if named else table_hinted(sheet.title))
    candidates = []
    for layout in layouts:
        shared = set(own.headers).intersection(layout.headers)
        share = len(shared) / max(len(own.headers), len(layout.headers))
        feeds_it = any(block.table == table for block in layout.column_map.blocks)
        is_named_alike = layout.name[:DIGEST_LENGTH] == own.name[:DIGEST_LENGTH]
        if feeds_it or (is_named_alike and not only):
            fits = share >= SHARE_IF_NAMED_ALIKE
        else:
            fits = share >= SHARE_OTHERWISE and not table
        if fits:
            candidates.append(((is_named_alike, share, layout.name == own.name), layout))
    return max(candidates, key=lambda each: each[0])[1] if candidates else None


def carried_over(
    layout: SavedLayout, row: Headers, fresh: Sequence[Block]
) -> tuple[list[Block], list[LostMatch]]:
    """The layout's blocks adapted to this header row, and the matches that were lost.

    `fresh` has the blocks that the row suggests by itself. Only their matches for new headers are
    used, so that a column which was left out earlier stays out.
    """
    blocks, lost = [], []
    for block in layout.column_map.blocks:
        found = {name: _source_in_row(block, name, row, layout.headers) for name in block.sources}
        gone = (name for name, source in found.items() if not source)
        lost += [LostMatch(block.table, name, block.sources[name].headers[0]) for name in gone]
        blocks.append(replace(block, file=()).with_sources(found))
    taken = {source.headers for block in blocks for source in block.sources.values()}
    for block in fresh:
        new = {
            name: source
            for name, source in block.sources.items()
            if source.headers and not source.is_wide and source.headers not in taken
            if _digest(source.headers[0]) not in layout.headers
        }
        own = [n for n, each in enumerate(blocks) if each.table == block.table]
        if len(own) == 1 and not block.reshapes:
            blocks[own[0]] = blocks[own[0]].with_sources(new | dict(blocks[own[0]].sources))
        elif new.keys() - {"patient_id", "date"} and (block.reshapes or not own):
            blocks.append(block)
    lost = [
        e for e in lost if not any(b.table == e.table and e.column in b.sources for b in blocks)
    ]
    return blocks, lost


def _digest(text: str) -> str:
    return hashlib.sha256(plain(text).encode()).hexdigest()[:DIGEST_LENGTH]


def _source_in_row(
    block: Block, name: str, row: Headers, known_headers: list[str]
) -> ColumnSource | None:
    """The block's source with its header as this row spells it, or None if the row lacks it."""
    # Day and month were swapped in one file only. Swapping a later, correct file would spoil it.
    source = replace(block.sources[name], swapped=None)
    if not source.headers or source.is_wide:
        return source if not source.headers or endings(source.headers, row.values()) else None
    column, unitless = block.declared.column(name), replace(source, unit=None, unit_from=None)
    matches = find_matches(column, row, unitless)
    if (found := source_of(matches, row)) is None:
        return None
    # A unit that this sheet states, in a header or in a column, overrules the remembered unit.
    found = with_unit_column(found, column, row)
    is_in_a_new_header = matches[0].unit and matches[0].header not in source.headers
    is_in_a_new_column = found.unit_from and _digest(found.unit_from) not in known_headers
    if is_in_a_new_header or is_in_a_new_column:
        return found
    has_units = source.unit_from and plain(source.unit_from) in map(plain, row.values())
    return replace(found, unit=source.unit, unit_from=source.unit_from if has_units else None)
