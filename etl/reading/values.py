"""Turns one column's cells into values of its declared kind."""

import math
from dataclasses import dataclass
from datetime import date

import polars as pl

from etl.mapping.column_map import ColumnMap
from etl.mapping.layout import Match
from etl.reading.dates import read_dates
from etl.reading.numbers import convert, read_bands, read_numbers
from etl.reading.spelling import plain_code, without_missing_marks
from warehouse.schema.inputs import Choice, Column, Date, Number, Text, YesNo

YES = ("yes", "y", "true", "t", "1", "positive", "pos", "present", "+")
NO = ("no", "n", "false", "f", "0", "negative", "neg", "absent")
# Not all of NFKC, which would read a footnoted 2¹ as 21.
FULL_WIDTH = {chr(ord(sign) + 0xFEE0): sign for sign in "0123456789.,-/"}


@dataclass(frozen=True)
class Values:
    stored: pl.DataFrame
    """The column and its companions, null where a cell is missing or rejected."""
    given: pl.Series
    """Whether each cell held something other than a mark for missing."""

    @property
    def rejected(self) -> pl.Series:
        return self.given & self.stored.to_series().is_null()


def read_values(
    cells: pl.Series, match: Match, column_map: ColumnMap, evident_mark: str | None
) -> Values:
    """Raises UserError where the column as a whole is ambiguous."""
    column, kind = match.column, match.column.kind
    # A dash means missing, except as the opposite of a plus.
    signs = {"-": "no", "−": "no"} if isinstance(kind, YesNo) and (cells == "+").any() else {}
    cells = without_missing_marks(
        _recode(cells, signs | dict(match.source.codes), keep_others=True)
    )
    if isinstance(kind, Date | Number):
        cells = cells.str.replace_many(list(FULL_WIDTH), list(FULL_WIDTH.values()))
    match kind:
        case Text():
            stored = [cells.str.replace_all("\N{NO-BREAK SPACE}", " ", literal=True)]
        case YesNo():
            stored = [_recode(cells, meanings_of(column)) == "yes"]
        case Choice():
            stored = [_recode(cells, meanings_of(column), keep_others=kind.open)]
        case Date():
            stored = _dates(cells, kind, match.source.date_order or column_map.date_order)
        case Number():
            numbers = read_numbers(
                cells, kind, stated_mark=column_map.decimal, evident_mark=evident_mark
            )
            stored = _numbers(cells, convert(numbers, kind, match.unit), kind)
    frame = pl.DataFrame(dict(zip(column.stored_as, stored, strict=True)))
    return Values(frame, given=cells.is_not_null())


def meanings_of(column: Column) -> dict[str, str]:
    """For a yes/no or choice column, each accepted spelling and what it means."""
    match column.kind:
        case YesNo(words=(no, yes)):
            return dict.fromkeys((*NO, no), "no") | dict.fromkeys((*YES, yes), "yes")
        case Choice(spellings=spellings):
            return {text: key for key, texts in spellings.items() for text in (key, *texts)}
    return {}


def expectation(column: Column) -> str:
    """What a cell of this column must be, to follow "is not"."""
    match column.kind:
        case YesNo():
            return "yes or no"
        case Choice(spellings=spellings):
            return f"one of {', '.join(spellings)}"
        case Date(earliest_year=year, may_be_future=future):
            return f"a date from {year} {'on' if future else 'to today'}"
        case Number(allowed=allowed) if allowed:
            return (
                f"on the scale {', '.join(f'{step:g}' for step in allowed[:3])} … {allowed[-1]:g}"
            )
        case Number(high=math.inf):
            return "a number"
        case Number(low=low, high=high, unit=unit):
            return f"a number from {low:g} to {high:g} {unit}".strip()
    return "text"


def _recode(cells: pl.Series, meanings: dict[str, str], *, keep_others: bool = False) -> pl.Series:
    if not meanings:
        return cells
    by_code = {plain_code(code): meaning or None for code, meaning in meanings.items()}
    recoded = {
        text: meanings.get(text) or by_code.get(plain_code(text), text if keep_others else None)
        for text in cells.drop_nulls().unique()
    }
    return cells.replace_strict(recoded, default=None, return_dtype=pl.String)


def _dates(cells: pl.Series, kind: Date, order: str | None) -> list[pl.Series]:
    midpoints, precisions = read_dates(cells, kind, order)
    today = date.today()
    begun = (
        (midpoints <= today)
        | ((precisions == "month") & (midpoints.dt.truncate("1mo") <= today))
        | ((precisions == "year") & (midpoints.dt.year() <= today.year))
    )
    possible = (midpoints.dt.year() >= kind.earliest_year) & (begun | kind.may_be_future)
    return [series.set(~possible.fill_null(False), None) for series in (midpoints, precisions)]


def _numbers(cells: pl.Series, numbers: pl.Series, kind: Number) -> list[pl.Series]:
    companions = []
    if kind.bands:
        lowest = read_bands(cells)
        numbers = numbers.fill_null(lowest)
        companions = [cells.str.replace_all(" ", "").set(lowest.is_null(), None)]
    possible = numbers.is_between(kind.low, kind.high)
    if kind.allowed:
        possible &= numbers.is_in([float(step) for step in kind.allowed])
    return [series.set(~possible.fill_null(False), None) for series in (numbers, *companions)]
