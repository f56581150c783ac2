"""One patient's whole history on one zoomable time axis."""

from datetime import date, timedelta

import plotly.graph_objects as go
import polars as pl

from dashboard.charts.palette import GREY, INK, PALE, PINK, TEAL
from dashboard.registry.timeline.canvas import GRID, Panel, Spec
from dashboard.registry.timeline.care import care_panel
from dashboard.registry.timeline.disability import disability_panel
from warehouse.read.registry.history import History

GAP_PIXELS = 8
MARGIN = {"l": 108, "r": 160, "t": 4, "b": 22}
YEAR = timedelta(365)
RECENT_YEARS = 5
SPANS = ("Follow-up", "Whole history", f"Last {RECENT_YEARS} years")
SMALL = {"size": 11, "color": INK}
LEGEND = {
    "x": 1.005,
    "yanchor": "top",
    "font": SMALL,
    "bgcolor": "rgba(0, 0, 0, 0)",
    "traceorder": "normal",
    "itemclick": False,
    "itemdoubleclick": False,
}


def timeline(
    history: History,
    bands: pl.DataFrame,
    course_panels: list[Panel],
    *,
    chosen: date,
    span: str,
) -> go.Figure:
    """`chosen` is the visit to highlight, and `span` is one of `SPANS`."""
    window = _window(history, span)
    panels = [
        disability_panel(history, bands),
        *course_panels,
        care_panel(history, window),
    ]
    traces, layout = _stacked(panels)
    layout["shapes"] += [
        *(_upright(day, color=PINK, width=1, dash="dot") for day in history.relapses["date"]),
        _upright(chosen, color=TEAL, width=20) | {"opacity": 0.12},
    ]
    layout |= {
        "xaxis": {
            "type": "date",
            "range": window,
            "anchor": f"y{len(panels)}",
            "gridcolor": GRID,
            "linecolor": PALE,
            "tickfont": {"size": 12, "color": INK},
        },
        "template": "none",
        "showlegend": True,
        "font": {"family": "Source Sans, sans-serif", "color": GREY, "size": 12},
        "margin": MARGIN,
        "barmode": "overlay",
        "dragmode": "zoom",
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "white", "bordercolor": PALE, "font": {"color": INK, "size": 13}},
        "uniformtext": {"mode": "hide", "minsize": 10},
    }
    return go.Figure(traces, layout)


def _window(history: History, span: str) -> tuple[date, date]:
    seen = history.visits["date"].to_list()
    everything = [
        *seen,
        *filter(None, [history.person.onset_date]),
        *history.treatments["start_date"],
        *(day for rows in (history.relapses, history.scans, history.tests) for day in rows["date"]),
    ]
    last = max(everything)
    # What led up to the first visit belongs in view, but not an onset decades before it.
    first = min(day for day in everything if day >= seen[0] - 2 * YEAR)
    start = dict(zip(SPANS, (first, min(everything), last - RECENT_YEARS * YEAR), strict=True))[
        span
    ]
    margin = max((last - start) / 28, timedelta(45))
    return start - margin, last + margin


def _stacked(panels: list[Panel]) -> tuple[list[Spec], Spec]:
    total = sum(panel.pixels + GAP_PIXELS for panel in panels) - GAP_PIXELS
    layout: Spec = {"height": total + MARGIN["t"] + MARGIN["b"], "shapes": [], "annotations": []}
    traces, top = [], total
    for number, panel in enumerate(panels, 1):
        suffix = "" if number == 1 else number
        layout[f"yaxis{suffix}"] = {
            "domain": [(top - panel.pixels) / total, top / total],
            "fixedrange": True,
            "zeroline": False,
            "gridcolor": GRID,
            "automargin": False,
            "ticklabelstandoff": 5,
        } | panel.axis
        layout[f"legend{suffix}"] = LEGEND | {"y": top / total}
        placed = {"yaxis": f"y{suffix}", "legend": f"legend{suffix}"}
        traces += [trace | placed for trace in panel.traces or [_blank()]]
        layout["shapes"] += [shape | {"yref": f"y{suffix}"} for shape in panel.shapes]
        layout["annotations"] += [note | {"yref": f"y{suffix}"} for note in panel.notes]
        top -= panel.pixels + GAP_PIXELS
    return traces, layout


def _blank() -> Spec:
    """Plotly leaves out an axis that no trace uses."""
    return {"type": "scatter", "x": [None], "y": [None], "showlegend": False}


def _upright(day: date, **line: object) -> Spec:
    through_all = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "layer": "between"}
    return through_all | {"x0": day, "x1": day, "line": line}
