"""A table of an extract, with the codebook's entry for each column."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from warehouse.axes import Axis
from warehouse.read.public_dates import PREFIX


@dataclass(frozen=True)
class Variable:
    values: pl.Series
    label: str
    meaning: str = ""
    accepted: str = ""
    """The column's range and unit, or its possible values."""
    fixed_values: tuple[str, ...] = ()
    """Every value that the column can have, if it is text from a fixed list."""


@dataclass(frozen=True)
class Table:
    name: str
    one_row_is: str
    variables: list[Variable]

    def rows(self) -> pl.DataFrame:
        """The table's rows, sorted by their visible values. The stored order could link two
        projects' patients."""
        rows = pl.DataFrame([variable.values for variable in self.variables])
        return rows.sort("patient_id", pl.col(pl.Date), pl.col(f"^{PREFIX}.*$"), pl.all())


def pseudonyms(rows: pl.DataFrame) -> Variable:
    meaning = "This project's pseudonym, which is the same in every table and every extract."
    return Variable(rows["pseudonym"].alias("patient_id"), "Patient", meaning)


def precision(values: pl.Series, label: str) -> Variable:
    meaning = "A date that was recorded to the month or the year stands at the middle of it."
    stated_as = ("day", "month", "year")
    return Variable(values, f"{label}: precision", meaning, ", ".join(stated_as), stated_as)


def undated(days: pl.Series, axis: Axis, label: str, meaning: str) -> Iterator[Variable]:
    """An empty date column and a column of its ages or study days, as in the public tables."""
    yield Variable(days.clear(len(days)), label, "Empty, because the cohort has no dates.")
    numbers = days.to_frame().select((pl.first() - axis.origin).dt.total_days() / axis.days_a_unit)
    times = numbers.to_series().round(3).alias(PREFIX + days.name)
    yield Variable(times, f"{label}: {axis.title.lower()}", meaning, axis.expectation)
