"""Applies a short map that only answers a question about a column, and changes nothing else.

A map that describes a whole table says which column is the patient's id. A map that names no id,
such as `patients.sex.codes = { 0 = "female" }`, is an answer. It amends the suggested map, so the
file keeps its other tables, its built-in map and the settings that were remembered for it.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from etl.mapping.column_map import Block, ColumnMap, ColumnSource
from etl.mapping.from_headers import SHARED
from etl.mapping.headers import Headers, find_matches, source_of


def has_only_answers(given: ColumnMap) -> bool:
    def is_an_answer(block: Block) -> bool:
        ids = block.sources.get("patient_id", ColumnSource())
        names_the_id = ids.headers and not _settings(ids)
        return bool(block.sources) and not (names_the_id or block.reshapes)

    return bool(given.blocks) and not given.only_listed and all(map(is_an_answer, given.blocks))


def with_answer(blocks: Sequence[Block], answer: Block, row: Headers) -> list[Block] | None:
    """The blocks, amended by the answer for their table.

    Returns None if the answer names a new header for a block that reshapes the sheet, since the
    block's other columns would then no longer belong with that header.
    """
    result = list(blocks)
    for name, said in answer.sources.items():
        found = source_of(find_matches(answer.declared.column(name), row, said), row)
        for number, block in enumerate(result):
            if block.table != answer.table:
                continue
            if (was := block.sources.get(name)) and _is_about(said, name, found, was):
                codes = {**was.codes, **said.codes}
                source = replace(replace(was, **_settings(said)), codes=codes)
                result[number] = block.with_sources({name: source})
            elif block.is_wide or (block.reshapes and name not in SHARED):
                return None
            elif found or not said.optional:
                result = [_without(each, found, name, answer) for each in result]
                result[number] = result[number].with_sources({name: found or said})
    return result


def _settings(source: ColumnSource) -> dict[str, Any]:
    """What a source states besides its header."""
    unset = vars(ColumnSource(source.headers))
    return {name: value for name, value in vars(source).items() if value != unset[name]}


def _is_about(said: ColumnSource, name: str, found: ColumnSource | None, was: ColumnSource) -> bool:
    """Whether the answer is about the header that is already read: it names that header, or
    none."""
    names_none = said.headers == (name,) and _settings(said) and len(was.headers) == 1
    return bool(names_none or (found and found.headers == was.headers))


def _without(block: Block, taken: ColumnSource | None, name: str, answer: Block) -> Block:
    """The block without its own guess at a header that the answer gives to the column `name`."""
    guessed = (
        other
        for other, source in block.sources.items()
        if taken and (source.headers, source.position) == (taken.headers, taken.position)
        if not (other == name and name in (*SHARED, "site"))
        if not (block.table == answer.table and other in answer.sources)
    )
    return block.with_sources(dict.fromkeys(guessed))
