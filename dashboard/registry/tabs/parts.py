"""What the registry's tabs share."""

from collections.abc import Callable, Sequence
from typing import Any

import polars as pl
import streamlit as st

from dashboard.widgets.layout import table
from dashboard.widgets.undated import say_it_needs_a_calendar
from dashboard.widgets.wording import escaped, sentence
from warehouse.read.describing.comparison import Comparison

MOST_LINES = 8
FEWEST_PATIENTS_DRAWN = 10
ENOUGH = pl.col("patients") >= FEWEST_PATIENTS_DRAWN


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
        st.caption(f"The chart has the {most} largest; the table has them all.")
    return totals.filter(pl.col("patients").rank("ordinal", descending=True) <= most)[
        "grp"
    ].to_list()


def over_the_years(
    comparison: Comparison, years: pl.DataFrame, chart: Callable[[pl.DataFrame], Any]
) -> None:
    """Every chart by calendar year is drawn here. `years` holds those with enough patients."""
    if not comparison.has_calendar:
        say_it_needs_a_calendar("A chart by year")
    elif years.is_empty():
        st.info(f"No year has the {FEWEST_PATIENTS_DRAWN} patients that it takes to be drawn.")
    else:
        st.altair_chart(chart(years), width="stretch")


def table_of_sides(
    comparison: Comparison,
    rows: pl.DataFrame,
    name: str,
    *columns: pl.Expr | pl.Series,
    title: str | None = None,
    **options: Any,
) -> None:
    """A table that begins with each row's `grp`."""
    shown = rows.select(pl.col("grp").alias(title or comparison.title), *columns)
    table(shown, name, None, simulated=comparison.simulated, **options)
    absent = [escaped(side) for side in comparison.names if side not in rows["grp"]]
    if absent and not title:
        st.caption(f"There is nothing to count for: {', '.join(absent)}.")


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
