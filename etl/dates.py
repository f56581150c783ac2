"""Reads a column of dates as people write them, and never guesses the order of day and month."""

import calendar
import re
from dataclasses import dataclass
from datetime import date, timedelta

import polars as pl

from warehouse.errors import UserError
from warehouse.schema import Date

EXCEL_DAY_ZERO = date(1899, 12, 30)
TIME_OF_DAY = re.compile(
    r"[T ,]+\d{1,2}:\d{2}(:\d{2}(\.\d+)?)?\s*([ap]m)?\s*(z|utc|[+-][\d:]+)?$", re.I
)
MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)


@dataclass(frozen=True)
class Reading:
    midpoint: date
    precision: str


def read_dates(cells: pl.Series, kind: Date, order: str | None) -> tuple[pl.Series, pl.Series]:
    """Each cell's date and precision; null where it is no date."""
    texts = cells.drop_nulls().unique(maintain_order=True)
    day_first = {text: _read(text, kind, day_first=True) for text in texts}
    month_first = {text: _read(text, kind, day_first=False) for text in texts}
    order = order or _evident_order(day_first, month_first)
    chosen = day_first if order == "day-first" else month_first
    readings = {text: reading for text, reading in chosen.items() if reading}
    midpoints = {text: reading.midpoint for text, reading in readings.items()}
    precisions = {text: reading.precision for text, reading in readings.items()}
    return (
        cells.replace_strict(midpoints, default=None, return_dtype=pl.Date),
        cells.replace_strict(precisions, default=None, return_dtype=pl.String),
    )


def _evident_order(
    day_first: dict[str, Reading | None], month_first: dict[str, Reading | None]
) -> str:
    differing = [text for text in day_first if day_first[text] != month_first[text]]
    only_day_first = [text for text in differing if not month_first[text]]
    only_month_first = [text for text in differing if not day_first[text]]
    settle = 'Put date_order = "day-first" or "month-first" in a column map.'
    if only_day_first and only_month_first:
        raise UserError(
            f"'{only_day_first[0]}' is day-first but '{only_month_first[0]}' is month-first. "
            f"{settle}"
        )
    if differing and not only_day_first and not only_month_first:
        raise UserError(f"'{differing[0]}' could be day-first or month-first. {settle}")
    return "month-first" if only_month_first else "day-first"


def _read(text: str, kind: Date, *, day_first: bool) -> Reading | None:
    text = TIME_OF_DAY.sub("", text).lower()
    try:
        if whole := re.fullmatch(r"(\d{4,5}|\d{8})(?:[.,]0+)?|(\d{5})[.,]\d+", text):
            return _read_number(whole[1] or whole[2])
        parts = re.findall(r"\d+|[a-z]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text))
        return _read_parts(parts, kind, day_first=day_first)
    except (ValueError, OverflowError):
        return None


def _read_number(digits: str) -> Reading:
    if len(digits) == 8:
        return _reading(int(digits[:4]), int(digits[4:6]), int(digits[6:]))
    if len(digits) == 4 and int(digits) < 3000:
        return _reading(int(digits))
    return Reading(EXCEL_DAY_ZERO + timedelta(days=int(digits)), "day")


def _read_parts(parts: list[str], kind: Date, *, day_first: bool) -> Reading | None:
    numbers = [part for part in parts if part.isdigit()]
    words = [part for part in parts if not part.isdigit()]
    if len(parts) not in (2, 3) or len(words) > 1:
        return None
    if len(parts) == 2 and not any(len(number) == 4 for number in numbers):
        return None  # "Mar-15" and "03/15" may lack the day or the year.
    year_first = len(numbers[0]) == 4
    if not year_first and len(parts) == 3 and not words and len(numbers[-1]) == 2:
        _refuse_if_year_may_lead(numbers)
    year = _year(numbers.pop(0 if year_first else -1), kind)
    rest = list(map(int, numbers))
    if words:
        return _reading(year, _month(words[0]), *rest)
    return _reading(year, *(reversed(rest) if day_first and not year_first else rest))


def _refuse_if_year_may_lead(numbers: list[str]) -> None:
    if int(numbers[0]) > 31:
        raise UserError(f"'{'-'.join(numbers)}' has a two-digit year first. Write four digits.")


def _year(digits: str, kind: Date) -> int:
    if len(digits) not in (2, 4):
        raise ValueError(digits)
    if len(digits) == 4:
        return int(digits)
    years = [century + int(digits) for century in (1900, 2000)]
    possible = [year for year in years if kind.earliest_year <= year <= date.today().year]
    if len(possible) > 1:
        raise UserError(
            f"the year '{digits}' could be {years[0]} or {years[1]}. Write four digits."
        )
    return possible[0] if possible else years[1]


def _month(word: str) -> int:
    return [len(word) >= 3 and name.startswith(word) for name in MONTH_NAMES].index(True) + 1


def _reading(year: int, month: int | None = None, day: int | None = None) -> Reading:
    if month is None:
        return Reading(date(year, 7, 2), "year")
    if day is None:
        return Reading(date(year, month, (calendar.monthrange(year, month)[1] + 1) // 2), "month")
    return Reading(date(year, month, day), "day")
