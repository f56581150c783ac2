"""Charts of what noise does to a model."""

from typing import Any

import altair as alt
import polars as pl

from dashboard.charts.palette import GREY, INK, TEAL, series_scale, top_legend, wide_labels


def noise_curves(
    points: pl.DataFrame,
    titles: tuple[str, str],
    baseline: tuple[str, float] | None = None,
) -> Any:
    """A line of `value` against `x` for each `series`, with a band if there is a `ci_low`.

    `baseline` is the name and value of a level to mark.
    """
    series = points["series"].unique(maintain_order=True).to_list()
    y = alt.Y("value:Q", title=titles[1], scale=alt.Scale(zero=False))
    base = alt.Chart(points.select("series", "x", "value", "^ci_.*$")).encode(
        x=alt.X(
            "x:Q",
            title=titles[0],
            axis=alt.Axis(tickCount=6, format="~g"),
            scale=alt.Scale(nice=False),
        ),
        tooltip=[
            alt.Tooltip("series:N", title="Line"),
            alt.Tooltip("x:Q", title=titles[0]),
            alt.Tooltip("value:Q", title=titles[1], format=".3f"),
        ],
    )
    colour = alt.Color("series:N", scale=series_scale(series), legend=top_legend())
    shape = alt.Shape("series:N", scale=alt.Scale(domain=list(series)), legend=top_legend())
    unlisted = alt.Color("series:N", scale=series_scale(series), legend=None)
    layers = [
        base.mark_line().encode(y=y, color=unlisted),
        base.mark_point(filled=True, size=70, opacity=1).encode(y=y, color=colour, shape=shape),
    ]
    if "ci_low" in points.columns:
        band = base.mark_area(opacity=0.14)
        layers.insert(0, band.encode(y="ci_low:Q", y2="ci_high:Q", color=unlisted))
    if baseline:
        level = alt.Chart(pl.DataFrame({"name": [baseline[0]], "value": [baseline[1]]})).encode(y=y)
        layers += [
            level.mark_rule(color=GREY, strokeDash=[4, 4]),
            level.mark_text(align="right", x="width", dx=-6, dy=-8, color=GREY).encode(
                text="name:N"
            ),
        ]
    chart = alt.layer(*layers).resolve_scale(color="independent", shape="independent")
    return chart.properties(height=320)


def changed_predictions(inputs: pl.DataFrame) -> Any:
    """A bar for each `label`, in order, as long as its `changed_share`."""
    base = alt.Chart(inputs.select("label", "changed_share")).encode(
        y=alt.Y("label:N", sort=None, axis=wide_labels()),
        x=alt.X(
            "changed_share:Q",
            title="Share of predictions that change class",
            axis=alt.Axis(format=".1~%", tickCount=5),
        ),
    )
    share = alt.Text("changed_share:Q", format=".1%")
    labels = base.mark_text(align="left", dx=5, color=INK).encode(text=share)
    return alt.layer(base.mark_bar(color=TEAL), labels).properties(height=alt.Step(24))
