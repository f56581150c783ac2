"""The Reiber diagram, the reliability diagram and the correlation matrix."""

from typing import Any

import altair as alt
import numpy as np
import polars as pl

from dashboard.charts.palette import (
    BLUE,
    GREY,
    INK,
    PALE,
    TEAL,
    VERMILLION,
    class_colours,
    top_legend,
    wide_labels,
)
from warehouse.studies.ocb.records import RECORDS
from warehouse.studies.ocb.reiber import igg_limit

NO_RESULT = "no result"
SHAPES = {"negative": "circle", "positive": "triangle-up", NO_RESULT: "square"}
FRACTION_LINES = (20, 40, 60, 80)
USUAL_RANGES = {"albumin_quotient": (1.5, 50.0), "igg_quotient": (0.5, 150.0)}
TICKS = [step * 10.0**power for power in range(-3, 5) for step in (1, 2, 5)]


def cohort_diagram(samples: pl.DataFrame) -> Any:
    """A cohort's Reiber diagram.

    `samples` has both quotients, `igg_index`, `patient_id`, `date`, `result` and a `link`.
    """
    colours = class_colours(RECORDS.classes) | {NO_RESULT: INK}
    results = list(SHAPES)
    points = (
        alt.Chart(samples)
        .mark_point(filled=True, size=26, opacity=0.55)
        .encode(
            color=alt.Color(
                "result:N",
                scale=alt.Scale(domain=results, range=[colours[name] for name in results]),
                legend=top_legend(),
            ),
            shape=alt.Shape(
                "result:N",
                scale=alt.Scale(domain=results, range=list(SHAPES.values())),
                legend=top_legend(),
            ),
            href="link:N",
            tooltip=[
                alt.Tooltip("patient_id:N", title="Patient"),
                alt.Tooltip("date:N", title="Date"),
                alt.Tooltip("result:N", title="Bands"),
                alt.Tooltip("igg_index:Q", title="IgG index", format=".2f"),
            ],
        )
    )
    return _on_reiber_lines(samples, points).properties(height=430)


def sample_diagram(record: dict[str, Any]) -> Any:
    sample = pl.DataFrame({name: [record[name]] for name in USUAL_RANGES})
    point = alt.Chart(sample).mark_point(
        filled=True, size=190, shape="diamond", color=TEAL, stroke="white", opacity=1
    )
    diagram = _on_reiber_lines(sample, point)
    if record["albumin_limit"] is not None:
        limit = alt.Chart(pl.DataFrame({"limit": [record["albumin_limit"]]})).encode(x="limit:Q")
        diagram += limit.mark_rule(color=GREY)
        diagram += limit.mark_text(align="left", dx=4, color=GREY).encode(
            y=alt.value(8), text=alt.value("Barrier limit for this age")
        )
    return diagram.properties(height=350)


def _on_reiber_lines(samples: pl.DataFrame, points: alt.Chart) -> Any:
    """Draw points over Reiber's lines, on axes that are wide enough for every sample."""
    ranges = {
        name: (min(low, min(samples[name]) / 1.2), max(high, max(samples[name]) * 1.2))
        for name, (low, high) in USUAL_RANGES.items()
    }
    x, y = (_log_axis(name, *limits) for name, limits in ranges.items())
    along = pl.DataFrame({"albumin_quotient": np.geomspace(*ranges["albumin_quotient"], 80)})
    limit = igg_limit(pl.col("albumin_quotient"))
    lines = pl.concat(
        along.with_columns(
            igg_quotient=limit / (1 - percent / 100),
            line=pl.lit(f"{percent}%" if percent else "Limit"),
        )
        for percent in (0, *FRACTION_LINES)
    ).filter(pl.col("igg_quotient").is_between(*ranges["igg_quotient"]))
    is_limit = pl.col("line") == "Limit"
    return alt.layer(
        alt.Chart(lines.filter(~is_limit))
        .mark_line(color=GREY, strokeDash=[3, 4], strokeWidth=1)
        .encode(x=x, y=y, detail="line:N"),
        alt.Chart(lines.filter(is_limit)).mark_line(color=INK, strokeWidth=2).encode(x=x, y=y),
        alt.Chart(lines.unique("line", keep="last", maintain_order=True))
        .mark_text(align="left", dx=4, color=GREY)
        .encode(x=x, y=y, text="line:N"),
        points.encode(x=x, y=y),
    )


def _log_axis(quotient: str, low: float, high: float) -> dict[str, Any]:
    ticks = [tick for tick in TICKS if low <= tick <= high]
    return {
        "field": quotient,
        "type": "quantitative",
        "title": RECORDS.feature(quotient).title,
        "scale": {"type": "log", "domain": [low, high], "nice": False},
        "axis": {"values": ticks, "format": "~g", "grid": False},
    }


def reliability(bins: pl.DataFrame) -> Any:
    """A reliability diagram.

    `bins` has `predicted`, `observed` with its interval, and `records`.
    """
    axis, scale = alt.Axis(format=".0%", tickCount=5), alt.Scale(domain=(0, 1))
    x = alt.X("predicted:Q", title="Predicted chance of bands", axis=axis, scale=scale)
    y = alt.Y("observed:Q", title="Share that had bands", axis=axis, scale=scale)
    diagonal = pl.DataFrame({"predicted": [0, 1], "observed": [0, 1]})
    shares = [alt.Tooltip(f"{name}:Q", format=".0%") for name in ("predicted", "observed")]
    base = alt.Chart(bins).encode(x=x, tooltip=[alt.Tooltip("records:Q", title="samples"), *shares])
    return alt.layer(
        alt.Chart(diagonal).mark_line(color=PALE).encode(x=x, y=y),
        base.mark_rule(color=TEAL).encode(y=alt.Y("ci_low:Q", title=y["title"]), y2="ci_high:Q"),
        base.mark_circle(color=TEAL, size=70, opacity=1).encode(y=y),
    ).properties(height=300)


def correlation_matrix(pairs: pl.DataFrame) -> Any:
    """A heat map of correlations. `pairs` has `feature`, `other` and `rho`, in drawing order."""
    order = pairs["feature"].unique(maintain_order=True).to_list()
    shade = alt.Scale(domain=[-1, 0, 1], range=[BLUE, "white", VERMILLION], interpolate="rgb")
    columns = alt.Axis(title=None, labelAngle=-45, labelOverlap=False, labelLimit=200)
    base = alt.Chart(pairs.drop_nulls("rho")).encode(
        x=alt.X("other:N", sort=order, axis=columns),
        y=alt.Y("feature:N", sort=order, axis=wide_labels()),
        tooltip=["feature:N", "other:N", alt.Tooltip("rho:Q", format=".2f")],
    )
    return alt.layer(
        base.mark_rect().encode(color=alt.Color("rho:Q", scale=shade, title="Spearman")),
        base.transform_filter("abs(datum.rho) >= 0.3 && datum.feature != datum.other")
        .mark_text(size=10, color=INK)
        .encode(text=alt.Text("rho:Q", format=".1f")),
    ).properties(height=alt.Step(max(18, 240 // len(order))))
