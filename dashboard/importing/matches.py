"""The user's column matches for one uploaded sheet, which are kept apart from the widgets."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

import polars as pl

from etl.checking.non_records import is_footer
from etl.mapping.column_map import Block, ColumnMap, ColumnSource
from etl.mapping.headers import endings, likeliest_header, source_at
from etl.mapping.layout import Layout, layouts_for
from etl.mapping.map_files import built_in_maps
from etl.mapping.suggest import GIVEN, REMEMBERED, Suggestion
from etl.mapping.vocabulary import translated_codes, with_unit_column
from etl.reading.labels import labelled
from etl.reading.spelling import without_missing_marks
from etl.reading.values import read_values
from warehouse.errors import InputError
from warehouse.schema.inputs import Column
from warehouse.schema.kept import CATEGORY, PREFIX, kept_column
from warehouse.tables import input_table

LONGEST_LEGEND = 200
SHEET_AND_COLUMN_SETTINGS = ("date_order", "origin", "time_zone", "decimal")
FORMATS = {
    "msbase": "an MSBase extract",
    "swedish": "a file of the Swedish MS registry",
    "sdtm": "a trial's SDTM file",
}


@dataclass(frozen=True)
class Target:
    """A table's column that a file's column can be loaded as. The patient's id has no `table`."""

    table: str | None
    name: str

    @property
    def is_kept(self) -> bool:
        return self.name.startswith(PREFIX)

    @property
    def column(self) -> Column:
        if self.is_kept:
            return kept_column(self.name.removeprefix(PREFIX), CATEGORY)
        return input_table(self.table or "patients").column(self.name)

    def __str__(self) -> str:
        if self.is_kept:
            return f"Keep as a filter: {self.column.label}"
        return f"{self.table}: {self.column.label}" if self.table else "Patient id"


PATIENT_ID = Target(None, "patient_id")


