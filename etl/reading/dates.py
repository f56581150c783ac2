"""Reads a column of dates as people write them, and guesses nothing that could be two dates."""

import calendar
import re
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Any, NamedTuple

import polars as pl

from etl.mapping.column_map import DATE_ORDERS, ColumnSource
from etl.reading.months import months_named
from etl.reading.time_zones import local_days, without_times
from warehouse.errors import InputError, Setting
from warehouse.schema.inputs import Date

EXCEL_ORIGIN = date(1899, 12, 30)
ORIGINS = {EXCEL_ORIGIN: "Excel", date(1960, 1, 1): "SAS, Stata", date(1970, 1, 1): "R"}
YEARS_PLANNED_AHEAD = 3
UNKNOWN_CODES = ("7777", "8888", "9998", "9999", "77777", "88888", "99999")
UNKNOWN_PARTS = ("un", "uk", "nk", "unk", "xx", "xxx", "na")
BETWEEN_PARTS = re.compile(r"(?<=\d)(st|nd|rd|th|er|r)\b|\b(de|del|of|r|d(?=['’]))\b")
DAY_NUMBER = re.compile(r"(-?\d{1,5})(?:[.,]0+)?|(\d{5})[.,]\d+")
YEAR_OR_COMPACT = re.compile(r"([12]\d{3}|\d{8})(?:[.,]0+)?")
DAYS_FOR_A_YEAR, DAYS_FOR_A_MONTH = ("01-01", "06-15", "06-30", "07-01"), (1, 15)
"""The days that a database stores when it needs a full date and only the year or month is known."""
MONTH_AND_TWO_DIGITS = re.compile(r"[^\W\d_]{3,}\W{1,2}\d\d|\d\d\W{1,2}[^\W\d_]{3,}\.?")
DECIMAL_YEAR = re.compile(r"\d{4}[.,]\d")
"""A year with one decimal, which is rejected. 2009.5 may be the middle of the year, but 2009.1 may
be what a spreadsheet left of 2009.10 (October)."""


@dataclass(frozen=True)
class ParsedDate:
    midpoint: date
    precision: str
    other_year: int | None = None
    """The same two-digit year in the other century, if that is possible too."""


ParsedDates = dict[str, ParsedDate | None]


class Dates(NamedTuple):
    days: pl.Series
    precisions: pl.Series
    inferred: dict[str, Any]
    """The settings that the map left open, and that were inferred from the cells."""


def read_dates(cells: pl.Series, kind: Date, source: ColumnSource) -> Dates:
    """Each cell's date and precision; null where it is no date.

    >>> def read(*cells, **settings):
    ...     days, precisions, _ = read_dates(pl.Series(cells), Date(), ColumnSource(**settings))
    ...     return [day and f"{day} {precision}" for day, precision in zip(days, precisions)]
    >>> read("14FEB2018:00:00:00", "15 maj 2019", "UN-DEC-2009", "2019---05")
    ['2018-02-14 day', '2019-05-15 day', '2009-12-16 month', '2019-07-02 year']
    >>> read("2016-02-31", "Mar-15", "9999", "soon")
    [None, None, None, None]
    >>> read("2\N{ARABIC-INDIC DIGIT ZERO}20-01-02")
    ['2020-01-02 day']
    >>> read("01/02/2020", "03/04/2020")
    Traceback (most recent call last):
    warehouse.errors.InputError: '01/02/2020' could be day-first or month-first. ...
    >>> read("16000")
    Traceback (most recent call last):
    warehouse.errors.InputError: The day number '16000' could be 1943-10-21 (Excel) or ...
    >>> read("16000", origin=date(1960, 1, 1))
    ['2003-10-22 day']
    """
    if not source.swapped and source.precision in (None, "day") and _are_standard(cells).all():
        days = cells.str.to_date("%Y-%m-%d", strict=False)
        return Dates(
            days, pl.select(pl.when(days.is_not_null()).then(pl.lit("day"))).to_series(), {}
        )
    dates = without_times(cells)
    distinct = dates.drop_nulls().unique(maintain_order=True)
    standard = _read_standard(distinct)
    texts = [text for text in distinct if text not in standard]
    counted, origin = _read_day_numbers(texts, kind, source.origin)
    texts = [text for text in texts if text not in counted]
    written, order = _read_written(texts, kind, source)
    readings = {
        text: reading for text, reading in (standard | counted | written).items() if reading
    }
    readings |= _unswapped(readings, source.swapped)
    if source.precision in ("month", "year"):
        readings = {text: _coarsened(each, source.precision) for text, each in readings.items()}
    for text, reading in readings.items():
        if reading.other_year:
            years = f"{reading.midpoint.year} or {reading.other_year}"
            raise InputError(f"The year of '{text}' could be {years}.", "Write four digits.")
    midpoints = {text: reading.midpoint for text, reading in readings.items()}
    precisions = {text: reading.precision for text, reading in readings.items()}
    days = dates.replace_strict(midpoints, default=None, return_dtype=pl.Date)
    return Dates(
        local_days(days, cells, source.time_zone),
        dates.replace_strict(precisions, default=None, return_dtype=pl.String),
        {"origin": origin if counted else None, "date_order": order},
    )


