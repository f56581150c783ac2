"""EDSS over the cohort's percentile bands, with the events that follow from it."""

from datetime import date, timedelta

import polars as pl

from dashboard.charts.palette import GREEN, GREY, INK, PINK, VERMILLION
from dashboard.registry import events
from dashboard.registry.timeline.canvas import Panel, Spec, points, tooltip
from warehouse.read.registry.history import History

PIXELS = 200
BANDS = (
    ("p10", "p90", "rgba(70, 115, 145, 0.09)", "Cohort, 10-90%"),
    ("p25", "p75", "rgba(70, 115, 145, 0.13)", "Cohort, 25-75%"),
)
WORSENING_MARKS = {
    "PIRA": ("diamond-open", VERMILLION),
    "RAW": ("square-open", PINK),
    "Worsening, untyped": ("hexagon-open", GREY),
    "Awaiting confirmation": ("circle-open", GREY),
}


def disability_panel(history: History, bands: pl.DataFrame) -> Panel:
    scored = history.visits.drop_nulls("edss")
    top = min(10, max([5, *scored["edss"]]) + 2)
    axis = {"range": [-0.45, top + 0.45], "dtick": 2, "title": {"text": "EDSS (points)"}}
    line = points(
        scored["date"],
        scored["edss"],
        (tooltip(f"EDSS {row['edss']:.1f}", events.dated(row)) for row in scored.to_dicts()),
        mode="lines+markers",
        line={"color": INK, "width": 2},
        marker={"size": 8},
    )
    return Panel(
        PIXELS,
        axis,
        [
            *_bands(bands, history.person.onset_date),
            line,
            *_worsening(history.worsening),
            *_lorscheider(history.lorscheider),
        ],
    )


def _bands(bands: pl.DataFrame, onset: date | None) -> list[Spec]:
    if onset is None or bands.height < 2:
        return []
    # A year's percentiles stand at its middle. The first year's also reach back to its start.
    bands = pl.concat([bands.head(1), bands])
    years = [year + 0.5 * (row > 0) for row, year in enumerate(bands["duration_years"])]
    days = [onset + timedelta(365.25 * year) for year in years]

    def edge(percentile: str, **style: object) -> Spec:
        return {
            "type": "scatter",
            "mode": "lines",
            "x": days,
            "y": bands[percentile].to_list(),
            "line": {"width": 0, "shape": "spline"},
            "hoverinfo": "skip",
            "showlegend": "name" in style,
        } | style

    traces = []
    for low, high, colour, name in BANDS:
        traces += [edge(low), edge(high, fill="tonexty", fillcolor=colour, name=name)]
    dotted = {"width": 1.2, "color": GREY, "dash": "dot", "shape": "spline"}
    return [*traces, edge("p50", line=dotted, name="Cohort median")]


def _worsening(found: pl.DataFrame) -> list[Spec]:
    named = found.with_columns(
        name=pl.when("confirmed")
        .then(pl.col("type").replace("undefined", "Worsening, untyped"))
        .otherwise(pl.lit("Awaiting confirmation"))
    )
    return [
        points(
            rows["date"],
            rows["edss"],
            (
                tooltip(events.dated(row), *events.worsening(row).split(": "), "Roving baseline")
                for row in rows.to_dicts()
            ),
            name=name,
            marker={"symbol": symbol, "color": colour, "size": 16, "line": {"width": 2.2}},
        )
        for name, (symbol, colour) in WORSENING_MARKS.items()
        if (rows := named.filter(name=name)).height
    ]


def _lorscheider(met: pl.DataFrame) -> list[Spec]:
    """Above the curve, since it usually falls on the visit that confirms a worsening."""
    traces = []
    for row in met.to_dicts():
        name = "Lorscheider, modified" if row["modified"] else "Lorscheider SPMS"
        rise = f"EDSS {row['baseline_edss']:.1f} to {row['edss']:.1f} on {events.dated(row)}"
        confirmed = f"Confirmed {events.dated(row, 'confirmed_date')}"
        traces.append(
            points(
                [row["date"]],
                [min(row["edss"] + 1.3, 10)],
                [tooltip(name, rise, confirmed)],
                name=name,
                marker={"symbol": "star", "color": GREEN, "size": 13},
            )
        )
    return traces
