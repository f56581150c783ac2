"""Settles the unit of laboratory results whose rows state none."""

import re
from statistics import median

import polars as pl

from warehouse.errors import InputError, Setting
from warehouse.tables.assessments import LABORATORY, SCALES, is_unit_of_test

FEWEST_RESULTS = 3
"""Our own limit. One or two extreme results are likelier to be real than to be in another unit."""
CONCENTRATION = re.compile(r"(?i)/ ?[dmµμun]?l$")


def with_unit_of_column(rows: pl.DataFrame, unit: str, *, is_one_test: bool) -> pl.DataFrame:
    """Give the unit of the column of scores to the results that lack one, in the tests that can be
    in that unit.

    A test that Ranvier does not know can be in any concentration, if it has a column to itself.
    Other text in a header's brackets, such as "total", is no unit.
    """
    tests = [test for test in LABORATORY if is_unit_of_test(unit, test)]
    if is_one_test and CONCENTRATION.search(unit):
        tests += [test for test in rows["test"].drop_nulls().unique() if test not in SCALES]
    if not tests:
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
            "or as assessments.score.unit in a column map.",
            setting=Setting.UNIT,
            choices=units,
        )