def _coarsened(reading: ParsedDate, precision: str) -> ParsedDate:
    """Read a placeholder day, such as 1 January, as its whole year or month. Other days stay."""
    day = reading.midpoint
    if reading.precision != "day":
        return reading
    if precision == "year":
        return _parsed_date(day.year) if f"{day:%m-%d}" in DAYS_FOR_A_YEAR else reading
    return _parsed_date(day.year, day.month) if day.day in DAYS_FOR_A_MONTH else reading


def _are_standard(texts: pl.Series) -> pl.Series:
    return texts.str.contains(r"^[12][0-9]{3}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])$")


def _read_standard(texts: pl.Series) -> ParsedDates:
    """Read the full ISO dates in bulk. They are the commonest, and are never ambiguous."""
    texts = texts.filter(_are_standard(texts))
    days = texts.str.to_date("%Y-%m-%d", strict=False)
    return {text: ParsedDate(day, "day") for text, day in zip(texts, days, strict=True) if day}


def _read_day_numbers(
    texts: list[str], kind: Date, origin: date | None
) -> tuple[ParsedDates, date]:
    """The dates that are given as day numbers, and their origin. Unless an origin is stated, a
    number below 3000 is not taken for a day number, since it may be a year."""
    matches = filter(None, map(DAY_NUMBER.fullmatch, texts))
    numbers = {match[0]: int(match[1] or match[2]) for match in matches}
    years = {t for t, n in numbers.items() if kind.earliest_year <= n <= _latest_year(kind)}
    # An origin is often stated for a whole sheet, whose years of birth are years all the same.
    if origin == EXCEL_ORIGIN or (origin in ORIGINS and years == numbers.keys()):
        numbers = {t: n for t, n in numbers.items() if t not in years}
    if origin is None:
        numbers = {t: n for t, n in numbers.items() if n >= 3000 and str(n) not in UNKNOWN_CODES}
        origin = _evident_origin(numbers, kind)
    return {
        text: ParsedDate(origin + timedelta(days), "day") for text, days in numbers.items()
    }, origin


