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
    top_legend,
    wide_labels,
)

STATUS_STYLES = {
    "Alert": (VERMILLION, "triangle-up"),
    "No alert": (TEAL, "circle"),
    "Too few to judge": (PALE, "square"),
}


def _status_channels(rows: pl.DataFrame) -> dict[str, Any]:
    statuses = [status for status in STATUS_STYLES if status in rows["status"]]
    colours, shapes = ([STATUS_STYLES[status][part] for status in statuses] for part in (0, 1))
    return {
        "color": alt.Color(
            "status:N", scale=alt.Scale(domain=statuses, range=colours), legend=top_legend()
        ),
        "shape": alt.Shape(
            "status:N", scale=alt.Scale(domain=statuses, range=shapes), legend=top_legend()
        ),
    }


def window_grid(windows: pl.DataFrame, places: list[str]) -> Any:
    """A mark for each window: `place`, `period`, `status`, `alerts` and `n`."""
    return (
        alt.Chart(windows.select("place", "period", "status", "alerts", "n"))
        .mark_point(filled=True, opacity=1)
        .encode(
            x=alt.X(
                "period:O",
                title="Year",
                axis=alt.Axis(labelAngle=0, labelOverlap="greedy", labelSeparation=6),
            ),
            y=alt.Y("place:N", scale=alt.Scale(domain=places), axis=wide_labels()),
            size=alt.when(alt.datum.alerts > 0).then(alt.value(170)).otherwise(alt.value(45)),
            tooltip=["place:N", "period:O", "alerts:Q", alt.Tooltip("n:Q", title="patients")],
            **_status_channels(windows),
        )
        .properties(height=alt.Step(22))
    )


def effects(features: pl.DataFrame, least_effect: float) -> Any:
    """A mark for each row, in order: `label`, `effect` and `status`."""
    x = alt.X("effect:Q", title="Shift (standard deviations)")
    band = pl.DataFrame({"effect": [-least_effect], "end": [least_effect]})
    return alt.layer(
        alt.Chart(band).mark_rect(color=PALE, opacity=0.35).encode(x=x, x2="end:Q"),
        alt.Chart(features.select("label", "effect", "status"))
        .mark_point(filled=True, opacity=1, size=110)
        .encode(
            x=x,
            y=alt.Y(
                "label:N", scale=alt.Scale(domain=features["label"].to_list()), axis=wide_labels()
            ),
            tooltip=["label:N", alt.Tooltip("effect:Q", format="+.2f")],
            **_status_channels(features),
        ),
    ).properties(height=alt.Step(22))


def over_windows(points: pl.DataFrame, along: str, title: str, number_format: str) -> Any:
    """`points` has `window`, `series`, `n`, `value`, `ci_low` and `ci_high`."""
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
        axis=alt.Axis(format=number_format, tickCount=5),
    )
    shape = alt.Shape("series:N", scale=alt.Scale(domain=series), legend=top_legend())
    return alt.layer(
        base.transform_filter("isValid(datum.ci_low)")
        .mark_rule(opacity=0.5)
        .encode(y="ci_low:Q", y2="ci_high:Q"),
        base.mark_point(filled=True, opacity=1, size=50).encode(y=y, shape=shape),
    ).properties(height=270)
