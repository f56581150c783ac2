"""Charts that describe a cohort."""

from typing import Any

import altair as alt
import polars as pl

from dashboard.charts.palette import INK, TEAL, top_legend, wide_labels


def distribution(
    bins: pl.DataFrame, title: str, levels: tuple[str, ...], colours: alt.Scale
) -> Any:
    """Each group's distribution of a feature, as bars for categories or as lines for numbers.

    `bins` has `group`, `bin`, `patients` and `share`. For a feature with `levels`, `bin` is a word.
    """
    base = alt.Chart(bins).encode(
        y=alt.Y("share:Q", title="Share of the group", axis=alt.Axis(format=".0%", tickCount=5)),
        color=alt.Color("group:N", scale=colours, legend=top_legend()),
        tooltip=["group:N", "bin:N", "patients:Q", alt.Tooltip("share:Q", format=".0%")],
    )
    if levels:
        x = alt.X("bin:N", title=title, sort=list(levels), axis=alt.Axis(labelAngle=0))
        return (
            base.mark_bar()
            .encode(x=x, xOffset=alt.XOffset("group:N", sort=colours.domain))
            .properties(height=360)
        )
    dash = alt.StrokeDash("group:N", scale=alt.Scale(domain=colours.domain), legend=top_legend())
    x = alt.X("bin:Q", title=title, scale=alt.Scale(zero=False))
    return (
        base.mark_line(interpolate="step", strokeWidth=2.5)
        .encode(x=x, strokeDash=dash)
        .properties(height=360)
    )


def labelled_bars(bars: pl.DataFrame, title: str, number_format: str) -> Any:
    """A horizontal bar for each row's `label` and `value`, in the rows' order."""
    base = alt.Chart(bars).encode(
        x=alt.X("value:Q", title=title, axis=alt.Axis(format=number_format, tickCount=5)),
        y=alt.Y("label:N", sort=None, axis=wide_labels()),
        tooltip=["label:N", alt.Tooltip("value:Q", title=title, format=number_format)],
    )
    text = base.mark_text(align="left", dx=4, color=INK).encode(
        text=alt.Text("value:Q", format=number_format)
    )
    return (base.mark_bar(color=TEAL, height=16) + text).properties(height=alt.Step(26))
