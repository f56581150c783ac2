"""The matches that a cohort's files were last imported with, kept for next month's export.

`<cohort>.json` has a map for each layout of sheet. `<cohort>.toml` is one map for them all, which
the command line can use, and which serves any sheet whose layout is not known.
"""

import hashlib
import json
import re
import tomllib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from urllib.parse import quote

from etl.mapping.blocks import table_named
from etl.mapping.column_map import Block, ColumnMap, Source
from etl.mapping.headers import Headers, endings, find_matches, likeliest_header, source_at
from etl.mapping.map_files import parse_map, read_map, to_toml
from etl.mapping.map_history import rewrite
from etl.mapping.suggest import suggest
from etl.reading.sheets import Sheet
from etl.reading.spelling import plain
from warehouse.errors import UserError
from warehouse.schema.inputs import Date, Number
from warehouse.store.generations import writer_lock
from warehouse.store.home import folder

MAX_NAME_LENGTH = 200
SHARE_IF_NAMED_ALIKE, SHARE_OTHERWISE = 0.5, 0.7
"""How many of their headers two sheets must have in common to be of one layout."""


@dataclass(frozen=True)
class Lost:
    """A match whose header the sheet no longer has."""

    table: str
    column: str
    header: str


@dataclass(frozen=True)
class Remembered:
    column_map: ColumnMap
    lost: list[Lost]


@dataclass(frozen=True)
class SavedLayout:
    """The name and headers are digests, since a file can be named after a patient."""

    name: str
    headers: list[str]
    toml: str

    @property
    def column_map(self) -> ColumnMap:
        return parse_map(tomllib.loads(self.toml), "saved")


def map_file(cohort: str) -> Path:
    return folder("maps") / f"{quote(cohort, safe='')[:MAX_NAME_LENGTH]}.toml"


def saved_map(cohort: str) -> ColumnMap:
    return read_map(map_file(cohort)) if map_file(cohort).exists() else ColumnMap()


def remembered(cohort: str, sheet: Sheet) -> Remembered | None:
    """The matches of the saved layout that is most like this sheet, or else the cohort's map's."""
    _, headers = likeliest_header(sheet)
    fresh = suggest(sheet, ColumnMap())
    if layout := _likest(_saved_layouts(cohort), sheet):
        saved = layout.column_map
        mended = [_mended(block, headers, fresh) for block in saved.blocks]
        lost = [each for block in saved.blocks for each in _lost(block, headers)]
        return Remembered(replace(saved, blocks=tuple(mended)), lost)

    saved = saved_map(cohort)
    renamed = [block for block in saved.blocks if _has_one_header_renamed(block, saved, headers)]
    mended = [_mended(b, headers, fresh) if b in renamed else b for b in saved.blocks]
    blocks = suggest(sheet, replace(saved, blocks=tuple(mended)))
    if blocks == fresh:
        return None
    lost = [each for block in renamed for each in _lost(block, headers)]
    return Remembered(replace(saved, blocks=tuple(blocks)), lost)


def save_maps(cohort: str, maps: Mapping[Sheet, ColumnMap], load_id: int | None = None) -> None:
    """Layouts that this import did not have keep their saved matches. Undo goes by `load_id`."""
    with writer_lock():
        new = [
            SavedLayout(_name_of(sheet), _headers_of(sheet), to_toml(each))
            for sheet, each in maps.items()
        ]
        renewed = [(each.name, each.headers) for each in new]
        kept = [each for each in _saved_layouts(cohort) if (each.name, each.headers) not in renewed]
        newest_first = [*new, *kept]
        texts = {
            ".json": json.dumps(list(map(asdict, newest_first))),
            ".toml": to_toml(_with_earlier(saved_map(cohort), maps)),
        }
        rewrite(map_file(cohort), texts, load_id)


def combined(maps: Collection[ColumnMap]) -> ColumnMap:
    """One map for several sheets. A column that two of them head differently accepts either."""
    settings = [replace(each, name="", blocks=()) for each in maps]
    agree = all(each == settings[0] for each in settings)
    simple: dict[str, Block] = {}
    reshaping: list[Block] = []
    for each in maps:
        for block in each.blocks if agree else _with_own_settings(each):
            if not block.reshapes:
                simple[block.table] = _either(simple.get(block.table, block), block)
            elif block not in reshaping:
                reshaping.append(block)
    shared = settings[0]
    if not agree:
        marks = {each.decimal for each in settings} - {None}
        decimal = marks.pop() if len(marks) == 1 else None
        shared = ColumnMap(decimal=decimal, encoding=settings[-1].encoding, only_listed=True)
    return replace(shared, blocks=(*simple.values(), *reshaping))


def _layouts_file(cohort: str) -> Path:
    return map_file(cohort).with_suffix(".json")


def _saved_layouts(cohort: str) -> list[SavedLayout]:
    path = _layouts_file(cohort)
    try:
        return [SavedLayout(**each) for each in json.loads(path.read_bytes())]
    except FileNotFoundError:
        return []
    except (ValueError, TypeError) as error:
        raise UserError(f"{path} is damaged. Remove it, and match the columns again.") from error


