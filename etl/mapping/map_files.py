"""Reads and writes column maps as TOML."""

import tomllib
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import tomlkit
from pydantic import TypeAdapter, ValidationError

from etl.mapping.column_map import Block, ColumnMap, ColumnSource, listed
from etl.reading.undated import AGE_ON_DAY_1
from warehouse.errors import UserError
from warehouse.schema.inputs import Column, Date
from warehouse.schema.kept import CATEGORY, NAME, PREFIX
from warehouse.tables import input_table
from warehouse.validation import in_words

MapPart = TypeVar("MapPart", ColumnSource, Block, ColumnMap)
_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)
OF_COLUMNS_ONLY = {"as", *vars(ColumnSource())} - vars(ColumnMap()).keys()


def read_map(path: Path) -> ColumnMap:
    """The map in a file or, if there is no such file, the built-in one of that name."""
    if not path.is_file() and str(path).lower() in built_in_maps():
        return built_in_maps()[str(path).lower()]
    try:
        return parse_map(path.read_text("utf-8-sig"))
    except FileNotFoundError as error:
        known = ", ".join(built_in_maps())
        raise UserError(
            f"There is no column map {path}. The built-in ones are: {known}."
        ) from error
    except (OSError, ValueError, UserError, RecursionError) as error:
        reason = "it is nested too deeply." if isinstance(error, RecursionError) else error
        raise UserError(f"The column map {path.name} cannot be used: {reason}") from error


@cache
def built_in_maps() -> dict[str, ColumnMap]:
    files = sorted((Path(__file__).parents[1] / "maps").glob("*.toml"))
    return {path.stem: read_map(path) for path in files}


def parse_map(toml: str) -> ColumnMap:
    settings = tomllib.loads(toml)
    if misplaced := [key for key in settings if key in OF_COLUMNS_ONLY]:
        raise UserError(
            f"{misplaced[0]} is a setting of one column, so write its table and column before it, "
            f"in the form TABLE.COLUMN.{misplaced[0]} = …"
        )
    tables = [key for key, value in settings.items() if _are_tables(listed(value))]
    blocks = tuple(_block(table, spec) for table in tables for spec in listed(settings.pop(table)))
    return replace(_validated(ColumnMap, settings | {"blocks": ()}, ""), blocks=blocks)


def to_toml(column_map: ColumnMap) -> str:
    tables = defaultdict(list)
    for block in column_map.blocks:
        spec = _stated(block, "table", "sources")
        for name, source in block.sources.items():
            settings = _stated(source)
            if len(source.headers) == 1:
                settings["from"] = source.headers[0]
            place = spec.setdefault("keep", {}) if source.kept_as else spec
            place[name.removeprefix(PREFIX)] = (
                settings["from"] if [*settings] == ["from"] else settings
            )
        tables[block.table].append(spec)
    blocks = {table: specs[0] if len(specs) == 1 else specs for table, specs in tables.items()}
    return tomlkit.dumps(_stated(column_map, "blocks") | blocks)


def _are_tables(values: list[Any]) -> bool:
    return bool(values) and all(isinstance(value, dict) for value in values)


def _stated(part: MapPart, *left_out: str) -> dict[str, Any]:
    """The settings that differ from their defaults, by their names in a file."""
    return _adapter(type(part)).dump_python(
        part, by_alias=True, exclude_defaults=True, exclude=set(left_out)
    )


def _validated(kind: type[MapPart], settings: Mapping[str, Any], place: str) -> MapPart:
    try:
        return _adapter(kind).validate_python(settings)
    except ValidationError as error:
        raise UserError(f"{place}{in_words(error)}") from error


def _block(name: str, spec: dict[str, Any]) -> Block:
    table = input_table(name)
    columns = {column.name: column for column in table.columns}
    own = {key: spec.pop(key) for key in ("file", "where") if key in spec}
    kept = spec.pop("keep", {}) if table.keeps_more else {}
    if unknown := [key for key in spec if key not in columns]:
        raise UserError(
            f"'{unknown[0]}' is not a column of {name}. Choose from: {', '.join(columns)}."
        )
    if not isinstance(kept, dict):
        raise UserError('keep must be like { region = "Region" }.')
    sources = {key: _column_source(columns[key], each) for key, each in spec.items()}
    sources |= {PREFIX + key: _kept_source(key, each) for key, each in kept.items()}
    block = _validated(Block, own | {"table": table.name}, f"In {name}, ").with_sources(sources)
    if block.is_wide and not any(sources[key].is_wide for key in table.key if key in sources):
        raise UserError(
            f"In {name}, one of {', '.join(table.key)} needs {{n}} too, or else the rows that "
            "one line gives cannot be told apart."
        )
    return block


def _source(name: str, spec: Any) -> ColumnSource:
    settings = spec if isinstance(spec, dict) else {"from": spec}
    if "value" in settings and "from" in settings:
        raise UserError(f"{name} has both a value and a header to come from.")
    if settings.pop("add_up", False) is True:
        settings["combine"] = "sum"
    usual = {} if "value" in settings else {"from": name}
    return _validated(ColumnSource, usual | settings, f"For {name}, ")


def _column_source(column: Column, spec: Any) -> ColumnSource:
    source = _source(column.name, spec)
    if source.given_as and (source.kept_as or not isinstance(column.kind, Date)):
        raise UserError(f"{column.name} cannot be given as {source.given_as}.")
    if source.given_as == AGE_ON_DAY_1 and column.name != "birth_date":
        raise UserError(f'Only birth_date can be given as "{AGE_ON_DAY_1}".')
    if source.given_as == "age" and column.name == "birth_date":
        raise UserError(
            f'With ages, birth_date is not needed. With study days, give it as "{AGE_ON_DAY_1}".'
        )
    return source


def _kept_source(name: str, spec: Any) -> ColumnSource:
    if not NAME.fullmatch(name):
        raise UserError(f"'{name}' cannot name a kept column. Use up to 40 letters and digits.")
    source = _source(name, {"as": CATEGORY} | (spec if isinstance(spec, dict) else {"from": spec}))
    if not source.kept_as:
        raise UserError(f"For {name}, as must be 'category' or 'number'.")
    return source
