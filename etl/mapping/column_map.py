"""Column maps: small TOML files that say how a file's columns become a table's."""

import codecs
import tomllib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import tomli_w

from warehouse.errors import UserError
from warehouse.tables import input_table

OPTIONS = ("date_order", "decimal", "encoding", "only_listed")
DATE_ORDERS = ("day-first", "month-first", "year-first")
DECIMAL_MARKS = (".", ",")


@dataclass(frozen=True)
class Source:
    """Where one canonical column comes from."""

    headers: tuple[str, ...]
    """Any one of these."""
    codes: Mapping[str, str] = field(default_factory=dict)
    unit: str | None = None
    date_order: str | None = None
    optional: bool = False


@dataclass(frozen=True)
class ColumnMap:
    name: str = ""
    tables: Mapping[str, Mapping[str, Source]] = field(default_factory=dict)
    date_order: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    only_listed: bool = False
    """Whether to ignore unlisted columns even if their header is a canonical name."""


def read_map(path: Path) -> ColumnMap:
    try:
        return parse_map(tomllib.loads(path.read_text("utf-8-sig")), path.name)
    except (OSError, ValueError, UserError) as error:
        raise UserError(f"The column map {path.name} cannot be used: {error}") from error


def parse_map(settings: Mapping[str, Any], name: str) -> ColumnMap:
    tables = {key: value for key, value in settings.items() if isinstance(value, dict)}
    options = {key: value for key, value in settings.items() if key not in tables}
    _allow_only(options, OPTIONS, "a setting")
    return ColumnMap(
        name=name,
        tables={input_table(table).name: _sources(table, spec) for table, spec in tables.items()},
        date_order=_one_of(options, "date_order", DATE_ORDERS),
        decimal=_one_of(options, "decimal", DECIMAL_MARKS),
        encoding=_encoding(options.get("encoding")),
        only_listed=bool(_one_of(options, "only_listed", (True, False))),
    )


def to_toml(column_map: ColumnMap) -> str:
    options = {name: getattr(column_map, name) for name in OPTIONS}
    tables = {
        table: {name: _spec(source) for name, source in sources.items()}
        for table, sources in column_map.tables.items()
    }
    return tomli_w.dumps({name: value for name, value in options.items() if value} | tables)


def _spec(source: Source) -> Any:
    headers = source.headers[0] if len(source.headers) == 1 else list(source.headers)
    extras = {name: value for name, value in asdict(source).items() if value and name != "headers"}
    return {"from": headers, **extras} if extras else headers


@cache
def built_in_maps() -> list[ColumnMap]:
    return [read_map(path) for path in sorted((Path(__file__).parents[1] / "maps").glob("*.toml"))]


def _sources(table: str, columns: Mapping[str, Any]) -> dict[str, Source]:
    names = tuple(column.name for column in input_table(table).columns)
    _allow_only(columns, names, f"a column of {table}")
    return {name: _source(name, spec) for name, spec in columns.items()}


def _source(column: str, spec: Any) -> Source:
    spec = spec if isinstance(spec, dict) else {"from": spec}
    _allow_only(spec, ("from", "codes", "unit", "date_order", "optional"), f"a setting of {column}")
    headers, codes = spec.get("from", column), spec.get("codes", {})
    if not isinstance(codes, dict) or any(isinstance(v, dict | list) for v in codes.values()):
        raise UserError(f'The codes of {column} must look like {{ "1" = "yes", "2" = "no" }}.')
    return Source(
        headers=tuple(map(str, headers if isinstance(headers, list) else [headers])),
        codes={code: str(meaning) for code, meaning in codes.items()},
        unit=str(spec["unit"]) if "unit" in spec else None,
        date_order=_one_of(spec, "date_order", DATE_ORDERS),
        optional=bool(_one_of(spec, "optional", (True, False))),
    )


def _allow_only(given: Mapping[str, Any], allowed: tuple[str, ...], what: str) -> None:
    if unknown := [key for key in given if key not in allowed]:
        raise UserError(f"'{unknown[0]}' is not {what}. Choose from: {', '.join(allowed)}.")


def _one_of(given: Mapping[str, Any], key: str, allowed: tuple[Any, ...]) -> Any:
    if key in given and given[key] not in allowed:
        raise UserError(f"{key} must be {' or '.join(repr(a).lower() for a in allowed)}.")
    return given.get(key)


def _encoding(name: Any) -> str | None:
    try:
        return codecs.lookup(str(name)).name if name else None
    except LookupError as error:
        raise UserError(f"'{name}' is not a known encoding.") from error
