"""Moves each patient's dates by their secret offset, in ways that do not give the offset away.

Whoever knows the true day of one moved date can undo all the others. Three kinds of day are known:
the midpoint at which a month or a year is stored, a day that patients share, such as the extract
date, and a day that is counted from a midpoint. None of them moves by the exact offset.
"""

from collections.abc import Iterable

import numpy as np
import polars as pl

from warehouse.axes import DAYS_A_YEAR
from warehouse.outcomes.scores import DAYS_APART

DAYS_A_MONTH = DAYS_A_YEAR / 12


def is_vague(precision: pl.Expr) -> pl.Expr:
    return precision.cast(pl.String).fill_null("day") != "day"


def moved(column: str) -> pl.Expr:
    """A recorded date column, moved by each row's `offset`.

    A date that was recorded to the month moves by the nearest number of whole months, and goes to
    the middle of its new month, since a 14th would show that it had been in February. A date that
    was recorded to the year does not move, as no offset carries its midpoint into another year.
    """
    day, precision = pl.col(column), pl.col(f"{column}_precision")
    months = (pl.col("offset") / DAYS_A_MONTH).round().cast(pl.Int64)
    month = day.dt.year().cast(pl.Int64) * 12 + day.dt.month() - 1 + months
    first = pl.date(month // 12, month % 12 + 1, 1)
    middle = first + pl.duration(days=(first.dt.days_in_month() - 1) // 2)
    return (
        pl.when(precision == "year")
        .then(day)
        .when(precision == "month")
        .then(middle)
        .otherwise(day + pl.duration(days="offset"))
    )


def recorded_days(rows: pl.DataFrame, column: str, *, are_counted_from: bool) -> pl.DataFrame:
    """One date column of an input table with its moved dates, in the form that `DerivedDays`
    takes."""
    vague = is_vague(pl.col(f"{column}_precision"))
    return rows.select(
        "number",
        place=_place(pl.col(column), vague),
        moved=moved(column),
        taints=vague & are_counted_from,
    ).drop_nulls()


class DerivedDays:
    """Moves the days of outcome tables, which do not say where a day came from.

    A day that the patient has in an input table goes where that date went. Any other day was worked
    out, as the end of a drug's effect is, and moves by the offset. If it is shared, or may have
    been counted from a midpoint, the patient's nearest recorded date takes its place. That keeps
    events in order, and on average neither adds time nor takes any away.
    """

    def __init__(self, recorded: Iterable[pl.DataFrame], shared: pl.Series) -> None:
        days = pl.concat(recorded).sort("place")
        self._places, self._moved = days["place"], days["moved"]
        self._tainted = days.filter("taints")["number"].unique().implode()
        self._shared = shared.drop_nulls().implode()

    def move(self, rows: pl.DataFrame, day: pl.Expr, vague: pl.Expr) -> pl.Series:
        """The moved value of each row's `day`.

        A patient may have the same day both as an exact date and as a midpoint. `vague` says which
        is meant.
        """
        if self._places.is_empty():
            return pl.Series([None] * rows.height, dtype=pl.Date)
        place = _place(day, vague)
        wanted = rows.select(place.fill_null(0)).to_series().to_numpy()
        places = self._places.to_numpy()
        after = places.searchsorted(wanted).clip(max=len(places) - 1)
        before = (after - 1).clip(min=0)
        nearest = np.where(wanted - places[before] < places[after] - wanted, before, after)
        is_recorded = pl.lit(self._places.gather(nearest)) // 2 == place // 2
        is_known = day.is_in(self._shared) | pl.col("number").is_in(self._tainted)
        return rows.select(
            pl.when(day.is_not_null() & (is_recorded | is_known))
            .then(self._moved.gather(nearest))
            .otherwise(day + pl.duration(days="offset"))
        ).to_series()


def _place(day: pl.Expr, vague: pl.Expr) -> pl.Expr:
    """A sort key that puts all patients' days on one axis, with a midpoint just after the same
    exact day."""
    return (pl.col("number").cast(pl.Int64) * DAYS_APART + day.cast(pl.Int64)) * 2 + vague
