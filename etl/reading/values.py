"""Turns one column's cells into values of its declared kind."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

import polars as pl

from etl.mapping.headers import Match
from etl.reading.dates import UNKNOWN_PARTS, Dates, read_dates
from etl.reading.numbers import convert, read_bands, read_numbers, read_signs
from etl.reading.spelling import (
    SPREADSHEET_ERROR,
    UNKNOWN_MARKS,
    blanked,
    plain_code,
    without_missing_marks,
)
from etl.reading.undated import age_precision, read_times, unit_of
from warehouse.schema.inputs import Choice, Column, Date, Number, Text, YesNo

YES = ("yes", "y", "true", "t", "1", "positive", "pos", "present", "+", "checked")
NO = ("no", "n", "false", "f", "0", "negative", "neg", "absent", "unchecked")
# Not all of NFKC, which would read a footnoted 2¹ as 21.
FULL_WIDTH = {chr(ord(sign) + 0xFEE0): sign for sign in "0123456789.,-/<>"}
NOT_YET = (
    r"(?i)^(on[- ]?going|current(ly)?|continu(es|ing|ed)|active|present|still\b.*|to date"
    r"|not (yet )?(ended|stopped)|pågående|pågår|igangværende|jatkuu|(fort)?laufend|andauernd"
    r"|lopend|en cours|en curso|em curso|in corso|nadal|trwa)\.?$|^9999$"
)
FURTHEST_PLAN_YEARS = 10
LAST_YEARS = r"(2099|2100|2199|2200|2500|29\d\d|3000|4000|4712|999\d)"
FAR_FUTURE = (
    rf"^{LAST_YEARS}(\D[01]?\d\D[0-3]?\d|1231|0101)"
    rf"|^[0-3]?\d(\D[0-3]?\d\D|\W?\p{{L}}{{3}}\W?){LAST_YEARS}"
    r"|^2958465$"
)
"""The dates that databases write for "never"."""
FIRST_YEARS = "(1900|1901|1904|1800|1753|0001)"
NO_DATE = (
    rf"(?i)^{FIRST_YEARS}((\D0?[01]){{2}}|\D0[01]|0[01]0[01])($|[T ])|^1899\D?12\D?3[01]"
    rf"|^(0?[01]\D?)?(0?[01]\D|0[01]|jan\D?){FIRST_YEARS}|^(3[01]\D12|12\D3[01])\D1899"
    rf"|^[0\W]{{6,}}$|^(9\W?){{8}}$|^(({'|'.join(UNKNOWN_PARTS)}|unkn?|n\W?k|u\W?k|\?)\W*)+$"
    r"|^(stopped|ended|discontinued|avslutad|utsatt|beendet|abgesetzt|arrêté|suspendido)$"
)
"""Placeholders for an event that happened on an unknown day."""
NO_YEAR = r"^(1900|1800|1753|0001)(\.0)?$"
"""Bare years that are placeholders too, unless the column holds day numbers."""
WHOLE_AS_DECIMAL = r"^(\d+)[.,]0$"
"""An id such as `3.0`, which is how pandas writes every id of a column in which one is missing."""
AS_A_FORMULA = r'^="([^"]*)"$'
"""An id written as a formula, which exports use so that a spreadsheet keeps its leading zeros."""


@dataclass(frozen=True)
class Values:
    cells: pl.Series
    """The cells as a person sees them in the file."""
    stored: pl.DataFrame
    """The stored columns, such as a date and its precision; null if missing or rejected."""
    given: pl.Series
    """Whether each cell held something other than a mark for missing."""
    unknown: pl.Series
    """Whether each cell says that there is a value, but not which."""
    inferred: Mapping[str, Any] = field(default_factory=dict)
    """The settings that the map left open, and that were inferred from the cells."""
    units: tuple[str, ...] = ()
    """The units that the file's numbers were in."""

    @property
    def read(self) -> pl.Series:
        return self.stored.to_series()

    @property
    def rejected(self) -> pl.Series:
        return self.given & self.read.is_null()

    def among(self, rows: pl.Series) -> "Values":
        kept = {
            name: getattr(self, name).filter(rows)
            for name in ("cells", "stored", "given", "unknown")
        }
        return replace(self, **kept)


