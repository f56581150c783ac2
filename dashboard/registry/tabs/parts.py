"""What the registry's tabs share."""

from collections.abc import Callable, Sequence
from typing import Any

import polars as pl
import streamlit as st

from dashboard.widgets.layout import table
from dashboard.widgets.undated import say_it_needs_a_calendar
from dashboard.wording import escaped, sentence
from warehouse.read.describing.comparison import GroupComparison
from warehouse.read.registry.years import years_of

MOST_LINES = 8
FEWEST_PATIENTS_DRAWN = 10
HAS_ENOUGH_PATIENTS = pl.col("patients") >= FEWEST_PATIENTS_DRAWN
SMALL_YEARS_NOTE = f"Years with fewer than {FEWEST_PATIENTS_DRAWN} patients are not drawn."


def choice(key: str, options: Sequence[str], wording: str = "{}") -> str:
    chosen = st.segmented_control(
        sentence(key),
        options,
        default=options[0],
        required=True,
        format_func=lambda option: sentence(wording.format(option)),
        key=key,
        bind="query-params",
        label_visibility="collapsed",
    )
    return chosen or options[0]


def drawn_names(totals: pl.DataFrame, most: int = MOST_LINES) -> list[str]:
    """The `grp`s with the most `patients`, in the order that they have in `totals`."""
    if totals.height > most:
        st.caption(f"The chart shows the {most} largest groups, and the table shows every group.")
    return totals.filter(pl.col("patients").rank("ordinal", descending=True) <= most)[
        "grp"
    ].to_list()


def over_the_years(
    comparison: GroupComparison, years: pl.DataFrame, chart: Callable[[pl.DataFrame], Any]
) -> None:
    """Draw a chart by calendar year. `years` holds the years that have enough patients.

    `chart` gets them with a `partial` column, which marks a year that the data covers only in part.
    """
    if not comparison.has_calendar:
        say_it_needs_a_calendar("A chart by year")
    elif years.is_empty():
        st.info(
            f"There is no chart, because no group has {FEWEST_PATIENTS_DRAWN} patients or more in "
            "any one year."
        )
    else:
        unfinished = {
            side.name: year
            for side in comparison.sides
            for year in years_of(side.population)
            if year.partial and year.number in years.filter(grp=side.name)["year"]
        }
        numbers = {name: year.number for name, year in unfinished.items()}
        partial = pl.col("grp").replace_strict(numbers, default=0, return_dtype=pl.Int64)
        st.altair_chart(
            chart(years.with_columns(partial=pl.col("year") == partial)), width="stretch"
        )
        for year in dict.fromkeys(unfinished.values()):
            st.caption(
                f"{year.number} is drawn faintly, because its data ends on {year.day.day} "
                f"{year.day:%B}."
            )


def table_of_sides(
    comparison: GroupComparison,
    rows: pl.DataFrame,
    name: str,
    *columns: pl.Expr | pl.Series,
    title: str | None = None,
    **options: Any,
) -> None:
    """A table that begins with each row's `grp`."""
    shown = rows.select(pl.col("grp").alias(title or comparison.title), *columns)
    table(shown, name, comparison.population, simulated=comparison.simulated, **options)
    absent = [escaped(side) for side in comparison.names if side not in rows["grp"]]
    if absent and not title:
        st.caption(
            f"The table has no row for these groups, which have no data: {', '.join(absent)}."
        )


def with_interval(rows: pl.DataFrame, style: str, absent: str) -> pl.Series:
    def number(value: float | None) -> str:
        return "unknown" if value is None else format(value, style)

    cells = [
        absent if value is None else f"{number(value)} ({number(low)} to {number(high)})"
        for value, low, high in rows.select("value", "low", "high").rows()
    ]
    return pl.Series(cells, dtype=pl.String)


def rate_columns(rates: pl.DataFrame) -> list[pl.Expr | pl.Series]:
    return [
        with_interval(rates, ".3f", "unknown").alias("Annual rate (95% CI)"),
        pl.col("relapses").alias("Relapses"),
        pl.col("person_years").round().alias("Person-years"),
        pl.col("patients").alias("Patients"),
    ]
