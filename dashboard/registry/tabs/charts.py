"""Charts of the registry's statistics. A frame's `grp` is a side of a comparison, or a drug."""

from collections.abc import Mapping
from typing import Any

import altair as alt
import polars as pl

from dashboard.charts.palette import (
    GREY,
    INK,
    TEAL,
    line_legend,
    series_scale,
    top_legend,
    wide_labels,
)

HEIGHT = 290
MOST_BANDS = 3
FAINT = 0.3
"""The opacity of a partial year."""
AT_RISK_TOP, AT_RISK_ROW = 64, 15
"""The pixels from the axis to the first row of numbers at risk, and between two rows."""


def lines(rows: pl.DataFrame, names: list[str], title: str, number_format: str) -> Any:
    """A line for each name, which fades into a hollow dot at a partial year.

    `rows` has `year`, `partial`, `patients` and `value`, and may have an interval: `low`, `high`.
    """
    x = alt.X("year:Q", title="Year").axis(format="d", tickMinStep=1).scale(nice=False)
    y = alt.Y("value:Q", title=title, axis=alt.Axis(format=number_format, tickCount=5))
    base = _by_name(rows, names).encode(
        x=x,
        tooltip=[
            alt.Tooltip("grp:N", title="Among"),
            alt.Tooltip("year:Q", title="Year", format="d"),
            alt.Tooltip("value:Q", title=title, format=number_format),
            alt.Tooltip("patients:Q", title="Patients", format=","),
        ],
    )
    whole = base.transform_filter("!datum.partial")
    layers = [
        base.mark_line(opacity=FAINT).encode(y=y, strokeDash=_dashes(names)),
        whole.mark_line().encode(y=y, strokeDash=_dashes(names)),
        whole.mark_circle(size=18, opacity=1).encode(y=y),
        base.transform_filter("datum.partial")
        .mark_point(size=40, fill="white", opacity=2 * FAINT)
        .encode(y=y),
    ]
    if len(names) == 1 and "low" in rows.columns:
        layers.insert(0, _band(base, title, "linear"))
    return alt.layer(*layers).properties(height=HEIGHT)


def survival_curves(
    curves: pl.DataFrame, at_risk: pl.DataFrame, names: list[str], title: str, time: str
) -> Any:
    """Survival curves, with the numbers at risk under the ticks of the time axis."""
    ticks = at_risk["years"].unique().sort().to_list()
    x = (
        alt.X("years:Q", title=time)
        .axis(format="d", values=ticks, labelPadding=6, titlePadding=4)
        .scale(nice=False, zero=True)
    )
    y = alt.Y("value:Q", title=title).axis(format=".0%", tickCount=5).scale(domain=[0, 1])
    shares = {"value": title, "low": "95% CI", "high": "to"}
    base = _by_name(curves, names).encode(
        x=x,
        tooltip=[
            alt.Tooltip("grp:N", title="Among"),
            alt.Tooltip("years:Q", title=time, format=".1f"),
            *(
                alt.Tooltip(f"{share}:Q", title=word, format=".0%")
                for share, word in shares.items()
            ),
            alt.Tooltip("at_risk:Q", title="At risk", format=","),
        ],
    )
    layers = [_band(base, title, "step-after")] if len(names) <= MOST_BANDS else []
    layers.append(base.mark_line(interpolate="step-after").encode(y=y, strokeDash=_dashes(names)))

    def row(position: int) -> Any:
        return alt.value(alt.expr(f"height + {AT_RISK_TOP + AT_RISK_ROW * position}"))

    def label(text: str, position: int, **style: Any) -> Any:
        words = alt.Chart(pl.DataFrame({"text": [text]}))
        marks = words.mark_text(align="right", limit=110, fontSize=11, **style)
        return marks.encode(x=alt.value(-22), y=row(position), text="text:N")

    layers.append(label("At risk", -1, color=GREY, fontWeight="bold"))
    for position, name in enumerate(names):
        numbers = alt.Chart(at_risk.filter(grp=name)).mark_text(color=INK, fontSize=11)
        text = alt.Text("at_risk:Q", format=",")
        layers += [
            numbers.encode(x=x, y=row(position), text=text),
            label(name, position, color=INK),
        ]
    return alt.layer(*layers).properties(height=HEIGHT + 30 + AT_RISK_ROW * len(names))


