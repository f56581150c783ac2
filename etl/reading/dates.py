"""Reads a column of dates as people write them, and never guesses the order of day and month."""

import calendar
import re
from dataclasses import dataclass, replace
from datetime import date, timedelta

import polars as pl

from etl.mapping.column_map import DATE_ORDERS
from warehouse.errors import UserError
from warehouse.schema.inputs import Date

EXCEL_DAY_ZERO = date(1899, 12, 30)
TIME_OF_DAY = re.compile(
    r"[T ,]+\d{1,2}:\d{2}(:\d{2}(\.\d+)?)?\s*([ap]m)?\s*(z|utc|[+-][\d:]+)?$", re.I
)
YEARS_PLANNED_AHEAD = 3
UNKNOWN_CODES = ("7777", "8888", "9998", "9999", "77777", "88888", "99999")
MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)


@dataclass(frozen=True)
class Reading:
    midpoint: date
    precision: str
    other_year: int | None = None
    """For a two-digit year, the one in another century that would also be possible."""


Readings = dict[str, Reading | None]


def read_dates(cells: pl.Series, kind: Date, order: str | None) -> tuple[pl.Series, pl.Series]:
    """Each cell's date and precision; null where it is no date."""
    texts = cells.drop_nulls().unique(maintain_order=True)
    orders = [order] if order else DATE_ORDERS
    by_order = {each: {text: _read(text, kind, each) for text in texts} for each in orders}
    readings = {text: r for text, r in by_order[order or _evident_order(by_order)].items() if r}
    for text, reading in readings.items():
        if reading.other_year:
            years = f"{reading.midpoint.year} or {reading.other_year}"
            raise UserError(f"the year of '{text}' could be {years}. Write four digits.")
    midpoints = {text: reading.midpoint for text, reading in readings.items()}
    precisions = {text: reading.precision for text, reading in readings.items()}
    return (
        cells.replace_strict(midpoints, default=None, return_dtype=pl.Date),
        cells.replace_strict(precisions, default=None, return_dtype=pl.String),
    )


def _evident_order(by_order: dict[str, Readings]) -> str:
    """The order that reads the most dates, if the column rules out each of the others."""
    best = max(by_order, key=lambda order: sum(map(bool, by_order[order].values())))
    for rival in by_order:
        # Only with dashes, as in 15-03-04, do people put a two-digit year first.
        is_unlikely = rival == "year-first" and not any("-" in text for text in by_order[rival])
        if rival != best and not is_unlikely and (doubt := _doubt(by_order, best, rival)):
            raise UserError(f'{doubt} Put date_order = "{best}" or "{rival}" in a column map.')
    return best


def _doubt(by_order: dict[str, Readings], best: str, rival: str) -> str | None:
    ours, theirs = by_order[best], by_order[rival]
    differing = [text for text in ours if ours[text] != theirs[text]]
    for_us = [text for text in differing if not theirs[text]]
    for_them = [text for text in differing if not ours[text]]
    if for_us and for_them:
        return f"'{for_us[0]}' is {best} but '{for_them[0]}' is {rival}."
    either = [text for text in differing if ours[text] and theirs[text]]
    # One typo must not decide a column: in real dates most days are above 12, and months vary.
    months = {reading.midpoint.month for text in either if (reading := ours[text])}
    is_thin = len(for_us) < len(either) / 8 or (len(either) > 2 * len(for_us) and months == {1})
    if either and (not for_us or (is_thin and "year-first" not in (best, rival))):
        return f"'{either[0]}' could be {best} or {rival}."
    return None


def _read(text: str, kind: Date, order: str) -> Reading | None:
    text = TIME_OF_DAY.sub("", text).lower()
    try:
        if whole := re.fullmatch(r"(\d{4,5}|\d{8})(?:[.,]0+)?|(\d{5})[.,]\d+", text):
            return _read_number(whole[1] or whole[2])
        parts = re.findall(r"\d+|[a-z]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text))
        return _read_parts(parts, kind, order)
    except (ValueError, OverflowError):
        return None


def _read_number(digits: str) -> Reading | None:
    if digits in UNKNOWN_CODES:
        return None
    if len(digits) == 8:
        return _reading(int(digits[:4]), int(digits[4:6]), int(digits[6:]))
    if len(digits) == 4 and int(digits) < 3000:
        return _reading(int(digits))
    return Reading(EXCEL_DAY_ZERO + timedelta(days=int(digits)), "day")


def _read_parts(parts: list[str], kind: Date, order: str) -> Reading | None:
    numbers = [part for part in parts if part.isdigit()]
    words = [part for part in parts if not part.isdigit()]
    if len(parts) not in (2, 3) or len(words) > 1:
        return None
    if len(parts) == 2 and not any(len(number) == 4 for number in numbers):
        return None  # "Mar-15" and "03/15" may lack the day or the year.
    is_all_short = not words and all(len(number) <= 2 for number in numbers)
    year_first = len(numbers[0]) == 4 or (is_all_short and order == "year-first")
    if order == "year-first" and not year_first and len(numbers) == 3:
        return None
    year, *others = _possible_years(numbers.pop(0 if year_first else -1), kind)
    rest = list(map(int, numbers))
    if words:
        rest.insert(0, _month(words[0]))
    elif order == "day-first" and not year_first:
        rest.reverse()
    return replace(_reading(year, *rest), other_year=others[0] if others else None)


def _possible_years(digits: str, kind: Date) -> list[int]:
    if len(digits) != 2:
        return [int(digits)] if len(digits) == 4 else []
    latest = date.today().year + (YEARS_PLANNED_AHEAD if kind.may_be_future else 0)
    years = (century + int(digits) for century in (1900, 2000))
    return [year for year in years if kind.earliest_year <= year <= latest]


def _month(word: str) -> int:
    return [len(word) >= 3 and name.startswith(word) for name in MONTH_NAMES].index(True) + 1


def _reading(year: int, month: int | None = None, day: int | None = None) -> Reading:
    if month is None:
        return Reading(date(year, 7, 2), "year")
    if day is None:
        return Reading(date(year, month, (calendar.monthrange(year, month)[1] + 1) // 2), "month")
    return Reading(date(year, month, day), "day")
