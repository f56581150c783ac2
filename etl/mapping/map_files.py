"""Column maps to and from TOML."""

import codecs
import tomllib
import zoneinfo
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any

import tomli_w

from etl.mapping.column_map import DATE_ORDERS, DECIMAL_MARKS, Block, ColumnMap, Source
from etl.reading.undated import AGE_ON_DAY_1, COUNTED_AS
from warehouse.errors import UserError
from warehouse.schema.inputs import Column, Date
from warehouse.schema.kept import CATEGORY, KINDS, NAME, PREFIX
from warehouse.tables import input_table

Parser = Callable[[Any], Any]
"""Raises ValueError with what the setting must be."""


def read_map(path: Path) -> ColumnMap:
    """The map in a file or, if there is no such file, the built-in one of that name."""
    if not path.is_file() and str(path).lower() in built_in_maps():
        return built_in_maps()[str(path).lower()]
    try:
        return parse_map(tomllib.loads(path.read_text("utf-8-sig")), path.name)
    except FileNotFoundError as error:
        known = ", ".join(built_in_maps())
        raise UserError(
            f"There is no column map {path}. The built-in ones are: {known}."
        ) from error
    except (OSError, ValueError, UserError) as error:
        raise UserError(f"The column map {path.name} cannot be used: {error}") from error


@cache
def built_in_maps() -> dict[str, ColumnMap]:
    files = sorted((Path(__file__).parents[1] / "maps").glob("*.toml"))
    return {path.stem: read_map(path) for path in files}


def parse_map(settings: Mapping[str, Any], name: str) -> ColumnMap:
    listed = {key: _listed(value) for key, value in settings.items()}
    tables = {
        key: specs
        for key, specs in listed.items()
        if specs and all(isinstance(spec, dict) for spec in specs)
    }
    options = {key: value for key, value in settings.items() if key not in tables}
    blocks = tuple(_block(table, spec) for table, specs in tables.items() for spec in specs)
    return ColumnMap(name, blocks, **_parsed(options, MAP_SETTINGS, "a setting"))


def to_toml(column_map: ColumnMap) -> str:
    tables = defaultdict(list)
    for block in column_map.blocks:
        columns: dict[str, Any] = {}
        for name, source in block.sources.items():
            place = columns.setdefault("keep", {}) if source.kept_as else columns
            place[name.removeprefix(PREFIX)] = _source_spec(source)
        tables[block.table].append(_stated(block, BLOCK_SETTINGS) | columns)
    blocks = {table: specs[0] if len(specs) == 1 else specs for table, specs in tables.items()}
    return tomli_w.dumps(_stated(column_map, MAP_SETTINGS) | blocks)


def _source_spec(source: Source) -> Any:
    headers = source.headers[0] if len(source.headers) == 1 else list(source.headers)
    extras = _stated(source, SOURCE_SETTINGS)
    if read_as := source.counted_as or source.kept_as:
        extras["as"] = read_as
    return ({"from": headers} if headers else {}) | extras if extras else headers


def _stated(spec: Source | Block | ColumnMap, settings: Mapping[str, Parser]) -> dict[str, Any]:
    defaults = {
        f.name: f.default_factory() if callable(f.default_factory) else f.default
        for f in fields(spec)
    }
    values = {name: getattr(spec, name) for name in settings if name in defaults}
    return {name: value for name, value in values.items() if value != defaults[name]}


def _block(table: str, spec: Mapping[str, Any]) -> Block:
    declared = input_table(table)
    columns = dict.fromkeys((column.name for column in declared.columns), lambda given: given)
    settings = BLOCK_SETTINGS | (KEEP if declared.keeps_more else {})
    parsed = _parsed(spec, columns | settings, f"a column of {table}")
    sources = {name: _source(name, parsed.pop(name)) for name in spec if name in columns}
    for name, source in sources.items():
        _require_fitting_time(declared.column(name), source.counted_as)
    sources |= {PREFIX + name: _kept(name, each) for name, each in parsed.pop("keep", {}).items()}
    is_wide = any(source.is_wide for source in sources.values())
    if is_wide and not any(sources[name].is_wide for name in declared.key if name in sources):
        raise UserError(
            f"In {table}, one of {', '.join(declared.key)} needs {{n}} too, or else the rows that "
            "one line gives cannot be told apart."
        )
    return Block(declared.name, sources, **parsed)