def _evident_origin(numbers: dict[str, int], kind: Date) -> date:
    def is_possible(origin: date, days: int) -> bool:
        return kind.earliest_year <= (origin + timedelta(days)).year <= _latest_year(kind)

    possible = {o: sum(is_possible(o, days) for days in numbers.values()) for o in ORIGINS}
    # A few planned visits or typos must not rule an origin out.
    fitting = [o for o in ORIGINS if possible[o] > 0.8 * max(possible.values())] or [EXCEL_ORIGIN]
    if len(fitting) > 1:
        text, days = next(iter(numbers.items()))
        dates = " or ".join(f"{origin + timedelta(days)} ({ORIGINS[origin]})" for origin in fitting)
        raise InputError(
            f"The day number '{text}' could be {dates}.",
            f"Put origin = {' or '.join(map(str, fitting))} in a column map.",
            setting=Setting.ORIGIN,
            choices=tuple(map(str, fitting)),
        )
    return fitting[0]


def _unswapped(readings: dict[str, ParsedDate], swapped: bool | None) -> dict[str, ParsedDate]:
    """The dates whose day and month must be swapped back. Asks if a swap is likely but not stated.

    A spreadsheet that expects the other order converts, wrongly, each date whose day is up to 12,
    and leaves the rest as text. So the sign of a swap is a column that is split in this way.
    """
    days = {text: r.midpoint for text, r in readings.items() if r.precision == "day"}
    converted = {t: day for t, day in days.items() if re.match(r"\d{4}-|\d{5}([.,]|$)", t)}
    as_typed = {t: day for t, day in days.items() if re.match(r"\d\d?[-/.]\d\d?[-/.]\d", t)}
    swappable = {t: day for t, day in converted.items() if day.day <= 12}
    unswappable = [text for text, day in as_typed.items() if day.day > 12]
    # A few dates that were put right by hand must not hide what happened to the rest.
    is_split_at_twelve = len(swappable) > 0.9 * len(converted) and len(unswappable) > 0.9 * len(
        as_typed
    )
    doubtful = [day for day in swappable.values() if day.day != day.month]
    if swapped is None and doubtful and is_split_at_twelve:
        raise InputError(
            f"The dates with a day above 12 are text, such as '{unswappable[0]}', and the "
            "rest are not. A spreadsheet may have swapped day and month in the others, such as "
            f"{doubtful[0]}.",
            "Give the column swapped = true in a column map to swap them back, or false.",
            setting=Setting.SWAPPED,
        )
    if not swapped:
        return {}
    # The setting may have been remembered from last month's file.
    if len(swappable) <= 0.9 * len(converted) and doubtful:
        raise InputError(
            "The column map says that day and month were swapped, but a date such as "
            f"{max(converted.values(), key=lambda day: day.day)} cannot have been.",
            "Give the column swapped = false in a column map if none is, or correct the file.",
            setting=Setting.SWAPPED,
        )
    return {text: _parsed_date(day.year, day.day, day.month) for text, day in swappable.items()}


def _read_written(
    texts: list[str], kind: Date, source: ColumnSource
) -> tuple[ParsedDates, str | None]:
    """The dates that are written in parts, and the order of those parts if it made a difference."""
    parts = {text: _parts(text) for text in texts}
    # "Apr-09" may lack the day or the year, unless a number such as 97 shows that they are years.
    short = [text for text in texts if MONTH_AND_TWO_DIGITS.fullmatch(text)]
    if source.precision == "month" or any(re.search(r"3[2-9]|[4-9]\d", text) for text in short):
        parts |= {text: ["0", *sorted(parts[text], key=str.isdigit)] for text in short}
    words = (part for each in parts.values() if len(each) > 1 for part in each if part.isalpha())
    months = months_named(words)
    by_order: dict[str, ParsedDates] = {
        each: {text: _read(text, parts[text], months, kind, each) for text in texts}
        for each in ([source.date_order] if source.date_order else DATE_ORDERS)
    }
    order = source.date_order or _evident_order(by_order)
    matters = any(readings != by_order[order] for readings in by_order.values())
    return by_order[order], order if matters else None


