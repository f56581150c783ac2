"""One palette for every chart: Okabe and Ito's, which colour-blind readers can tell apart."""

from collections.abc import Mapping, Sequence

import altair as alt
import polars as pl

BLUE, VERMILLION, GREEN = "#0072B2", "#D55E00", "#009E73"
PINK, ORANGE, SKY = "#CC79A7", "#E69F00", "#56B4E9"
INK, GREY, PALE, TEAL = "#1B2A32", "#6B7780", "#C5CED3", "#0B6E8A"

CLASS_COLOURS = (BLUE, VERMILLION, GREEN)
SERIES_COLOURS = (TEAL, ORANGE, PINK, GREEN, SKY, INK, GREY, VERMILLION, BLUE, PALE)
"""The colours of models, sites and anything else that is not a class."""


def class_colours(classes: Sequence[str]) -> dict[str, str]:
    """The colour of each class, and of the conformal sets "both" and "neither"."""
    return dict(zip(classes, CLASS_COLOURS, strict=False)) | {"both": ORANGE, "neither": GREY}


def class_scale(classes: Sequence[str]) -> alt.Scale:
    return alt.Scale(domain=list(classes), range=list(CLASS_COLOURS[: len(classes)]))


def colour_and_shape(
    rows: pl.DataFrame, column: str, styles: Mapping[str, tuple[str, str]]
) -> tuple[alt.Color, alt.Shape]:
    """Encode a column by colour and shape, with one legend of only the values that occur."""
    values = [value for value in styles if value in rows[column]]
    colours, shapes = (
        alt.Scale(domain=values, range=[styles[value][part] for value in values]) for part in (0, 1)
    )
    return (
        alt.Color(f"{column}:N", scale=colours, legend=top_legend()),
        alt.Shape(f"{column}:N", scale=shapes, legend=top_legend()),
    )


def series_scale(names: Sequence[str]) -> alt.Scale:
    return alt.Scale(domain=list(names), range=list(SERIES_COLOURS))


def top_legend() -> alt.Legend:
    return alt.Legend(title=None, orient="top", labelLimit=260)


def line_legend() -> alt.Legend:
    """A legend of short lines, since a dashed outline would turn a dot into a blot."""
    return alt.Legend(title=None, orient="top", labelLimit=260, symbolType="stroke", symbolSize=500)


def wide_labels() -> alt.Axis:
    return alt.Axis(
        title=None, labelLimit=380, labelOverlap=False, labelFlush=False, labelColor=INK
    )


COURSE_COLOURS = class_colours(("RRMS", "SPMS"))
