"""Column maps: small TOML files that say how a file's columns become a table's.

The annotations are the rules by which pydantic validates a map that is read from a file.
"""

import codecs
import zoneinfo
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, StrictBool, with_config

from warehouse.schema.inputs import Column, Date, InputTable, Number
from warehouse.schema.kept import PREFIX, kept_column, with_kept
from warehouse.tables import input_table

ENDING = "{n}"
"""The placeholder for the part of a header that differs between a wide sheet's repeated columns."""


def _known_zone(name: str) -> str:
    if name not in zoneinfo.available_timezones():
        raise ValueError('must be the name of a zone, such as "Europe/Stockholm"')
    return name


def _origin(value: Any) -> date:
    with suppress(ValueError):
        if 1500 < (origin := date.fromisoformat(str(value))).year < 2500:
            return origin
    raise ValueError("must be a day, such as 1960-01-01")


def _known_encoding(name: str) -> str:
    try:
        return codecs.lookup(name).name
    except LookupError as error:
        raise ValueError(f"must be a known encoding, such as \"cp1250\", not '{name}'") from error


def listed(value: Any) -> Any:
    """The value as a list, since a map may give a single value in place of a list."""
    return value if isinstance(value, list) else [value]


Text = Annotated[str, BeforeValidator(lambda v: v if isinstance(v, dict | list) else str(v))]
Texts = Annotated[tuple[Text, ...], BeforeValidator(listed)]
DateOrder = Literal["day-first", "month-first", "year-first"]
DATE_ORDERS: tuple[DateOrder, ...] = get_args(DateOrder)
Precision = Literal["day", "month", "year"]
Combination = Literal["mean", "lowest", "highest", "sum"]
NO_OTHER_KEYS = ConfigDict(extra="forbid")


@with_config(NO_OTHER_KEYS)
@dataclass(frozen=True, kw_only=True)
class CellSettings:
    """How cells are read. A column has its own settings, or takes those at the top of its map."""

    date_order: DateOrder | None = None
    origin: Annotated[date, BeforeValidator(_origin)] | None = None
    """Day 0, for dates that are day numbers."""
    time_zone: Annotated[str, AfterValidator(_known_zone)] | None = None
    decimal: Literal[".", ","] | None = None
    missing: Texts | None = None
    """Codes for a missing value. An empty list states that there are none, and None is unstated."""
    real: Texts = ()
    """Numbers that look like codes for missing, but are real values."""


@dataclass(frozen=True)
class ColumnSource(CellSettings):
    """Where one canonical column comes from, and how its cells are read."""

    headers: Annotated[Texts, Field(alias="from", min_length=1)] = ()
    """The accepted headers, any one of which may name the column."""
    codes: Mapping[str, Text] = field(default_factory=dict)
    value: Text | None = None
    """A constant, instead of a header."""
    position: Annotated[int, Field(ge=1, strict=True)] | None = None
    """Which column to take if several have the same header, counted from 1."""
    optional: StrictBool = False
    unit: Text | None = None
    unit_from: Text | None = None
    """The header of a column that gives each row's unit."""
    given_as: Annotated[
        Literal["age", "study day", "age on day 1", "category", "number"] | None, Field(alias="as")
    ] = None
    """What stands in place of a date, or what a kept column holds."""
    precision: Precision | None = None
    """What a date on 1 January or the like, or a whole age, stands for."""
    swapped: StrictBool | None = None
    """Whether a spreadsheet swapped day and month in the cells that it took for dates."""
    fill_down: StrictBool = False
    """Whether a blank cell repeats the one above it."""
    combine: Combination | None = None
    """How the numbers of rows with one key become one number."""
    accept_loss: StrictBool = False
    """Whether to load even if many of the column's cells are lost for one reason."""

    @property
    def counted_as(self) -> str | None:
        """The kind of number, such as an age, that the file gives in place of a date."""
        return None if self.kept_as else self.given_as

    @property
    def kept_as(self) -> str | None:
        """Whether a kept column of patients is a category or a number."""
        return self.given_as if self.given_as in ("category", "number") else None

    @property
    def is_wide(self) -> bool:
        return any(ENDING in text for text in (*self.headers, self.value or ""))


@with_config(NO_OTHER_KEYS)
@dataclass(frozen=True)
class Block:
    """One way in which a sheet's rows become rows of a table."""

    table: str
    sources: Mapping[str, ColumnSource] = field(default_factory=dict)
    file: Texts = ()
    """Patterns, one of which the name of the file or sheet must match."""
    where: Mapping[str, Texts] = field(default_factory=dict)
    """Patterns by header. A row is read only if each of those cells matches one pattern."""

    @property
    def declared(self) -> InputTable:
        """The block's input table, including the extra columns that the block keeps."""
        kept = (
            kept_column(name.removeprefix(PREFIX), source.kept_as)
            for name, source in self.sources.items()
            if source.kept_as
        )
        return with_kept(input_table(self.table), kept)

    @property
    def is_wide(self) -> bool:
        return any(source.is_wide for source in self.sources.values())

    @property
    def reshapes(self) -> bool:
        """Whether the block filters rows, reads repeated columns or adds a constant."""
        return bool(self.where) or any(s.is_wide or s.value for s in self.sources.values())

    def with_sources(self, sources: Mapping[str, ColumnSource | None]) -> "Block":
        """The block with these sources added or changed, and without those that are None."""
        merged = {**self.sources, **sources}
        return replace(self, sources={name: source for name, source in merged.items() if source})


@dataclass(frozen=True)
class ColumnMap(CellSettings):
    blocks: tuple[Block, ...] = ()
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = None
    only_listed: StrictBool = False
    """Whether to ignore unlisted columns even if their header is a known name."""
    similar_ids: Literal["same", "different"] | None = None
    """Whether ids that differ only in letter case or leading zeros are one patient."""

    def settle(self, source: ColumnSource, column: Column) -> ColumnSource:
        """The source, with the map's settings filled in where they apply and the source states
        none."""
        is_number = isinstance(column.kind, Number)
        if isinstance(column.kind, Date):
            source = replace(
                source,
                date_order=source.date_order or self.date_order,
                origin=source.origin or self.origin,
                time_zone=source.time_zone or self.time_zone,
            )
        if is_number or source.counted_as:
            source = replace(
                source,
                decimal=source.decimal or self.decimal,
                missing=self.missing if source.missing is None and is_number else source.missing,
                real=tuple(dict.fromkeys((*source.real, *self.real))),
            )
        return source

    def settled_blocks(self) -> list[Block]:
        """The blocks, with this map's settings written into each column that they apply to."""
        return [
            block.with_sources(
                {n: self.settle(s, block.declared.column(n)) for n, s in block.sources.items()}
            )
            for block in self.blocks
        ]
