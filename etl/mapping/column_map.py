"""Column maps: small TOML files that say how a file's columns become a table's."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date

from warehouse.schema.inputs import InputTable
from warehouse.schema.kept import PREFIX, kept_column, with_kept
from warehouse.tables import input_table

DATE_ORDERS = ("day-first", "month-first", "year-first")
DECIMAL_MARKS = (".", ",")
ENDING = "{n}"
"""In a header, what tells the repeated columns of a wide sheet apart."""


@dataclass(frozen=True)
class Source:
    """Where one canonical column comes from, and how its cells are read."""

    headers: tuple[str, ...] = ()
    """Any one of these."""
    codes: Mapping[str, str] = field(default_factory=dict)
    value: str | None = None
    """A constant, instead of a header."""
    position: int | None = None
    """Which of several headers of that name, from 1."""
    optional: bool = False
    missing: tuple[str, ...] | None = None
    """Codes for a missing value. Empty says that there are none, and None that nobody said."""
    real: tuple[str, ...] = ()
    """Numbers that look like such codes, but are values."""
    unit: str | None = None
    date_order: str | None = None
    origin: date | None = None
    """Day 0, for dates that are day numbers."""
    counted_as: str | None = None
    """For a date that the file gives as an age or a study day. A map calls it `as`."""
    kept_as: str | None = None
    """For a further column of patients, whether it is a category or a number."""
    time_zone: str | None = None
    swapped: bool | None = None
    """Whether a spreadsheet swapped day and month in the cells that it took for dates."""
    fill_down: bool = False
    """Whether a blank cell repeats the one above it."""
    add_up: bool = False
    """Whether rows with one key each hold a part of the number."""
    accept_loss: bool = False
    """Whether to load even if many of the column's cells are lost for one reason."""

    @property
    def is_wide(self) -> bool:
        return any(ENDING in text for text in (*self.headers, self.value or ""))


@dataclass(frozen=True)
class Block:
    """One way in which a sheet's rows become rows of a table."""

    table: str
    sources: Mapping[str, Source] = field(default_factory=dict)
    file: tuple[str, ...] = ()
    """Patterns, one of which the name of the file or sheet must match."""
    where: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For each header, patterns of which a row's cell must match one."""

    @property
    def declared(self) -> InputTable:
        """Its table, with the further columns that it keeps."""
        kept = (
            kept_column(name.removeprefix(PREFIX), source.kept_as)
            for name, source in self.sources.items()
            if source.kept_as
        )
        return with_kept(input_table(self.table), kept)

    @property
    def reshapes(self) -> bool:
        """Whether it says more than which header is which column."""
        return bool(self.where) or any(s.is_wide or s.value for s in self.sources.values())


@dataclass(frozen=True)
class ColumnMap:
    name: str = ""
    blocks: tuple[Block, ...] = ()
    date_order: str | None = None
    origin: date | None = None
    time_zone: str | None = None
    decimal: str | None = None
    missing: tuple[str, ...] | None = None
    real: tuple[str, ...] = ()
    """Like `missing`, for every column of numbers."""
    encoding: str | None = None
    only_listed: bool = False
    """Whether to ignore unlisted columns even if their header is a canonical name."""

    def settle(self, source: Source, *, is_number: bool) -> Source:
        """The source, with this map's settings wherever it has none of its own."""
        return replace(
            source,
            date_order=source.date_order or self.date_order,
            origin=source.origin or self.origin,
            time_zone=source.time_zone or self.time_zone,
            missing=self.missing if source.missing is None and is_number else source.missing,
            real=tuple(dict.fromkeys((*source.real, *self.real))),
        )
