"""Maps of the posterior pole, and the study's other charts."""

from typing import Any

import altair as alt
import polars as pl

from dashboard.charts.palette import (
    BLUE,
    GREY,
    INK,
    TEAL,
    VERMILLION,
    series_scale,
    top_legend,
    wide_labels,
)
from warehouse.axes import Axis
from warehouse.tables.oct import LAYERS, SIDE

BLANK = "#F7F7F7"


def diverging(limit: float) -> alt.Scale:
    """A colour scale for differences in thickness, on which thinner has the colour of MS."""
    colours = [VERMILLION, BLANK, BLUE]
    return alt.Scale(domain=[-limit, 0, limit], range=colours, clamp=True, interpolate="rgb")


def sequential(low: float, high: float) -> alt.Scale:
    return alt.Scale(domain=[low, high], range=[BLANK, "#4FA3B8"], clamp=True, interpolate="rgb")


def retinal_map(cells: pl.DataFrame, zones: pl.DataFrame, title: str, scale: alt.Scale) -> Any:
    """A map of the retina's grid, with lines between the zones.

    `cells` has `row`, `column`, `zone`, `shade`, `text` and `detail`.
    """
    span = alt.Scale(domain=[0.5, SIDE + 0.5], nice=False, zero=False)

    def axis(*ends: str) -> alt.Axis:
        labels = f"datum.value < {SIDE / 2} ? '{ends[0]}' : '{ends[1]}'"
        return alt.Axis(
            values=[1.5, SIDE - 0.5],
            labelExpr=labels,
            labelAlign="center",
            labelAngle=-90 * (ends[0] == "inferior"),
            labelPadding=8 if ends[0] == "inferior" else 3,
            labelFontSize=11,
            ticks=False,
            grid=False,
            title=None,
        )

    def at(x: str, y: str) -> tuple[alt.X, alt.Y]:
        return (
            alt.X(f"{x}:Q", scale=span, axis=axis("temporal", "nasal")),
            alt.Y(f"{y}:Q", scale=span, axis=axis("inferior", "superior")),
        )

    base = alt.Chart(_with_edges(cells.select("row", "column", "zone", "shade", "text", "detail")))
    base = base.encode(
        tooltip=["row:Q", "column:Q", "zone:N", alt.Tooltip("detail:N", title=title)]
    )
    shade = alt.Color("shade:Q", scale=scale, legend=None)
    return alt.layer(
        base.mark_rect(invalid="show").encode(*at("left", "bottom"), shade, x2="right", y2="top"),
        alt.Chart(_borders(zones))
        .mark_rule(color=INK, opacity=0.6)
        .encode(*at("left", "bottom"), x2="right", y2="top"),
        base.mark_text(size=10, color=INK).encode(*at("column", "row"), text="text:N"),
    ).properties(height=240, title=alt.Title(title, fontSize=13, anchor="middle", offset=4))


def _with_edges(cells: pl.DataFrame) -> pl.DataFrame:
    row, column = pl.col("row"), pl.col("column")
    return cells.with_columns(
        left=column - 0.5, right=column + 0.5, bottom=row - 0.5, top=row + 0.5
    )


def _borders(zones: pl.DataFrame) -> pl.DataFrame:
    cells, zone = _with_edges(zones.sort("row", "column")), pl.col("zone").fill_null(0)
    upright = cells.filter(zone != zone.shift(-1).over("row")).with_columns(left="right")
    level = cells.filter(zone != zone.shift(-1).over("column")).with_columns(bottom="top")
    return pl.concat([upright, level]).select("left", "right", "bottom", "top")


def zone_table(values: pl.DataFrame, title: str, scale: alt.Scale) -> Any:
    """A shaded table of zones by layers. `values` has `layer`, `zone`, `shade` and `text`."""
    base = alt.Chart(values.select("layer", "shade", "text", zone=pl.format("Zone {}", "zone")))
    base = base.encode(
        x=alt.X("layer:N", sort=LAYERS, title=None, axis=alt.Axis(orient="top", labelAngle=0)),
        y=alt.Y("zone:N", axis=wide_labels()),
    )
    return alt.layer(
        base.mark_rect(stroke="white", strokeWidth=2).encode(
            color=alt.Color("shade:Q", scale=scale, legend=None)
        ),
        base.mark_text(size=13, color=INK).encode(text="text:N"),
    ).properties(height=260, title=alt.Title(title, fontSize=13))


