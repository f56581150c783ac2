"""A patient's date with the precision at which it was recorded, and how such dates are written.

A query selects one as `dated(day, precision)`. `asking.each` turns that into a `When`, and every
table and download passes through `written`. In an undated cohort, both give an age or a study day.
"""

from dataclasses import dataclass, field, replace
from datetime import date
from typing import Self

import polars as pl

from warehouse.axes import AGE, DAYS_A_YEAR, axis_of, day_text, without_stand_ins

DATED = pl.Struct({"day": pl.Date, "stated_as": pl.String})


@dataclass(frozen=True, order=True)
class When:
    """A date and its precision. Dates compare by `day`, the midpoint of a month or a year.

    >>> [str(When(date(2020, 6, 15), stated_as)) for stated_as in ("day", "month", "year")]
    ['15 Jun 2020', 'Jun 2020', '2020']
    >>> [str(When(AGE.day(34.56), stated_as)) for stated_as in ("day", "month", "year")]
    ['age 34.56', 'age 34.6', 'age 34']
    """

    day: date
    """The stored day, for arithmetic and keys. Do not show it, since it may be only a midpoint."""
    stated_as: str = field(default="day", compare=False)

    def __str__(self) -> str:
        if axis_of(self.day) is AGE and self.stated_as != "year":
            return f"age {round(AGE.number(self.day), 1 if self.stated_as == 'month' else 2):g}"
        if axis_of(self.day):
            return self.sortable
        if self.stated_as == "year":
            return str(self.day.year)
        month = f"{self.day:%b %Y}"
        return month if self.stated_as == "month" else f"{self.day.day} {month}"

    @property
    def sortable(self) -> str:
        """The date as text for a table's cell, which sorts in order of time.

        >>> When(date(2020, 6, 15), "month").sortable
        '2020-06'
        """
        return day_text(self.day, self.stated_as)

    @property
    def key(self) -> str:
        """Text that identifies the exact stored day, for a link or a widget's key."""
        return day_text(self.day)

    def roughly(self) -> Self:
        """The same date, with a precision no finer than a month."""
        return replace(self, stated_as="month") if self.stated_as == "day" else self

    def until(self, later: Self) -> str:
        """The time between two dates, no more exact than the vaguer of them.

        >>> When(date(2019, 7, 2), "year").until(When(date(2020, 9, 1)))
        'about 1 year'
        >>> When(date(2019, 7, 2)).until(When(date(2020, 9, 1)))
        '14 months'
        """
        days, stated = (later.day - self.day).days, {self.stated_as, later.stated_as}
        years, months = days / DAYS_A_YEAR, 12 * days / DAYS_A_YEAR
        if "year" in stated:
            return f"about {_amount(years, 'year')}" if round(years) > 0 else "under a year"
        if years >= 2:
            return f"{years:.1f} years"
        if months < 2 and "month" not in stated:
            return _amount(days, "day")
        return _amount(months, "month") if round(months) > 0 else "under a month"


def _amount(count: float, unit: str) -> str:
    return f"1 {unit}" if round(count) == 1 else f"{count:.0f} {unit}s"


def whens(column: pl.Series) -> list[When | None]:
    return [value and When(**value) for value in column.to_list()]


def written(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows, with each `dated` column and each column of ages or study days converted to
    text."""
    return without_stand_ins(rows).with_columns(
        pl.Series(column.name, [when and when.sortable for when in whens(column)], pl.String)
        for column in rows
        if column.dtype == DATED
    )


def dated_in(table: str, row: str, column: str = "date") -> str:
    """SQL for `row.column` as a `dated` value, with its precision looked up in `table`.

    The day must have been taken from the `date` of one of the patient's rows in that table. Only
    inexact dates are searched, which keeps the lookup quick.
    """
    return f"""dated({row}.{column}, (
        SELECT max(origin.date_precision) FROM {table} origin
        WHERE origin.patient_id = {row}.patient_id AND origin.date = {row}.{column}
          AND origin.date_precision <> 'day'))"""