def _evident_order(by_order: dict[str, ParsedDates]) -> str:
    """The order that reads the most dates, if the column rules out each of the others."""
    best = max(by_order, key=lambda order: sum(map(bool, by_order[order].values())))
    for rival in by_order:
        # Only with dashes, as in 15-03-04, do people put a two-digit year first.
        is_unlikely = rival == "year-first" and not any("-" in text for text in by_order[rival])
        if rival != best and not is_unlikely:
            _refuse_ambiguous_order(by_order, best, rival)
    return best


def _refuse_ambiguous_order(by_order: dict[str, ParsedDates], best: str, rival: str) -> None:
    """Raise an error unless the column's dates rule out the `rival` order."""
    ours, theirs = by_order[best], by_order[rival]
    differing = [text for text in ours if ours[text] != theirs[text]]
    for_us = [text for text in differing if not theirs[text]]
    for_them = [text for text in differing if not ours[text]]
    either = [text for text in differing if ours[text] and theirs[text]]
    # One typo must not decide a column: in real dates most days are above 12, and months vary.
    months = {reading.midpoint.month for text in either if (reading := ours[text])}
    is_thin = len(for_us) < len(either) / 8 or (len(either) > 2 * len(for_us) and months == {1})
    if for_us and for_them:
        cause = f"'{for_us[0]}' is {best} but '{for_them[0]}' is {rival}."
        if len(for_them) > len(for_us) / 10:  # Not a typo, so either order would misread some.
            raise InputError(cause, "Write all dates in one order.")
    elif either and (not for_us or (is_thin and "year-first" not in (best, rival))):
        cause = f"'{either[0]}' could be {best} or {rival}."
    else:
        return
    remedy = f'Put date_order = "{best}" or "{rival}" in a column map.'
    raise InputError(cause, remedy, setting=Setting.DATE_ORDER, choices=(best, rival))


def _parts(text: str) -> list[str]:
    """The numbers and words of a date, with 0 for a day or a month that is given as unknown."""
    text = BETWEEN_PARTS.sub("", text.lower()).replace("---", "-0-").replace("??", "0")
    parts = re.findall(r"\d+|[^\W\d_]+", text)
    # Beside a short year, 00 and 99 may themselves be the year.
    unknown = (*UNKNOWN_PARTS, "00", "99") if re.search(r"\d{4}", text) else UNKNOWN_PARTS
    return ["0" if part in unknown else part for part in parts]


def _read(
    text: str, parts: list[str], months: dict[str, int], kind: Date, order: str
) -> ParsedDate | None:
    try:
        if digits := YEAR_OR_COMPACT.fullmatch(text):
            return _parsed_date(
                int(digits[1][:4]), int(digits[1][4:6] or 0), int(digits[1][6:] or 0)
            )
        return None if DECIMAL_YEAR.fullmatch(text) else _read_parts(parts, months, kind, order)
    except (KeyError, ValueError, OverflowError):
        return None


def _read_parts(
    parts: list[str], months: dict[str, int], kind: Date, order: str
) -> ParsedDate | None:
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
    if "00" in numbers:
        return None
    rest = list(map(int, numbers))
    if words:
        rest.insert(0, months[words[0]])
    elif order == "day-first" and not year_first:
        rest.reverse()
    return replace(_parsed_date(year, *rest), other_year=others[0] if others else None)


def _possible_years(digits: str, kind: Date) -> list[int]:
    if len(digits) != 2:
        return [int(digits)] if len(digits) == 4 else []
    years = (century + int(digits) for century in (1900, 2000))
    return [year for year in years if kind.earliest_year <= year <= _latest_year(kind)]


def _latest_year(kind: Date) -> int:
    return date.today().year + (YEARS_PLANNED_AHEAD if kind.may_be_future else 0)


def _parsed_date(year: int, month: int = 0, day: int = 0) -> ParsedDate:
    if not month:
        return ParsedDate(date(year, 7, 2), "year")
    if not day:
        return ParsedDate(
            date(year, month, (calendar.monthrange(year, month)[1] + 1) // 2), "month"
        )
    return ParsedDate(date(year, month, day), "day")