def stacked_years(
    rows: pl.DataFrame, count: str, title: str, colours: Mapping[str, str], *, shares: bool
) -> Any:
    """A column for each year, whose kinds stack in the order of `colours`. A partial year is faint.

    `rows` has `year`, `partial`, `kind` and the `count` column.
    """
    partial = alt.FieldOneOfPredicate(field="year", oneOf=[0, *set(rows.filter("partial")["year"])])
    years = list(range(min(rows["year"]), max(rows["year"]) + 1))
    labelled = years if len(years) <= 10 else [year for year in years if year % 5 == 0]
    return (
        _stacked(rows, "year", count, colours)
        .encode(
            x=alt.X("year:O", title="Year").scale(domain=years).axis(labelAngle=0, values=labelled),
            y=alt.Y(f"{count}:Q", title=title).stack("normalize" if shares else "zero"),
            opacity=alt.when(partial).then(alt.value(1.5 * FAINT)).otherwise(alt.value(1)),
        )
        .properties(height=HEIGHT + 40)
    )


def stacked_shares(
    rows: pl.DataFrame, names: list[str], count: str, title: str, colours: Mapping[str, str]
) -> Any:
    """A bar for each name, divided by `kind`."""
    return (
        _stacked(rows.filter(pl.col("grp").is_in(names)), "grp", count, colours)
        .encode(
            x=alt.X(f"{count}:Q", title=title).stack("normalize").axis(tickCount=5),
            y=alt.Y("grp:N", sort=names, axis=wide_labels()),
        )
        .properties(height=alt.Step(22))
    )


def intervals(rows: pl.DataFrame, names: list[str], title: str) -> Any:
    """A point for each name's `value`, on a line from `low` to `high`."""
    base = alt.Chart(rows.filter(pl.col("grp").is_in(names))).encode(
        y=alt.Y("grp:N", sort=names, axis=wide_labels()),
        tooltip=[alt.Tooltip("value:Q", title=title, format=".3f"), "patients:Q"],
    )
    spans = base.mark_rule(color=TEAL).encode(x=alt.X("low:Q", title=title), x2="high:Q")
    points = base.mark_circle(color=TEAL, size=70, opacity=1).encode(x="value:Q")
    return (spans + points).properties(height=alt.Step(24))


def _legend(names: list[str]) -> alt.Legend | None:
    return _wrapped(line_legend(), 3) if len(names) > 1 else None


def _wrapped(legend: alt.Legend, columns: int) -> alt.Legend:
    legend.columns, legend.symbolOpacity = columns, 1
    return legend


def _by_name(rows: pl.DataFrame, names: list[str]) -> alt.Chart:
    colour = alt.Color("grp:N", scale=series_scale(names), legend=_legend(names))
    return alt.Chart(rows.filter(pl.col("grp").is_in(names))).encode(color=colour)


def _dashes(names: list[str]) -> alt.StrokeDash:
    return alt.StrokeDash("grp:N", scale=alt.Scale(domain=names), legend=_legend(names))


def _band(base: alt.Chart, title: str, shape: Any) -> Any:
    area = base.mark_area(opacity=0.15, interpolate=shape)
    return area.encode(y=alt.Y("low:Q", title=title), y2="high:Q")


def _stacked(rows: pl.DataFrame, along: str, count: str, colours: Mapping[str, str]) -> alt.Chart:
    kinds = [kind for kind in colours if kind in rows["kind"]]
    totals = rows.group_by(along, "kind").agg(pl.sum(count)).sort(along, "kind")
    position = pl.col("kind").replace_strict({kind: n for n, kind in enumerate(kinds)})
    scale = alt.Scale(domain=kinds, range=[colours[kind] for kind in kinds])
    return (
        alt.Chart(totals.with_columns(position=position))
        .mark_bar()
        .encode(
            color=alt.Color("kind:N", scale=scale, legend=_wrapped(top_legend(), 4)),
            order="position:Q",
            tooltip=[f"{along}:N", "kind:N", alt.Tooltip(f"{count}:Q", format=",")],
        )
    )
