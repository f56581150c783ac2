"""One patient's whole history on one zoomable time axis."""

from collections.abc import Mapping

import plotly.graph_objects as go
import polars as pl

from dashboard.charts.palette import PALE, PINK, TEAL
from dashboard.registry.timeline.axis import TimeWindow, position, windows
from dashboard.registry.timeline.canvas import (
    SMALL,
    Panel,
    Spec,
    legend_entry,
    note,
    scatter,
    stacked,
)
from dashboard.registry.timeline.care import care_panel
from dashboard.registry.timeline.curves import Limits, curve_panels
from dashboard.registry.timeline.disability import disability_panel
from warehouse.dates import When
from warehouse.read.registry.history import History

PIXELS = 370
"""The height that the panels share. The EDSS panel gets what the lanes leave, within limits."""
EDSS_PIXELS = (130, 220)
BAND_OPACITY = 0.12


def timeline(
    history: History, bands: pl.DataFrame, course: Panel, curves: Mapping[str, Limits]
) -> go.Figure:
    """Draw a patient's timeline. The tests in `curves` get panels under everything else."""
    spans = windows(history)
    window = next(iter(spans.values()))
    panels = [course] if history.visits else []
    panels.append(care_panel(history, window, curves))
    if any(visit.edss is not None for visit in history.visits):
        left_over = PIXELS - sum(panel.pixels for panel in panels)
        pixels = min(max(left_over, EDSS_PIXELS[0]), EDSS_PIXELS[1])
        panels.insert(0, disability_panel(history, bands, pixels))
    panels += curve_panels(history.tests, curves)
    for panel in panels:
        panel.traces.insert(0, _visit_bands(history, panel))
    hint = "Click a visit to choose it. Drag to zoom, and double-click to reset."
    panels[0].notes.append(note(hint, 1, yref="paper", yanchor="bottom", yshift=5))
    panels[0].shapes += [_relapse_line(relapse.date) for relapse in history.relapses]
    if history.visits:
        course.traces.append(legend_entry("The chosen visit", "square", TEAL, opacity=BAND_OPACITY))
    return stacked(panels, window, updatemenus=[_span_buttons(spans)])


def highlight(chart: str, visit: int) -> str:
    """The CSS that highlights the visit with this index, in the chart with this key.

    CSS is used because a changed figure would be drawn afresh, and lose its zoom.
    """
    band = f".st-key-{chart} .scatterlayer .trace:first-child .point:nth-of-type({visit + 1})"
    return f"{band} {{ opacity: {BAND_OPACITY} !important }}"


def _visit_bands(history: History, panel: Panel) -> Spec:
    """An invisible band at each visit, which `highlight` reveals.

    It must be a panel's first trace. It also makes Plotly draw the axis of an empty panel.
    """
    dates = [visit.date for visit in history.visits] or history.dates[:1]
    return scatter(
        x=[position(when.day) for when in dates],
        y=[sum(panel.axis["range"]) / 2] * len(dates),
        mode="markers",
        marker={
            "symbol": "line-ns",
            "size": panel.pixels,
            "opacity": 0,
            "line": {"width": 20, "color": TEAL},
        },
        hoverinfo="skip",
    )


def _relapse_line(when: When) -> Spec:
    x, line = position(when.day), {"color": PINK, "width": 1, "dash": "dot"}
    ends = {"x0": x, "x1": x, "yref": "paper", "y0": 0, "y1": 1}
    return {"type": "line", "layer": "between", "line": line} | ends


def _span_buttons(spans: Mapping[str, TimeWindow]) -> Spec:
    return {
        "type": "buttons",
        "direction": "right",
        "buttons": [
            {"label": name, "method": "relayout", "args": [{"xaxis.range": window.range}]}
            for name, window in spans.items()
        ],
        "showactive": False,
        "x": 1,
        "y": 1,
        "xanchor": "right",
        "yanchor": "bottom",
        "bordercolor": PALE,
        "font": SMALL,
    }