def read_values(
    seen: pl.Series, match: Match, evident_mark: str | None = None, units: pl.Series | None = None
) -> Values:
    """The column's values. `units` has each row's unit, where a column gives them.

    Raises InputError where the column as a whole is ambiguous.
    """
    source, inferred, read_in = match.source, dict[str, Any](), list[str]()
    column, kind = match.column, match.column.kind
    # Most columns repeat a few texts, so each is read once and then spread over its cells.
    cells = seen.unique(maintain_order=True)
    positions = seen.replace_strict(cells, range(len(cells))).cast(pl.UInt32)
    # A dash means missing, except as the opposite of a plus.
    signs = {"-": "no", "−": "no"} if isinstance(kind, YesNo) and (cells == "+").any() else {}
    codes = signs | dict.fromkeys(match.source.missing or (), "unknown") | dict(match.source.codes)
    cells = _recode(cells, codes, keep_others=True)
    unknown = cells.str.to_lowercase().is_in(UNKNOWN_MARKS)
    cells = without_missing_marks(cells)
    if isinstance(kind, Date):
        cells = _without_open_ends(cells, column)
    given = cells.is_not_null()
    cells = blanked(cells, cells.str.contains(SPREADSHEET_ERROR))
    if isinstance(kind, Date | Number):
        cells = cells.str.replace_many(list(FULL_WIDTH), list(FULL_WIDTH.values()))
    match kind:
        case Text() if column.name == "patient_id":
            stored = [read_ids(cells)[positions]]
        case Text():
            stored = [_normalised(cells)[positions]]
        case YesNo():
            stored = [(_recode(cells, meanings_of(column)) == "yes")[positions]]
        case Choice():
            stored = [_recode(cells, meanings_of(column), keep_others=kind.open)[positions]]
        case Date() if counted_as := source.counted_as:
            times = read_numbers(
                cells, Number(), stated_mark=source.decimal, evident_mark=evident_mark
            )[positions]
            precision = source.precision or age_precision(times)
            stored = read_times(times, counted_as, precision)
            inferred = {"precision": precision} if counted_as != "study day" else {}
        case Date():
            placeholders = NO_DATE if source.origin else f"{NO_DATE}|{NO_YEAR}"
            is_placeholder = cells.str.contains(placeholders).fill_null(False)
            unknown = unknown.fill_null(False) | is_placeholder
            dates = read_dates(blanked(cells, is_placeholder)[positions], kind, source)
            stored, inferred = _possible_dates(dates, kind), dates.inferred
        case Number():
            numbers = read_numbers(
                cells, kind, stated_mark=source.decimal, evident_mark=evident_mark
            )
            numbers, read_in = _converted(numbers[positions], kind, match.unit, units)
            stored = _numbers(cells[positions], numbers, kind)
            is_by_median = kind.unit_from_median and not match.unit and units is None
            inferred = {"decimal": "," if evident_mark == "," else None}
            inferred["unit"] = read_in[0] if is_by_median and numbers.count() else None
    frame = pl.DataFrame(dict(zip(column.stored_as, stored, strict=True)))
    inferred = {
        name: value for name, value in inferred.items() if value and not getattr(source, name)
    }
    given, unknown = given[positions], unknown.fill_null(False)[positions]
    return Values(seen, frame, given, unknown, inferred, tuple(filter(None, read_in)))


def _converted(
    numbers: pl.Series, kind: Number, unit: str | None, units: pl.Series | None
) -> tuple[pl.Series, list[str]]:
    """The numbers in the column's own unit, and the units that they were in."""
    if units is None:
        converted, found = convert(numbers, kind, unit)
        return converted, [found]
    units = without_missing_marks(units).fill_null(unit or "")
    converted, read_in = numbers, []
    for each in units.filter(numbers.is_not_null()).unique(maintain_order=True):
        own, found = convert(blanked(numbers, units != each), kind, each or None)
        converted = own.fill_null(converted)
        read_in.append(found)
    return converted, list(dict.fromkeys(read_in))