class Matches:
    def __init__(self, suggestion: Suggestion, encoding: str | None) -> None:
        self.sheet, self.lost, self.is_edited = suggestion.sheet, suggestion.lost, False
        line, self.headers = likeliest_header(self.sheet)
        self._under_header = self.records = self.sheet.cells.filter(pl.col("line") > line)
        self.lines = self.records.height
        start = suggestion.column_map
        self.is_remembered = suggestion.basis == REMEMBERED
        self.recognised_as = (
            None if self.is_remembered or not start.blocks else _format_of(suggestion)
        )
        self.settings = replace(start, blocks=(), encoding=encoding, only_listed=True)
        ids = (block.sources.get(PATIENT_ID.name) for block in start.blocks)
        self.patient_id = next(filter(None, ids), None)
        self.simple: dict[str, Block] = {}
        """Each table's plain block, which only says which header is which column."""
        self.rules: list[Block] = []
        for block in start.blocks:
            sources = {n: s for n, s in block.sources.items() if n != PATIENT_ID.name}
            if block.reshapes or block.table in self.simple:
                self.rules.append(replace(block, sources=sources, file=()))
            elif sources:
                self.simple[block.table] = Block(block.table, sources)
        self.suggested_tables = list(dict.fromkeys(b.table for b in self.column_map.blocks))
        self._find_records()

    @property
    def column_map(self) -> ColumnMap:
        patient_id = {PATIENT_ID.name: self.patient_id} if self.patient_id else {}
        blocks = (*self.simple.values(), *self.rules)
        with_ids = (replace(block, sources=patient_id | dict(block.sources)) for block in blocks)
        return replace(self.settings, blocks=tuple(with_ids))

    @property
    def confirmed(self) -> Suggestion:
        """The matches in the form that the loader takes.

        A known format will be recognised again next time, so its map is remembered only if the user
        edited it.
        """
        is_known = self.recognised_as and not self.sheet.redcap
        column_map = self.column_map
        reason = InputError(
            "No column of this sheet is matched, so the sheet is not loaded.", file=str(self.sheet)
        )
        if not column_map.blocks:
            return Suggestion(self.sheet, column_map, question=reason, is_skipped=True)
        return Suggestion(self.sheet, column_map, GIVEN, is_stated=self.is_edited or not is_known)

    def sources(self, *, with_rules: bool = True) -> Iterator[tuple[Target, ColumnSource]]:
        if self.patient_id:
            yield PATIENT_ID, self.patient_id
        for block in (*self.simple.values(), *(self.rules if with_rules else ())):
            yield from ((Target(block.table, name), s) for name, s in block.sources.items())

    def source_of(self, target: Target, header: str | None) -> ColumnSource | None:
        found = (s for each, s in self.sources() if each == target and _reads(s, header))
        return next(found, None)

    def targets_of(self, position: str) -> dict[Target, ColumnSource]:
        """The targets that the sheet's column at `position` is loaded as, ignoring the rules."""
        own = source_at(self.headers, position)
        return {
            target: source
            for target, source in self.sources(with_rules=False)
            if (source.headers, source.position) == (own.headers, own.position)
        }

    def cells(self, target: Target, source: ColumnSource) -> pl.Series:
        """The cells that a source reads, without any legend under the data."""
        positions = [p for p, header in self.headers.items() if _reads(source, header)]
        if source.position:
            positions = positions[source.position - 1 : source.position]
        columns = (
            labelled(self.records[p], self.sheet.labels.get(p, {}), target.column, source)
            for p in positions
        )
        return pl.concat([pl.Series(dtype=pl.String), *columns])

    def load_as(self, position: str, targets: Collection[Target]) -> None:
        """Load the column at `position` as these targets, replacing any column that fed them."""
        before = self.targets_of(position)
        for target in before.keys() - targets:
            self._put(target, None)
        for target in (target for target in targets if target not in before):
            cells = self.records[position]
            source = ColumnSource(
                given_as=_kind_to_keep(cells) if target.is_kept else None,
                codes=translated_codes(cells, target.column),
            )
            source = source_at(self.headers, position, source)
            self._put(target, with_unit_column(source, target.column, self.headers))
        self._find_records()

    def adjust(self, target: Target, header: str | None, **settings: Any) -> None:
        """Changes how a target is read, in every block that reads it from this header."""

        def adjusted(block: Block) -> Block:
            source = block.sources.get(target.name)
            if block.table != target.table or not source or not _reads(source, header):
                return block
            return block.with_sources({target.name: replace(source, **settings)})

        if target == PATIENT_ID and self.patient_id:
            self.patient_id = replace(self.patient_id, **settings)
        self.simple = {table: adjusted(block) for table, block in self.simple.items()}
        self.rules = list(map(adjusted, self.rules))

    def set_for_sheet(self, name: str, value: Any) -> None:
        """Apply a setting to every column, replacing any column's own setting."""
        self.settings = replace(self.settings, **{name: value})
        if name in SHEET_AND_COLUMN_SETTINGS:
            for target, _ in list(self.sources()):
                self.adjust(target, None, **{name: None})

    def add_codes(self, setting: str, codes: Collection[str]) -> None:
        """Add codes to the sheet's `missing` or `real` list, and to any column's own list."""
        self.set_for_sheet(setting, (*(getattr(self.settings, setting) or ()), *codes))
        for target, source in list(self.sources()):
            if own := getattr(source, setting):
                changes: dict[str, Any] = {setting: (*own, *codes)}
                self.adjust(target, None, **changes)

    def add_rule(self, table: str) -> None:
        """Add a rule for a table, made from its plain matches or else copied from its last rule."""
        earlier = next((rule for rule in reversed(self.rules) if rule.table == table), Block(table))
        self.rules.append(self.simple.pop(table, earlier))

    def choose_rows(self, table: str, header: str, values: Collection[str]) -> None:
        if table in self.simple:
            self.add_rule(table)
        self.rules = [
            replace(rule, where={header: tuple(values)})
            if rule.table == table and not rule.where
            else rule
            for rule in self.rules
        ]

    def _put(self, target: Target, source: ColumnSource | None) -> None:
        if target.table is None:
            self.patient_id = source
            return
        block = self.simple.get(target.table, Block(target.table))
        self.simple[target.table] = block.with_sources({target.name: source})
        self.simple = {table: block for table, block in self.simple.items() if block.sources}

    def _find_records(self) -> None:
        with suppress(InputError):
            if self.column_map.blocks:
                legend = set.intersection(
                    *map(_legend_lines, layouts_for(self.sheet, self.column_map))
                )
                self.records = self._under_header.filter(~pl.col("line").is_in(list(legend)))


@dataclass(frozen=True)
class MatchedColumn:
    """One matched column of one sheet."""

    matches: Matches
    target: Target
    source: ColumnSource

    @property
    def cells(self) -> pl.Series:
        return self.matches.cells(self.target, self.source)

    def adjust(self, **settings: Any) -> None:
        self.matches.adjust(self.target, self.source.headers[0], **settings)


def _reads(source: ColumnSource, header: str | None) -> bool:
    """Whether the source reads the column with this header. None matches every source."""
    if header is None or header in source.headers:
        return True
    return bool(endings(source.headers, [header]))


def _format_of(suggestion: Suggestion) -> str | None:
    if suggestion.sheet.redcap:
        return "a REDCap export"
    is_built_in = suggestion.basis in built_in_maps()
    return FORMATS.get(suggestion.basis, "a published data set") if is_built_in else None


def _kind_to_keep(cells: pl.Series) -> Literal["category", "number"]:
    """Guess whether a kept column holds numbers or categories. A few whole numbers are codes."""
    values = without_missing_marks(cells).drop_nulls().unique()
    numbers = values.str.replace(",", ".").cast(pl.Float64, strict=False).drop_nulls()
    is_measured = len(numbers) > 10 or (numbers % 1 != 0).any()
    return "number" if is_measured and len(numbers) > len(values) / 2 else "category"


def _legend_lines(layout: Layout) -> set[int]:
    """The lines of any legend under the data, judged by the columns that can be read so far."""
    last, values = layout.under_header().tail(LONGEST_LEGEND), {}
    for name, match in layout.matches.items():
        with suppress(InputError):
            if match.position:
                cells = last[match.position]
                values[name] = read_values(cells, match)
    readable = replace(layout, matches={name: layout.matches[name] for name in values})
    return set(last["line"].filter(is_footer(readable, last, values)))