def _digest(text: str) -> str:
    return hashlib.sha256(plain(text).encode()).hexdigest()[:8]


def _name_of(sheet: Sheet) -> str:
    """Without its digits, which are the month's."""
    return _digest(re.sub(r"\d", "", f"{Path(sheet.file).stem} {sheet.name or ''}"))


def _headers_of(sheet: Sheet) -> list[str]:
    return sorted(set(map(_digest, likeliest_header(sheet)[1].values())))


def _likest(layouts: list[SavedLayout], sheet: Sheet) -> SavedLayout | None:
    """A list of visits and one of relapses can have the same headers, so names count too."""
    name, headers, named = _name_of(sheet), set(_headers_of(sheet)), table_named(sheet)
    candidates = []
    for layout in layouts:
        share = len(headers.intersection(layout.headers)) / max(len(headers), len(layout.headers))
        feeds_it = named and any(block.table == named.name for block in layout.column_map.blocks)
        if layout.name == name or feeds_it:
            if share >= SHARE_IF_NAMED_ALIKE:
                candidates.append(((layout.name == name, share), layout))
        elif share >= SHARE_OTHERWISE and not named:
            candidates.append(((False, share), layout))
    return max(candidates, key=lambda each: each[0])[1] if candidates else None


def _found(block: Block, name: str, headers: Headers) -> Source | None:
    """The block's source as this sheet spells its header, if it has it."""
    source = block.sources[name]
    if not source.headers or source.is_wide:
        is_there = not source.headers or endings(source.headers, headers.values())
        return source if is_there else None
    matches = find_matches(block.declared.column(name), headers, replace(source, unit=None))
    if not matches:
        return None
    if matches[0].unit and matches[0].header not in source.headers:  # It now states its own.
        source = replace(source, unit=None)
    exact = source_at(headers, str(matches[0].position))
    return replace(source, headers=exact.headers, position=exact.position)


def _lost(block: Block, headers: Headers) -> list[Lost]:
    return [
        Lost(block.table, name, source.headers[0])
        for name, source in block.sources.items()
        if not source.optional and not _found(block, name, headers)
    ]


def _mended(block: Block, headers: Headers, fresh: list[Block]) -> Block:
    """Without the matches that are lost, unless another header suggests itself."""
    found = {name: _found(block, name, headers) for name in block.sources}
    taken = {source.headers for source in found.values() if source}
    suggested = {
        name: source
        for each in fresh
        for name, source in each.sources.items()
        if each.table == block.table and not each.reshapes and source.headers not in taken
    }
    sources = {name: source or suggested.get(name) for name, source in found.items()}
    return replace(block, sources={name: source for name, source in sources.items() if source})


def _has_one_header_renamed(block: Block, saved: ColumnMap, headers: Headers) -> bool:
    """With nothing to say which file a block was for, it must find a header of its own."""
    others = (each for each in saved.blocks if each.table != block.table)
    shared = {source.headers for each in others for source in each.sources.values()}
    has_its_own = any(
        source.headers and source.headers not in shared and _found(block, name, headers)
        for name, source in block.sources.items()
        if name not in ("patient_id", "date")
    )
    return has_its_own and len(_lost(block, headers)) == 1


def _with_earlier(earlier: ColumnMap, maps: Mapping[Sheet, ColumnMap]) -> ColumnMap:
    """The new maps, and whatever the earlier one says of headers that their sheets lack."""
    new = combined(maps.values())
    seen = {plain(text) for sheet in maps for text in likeliest_header(sheet)[1].values()}
    matched = {block.table: block.sources for block in new.blocks if not block.reshapes}
    touched = {block.table for block in new.blocks}

    def stands(block: Block, name: str) -> bool:
        again = matched[block.table].get(name, Source()).headers
        headers = set(block.sources[name].headers)
        return seen.isdisjoint(map(plain, headers)) or not headers.isdisjoint(again)

    kept = [block for block in earlier.blocks if block.table not in touched] + [
        Block(block.table, {n: s for n, s in block.sources.items() if stands(block, n)})
        for block in earlier.blocks
        if block.table in matched and not block.reshapes
    ]
    return combined([replace(earlier, blocks=tuple(kept)), new]) if kept else new


def _with_own_settings(column_map: ColumnMap) -> Iterable[Block]:
    for block in column_map.blocks:
        table, sources = block.declared, {}
        for name, source in block.sources.items():
            kind = table.column(name).kind
            is_settled = isinstance(kind, Date | Number)
            settled = column_map.settle(source, is_number=isinstance(kind, Number))
            sources[name] = settled if is_settled else source
        yield replace(block, sources=sources)


def _either(one: Block, other: Block) -> Block:
    """Where their settings differ, the other's hold."""
    sources = {}
    for name in {**one.sources, **other.sources}:
        both = [block.sources[name] for block in (one, other) if name in block.sources]
        sources[name] = replace(
            both[-1],
            headers=tuple(dict.fromkeys(header for source in both for header in source.headers)),
            codes={code: meaning for source in both for code, meaning in source.codes.items()},
            optional=len(both) == 1 or any(source.optional for source in both),
        )
    return Block(one.table, sources)
