"""Charts of how well models do."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import polars as pl

from dashboard.charts.palette import (
    GREY,
    INK,
    ORANGE,
    PALE,
    TEAL,
    colour_and_shape,
    line_legend,
    series_scale,
    wide_labels,
)

ROLE_STYLES = {
    "Champion": (TEAL, "diamond"),
    "This run's model": (TEAL, "diamond"),
    "Candidate": (GREY, "circle"),
    "Ablation": (GREY, "triangle-up"),
    "Plain baseline": (ORANGE, "square"),
}


def intervals(scores: pl.DataFrame, title: str, reference: float | None = None) -> Any:
    """A dot and interval for each row, in order: `title`, `role`, `value`, `ci_low`, `ci_high`."""
    colour, shape = colour_and_shape(scores, "role", ROLE_STYLES)
    x = alt.X("value:Q", title=f"{title}, with 95% interval", scale=alt.Scale(zero=False))
    base = alt.Chart(scores.select("title", "role", "value", "ci_low", "ci_high")).encode(
        y=alt.Y("title:N", scale=alt.Scale(domain=scores["title"].to_list()), axis=wide_labels()),
        color=colour,
        tooltip=[
            "title:N",
            *(alt.Tooltip(f"{n}:Q", format=".3f") for n in ("value", "ci_low", "ci_high")),
        ],
    )
    layers = [
        base.mark_rule(strokeWidth=2).encode(x="ci_low:Q", x2="ci_high:Q"),
        base.mark_point(filled=True, size=110, opacity=1).encode(x=x, shape=shape),
        base.mark_text(align="left", dx=6).encode(
            x="ci_high:Q", text=alt.Text("value:Q", format=".3f"), color=alt.value(INK)
        ),
    ]
    if reference is not None:
        line = alt.Chart(pl.DataFrame({"value": [reference]}))
        layers.insert(0, line.mark_rule(color=ORANGE, strokeDash=[4, 4]).encode(x=x))
    return alt.layer(*layers).properties(height=alt.Step(23))


def curves(
    points: pl.DataFrame,
    titles: tuple[str, str],
    series: Sequence[str],
    *,
    diagonal: bool = False,
    dots: bool = False,
    y_domain: tuple[float, float] = (0, 1),
    y_format: str = ".0%",
    scale: alt.Scale | None = None,
) -> Any:
    """A line for each `series`, through its `x` and `y` in row order. `x` is a share."""
    x = alt.X("x:Q", title=titles[0], axis=alt.Axis(format=".0%", tickCount=5))
    y = alt.Y(
        "y:Q",
        title=titles[1],
        axis=alt.Axis(format=y_format, tickCount=5),
        scale=alt.Scale(domain=y_domain),
    )
    lines = alt.Chart(points.select("series", "x", "y").with_row_index("position")).encode(
        x=x,
        y=y,
        order="position:Q",
        color=alt.Color("series:N", scale=scale or series_scale(series), legend=line_legend()),
        tooltip=[
            "series:N",
            alt.Tooltip("x:Q", title=titles[0], format=".0%"),
            alt.Tooltip("y:Q", title=titles[1], format=y_format),
        ],
    )
    dash = alt.StrokeDash("series:N", scale=alt.Scale(domain=list(series)), legend=line_legend())
    layers = [lines.mark_line(clip=True).encode(strokeDash=dash)]
    if dots:
        layers.append(lines.mark_circle(size=45, opacity=1, clip=True))
    if diagonal:
        top = min(float(points["x"].max()), y_domain[1]) if y_domain[1] < 1 else 1.0  # type: ignore[arg-type]
        corners = pl.DataFrame({"x": [0.0, top], "y": [0.0, top]})
        layers.insert(0, alt.Chart(corners).mark_line(color=PALE).encode(x=x, y=y))
    return alt.layer(*layers).properties(height=310)


def confusion_matrix(cells: pl.DataFrame, classes: Sequence[str]) -> Any:
    """Recorded against predicted classes. `cells` has `label`, `predicted` and `count`."""
    grid = pl.DataFrame({"label": classes}).join(pl.DataFrame({"predicted": classes}), how="cross")
    cells = grid.join(cells, on=["label", "predicted"], how="left").fill_null(0)
    cells = cells.with_columns(share=(pl.col("count") / pl.sum("count").over("label")).fill_nan(0))
    base = alt.Chart(cells).encode(
        x=alt.X(
            "predicted:N",
            title="Predicted",
            sort=list(classes),
            axis=alt.Axis(orient="top", labelAngle=0),
        ),
        y=alt.Y("label:N", title="Recorded", sort=list(classes)),
    )
    shade = alt.Color(
        "share:Q", scale=alt.Scale(domain=[0, 1], range=["#F2F5F7", TEAL]), legend=None
    )
    ink = alt.when(alt.datum.share > 0.55).then(alt.value("white")).otherwise(alt.value(INK))
    return alt.layer(
        base.mark_rect(stroke="white", strokeWidth=3).encode(color=shade),
        base.mark_text(size=20).encode(text=alt.Text("count:Q", format=","), color=ink),
    ).properties(height=290)