def differences(bins: pl.DataFrame, threshold: float, colours: alt.Scale) -> Any:
    """Histograms of the difference between eyes. `bins` has `group`, `low`, `high` and `share`."""
    x = alt.X("low:Q", title="Difference between the eyes in GCL + IPL (µm)")
    bars = (
        alt.Chart()
        .mark_rect(stroke="white")
        .encode(
            x=x,
            x2="high:Q",
            y=alt.Y("share:Q", title="People", axis=alt.Axis(format=".0%", tickCount=2)),
            y2=alt.datum(0),
            color=alt.Color("group:N", scale=colours, legend=None),
            tooltip=["group:N", "low:Q", alt.Tooltip("share:Q", format=".0%")],
        )
    )
    line = alt.Chart().mark_rule(color=INK, strokeDash=[4, 4]).encode(x=alt.datum(threshold))
    header = alt.Header(title=None, labelOrient="top", labelAnchor="start", labelFontSize=13)
    return (
        alt.layer(bars, line, data=bins)
        .properties(height=60, width=400)
        .facet(row=alt.Row("group:N", sort=colours.domain, header=header), spacing=6)
    )


def by_feature_count(points: pl.DataFrame, title: str) -> Any:
    """A score against the number of features kept.

    `points` has `series`, `features` and `value`.
    """
    series = points["series"].unique(maintain_order=True).to_list()
    base = alt.Chart(points).encode(
        x=alt.X("features:Q", title="Features kept", scale=alt.Scale(reverse=True, nice=False)),
        y=alt.Y("value:Q", title=title, scale=alt.Scale(zero=False), axis=alt.Axis(format=".2f")),
        color=alt.Color("series:N", scale=series_scale(series), legend=top_legend()),
        tooltip=["series:N", "features:Q", alt.Tooltip("value:Q", title=title, format=".3f")],
    )
    dash = alt.StrokeDash("series:N", scale=alt.Scale(domain=series), legend=None)
    return (base.mark_line().encode(strokeDash=dash) + base.mark_circle(size=22)).properties(
        height=320
    )


def leak_steps(steps: pl.DataFrame, title: str, chance: float) -> Any:
    """A bar from chance to each step's score. `steps` has `step`, `value` and `is_honest`."""
    base = alt.Chart(steps).encode(
        x=alt.X("value:Q", title=title, scale=alt.Scale(domain=[0.3, 1], clamp=True)),
        y=alt.Y("step:N", sort=None, axis=wide_labels()),
    )
    colour = alt.when(alt.datum.is_honest).then(alt.value(TEAL)).otherwise(alt.value(GREY))
    label = base.transform_calculate(end=f"max(datum.value, {chance})").mark_text(
        align="left", dx=5, color=INK
    )
    return alt.layer(
        base.mark_bar(height=18).encode(x2=alt.datum(chance), color=colour),
        label.encode(x="end:Q", text=alt.Text("value:Q", format=".3f")),
        alt.Chart().mark_rule(color=INK, strokeDash=[4, 4]).encode(x=alt.datum(chance)),
    ).properties(height=alt.Step(30))


def timeline(scans: pl.DataFrame, undated: Axis | None) -> Any:
    """Each eye's thickness over time. `scans` has `date`, `eye`, `gcipl_mean` and `history`."""
    if undated:
        time = alt.X("date:Q", title=undated.title, scale=alt.Scale(zero=False, padding=20))
    else:
        months = alt.Axis(format="%b %Y", tickCount=5)
        time = alt.X("date:T", title=None, axis=months, scale=alt.Scale(type="utc", padding=20))
    base = alt.Chart(scans).encode(
        x=time,
        y=alt.Y("gcipl_mean:Q", title="GCL + IPL (µm)", scale=alt.Scale(zero=False, padding=20)),
        color=alt.Color("eye:N", scale=series_scale(["right", "left"]), legend=top_legend()),
        tooltip=["eye:N", "history:N", alt.Tooltip("gcipl_mean:Q", title="µm", format=".1f")],
    )
    dash = alt.StrokeDash("eye:N", scale=alt.Scale(domain=["right", "left"]), legend=None)
    points = base.mark_point(filled=True, size=110, opacity=1)
    return alt.layer(
        base.mark_line().encode(strokeDash=dash),
        points.encode(shape=alt.Shape("history:N", legend=top_legend())),
    ).properties(height=280)