def _source(column: str, spec: Any) -> Source:
    spec = spec if isinstance(spec, dict) else {"from": spec}
    parsed = _parsed(spec, SOURCE_SETTINGS, f"a setting of {column}")
    if "value" in parsed and "from" in parsed:
        raise UserError(f"{column} has both a value and a header to come from.")
    headers = parsed.pop("from", () if "value" in parsed else (column,))
    return Source(headers, counted_as=parsed.pop("as", None), **parsed)


def _kept(name: str, spec: Any) -> Source:
    if not NAME.fullmatch(name):
        raise UserError(f"'{name}' cannot name a kept column. Use up to 40 letters and digits.")
    spec = dict(spec) if isinstance(spec, dict) else {"from": spec}
    kind = _parsed({"as": spec.pop("as", CATEGORY)}, {"as": _one_of(*KINDS)}, "")["as"]
    return replace(_source(name, spec), kept_as=kind)


def _require_fitting_time(column: Column, counted_as: str | None) -> None:
    if counted_as and not isinstance(column.kind, Date):
        raise UserError(f"{column.name} is no date, so it cannot be given as {counted_as}.")
    if counted_as == AGE_ON_DAY_1 and column.name != "birth_date":
        raise UserError(f'Only birth_date can be given as "{AGE_ON_DAY_1}".')
    if counted_as == "age" and column.name == "birth_date":
        raise UserError(
            f'With ages, birth_date is not needed. With study days, give it as "{AGE_ON_DAY_1}".'
        )


def _parsed(given: Mapping[str, Any], parsers: Mapping[str, Parser], what: str) -> dict[str, Any]:
    parsed = {}
    for key, value in given.items():
        if key not in parsers:
            raise UserError(f"'{key}' is not {what}. Choose from: {', '.join(parsers)}.")
        try:
            parsed[key] = parsers[key](value)
        except ValueError as error:
            raise UserError(f"{key} must be {error}.") from error
    return parsed


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _text(value: Any) -> str:
    if isinstance(value, dict | list):
        raise ValueError("made of texts or numbers")
    return str(value)


def _texts(value: Any) -> tuple[str, ...]:
    return tuple(map(_text, _listed(value)))


def _headers(value: Any) -> tuple[str, ...]:
    if value == []:
        raise ValueError("a header, or a list of headers")
    return _texts(value)


def _table_of(parse: Parser, example: str) -> Parser:
    def parse_table(value: Any) -> dict[str, Any]:
        if not isinstance(value, dict):
            raise ValueError(f"like {example}")
        return {key: parse(each) for key, each in value.items()}

    return parse_table


def _one_of(*allowed: Any) -> Parser:
    def parse(value: Any) -> Any:
        if value not in allowed:
            raise ValueError(" or ".join(repr(each).lower() for each in allowed))
        return value

    return parse


def _position(value: Any) -> int:
    if not isinstance(value, int) or value < 1:
        raise ValueError("a whole number from 1")
    return value


def _origin(value: Any) -> date:
    try:
        origin = date.fromisoformat(str(value))
    except ValueError:
        origin = date.min
    if not 1500 < origin.year < 2500:
        raise ValueError("a day, such as 1960-01-01")
    return origin


def _time_zone(value: Any) -> str:
    if str(value) not in zoneinfo.available_timezones():
        raise ValueError('the name of a zone, such as "Europe/Stockholm"')
    return value


def _encoding(value: Any) -> str:
    try:
        return codecs.lookup(str(value)).name
    except LookupError as error:
        raise ValueError(f"a known encoding, such as \"cp1250\", not '{value}'") from error


_flag = _one_of(True, False)
SHARED_SETTINGS: dict[str, Parser] = {
    "date_order": _one_of(*DATE_ORDERS),
    "origin": _origin,
    "time_zone": _time_zone,
    "missing": _texts,
    "real": _texts,
}
MAP_SETTINGS = SHARED_SETTINGS | {
    "decimal": _one_of(*DECIMAL_MARKS),
    "encoding": _encoding,
    "only_listed": _flag,
}
BLOCK_SETTINGS = {"file": _texts, "where": _table_of(_texts, '{ TEST = ["EDSS"] }')}
KEEP = {"keep": _table_of(lambda given: given, '{ region = "Region" }')}
SOURCE_SETTINGS = SHARED_SETTINGS | {
    "from": _headers,
    "value": _text,
    "position": _position,
    "codes": _table_of(_text, '{ "1" = "yes", "2" = "no" }'),
    "unit": _text,
    "as": _one_of(*COUNTED_AS),
    **dict.fromkeys(("optional", "swapped", "fill_down", "add_up", "accept_loss"), _flag),
}
