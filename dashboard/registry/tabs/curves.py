"""Survival curves, with their medians, numbers at risk and test."""

from collections.abc import Collection
from dataclasses import dataclass
from math import ceil

import polars as pl
import streamlit as st

from dashboard.registry.tabs.charts import survival_curves
from dashboard.registry.tabs.parts import drawn_names, table_of_sides, with_interval
from dashboard.wording import counted, escaped
from warehouse.read.describing.comparison import GroupComparison
from warehouse.read.registry import survival
from warehouse.selection.fields import field_named

MOST_CURVES = 6
MOST_TICKS = 8
MEDIAN = "Median years (95% CI)"
IS_CONDITIONAL = pl.col("starts") > 0


@dataclass(frozen=True)
class CurveWords:
    name: str
    """The name of the downloads."""
    share: str
    time: str
    event: str
    """The heading over the count of events."""
    still_free: str
    """Words for the patients who have not had the event, such as "were still on the drug"."""
    falls: bool = False
    """Whether the curve shows the share without the event, and so falls over time."""


def show_curves(
    comparison: GroupComparison,
    counts: pl.DataFrame,
    words: CurveWords,
    left_out: str,
    title: str | None = None,
) -> None:
    """Draw Kaplan-Meier curves and their table.

    Give a `title`, such as "Drug", if the curves are of something other than the comparison's
    sides. Such curves get no log-rank test.
    """
    curves = survival.kaplan_meier(counts)
    drawn = survival.monthly(curves).filter(pl.len().over("grp") > 1)
    if counts.is_empty():
        st.info(f"None of these patients was followed while at risk. {left_out}")
        return
    totals = (
        counts.group_by("grp", maintain_order=True)
        .agg(patients=pl.sum("entered"), reached=pl.sum("reached"))
        .join(survival.median_years(curves), on="grp", how="left", maintain_order="left")
    )
    if title:
        totals = totals.sort("patients", descending=True, maintain_order=True)
    at_risk = survival.numbers_at_risk(counts, _ticks(max(drawn["years"], default=0)))
    chart, medians = st.columns([6, 5], gap="medium")
    with chart:
        _draw(drawn, totals, at_risk, words)
    with medians:
        too_few = pl.col("grp").is_in(list(survival.too_few_for_a_median(counts)))
        median = (
            pl.when(too_few)
            .then(pl.lit("too few patients"))
            .otherwise(with_interval(totals, ".1f", "not reached"))
        )
        footnote = pl.when(IS_CONDITIONAL).then(pl.lit(" *")).otherwise(pl.lit(""))
        sizes = [pl.col("patients").alias("Patients"), pl.col("reached").alias(words.event)]
        by_time = at_risk.select(
            "grp", "at_risk", time=pl.format("At risk at year {}", pl.col("years").cast(int))
        )
        starts = pl.col("starts").round(2).alias("Among those free of the event at year")
        whole = totals.select("grp", median.alias(MEDIAN), starts, *sizes).join(
            by_time.pivot("time", index="grp"), on="grp", maintain_order="left"
        )
        table_of_sides(
            comparison,
            totals,
            words.name,
            (median + footnote).alias(MEDIAN),
            *sizes,
            title=title,
            whole=lambda: whole.rename({"grp": title or comparison.title}),
        )
        if totals.filter(IS_CONDITIONAL).height:
            st.caption(_condition_in_words(totals, words))
        if not title and len(comparison.tested) > 1:
            st.markdown(_test_in_words(comparison, counts))
    st.caption(f"{left_out} {_limits_in_words(totals, curves)}")


def compare_at_time_zero(
    comparison: GroupComparison, age: str, known: Collection[str] = ()
) -> GroupComparison:
    """Return the comparison with age and course taken at the curves' time zero.

    `age` names the field that holds the age then. The page warns if patients were chosen by what
    happened later. `known` names the fields that are known at time zero, and so need no warning.
    """
    then = comparison.at_the_start(age)
    if "age" in comparison.fields():
        st.caption(
            f":material/info: Here age means {field_named(age).title.lower()}. Choosing patients "
            "by today's age would bias the curves."
        )
    later = (field_named(name) for name in sorted(then.fields().difference(known)))
    if hindsight := [field.title.lower() for field in later if field.hindsight]:
        st.warning(
            f"These patients were chosen by what happened later ({', '.join(hindsight)}), so the "
            "curves cannot be read as a prognosis. Choose patients by what was known at the start."
        )
    return then


def _draw(
    curves: pl.DataFrame, totals: pl.DataFrame, at_risk: pl.DataFrame, words: CurveWords
) -> None:
    if curves.is_empty():
        st.info(f"A curve needs {survival.FEWEST_AT_RISK} patients to be at risk at the same time.")
        return
    names = drawn_names(totals.filter(pl.col("grp").is_in(set(curves["grp"]))), MOST_CURVES)
    if words.falls:
        value, low, high = (1 - pl.col(share) for share in ("value", "high", "low"))
        curves = curves.with_columns(value=value, low=low, high=high)
    st.altair_chart(
        survival_curves(curves, at_risk, names, words.share, words.time), width="stretch"
    )


def _ticks(longest: float) -> list[int]:
    step = next((step for step in (1, 2, 5) if longest < step * MOST_TICKS), 10)
    return list(range(0, int(longest) + 1, step))


def _condition_in_words(totals: pl.DataFrame, words: CurveWords) -> str:
    when = ", ".join(
        _time_in_words(years) + (f" ({escaped(name)})" if totals.height > 1 else "")
        for name, years in totals.filter(IS_CONDITIONAL).select("grp", "starts").rows()
    )
    return (
        "\\* **The curve and its median are conditional:** they describe only patients who "
        f"{words.still_free} at {when}. Before then, fewer than {survival.FEWEST_AT_RISK} were "
        "being followed."
    )


def _time_in_words(years: float) -> str:
    return f"{round(years, 1):g} years" if years >= 2 else counted(ceil(12 * years), "month")


def _limits_in_words(totals: pl.DataFrame, curves: pl.DataFrame) -> str:
    said = (
        f"A curve starts when {survival.FEWEST_AT_RISK} patients are first at risk, and ends when "
        "fewer remain"
    )
    outside = int(totals["reached"].sum()) - int(curves["reached"].sum())
    return (
        f"{said}. This leaves {counted(outside, 'event')} off the chart." if outside else f"{said}."
    )


def _test_in_words(comparison: GroupComparison, counts: pl.DataFrame) -> str:
    if comparison.overlaps():
        return "There is no log-rank test, since some patients are in two of these groups."
    unknown = pl.col("grp").is_in([side.name for side in comparison.sides if side.is_unknown])
    test = survival.log_rank(counts.filter(~unknown))
    if test is None:
        return "There is no log-rank test, since no event occurred while two groups were at risk."
    p_value = "< 0.001" if test.p_value < 0.001 else f"= {test.p_value:.3f}"
    left_out = (
        ", leaving out patients whose group is unknown" if counts.filter(unknown).height else ""
    )
    return (
        f"Log-rank test: **p {p_value}** (χ² = {test.chi_square:.2f}, "
        f"{test.degrees_of_freedom} df{left_out})."
    )
