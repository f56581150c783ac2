"""Settles the unit of laboratory results whose rows state none."""

from statistics import median

import polars as pl

from warehouse.errors import InputError, Setting
from warehouse.tables.assessments import LABORATORY, is_unit_of_test

FEWEST_RESULTS = 3
"""Our own limit. One or two extreme results are likelier to be real than to be in another unit."""


def with_unit_of_column(rows: pl.DataFrame, unit: str) -> pl.DataFrame:
    """Give the unit of the column of scores to the results that lack one, in the tests that can be
    in that unit."""
    tests = [test for test in LABORATORY if is_unit_of_test(unit, test)]
    if not tests or "test" not in rows.columns:
        return rows
    of_column = pl.when(pl.col("test").is_in(tests)).then(pl.lit(unit))
    return rows.with_columns(unit=pl.coalesce(rows.get_column("unit", default=None), of_column))


def refuse_unlikely_units(rows: pl.DataFrame) -> None:
    """Ask for the unit of a test whose results state none, if their median is unlikely in the
    standard unit."""
    unitless = rows.filter(pl.col("unit").is_null()) if "unit" in rows.columns else rows
    causes, units = [], tuple[str, ...]()
    for test, scale in LABORATORY.items():
        scores, (low, high) = unitless.filter(test=test)["score"].drop_nulls(), scale.usual_median
        if len(scores) >= FEWEST_RESULTS and not low <= (middle := median(scores)) <= high:
            units = scale.unit_choices
            causes.append(
                f"The {scale.label} results have no unit, and their median of {middle:g} is "
                f"unlikely in {scale.unit}."
            )
    if causes[1:]:  # One setting cannot give each test its own unit.
        raise InputError(" ".join(causes), "Add a column of units to the file.")
    if causes:
        raise InputError(
            causes[0],
            f"Give the unit ({', '.join(units)}) in brackets in the header, in a column of units, "
            f'or in a column map, as in assessments.score.unit = "{units[-1]}".',
            setting=Setting.UNIT,
            choices=units,
        )
