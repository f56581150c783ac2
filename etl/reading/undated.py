"""Reads a column of ages or study days, given in place of dates."""

from datetime import timedelta

import polars as pl

from warehouse.axes import AGE, AXES, DAYS_A_YEAR, STUDY_DAY, Axis

AGE_ON_DAY_1 = "age on day 1"
"""How a cohort of study days gives the birth: as the patient's age on the first study day."""
LEAST_SHARE_OF_WHOLE_AGES = 0.9
"""Our own limit, set so that a few exact ages do not change how the others are read."""


def unit_of(counted_as: str) -> Axis:
    """The axis on which the column's numbers are counted: age or study day."""
    return AXES.get(counted_as, AGE)


def age_precision(numbers: pl.Series) -> str:
    """The precision of a column's whole ages: "year" if nearly all ages are whole, and so are
    completed years, or else "day"."""
    possible = numbers.filter(numbers.is_between(AGE.low, AGE.high))
    return (
        "year" if (possible % 1 == 0).sum() >= LEAST_SHARE_OF_WHOLE_AGES * len(possible) else "day"
    )


def read_times(numbers: pl.Series, counted_as: str, precision: str) -> list[pl.Series]:
    """Each number's stand-in day and precision; null where it is impossible.

    With the `precision` "year", a whole age stands for the middle of that year of life.

    >>> def read(counted_as, *numbers):
    ...     from warehouse.axes import day_text
    ...     times = pl.Series(numbers, dtype=pl.Float64)
    ...     days, precisions = read_times(times, counted_as, age_precision(times))
    ...     return [day and day_text(day, precision) for day, precision in zip(days, precisions)]
    >>> read("age", 34, 35.25, 340), read("age", 34, 35)
    (['age 34', 'age 35.25', None], ['age 34', 'age 35'])
    >>> read("study day", -7, 85, 85.5), read("age on day 1", 40.25)
    (['day -7', 'day 85', None], ['day -14700'])
    """
    unit = unit_of(counted_as)
    possible = [n for n in numbers.drop_nulls().unique() if unit.low <= n <= unit.high]
    whole = [number for number in possible if number.is_integer()]
    completed = set(whole) if unit is AGE and precision == "year" else set()
    times = {n: n + 0.5 if n in completed else n for n in (possible if unit is AGE else whole)}
    if counted_as == AGE_ON_DAY_1:
        days = {n: STUDY_DAY.day(1) - timedelta(round(t * DAYS_A_YEAR)) for n, t in times.items()}
    else:
        days = {number: unit.day(time) for number, time in times.items()}
    precisions = {n: "year" if n in completed and counted_as == AGE.name else "day" for n in days}
    return [
        numbers.replace_strict(days, default=None, return_dtype=pl.Date),
        numbers.replace_strict(precisions, default=None, return_dtype=pl.String),
    ]
