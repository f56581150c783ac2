"""Chooses which of a database's tables to read.

Most tables are not the registry's and some are huge, so the choice uses only names and headers.
"""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from etl.mapping.column_map import Block, ColumnMap
from etl.mapping.remembered import Memory
from etl.mapping.suggest import Suggestion, suggest_maps
from etl.mapping.vocabulary import table_named
from etl.reading.sheets import Sheet
from etl.reading.spelling import plain
from warehouse.schema.inputs import InputTable
from warehouse.tables import input_tables


def is_named(name: str, pattern: str) -> bool:
    return name == pattern or fnmatchcase(name.casefold(), pattern.casefold())


def suggest_tables(
    headers: Sequence[Sheet], table: str | None, given: ColumnMap | None, memory: Memory
) -> list[str]:
    """The names of the tables that a map names, or that fit one of Ranvier's input tables.

    A table with an input table's exact name excludes others: `visits_old` is not read beside
    `visits`.
    """
    exact = input_tables().keys() & {plain(str(sheet.name)) for sheet in headers}

    def is_wanted(suggestion: Suggestion) -> bool:
        sheet, blocks = suggestion.sheet, suggestion.column_map.blocks
        if len(headers) == 1 or any(block.file for block in blocks):
            return True
        if plain(str(sheet.name)) in exact:
            return table in (None, plain(str(sheet.name)))
        named = table_named(sheet)
        fed = {block.table for block in blocks if _has_patient_ids(block, named)}
        is_a_copy = named and named.name in exact and named.name in str(sheet.name).lower()
        return bool(fed - exact and not is_a_copy and (named or not suggestion.question))

    suggestions = suggest_maps(headers, table, given, memory)
    return [str(each.sheet.name) for each in suggestions if is_wanted(each)]


def _has_patient_ids(block: Block, named: InputTable | None) -> bool:
    """Whether the block has patients' ids. A column called `id` counts only in a table of patients,
    since nearly every table numbers its own rows so."""
    source = block.sources.get("patient_id")
    is_of_patients = named is not None and named.name == "patients"
    return source is not None and (is_of_patients or [*map(plain, source.headers)] != ["id"])
