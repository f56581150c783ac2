"""Charts of drift and of performance over time."""

from typing import Any

import altair as alt
import polars as pl

from dashboard.charts.palette import (
    GREY,
    INK,
    ORANGE,
    PALE,
    TEAL,
    VERMILLION,
    colour_and_shape,
    top_legend,
    wide_labels,
)

STATUS_STYLES = {
    "Alert": (VERMILLION, "triangle-up"),
    "No alert": (TEAL, "circle"),
    "Normal ageing": (ORANGE, "diamond"),
    "Too few to judge": (GREY, "square"),
}


def by_year(points: pl.DataFrame, title: str, number_format: str, start: int | None) -> Any:
    """Yearly means against their expected range, in a panel for each `place`.

    `points` has `year`, `n`, `mean`, `status`, and a band from `low` to `high` around `reference`.
    A line marks the `start` of a change.
    """
    years = alt.Axis(format="d", tickMinStep=1, tickCount=8, grid=False)
    base = alt.Chart().encode(
        x=alt.X(
            "year:Q", title=None, axis=years, scale=alt.Scale(zero=False, nice=False, padding=8)
        )
    )
    y = alt.Y("mean:Q", title=title, scale=alt.Scale(zero=False), axis=_values(number_format))
    layers = [
        base.mark_area(color=PALE, opacity=0.5).encode(y="low:Q", y2="high:Q"),
        base.mark_line(color=GREY, strokeWidth=1, strokeDash=[4, 3]).encode(y="reference:Q"),
        base.mark_line(color=TEAL, strokeWidth=1.5).encode(y=y),
        _means(base, points, number_format).encode(y=y),
    ]
    if start is not None:
        begins = base.transform_filter(alt.datum.year == start)
        layers += [
            begins.mark_rule(color=VERMILLION, strokeDash=[2, 2]),
            begins.mark_text(align="right", dx=-5, y=8, color=INK, text=f"Starts in {start}"),
        ]
    chart = alt.layer(*layers, data=points)
    places = points["place"].unique(maintain_order=True).to_list()
    if len(places) == 1:
        return chart.properties(height=290, title=alt.Title(places[0], fontSize=13))
    header = alt.Header(title=None, labelFontSize=13, labelFontWeight="bold", labelColor=INK)
    return (
        chart.properties(width=290, height=135)
        .facet(alt.Facet("place:N", sort=places, header=header), columns=3)
        .resolve_axis(x="independent")
    )


def by_site(points: pl.DataFrame, title: str, number_format: str) -> Any:
    """Each `place`'s mean against its band, from the columns that `by_year` takes."""
    base = alt.Chart(points).encode(y=alt.Y("place:N", axis=wide_labels()))
    x = alt.X("mean:Q", title=title, scale=alt.Scale(zero=False), axis=_values(number_format))
    return alt.layer(
        base.mark_rule(color=PALE, opacity=0.5, strokeWidth=18).encode(x="low:Q", x2="high:Q"),
        base.mark_tick(color=GREY).encode(x="reference:Q"),
        _means(base, points, number_format).encode(x=x),
    ).properties(height=alt.Step(30))


def _values(number_format: str) -> alt.Axis:
    return alt.Axis(format=number_format or alt.Undefined, tickCount=5)


def _means(base: Any, points: pl.DataFrame, number_format: str) -> Any:
    style = ".1%" if number_format else ".3~r"
    return base.mark_point(filled=True, opacity=1).encode(
        *colour_and_shape(points, "status", STATUS_STYLES),
        size=alt.when(alt.datum.status == "Alert").then(alt.value(110)).otherwise(alt.value(35)),
        tooltip=[
            alt.Tooltip("place:N", title="site"),
            *(["year:O"] if points["year"].count() else []),
            alt.Tooltip("n:Q", title="patients"),
            alt.Tooltip("mean:Q", format=style),
            alt.Tooltip("reference:Q", title="expected", format=style),
        ],
    )


def effects(features: pl.DataFrame, least_effect: float) -> Any:
    """Each feature's standardised difference. `features` has `label`, `effect` and `status`."""
    x = alt.X("effect:Q", title="Difference (standard deviations)")
    band = pl.DataFrame({"effect": [-least_effect], "end": [least_effect]})
    return alt.layer(
        alt.Chart(band).mark_rect(color=PALE, opacity=0.35).encode(x=x, x2="end:Q"),
        alt.Chart(features.select("label", "effect", "status"))
        .mark_point(filled=True, opacity=1, size=110)
        .encode(
            *colour_and_shape(features, "status", STATUS_STYLES),
            x=x,
            y=alt.Y(
                "label:N", scale=alt.Scale(domain=features["label"].to_list()), axis=wide_labels()
            ),
            tooltip=["label:N", alt.Tooltip("effect:Q", format="+.2f")],
        ),
    ).properties(height=alt.Step(22))


def over_windows(points: pl.DataFrame, along: str, title: str, number_format: str) -> Any:
    """Metrics with their intervals, by year or by site.

    `points` has `window`, `series`, `n`, `value`, `ci_low` and `ci_high`.
    """
    series = points["series"].unique(maintain_order=True).to_list()
    colour = alt.Color(
        "series:N",
        scale=alt.Scale(domain=series, range=[TEAL, ORANGE, GREY, INK]),
        legend=top_legend(),
    )
    base = alt.Chart(points.select("window", "series", "n", "value", "ci_low", "ci_high")).encode(
        x=alt.X(
            "window:O",
            title=along,
            axis=alt.Axis(labelAngle=0, labelOverlap="greedy", labelSeparation=6),
        ),
        xOffset=alt.XOffset("series:N", scale=alt.Scale(domain=series, paddingOuter=1)),
        color=colour,
        tooltip=[
            "window:O",
            "series:N",
            alt.Tooltip("value:Q", format=".3f"),
            alt.Tooltip("n:Q", title="patients"),
        ],
    )
    y = alt.Y(
        "value:Q",
        title=title,
        scale=alt.Scale(zero=False),
        # Ticks closer than the formats' two decimals would repeat their labels.
        axis=alt.Axis(format=number_format, tickCount=5, tickMinStep=0.01),
    )
    shape = alt.Shape("series:N", scale=alt.Scale(domain=series), legend=top_legend())
    return alt.layer(
        base.transform_filter("isValid(datum.ci_low)")
        .mark_rule(opacity=0.5)
        .encode(y="ci_low:Q", y2="ci_high:Q"),
        base.mark_point(filled=True, opacity=1, size=50).encode(y=y, shape=shape),
    ).properties(height=270)
