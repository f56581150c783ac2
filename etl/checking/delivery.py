"""Applies the maps to a delivery's sheets, and gives a checked batch for each table."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from etl.checking.batch import Batch, batch_of
from etl.checking.ids import id_spellings, respelling_notes
from etl.checking.notes import notes_on, unused_headers
from etl.checking.readings import ColumnReading
from etl.checking.rows import BatchPart, read_part
from etl.checking.sources import Sources, read_sources
from etl.mapping.column_map import ColumnMap
from etl.mapping.layout import Layout, layouts_for
from etl.mapping.remembered import Memory
from etl.mapping.suggest import Suggestion, suggest_maps
from etl.reading.sheets import Sheet
from warehouse.errors import InputError, Questions, Setting, located
from warehouse.progress import named_step
from warehouse.store.steps import thread_pool


@dataclass(frozen=True)
class Delivery:
    """The checked rows of all the files in one load."""

    batches: list[Batch]
    empty: list[Batch]
    """The batches with a header and no row. A load that replaces empties their tables."""
    suggestions: Sequence[Suggestion]
    """Each sheet with the map that was applied to it."""
    readings: list[ColumnReading]
    skipped: list[str]
    """The reason why each file or sheet that fits no table, such as a codebook, was skipped."""
    notes: list[str] = field(default_factory=list)
    """What was assumed or left out, such as a code page or a hidden sheet."""

    @property
    def all_batches(self) -> list[Batch]:
        return [*self.batches, *self.empty]

    @property
    def patient_ids(self) -> set[str]:
        return set().union(*(batch.rows["patient_id"].unique().to_list() for batch in self.batches))

    @property
    def is_frozen(self) -> bool:
        """Whether the patients lack usable ids, so that their cohort can take no further load."""
        return any(batch.ids_made_up for batch in self.batches)

    def nothing_usable(self) -> InputError:
        cause = " ".join(["There are no usable rows.", *self.notes])
        return InputError(cause, file=str(self.empty[0].layouts[0].sheet))

    def ignored_headers(self, sheet: Sheet) -> list[str]:
        layouts = [lay for batch in self.all_batches for lay in batch.layouts if lay.sheet is sheet]
        return list(unused_headers(layouts).values())

    def whole_maps(self) -> dict[Sheet, ColumnMap]:
        """Each loaded sheet's map, with the settings inferred from its cells, such as the order of
        its dates."""
        maps = {each.sheet: each.column_map for each in self.suggestions if each.column_map.blocks}
        for reading in (reading for reading in self.readings if reading.inferred):
            layout, name = reading.layout, reading.match.column.name
            blocks = list(maps[layout.sheet].blocks)
            block = blocks[layout.block_number]
            source = replace(block.sources[name], **reading.inferred)
            blocks[layout.block_number] = block.with_sources({name: source})
            maps[layout.sheet] = replace(maps[layout.sheet], blocks=tuple(blocks))
        return maps


@named_step("Reading the export")
def suggest_for_sources(
    sources: Sources, table: str | None, given: ColumnMap | None, memory: Memory
) -> tuple[list[Suggestion], list[str]]:
    """The suggestion for each sheet of the sources, and why other files and tables are skipped."""
    sheets, unread = read_sources(sources, table, given, memory)
    return suggest_maps(sheets, table, given, memory), unread


def read_delivery(
    paths: Iterable[Path],
    table: str | None = None,
    given: ColumnMap | None = None,
    memory: Memory | None = None,
) -> Delivery:
    memory = memory or Memory()
    suggestions, unread = suggest_for_sources(Sources.of(paths), table, given, memory)
    return deliver(suggestions, memory, unread)


@named_step("Checking the rows")
def deliver(
    suggestions: Sequence[Suggestion], memory: Memory | None = None, unread: Sequence[str] = ()
) -> Delivery:
    """Apply the suggested maps and check the rows. All open questions are raised in one
    InputError."""
    memory, questions = memory or Memory(), Questions()
    by_table: dict[str, list[Layout]] = defaultdict(list)
    for each in (each for each in suggestions if not each.is_skipped):
        with questions.collecting(), located(str(each.sheet)):
            if each.question:
                raise each.question
            for layout in layouts_for(each.sheet, each.column_map):
                by_table[layout.table.name].append(layout)
    layouts = [layout for own in by_table.values() for layout in own]
    _require_ids_beside_other_sheets(layouts)

    with thread_pool(os.cpu_count()) as pool:  # polars works on one column with one core.
        reads = [
            pool.submit(read_part, layout, number, memory.age_precisions)
            for own in by_table.values()
            for number, layout in enumerate(own)
        ]
        parts: dict[str, list[BatchPart]] = defaultdict(list)
        for layout, read in zip(layouts, reads, strict=True):
            with questions.collecting():
                parts[layout.table.name].append(read.result())
        all_parts = [part for own in parts.values() for part in own]
        spellings = {}
        with questions.collecting():
            spellings = id_spellings(all_parts, memory, _similar_ids(suggestions))
        stands_alone = len(layouts) == 1 and not memory.ids
        whole = [own for name, own in parts.items() if len(own) == len(by_table[name])]
        batches = []
        for made in [
            pool.submit(batch_of, own, spellings, stands_alone=stands_alone) for own in whole
        ]:
            with questions.collecting():
                batches.append(made.result())
    questions.raise_any()
    skipped = [
        each.question.worded("") for each in suggestions if each.is_skipped and each.question
    ]
    return Delivery(
        [batch for batch in batches if batch.rows.height],
        [batch for batch in batches if batch.rows.is_empty()],
        suggestions,
        [reading for part in all_parts for reading in part.readings],
        [*skipped, *unread],
        [*notes_on(layouts, suggestions), *respelling_notes(spellings)],
    )


def _similar_ids(suggestions: Sequence[Suggestion]) -> str | None:
    return next(filter(None, (each.column_map.similar_ids for each in suggestions)), None)


def _require_ids_beside_other_sheets(layouts: list[Layout]) -> None:
    """Refuse a sheet without ids unless it is loaded alone, since its row numbers would be matched
    to other people in the other sheets."""
    for layout in layouts if layouts[1:] else ():
        if "patient_id" not in layout.matches:
            raise InputError(
                "It has no patient_id column, so its rows cannot be matched to the other sheets.",
                "Name its id column patient_id, say which it is in a column map, or load it alone.",
                file=str(layout.sheet),
                table=layout.table.name,
                column="patient_id",
                setting=Setting.HEADER,
            )
