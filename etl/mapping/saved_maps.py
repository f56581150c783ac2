"""The column map that each cohort was last imported with, kept for next month's export."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from etl.mapping.column_map import Block, ColumnMap
from etl.mapping.map_files import read_map, to_toml
from warehouse.store.home import folder, write_durably

MAX_NAME_LENGTH = 200


def map_file(cohort: str) -> Path:
    return folder("maps") / f"{quote(cohort, safe='')[:MAX_NAME_LENGTH]}.toml"


def saved_map(cohort: str) -> ColumnMap:
    return read_map(map_file(cohort)) if map_file(cohort).exists() else ColumnMap()


def save_map(cohort: str, column_map: ColumnMap) -> None:
    """Tables that this import did not touch keep their saved matches."""
    touched = {block.table for block in column_map.blocks}
    blocks = (*(b for b in saved_map(cohort).blocks if b.table not in touched), *column_map.blocks)
    write_durably(map_file(cohort), to_toml(replace(column_map, blocks=blocks)).encode())


def combined(maps: Iterable[ColumnMap]) -> ColumnMap:
    """One map for several sheets. A column that two of them head differently accepts either."""
    plain: dict[str, Block] = {}
    reshaping: list[Block] = []
    for each in maps:
        for block in each.blocks:
            if not block.reshapes:
                plain[block.table] = _either(plain.get(block.table, block), block)
            elif block not in reshaping:
                reshaping.append(block)
    return replace(each, blocks=(*plain.values(), *reshaping))


def _either(one: Block, other: Block) -> Block:
    sources = {}
    for name in {**one.sources, **other.sources}:
        both = [block.sources[name] for block in (one, other) if name in block.sources]
        sources[name] = replace(
            both[0],
            headers=tuple(dict.fromkeys(header for source in both for header in source.headers)),
            codes={code: meaning for source in both for code, meaning in source.codes.items()},
            optional=len(both) == 1 or both[0].optional,
        )
    return Block(one.table, sources)
