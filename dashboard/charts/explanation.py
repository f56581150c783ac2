"""Charts of SHAP values and coefficients."""

from typing import Any

import altair as alt
import numpy as np
import polars as pl

from dashboard.charts.palette import BLUE, GREY, INK, PALE, TEAL, VERMILLION, wide_labels
from dashboard.wording import percent
from warehouse.read.results.waterfall import Waterfall

WATERFALL_BARS = 9
PROBABILITY_TICKS = (0.001, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5)
"""The ticks up to one half. Their complements are ticks too, and crowded labels are left out."""


def _direction(field: str) -> Any:
    return alt.when(alt.datum[field] > 0).then(alt.value(VERMILLION)).otherwise(alt.value(BLUE))


def waterfall(way: Waterfall, title: str) -> Any:
    """A waterfall of SHAP values, from the typical patient's estimate to this patient's."""
    ranked = way.steps.sort(pl.col("shap").abs(), descending=True)
    bars_shown = min(WATERFALL_BARS, ranked.filter(pl.col("shap") != 0).height)
    steps, rest = ranked.head(bars_shown), ranked.slice(bars_shown)
    if rest.height > 1:
        rest = rest.select(finding=pl.lit(f"{rest.height} other findings"), shap=pl.sum("shap"))
    steps = pl.concat([steps, rest]).with_columns(end=way.start + pl.col("shap").cum_sum())
    steps = steps.with_columns(start=pl.col("end") - pl.col("shap"))
    typical = f"Typical patient: {percent(way.probability_at(way.start))}"
    own = f"This patient: {percent(way.probability_at(way.end))}"
    ends = pl.DataFrame({"finding": [typical, own], "end": [way.start, way.end]})

    order = [typical, *steps["finding"], own]
    y = alt.Y("finding:N", scale=alt.Scale(domain=order), axis=wide_labels())
    domain = alt.Scale(zero=False, padding=24, nice=False)
    end = alt.X("end:Q", scale=domain, axis=_output_axis(way.scale, title))
    tooltip = [
        alt.Tooltip("finding:N", title="Finding"),
        alt.Tooltip("shap:Q", title=f"Effect ({way.scale})", format="+.3f"),
    ]
    bars = alt.Chart(steps).encode(x=end, y=y, color=_direction("shap"), tooltip=tooltip)
    arrows = (
        alt.when(alt.datum.shap > 0)
        .then(alt.value("triangle-right"))
        .otherwise(alt.value("triangle-left"))
    )
    return alt.layer(
        alt.Chart(ends).mark_rule(color=PALE, strokeDash=[3, 3]).encode(x=end),
        bars.mark_bar(height=11).encode(x2="start:Q"),
        bars.mark_point(filled=True, size=130, opacity=1).encode(shape=arrows),
        alt.Chart(ends).mark_point(filled=True, size=140, color=INK, opacity=1).encode(x=end, y=y),
    ).properties(height=alt.Step(26))


def _output_axis(scale: str, title: str) -> alt.Axis:
    if scale == "probability":
        return alt.Axis(title=title, format=".0%", tickCount=6)
    return alt.Axis(
        title=title,
        values=sorted({side * np.log(p / (1 - p)) for p in PROBABILITY_TICKS for side in (1, -1)}),
        labelOverlap="greedy",
        labelSeparation=8,
        labelExpr="format(1 / (1 + exp(-datum.value)), '.1~%')",
    )


def importance(features: pl.DataFrame, scale: str) -> Any:
    """A bar of mean absolute SHAP value for each feature's `label` and `importance`."""
    return (
        alt.Chart(features)
        .mark_bar(color=TEAL, height=14)
        .encode(
            x=alt.X(
                "importance:Q",
                title=f"Average effect on the estimate (mean absolute SHAP value, {scale} scale)",
            ),
            y=alt.Y("label:N", sort="-x", axis=wide_labels()),
            tooltip=[
                alt.Tooltip("label:N", title="Finding"),
                alt.Tooltip("importance:Q", format=".3f"),
            ],
        )
        .properties(height=alt.Step(22))
    )


