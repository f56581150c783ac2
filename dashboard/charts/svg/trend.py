"""Line charts of a value by year."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from markupsafe import Markup

from dashboard.charts.palette import INK, TEAL
from dashboard.charts.svg.parts import slot_ticks, slots
from dashboard.charts.svg.plot import AxisScale, as_percent, band, dot, line, plot, rule, text
from dashboard.wording import percent
from warehouse.intervals import Estimate
from warehouse.read.registry.indicators import Share
from warehouse.read.registry.years import Year

NARROWEST_SPARKLINE = 0.2
"""A sparkline's smallest range, so that a change of one point does not look like a cliff."""


@dataclass(frozen=True)
class TrendPoint:
    year: Year
    estimate: Estimate
    """The value, with the interval that is shaded around it."""
    tip: str


def filled(value: float) -> Estimate:
    """An estimate whose shading reaches down to the axis."""
    return Estimate(value, -math.inf, value)


def trend(
    label: str,
    points: Sequence[TrendPoint],
    span: range,
    scale: AxisScale,
    height: int,
    *,
    write: Callable[[float], str] | None = None,
    marked: Year | None = None,
    target: float | None = None,
) -> Markup:
    """A line by year, broken at a missing year, with a hollow dot at a partial year.

    `write` formats the values on the axis. Without it, the chart is a sparkline with no axes.
    """
    places = dict(zip(span, slots(len(span)), strict=True))
    shown = [point for point in points if point.year.number in places]
    marks = []
    for _, run in groupby(enumerate(shown), lambda pair: pair[1].year.number - pair[0]):
        vertices = [(places[point.year.number], point.estimate) for _, point in run]
        lows = [(x, scale.place(estimate.ci_low)) for x, estimate in vertices]
        highs = [(x, scale.place(estimate.ci_high)) for x, estimate in vertices]
        marks.append(
            band(lows, highs, TEAL, 0.14) if len(vertices) > 1 else line(lows + highs, TEAL, 1)
        )
        marks.append(line([(x, scale.place(estimate.value)) for x, estimate in vertices], TEAL))
    if target is not None:
        marks += target_line(target, scale, labelled=write is not None)
    for point in shown:
        at = places[point.year.number], scale.place(point.estimate.value)
        radius = 3.5 if point.year == marked else 1.8 if write else 0.6
        if point.year.partial:
            radius = max(radius, 2.5)
        tip = f"{point.year}: {point.tip}"
        marks.append(dot(at, radius, TEAL, tip, hollow=point.year.partial))
    if write is None:
        return plot(label, height, marks)
    years = slot_ticks([str(number) for number in span])
    return plot(label, height, marks, left=scale.ticks(write), bottom=years)


def target_line(target: float, scale: AxisScale, *, labelled: bool = True) -> list[Markup]:
    height = scale.place(target)
    marks = [rule(height, INK, stroke_dasharray="4 3")]
    if labelled:
        words = f"Target {100 * target:g}%"
        marks.append(text(words, (0, height), "start", dx=4, dy=-4, class_="value"))
    return marks


def describe_share(share: Share) -> str:
    return f"{percent(share.value)}, {share.met:,} of {share.patients:,}"


def share_trend(
    label: str,
    shares: Mapping[Year, Share],
    span: range,
    height: int,
    *,
    marked: Year,
    target: float | None,
    axes: bool = True,
) -> Markup:
    """A share by year, on axes from 0 to 100%, or as a sparkline that spans only the values."""
    points = [
        TrendPoint(year, share.estimate if axes else filled(share.value), describe_share(share))
        for year, share in shares.items()
    ]
    scale = AxisScale(0, 1, 0.25)
    values = [share.value for year, share in shares.items() if year.number in span]
    if values and not axes:
        values += [] if target is None else [target]
        middle = (min(values) + max(values)) / 2
        reach = max(max(values) - min(values), NARROWEST_SPARKLINE) * 0.7
        scale = AxisScale(middle - reach, middle + reach, reach)
    write = as_percent if axes else None
    return trend(label, points, span, scale, height, write=write, marked=marked, target=target)
