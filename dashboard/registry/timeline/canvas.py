"""Panels stacked on one time axis."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from html import escape
from typing import Any

from dashboard.charts.palette import GREY, INK

Spec = dict[str, Any]
"""Part of a Plotly figure."""
GRID = "#EBEFF2"
LANE_PIXELS = 23


@dataclass
class Panel:
    pixels: int
    axis: Spec
    traces: list[Spec] = field(default_factory=list)
    shapes: list[Spec] = field(default_factory=list)
    """Their `y` values are on this panel's axis. So are the notes'."""
    notes: list[Spec] = field(default_factory=list)


def lanes(titles: Sequence[str]) -> Panel:
    """Named rows, at heights 0, 1, 2 from the top."""
    return Panel(
        LANE_PIXELS * len(titles),
        {
            "range": [len(titles) - 0.5, -0.5],
            "tickvals": list(range(len(titles))),
            "ticktext": list(titles),
            "tickfont": {"color": INK, "size": 12},
        },
    )


def points(
    dates: Iterable[date], heights: Iterable[float], hover: Iterable[str], **style: Any
) -> Spec:
    """Clicking a point dims the others by default, which here would hide the history."""
    return {
        "type": "scatter",
        "mode": "markers",
        "x": list(dates),
        "y": list(heights),
        "hovertext": list(hover),
        "hovertemplate": "%{hovertext}<extra></extra>",
        "showlegend": "name" in style,
        "unselected": {"marker": {"opacity": 1}, "textfont": {"color": INK}},
    } | style


def legend_entry(name: str, symbol: str, colour: str) -> Spec:
    marker = {"symbol": symbol, "color": colour, "size": 10}
    return {"type": "scatter", "mode": "markers", "x": [None], "y": [None]} | {
        "name": name,
        "marker": marker,
    }


def tooltip(heading: str, *lines: str) -> str:
    return "<br>".join([f"<b>{escape(heading)}</b>", *map(escape, filter(None, lines))])


def note(text: str, height: float, **style: Any) -> Spec:
    """Words at the left edge of a panel, wherever it is zoomed to."""
    return {
        "text": text,
        "xref": "paper",
        "x": 0.004,
        "xanchor": "left",
        "y": height,
        "showarrow": False,
        "font": {"color": GREY, "size": 11},
    } | style
