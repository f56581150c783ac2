"""One map for all the sheets of a delivery, as `--write-map` and the Import page give it."""

import glob
import re
from collections.abc import Mapping
from dataclasses import replace

from etl.mapping.column_map import Block, ColumnMap
from etl.mapping.suggest import suggest_maps
from etl.reading.sheets import Sheet


def one_map_for(maps: Mapping[Sheet, ColumnMap], skipped: tuple[Sheet, ...] = ()) -> ColumnMap:
    """One map that reads each sheet as the sheet's own map does.

    Its blocks name their files as loosely as possible, so that it also suits next month's files.
    """
    if len(maps) == 1 and not skipped:
        return next(iter(maps.values()))
    own = {sheet: _unnamed(each.settled_blocks()) for sheet, each in maps.items()}
    shared = ColumnMap(
        encoding=next(filter(None, (each.encoding for each in maps.values())), None),
        similar_ids=next(filter(None, (each.similar_ids for each in maps.values())), None),
        only_listed=True,
    )
    for patterns in (_no_name, _name_without_digits, _whole_name):
        blocks: list[Block] = []
        for sheet in own:
            named = (replace(block, file=patterns(sheet)) for block in own[sheet])
            blocks += [block for block in named if block not in blocks]
        whole = replace(shared, blocks=tuple(blocks))
        again = suggest_maps([*own, *skipped], given=whole)
        if all(
            _unnamed(list(each.column_map.blocks)) == own.get(each.sheet, [])
            and (each.is_skipped or not each.question)
            for each in again
        ):
            break
    return whole


def _unnamed(blocks: list[Block]) -> list[Block]:
    return sorted((replace(block, file=()) for block in blocks), key=lambda block: block.table)


def _no_name(sheet: Sheet) -> tuple[str, ...]:
    return ()


def _name_without_digits(sheet: Sheet) -> tuple[str, ...]:
    return (re.sub(r"\d+", "*", glob.escape(sheet.name or sheet.file)),)


def _whole_name(sheet: Sheet) -> tuple[str, ...]:
    return (glob.escape(str(sheet)),)
