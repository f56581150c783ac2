"""Charts of the registry's statistics. A frame's `grp` is its site, or all sites."""

from collections.abc import Mapping
from typing import Any

import altair as alt
import polars as pl

from dashboard.charts.palette import series_scale, top_legend

HEIGHT = 270


def lines(
    rows: pl.DataFrame,
    groups: list[str],
    title: str,
    number_format: str,
    *,
    along: tuple[str, str] = ("year", "Year"),
    count: str = "patients",
    steps: bool = False,
) -> Any:
    """`rows` has `value`. A single group's interval, `low` to `high`, is drawn if there is one."""
    field, x_title = along
    x = alt.X(f"{field}:Q", title=x_title).axis(format="d", tickMinStep=1).scale(nice=False)
    legend = top_legend() if len(groups) > 1 else None
    base = alt.Chart(rows.filter(pl.col("grp").is_in(groups))).encode(
        x=x,
        color=alt.Color("grp:N", scale=series_scale(groups), legend=legend),
        tooltip=[
            alt.Tooltip("grp:N", title="Site"),
            alt.Tooltip(f"{field}:Q", title=x_title, format=".4~r"),
            alt.Tooltip("value:Q", title=title, format=number_format),
            alt.Tooltip(f"{count}:Q", title="Patients", format=","),
        ],
    )
    shape: Any = "step-after" if steps else "linear"
    y = alt.Y("value:Q", title=title, axis=alt.Axis(format=number_format, tickCount=5))
    dashes = alt.StrokeDash("grp:N", scale=alt.Scale(domain=groups), legend=legend)
    layers = [base.mark_line(interpolate=shape).encode(y=y, strokeDash=dashes)]
    if not steps:
        layers.append(base.mark_circle(size=18, opacity=1).encode(y=y))
    if len(groups) == 1 and "low" in rows.columns:
        band = base.mark_area(opacity=0.18, interpolate=shape)
        layers.insert(0, band.encode(y=alt.Y("low:Q", title=title), y2="high:Q"))
    return alt.layer(*layers).properties(height=HEIGHT)


def stacked_years(
    rows: pl.DataFrame, count: str, title: str, colours: Mapping[str, str], *, shares: bool
) -> Any:
    """`rows` has `year`, `kind` and the `count` column. Kinds stack in the order of `colours`."""
    kinds = [kind for kind in colours if kind in rows["kind"]]
    totals = rows.group_by("year", "kind").agg(pl.sum(count)).sort("year", "kind")
    position = pl.col("kind").replace_strict({kind: n for n, kind in enumerate(kinds)})
    years = list(range(min(rows["year"]), max(rows["year"]) + 1))
    labelled = years if len(years) <= 10 else [year for year in years if year % 5 == 0]
    return (
        alt.Chart(totals.with_columns(position=position))
        .mark_bar()
        .encode(
            x=alt.X("year:O", title="Year").scale(domain=years).axis(labelAngle=0, values=labelled),
            y=alt.Y(f"{count}:Q", title=title).stack("normalize" if shares else "zero"),
            color=alt.Color("kind:N", legend=top_legend()).scale(
                domain=kinds, range=[colours[kind] for kind in kinds]
            ),
            order="position:Q",
            tooltip=["year:O", "kind:N", alt.Tooltip(f"{count}:Q", format=",")],
        )
        .properties(height=HEIGHT + 40)
    )
