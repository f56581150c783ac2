"""A row of retinal maps, one for each layer."""

from collections.abc import Callable
from functools import partial

import altair as alt
import polars as pl
import streamlit as st

from dashboard.studies.oct import charts
from warehouse.read.population import Scope
from warehouse.read.studies.oct import zoned_cells
from warehouse.tables.oct import LAYERS

FROM_SUMMARIES = "Only zone summaries were loaded, so each cell shows its zone's mean."


def show_layers(scope: Scope, cells: pl.DataFrame, scale_of: Callable[[str], alt.Scale]) -> None:
    """Draw a map for each layer. `cells` has `layer`, and the columns of `charts.retinal_map`."""
    for column, layer in zip(st.columns(len(LAYERS)), LAYERS, strict=True):
        own = cells.filter(layer=layer)
        if own.is_empty():
            column.caption(f"No {layer} measurements.")
        else:
            chart = charts.retinal_map(own, zoned_cells(scope), layer, scale_of(layer))
            column.altair_chart(chart, width="stretch")


def show_thickness(scope: Scope, cells: pl.DataFrame) -> None:
    """Draw one eye's maps of thickness, with no comparison to controls."""
    detail = pl.format("{} µm", rounded("mean", 1))
    cells = cells.with_columns(text=rounded("mean"), shade="mean", detail=detail)
    show_layers(scope, cells, partial(thickness_scale, cells))


def thickness_scale(cells: pl.DataFrame, layer: str) -> alt.Scale:
    means = cells.filter(layer=layer)["mean"].to_list()
    return charts.sequential(min(means), max(means))


def rounded(column: str, digits: int = 0) -> pl.Expr:
    # Adding zero turns -0.0 into 0.0.
    number = pl.col(column).round(digits) + 0.0
    return (number if digits else number.cast(pl.Int64)).cast(pl.String)