def beeswarm(values: pl.DataFrame, order: list[str], scale: str) -> Any:
    """A row of dots for each feature's SHAP values, spread out where they are dense.

    `values` has `label`, `value`, `shown` and `shap`.
    """
    shap, value = pl.col("shap"), pl.col("value")
    bin_ = (shap / shap.abs().max() * 60).round()
    density = pl.len().over("label", "bin")
    spread = pl.Series(np.random.default_rng(0).uniform(-1, 1, values.height))
    dots = values.with_columns(bin=bin_).with_columns(
        density=density.sqrt(),
        level=((value.rank() - 1) / (value.count() - 1)).over("label"),
    )
    dots = dots.with_columns(
        offset=spread * pl.col("density") / pl.col("density").max().over("label"),
        level=((pl.col("level") - pl.min("level")) / (pl.max("level") - pl.min("level")))
        .over("label")
        .fill_nan(0.5),
    )
    legend = alt.Legend(
        title="Value", values=[0, 1], labelExpr="datum.value ? 'high or present' : 'low or absent'"
    )
    colour = alt.Color(
        "level:Q",
        scale=alt.Scale(domain=[0, 1], range=[BLUE, VERMILLION], interpolate="rgb"),
        legend=legend,
    )
    base = alt.Chart(dots.select("label", "shown", "shap", "level", "offset")).encode(
        x=alt.X("shap:Q", title=f"Effect on the estimate (SHAP value, {scale} scale)"),
        y=alt.Y("label:N", scale=alt.Scale(domain=order), axis=wide_labels()),
        yOffset=alt.YOffset("offset:Q", scale=alt.Scale(domain=[-1.3, 1.3])),
        tooltip=[alt.Tooltip("shown:N", title="Value"), alt.Tooltip("shap:Q", format="+.3f")],
    )
    return alt.layer(
        base.transform_filter("!isValid(datum.level)").mark_circle(size=16, color=PALE),
        base.transform_filter("isValid(datum.level)").mark_circle(size=16).encode(color=colour),
    ).properties(height=30 * len(order) + 50)


def dependence(values: pl.DataFrame, title: str, levels: tuple[str, ...], scale: str) -> Any:
    """One feature's SHAP values against its values. `values` has `value`, `shown` and `shap`."""
    y = alt.Y("shap:Q", title=f"Effect on the estimate (SHAP value, {scale} scale)")
    jitter = np.random.default_rng(0).uniform(-1, 1, values.height)
    dots = alt.Chart(values.with_columns(jitter=jitter)).mark_circle(
        color=TEAL, opacity=0.45, size=36
    )
    if levels:
        dots = dots.encode(
            x=alt.X("shown:N", title=title, sort=[*levels, "unknown"], axis=alt.Axis(labelAngle=0)),
            xOffset=alt.XOffset("jitter:Q", scale=alt.Scale(domain=[-2.5, 2.5])),
            y=y,
        )
    else:
        dots = dots.encode(x=alt.X("value:Q", title=title, scale=alt.Scale(zero=False)), y=y)
    zero = alt.Chart(pl.DataFrame({"shap": [0.0]})).mark_rule(color=GREY).encode(y=y)
    return (zero + dots).properties(height=380)


def coefficient_bars(coefficients: pl.DataFrame) -> Any:
    """A bar for each coefficient's `label` and `value`, coloured by its sign."""
    return (
        alt.Chart(coefficients)
        .mark_bar(height=14)
        .encode(
            x=alt.X("value:Q", title="Coefficient (log-odds per standard deviation)"),
            y=alt.Y("label:N", sort="-x", axis=wide_labels()),
            color=_direction("value"),
            tooltip=[
                alt.Tooltip("label:N", title="Finding"),
                alt.Tooltip("value:Q", format="+.3f"),
            ],
        )
        .properties(height=alt.Step(22))
    )