def read_ids(cells: pl.Series) -> pl.Series:
    return _normalised(cells).str.replace(f"{WHOLE_AS_DECIMAL}|{AS_A_FORMULA}", "${1}${2}")


def meanings_of(column: Column) -> dict[str, str]:
    """The meaning of each spelling that a yes/no or choice column accepts."""
    match column.kind:
        case YesNo(words=(no, yes)):
            return dict.fromkeys((*NO, no), "no") | dict.fromkeys((*YES, yes), "yes")
        case Choice(spellings=spellings):
            return {text: key for key, texts in spellings.items() for text in (key, *texts)}
    return {}


def expectation(match: Match) -> str:
    """A phrase for what the column's cells must be, which follows "is not" in a message."""
    match match.column.kind:
        case Date() if counted_as := match.source.counted_as:
            return unit_of(counted_as).expectation
        case YesNo():
            return "yes or no"
        case Choice(spellings=spellings):
            return f"one of {', '.join(spellings)}"
        case Date(earliest_year=year, may_be_future=future):
            last = f"{FURTHEST_PLAN_YEARS} years ahead" if future else "today"
            return f"a date from {year} to {last}"
        case Number(allowed=allowed) if allowed:
            return (
                f"on the scale {', '.join(f'{step:g}' for step in allowed[:3])} … {allowed[-1]:g}"
            )
        case Number(high=math.inf):
            return "a number"
        case Number(low=low, high=high, unit=unit):
            return f"a number from {low:g} to {high:g} {unit}".strip()
    return "text"


def _normalised(cells: pl.Series) -> pl.Series:
    """Normalise Unicode, so that texts that look the same are equal. A Mac writes `ö` as two
    characters."""
    return cells.str.normalize("NFC").str.replace_all("\N{NO-BREAK SPACE}", " ", literal=True)


def _recode(cells: pl.Series, meanings: dict[str, str], *, keep_others: bool = False) -> pl.Series:
    if not meanings:
        return cells
    by_code = {plain_code(code): meaning or None for code, meaning in meanings.items()}
    recoded = {
        text: meanings.get(text) or by_code.get(plain_code(text), text if keep_others else None)
        for text in cells.drop_nulls().unique()
    }
    return cells.replace_strict(recoded, default=None, return_dtype=pl.String)


def _without_open_ends(cells: pl.Series, column: Column) -> pl.Series:
    """Blank the optional dates that stand for "not yet", such as 9999-12-31 or "ongoing"."""
    if column.required:
        return cells
    never = f"{FAR_FUTURE}|{NOT_YET}" if column.blank_is_a_value else FAR_FUTURE
    return blanked(cells, cells.str.contains(never))


def _possible_dates(dates: Dates, kind: Date) -> list[pl.Series]:
    midpoints, precisions, _ = dates
    today = date.today()
    begun = (
        (midpoints <= today)
        | ((precisions == "month") & (midpoints.dt.truncate("1mo") <= today))
        | ((precisions == "year") & (midpoints.dt.year() <= today.year))
    )
    is_planned = (midpoints.dt.year() <= today.year + FURTHEST_PLAN_YEARS) & kind.may_be_future
    possible = (midpoints.dt.year() >= kind.earliest_year) & (begun | is_planned)
    return [series.set(~possible.fill_null(False), None) for series in (midpoints, precisions)]


def _numbers(cells: pl.Series, numbers: pl.Series, kind: Number) -> list[pl.Series]:
    companions = []
    if kind.bands:
        lowest = read_bands(cells)
        numbers = numbers.fill_null(lowest)
        companions = [cells.str.replace_all(" ", "").set(lowest.is_null(), None)]
    if kind.keeps_sign:
        companions.append(read_signs(cells))
    possible = numbers.is_between(kind.low, kind.high)
    if kind.allowed:
        possible &= numbers.is_in([float(step) for step in kind.allowed])
    return [series.set(~possible.fill_null(False), None) for series in (numbers, *companions)]
