"""The time axes of undated cohorts, whose times are ages or study days.

An age or a study day is stored as a stand-in date, counted from an origin some 1,600 years ahead.
Intervals and order then work as they do for real dates. The value itself shows that it is not a
real date, so no query can lose that fact. `outcomes/macros.sql` has the same origins.
"""

import math
from dataclasses import dataclass
from datetime import date, timedelta

import polars as pl
import polars.selectors as cs

DAYS_A_YEAR = 365.25
END_OF_CALENDAR = date(3500, 1, 1)
ISO_DIGITS = {"year": 4, "month": 7}


@dataclass(frozen=True)
class Axis:
    """Converts between the numbers on one time axis and their stand-in dates.

    >>> [AGE.text(AGE.day(years)) for years in (34, 34.5, 34.51, 34.5123456)]
    ['age 34', 'age 34.5', 'age 34.51', 'age 34.513']
    >>> STUDY_DAY.text(STUDY_DAY.day(-7))
    'day -7'
    """

    name: str
    """The axis's name in a column map."""
    title: str
    word: str
    origin: date
    days_a_unit: float
    low: int
    high: int
    expectation: str

    def day(self, number: float) -> date:
        # Plain rounding would put some birthdays one day early.
        return self.origin + timedelta(math.ceil(number * self.days_a_unit - 0.2))

    def number(self, day: date) -> float:
        return (day - self.origin).days / self.days_a_unit

    def text(self, day: date) -> str:
        """The day as an age or a study day, with just enough decimals to identify it."""
        number = self.number(day)
        return f"{self.word} {round(number, 2 if self.day(round(number, 2)) == day else 3):g}"


AGE = Axis(
    "age", "Age (years)", "age", date(3600, 1, 1), DAYS_A_YEAR, 0, 120, "an age from 0 to 120 years"
)
STUDY_DAY = Axis(
    "study day", "Study day", "day", date(4000, 1, 1), 1, -44_000, 44_000, "a whole number of days"
)
AXES = {axis.name: axis for axis in (AGE, STUDY_DAY)}


def axis_of(day: date) -> Axis | None:
    """The axis that a stand-in date lies on, or None for a real date."""
    if not END_OF_CALENDAR <= day < date(4200, 1, 1):
        return None
    return min(AXES.values(), key=lambda axis: abs(day - axis.origin))


def on_an_axis(day: date) -> date | float:
    """A day's position on a chart: a real date unchanged, or else its age or study day."""
    axis = axis_of(day)
    return axis.number(day) if axis else day


def day_text(day: date, stated_as: str | None = None) -> str:
    """A stored day as text for a cell or a key: an ISO date, an age or a study day.

    >>> [day_text(day, "year") for day in (date(2020, 7, 2), AGE.day(34.5))]
    ['2020', 'age 34']
    """
    axis = axis_of(day)
    if axis is None:
        return day.isoformat()[: ISO_DIGITS.get(stated_as or "")]
    if axis is AGE and stated_as == "year":
        return f"age {math.floor(AGE.number(day))}"
    return axis.text(day)


def as_text(days: pl.Expr, stated_as: pl.Expr) -> pl.Expr:
    """`day_text` for a column."""

    def written(pairs: pl.Series) -> pl.Series:
        rows = pairs.struct.unnest()
        digits = pl.col("stated_as").replace_strict(ISO_DIGITS, default=10)
        texts = rows.select(pl.col("day").cast(pl.String).str.head(digits)).to_series()
        stand_ins = rows.filter(pl.col("day") >= END_OF_CALENDAR).unique()
        if stand_ins.is_empty():
            return texts
        own = pl.Series("text", [day_text(*pair) for pair in stand_ins.rows()], pl.String)
        found = rows.join(
            stand_ins.with_columns(own),
            on=rows.columns,
            how="left",
            nulls_equal=True,
            maintain_order="left",
        )
        return found["text"].fill_null(texts)

    pairs = pl.struct(day=days.cast(pl.Date), stated_as=stated_as.cast(pl.String))
    return pairs.map_batches(written, pl.String)


def birth_as_text(days: pl.Expr, stated_as: pl.Expr) -> pl.Expr:
    """Birth dates as text. In a cohort of study days, a birth is written as the age on day 1, which
    is easier to read than `day -11139`."""
    days = days.cast(pl.Date)
    age = ((STUDY_DAY.day(1) - days).dt.total_days() / DAYS_A_YEAR).round(2)
    is_a_study_day = days >= STUDY_DAY.day(STUDY_DAY.low)
    on_day_1 = pl.format("age {} on day 1", age)
    return pl.when(is_a_study_day).then(on_day_1).otherwise(as_text(days, stated_as))


def without_stand_ins(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows, with each date column that holds a stand-in date converted to text."""
    texts = {}
    for column in rows.select(cs.date() | cs.datetime()):
        days = column.cast(pl.Date)
        if any(map(axis_of, days.filter(days >= END_OF_CALENDAR).unique())):
            precision = f"{column.name}_precision"
            stated_as = pl.col(precision) if precision in rows.columns else pl.lit(None)
            texts[column.name] = as_text(pl.lit(days), stated_as)
    return rows.with_columns(**texts)
