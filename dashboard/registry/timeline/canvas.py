"""Panels stacked on one time axis."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any

import plotly.graph_objects as go

from dashboard.charts.palette import GREY, INK, PALE
from dashboard.registry.timeline.axis import GRID, Window, position, time_axis
from warehouse.read.dates import When

LANE_PIXELS, GAP_PIXELS = 22, 6
MARGIN = {"l": 124, "r": 170, "t": 30, "b": 22}
SMALL = {"size": 11, "color": INK}
PLOTLY_CONFIG = {"displayModeBar": False, "doubleClick": "reset", "showTips": False}


@dataclass
class Panel:
    pixels: int
    axis: go.layout.YAxis
    traces: list[go.Scatter | go.Bar] = field(default_factory=list)
    shapes: list[go.layout.Shape] = field(default_factory=list)
    """Their `y` values are on this panel's axis. So are the notes'."""
    notes: list[go.layout.Annotation] = field(default_factory=list)


def stacked(panels: Sequence[Panel], window: Window) -> go.Figure:
    total = sum(panel.pixels + GAP_PIXELS for panel in panels) - GAP_PIXELS
    top = total
    axes_and_legends: dict[str, go.layout.YAxis | go.layout.Legend] = {}
    for number, panel in enumerate(panels, 1):
        suffix = "" if number == 1 else number
        panel.axis.domain = [(top - panel.pixels) / total, top / total]
        axes_and_legends |= {f"yaxis{suffix}": panel.axis, f"legend{suffix}": _legend(top / total)}
        for trace in panel.traces:
            trace.yaxis, trace.legend = f"y{suffix}", f"legend{suffix}"
        for drawn in (*panel.shapes, *panel.notes):
            drawn.yref = drawn.yref or f"y{suffix}"
        top -= panel.pixels + GAP_PIXELS
    time = time_axis(window)
    time.anchor = f"y{suffix}"
    layout = {
        "xaxis": time,
        "shapes": [shape for panel in panels for shape in panel.shapes],
        "annotations": [note for panel in panels for note in panel.notes],
        "height": total + MARGIN["t"] + MARGIN["b"],
        "margin": MARGIN,
        "template": {},
        "showlegend": True,
        "font": {"family": "Source Sans, sans-serif", "color": GREY, "size": 12},
        "barmode": "overlay",
        "dragmode": "zoom",
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "white", "bordercolor": PALE, "font": {"color": INK, "size": 13}},
        "uniformtext": {"mode": "hide", "minsize": 10},
    }
    traces = [trace for panel in panels for trace in panel.traces]
    return go.Figure(traces, layout | axes_and_legends)


def _legend(top: float) -> go.layout.Legend:
    return go.layout.Legend(
        x=1.005,
        y=top,
        yanchor="top",
        font=SMALL,
        bgcolor="rgba(0, 0, 0, 0)",
        traceorder="normal",
        itemclick=False,
        itemdoubleclick=False,
    )


def value_axis(**settings: Any) -> go.layout.YAxis:
    return go.layout.YAxis(
        fixedrange=True, zeroline=False, gridcolor=GRID, ticklabelstandoff=5, **settings
    )


def lanes(titles: Sequence[str]) -> Panel:
    """Named rows, at heights 0, 1, 2 from the top."""
    axis = value_axis(
        range=[len(titles) - 0.5, -0.5],
        tickvals=list(range(len(titles))),
        ticktext=[escape(title, quote=False) for title in titles],
        tickfont={"color": INK, "size": 12},
    )
    return Panel(LANE_PIXELS * len(titles), axis)


def points(
    dates: Iterable[When], heights: Iterable[float | None], hover: Iterable[str], **style: Any
) -> go.Scatter:
    """Clicking a point dims the others by default, which here would hide the history."""
    usual = {
        "mode": "markers",
        "hovertemplate": "%{hovertext}<extra></extra>",
        "showlegend": "name" in style,
        "unselected": {"marker": {"opacity": 1}, "textfont": {"color": INK}},
    }
    x = [position(when.day) for when in dates]
    return go.Scatter(x=x, y=list(heights), hovertext=list(hover), **(usual | style))


def legend_entry(name: str, symbol: str, colour: str) -> go.Scatter:
    marker = {"symbol": symbol, "color": colour, "size": 10}
    return go.Scatter(mode="markers", x=[None], y=[None], name=name, marker=marker)


def tooltip(heading: object, *lines: object) -> str:
    rest = (escape(str(line)) for line in lines if line)
    return "<br>".join([f"<b>{escape(str(heading))}</b>", *rest])


def note(text: str, height: float, **style: Any) -> go.layout.Annotation:
    """Words at the left edge of a panel, wherever it is zoomed to."""
    return go.layout.Annotation(
        text=text,
        xref="paper",
        x=0.004,
        xanchor="left",
        y=height,
        showarrow=False,
        font={"color": GREY, "size": 11},
        **style,
    )
