"""Panels stacked on one time axis, with one legend.

The parts of a figure are plain dictionaries in Plotly's schema. Plotly's own classes validate
every value, which took half of the page's time, so the tests validate the figure instead.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any

import plotly.graph_objects as go

from dashboard.charts.palette import GREY, INK, PALE
from dashboard.registry.timeline.axis import GRID, TimeWindow, position, time_axis
from warehouse.dates import When

LANE_PIXELS, GAP_PIXELS, LEGEND_ROW_PIXELS = 22, 6, 19
MARGIN = {"l": 124, "r": 205, "t": 36, "b": 22}
SMALL = {"size": 11, "color": INK}
PLOTLY_CONFIG = {"displayModeBar": False, "doubleClick": "reset", "showTips": False}
LEGEND = {
    "x": 1.005,
    "y": 1,
    "yref": "container",
    "yanchor": "top",
    "maxheight": 1,
    "font": SMALL,
    "bgcolor": "rgba(0, 0, 0, 0)",
    "traceorder": "normal",
    "itemclick": False,
    "itemdoubleclick": False,
}

Spec = dict[str, Any]
"""A trace, an axis, a shape or an annotation."""


@dataclass
class Panel:
    pixels: int
    axis: Spec
    traces: list[Spec] = field(default_factory=list)
    shapes: list[Spec] = field(default_factory=list)
    """Lines and other shapes. Their `y` values, like those of notes, are on this panel's axis."""
    notes: list[Spec] = field(default_factory=list)


def stacked(panels: Sequence[Panel], window: TimeWindow, **more_layout: Any) -> go.Figure:
    total = sum(panel.pixels + GAP_PIXELS for panel in panels) - GAP_PIXELS
    top, axes = total, {}
    for number, panel in enumerate(panels, 1):
        suffix = "" if number == 1 else number
        domain = [(top - panel.pixels) / total, top / total]
        axes[f"yaxis{suffix}"] = panel.axis | {"domain": domain}
        for trace in panel.traces:
            trace["yaxis"] = f"y{suffix}"
        for drawn in (*panel.shapes, *panel.notes):
            drawn.setdefault("yref", f"y{suffix}")
        top -= panel.pixels + GAP_PIXELS
    traces = [trace for panel in panels for trace in panel.traces]
    legend_pixels = LEGEND_ROW_PIXELS * (1 + _name_each_mark_once(traces))
    layout = {
        "xaxis": time_axis(window) | {"anchor": f"y{suffix}"},
        "shapes": [shape for panel in panels for shape in panel.shapes],
        "annotations": [note for panel in panels for note in panel.notes],
        "height": max(total + MARGIN["t"] + MARGIN["b"], legend_pixels),
        "margin": MARGIN | {"autoexpand": False},
        "template": {},
        "showlegend": True,
        "legend": LEGEND,
        "font": {"family": "Source Sans, sans-serif", "color": GREY, "size": 12},
        "barmode": "overlay",
        # Streamlit copies the figure and sets the click mode just after its first drawing. Unless
        # both are stated here, Plotly takes that for new data and draws everything again.
        "datarevision": 1,
        "clickmode": "event+select",
        "dragmode": "zoom",
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "white", "bordercolor": PALE, "font": {"color": INK, "size": 13}},
        "uniformtext": {"mode": "hide", "minsize": 10},
    }
    return go.Figure(traces, layout | axes | more_layout, _validate=False)


def _name_each_mark_once(traces: Sequence[Spec]) -> int:
    """Put the first trace of each name in the legend, and return the number of entries."""
    named = set()
    for trace in traces:
        trace["showlegend"] = "name" in trace and trace["name"] not in named
        named.add(trace.get("name"))
    return len(named - {None})


def value_axis(**settings: Any) -> Spec:
    usual = {"fixedrange": True, "zeroline": False, "gridcolor": GRID, "ticklabelstandoff": 5}
    return usual | settings


def scatter(**settings: Any) -> Spec:
    """A scatter trace, which appears in the legend if it has a `name`."""
    return {"type": "scatter", **settings}


def lanes(titles: Sequence[str]) -> Panel:
    """A panel with a row for each title, at heights 0, 1, 2 and so on from the top."""
    axis = value_axis(
        range=[len(titles) - 0.5, -0.5],
        tickvals=list(range(len(titles))),
        ticktext=[escape(title, quote=False) for title in titles],
        tickfont={"color": INK, "size": 12},
    )
    return Panel(LANE_PIXELS * len(titles), axis)


def points(
    dates: Iterable[When], heights: Iterable[float | None], hover: Iterable[str], **style: Any
) -> Spec:
    """A trace of dated markers, which are not dimmed when another marker is clicked."""
    usual = {
        "mode": "markers",
        "hovertemplate": "%{hovertext}<extra></extra>",
        "unselected": {"marker": {"opacity": 1}, "textfont": {"color": INK}},
    }
    x = [position(when.day) for when in dates]
    return scatter(x=x, y=list(heights), hovertext=list(hover), **(usual | style))


def legend_entry(name: str, symbol: str, colour: str, **style: Any) -> Spec:
    marker = {"symbol": symbol, "color": colour, "size": 10, **style}
    return scatter(mode="markers", x=[None], y=[None], name=name, marker=marker)


def tooltip(heading: object, *lines: object) -> str:
    rest = (escape(str(line)) for line in lines if line)
    return "<br>".join([f"<b>{escape(str(heading))}</b>", *rest])


def note(text: str, height: float, **style: Any) -> Spec:
    """An annotation that stays at the left edge of a panel, however the panel is zoomed."""
    place = {"xref": "paper", "x": 0.004, "xanchor": "left", "y": height}
    return {"text": text, "showarrow": False, "font": {"color": GREY, "size": 11}} | place | style
