"""Funnel plots of each site's share, or its observed over expected, against its size."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import product
from typing import NamedTuple

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike

from dashboard.charts.palette import GREY, TEAL, VERMILLION
from dashboard.charts.svg.plot import (
    AxisScale,
    Point,
    as_count,
    as_percent,
    band,
    dot,
    line,
    plot,
    rule,
    text,
)
from dashboard.charts.svg.trend import describe_share, target_line
from warehouse.read.registry.case_mix import AdjustedFunnel
from warehouse.read.registry.funnel import INNER, OUTER, Funnel
from warehouse.selection.conditions import value_title

CURVE_POINTS = 60
LONGEST_NAME = 22
# These sizes in pixels keep sites' names apart when a chart is at its narrowest.
LETTER_WIDTH, LINE_HEIGHT, GAP = 6, 12, 7
HOW_TO_READ_ADJUSTED = (
    "At 1, as many met the standard as expected from their age, sex, duration, course and EDSS "
    "before the year. The bands (95% and 99.8%) allow for chance, and widen if all sites differ. "
    "A few sites say little about how much sites usually differ, so a site outside the bands may "
    "still be ordinary. A very small site can be outside by chance, and is then not orange."
)
Limits = Callable[[ArrayLike, float], tuple[np.ndarray, np.ndarray]]


def how_to_read(funnels: Iterable[Funnel]) -> str:
    """The caption that explains these funnel plots."""
    words = (
        "Each dot is a site. By chance alone, 95% of sites fall in the darker band and 99.8% in "
        "the lighter band. A site outside both differs by more than chance, but the cause may be "
        "its patients or its recording rather than its care."
    )
    if any(funnel.own.largest_error or funnel.others.largest_error for funnel in funnels):
        words += (
            " Rounded counts can put a small site outside the bands, so a site is marked only if "
            "rounding cannot explain its position."
        )
    return words


def funnel_plot(
    label: str,
    funnel: Funnel,
    width: int,
    height: int,
    *,
    target: float | None,
    chosen: Collection[object] = (),
) -> Markup:
    """Draw a funnel that has at least one site. If some sites are `chosen`, the rest are hollow."""
    points = funnel.points
    largest = max(share.patients for share in points.values())
    x = AxisScale.covering(0, 1.15 * largest, finest=1, steps=5)
    values = [share.value for share in points.values()] + ([] if target is None else [target])
    low, high = funnel.limits(max(largest // 3, 1), OUTER)
    y = AxisScale.covering(
        min(*values, float(low)), max(*values, float(high)), finest=0.01, steps=5
    )

    marks = _bands(funnel.limits, funnel.whole.value, x, y)
    if target is not None:
        marks += target_line(target, y)
    sites = {
        site: _Site(
            (x.place(s.patients), y.place(s.value)), describe_share(s), funnel.standing(site)
        )
        for site, s in points.items()
    }
    marks += _named_dots(sites, width, height, chosen)
    return plot(label, height, marks, left=y.ticks(as_percent), bottom=x.ticks(as_count))


def adjusted_funnel_plot(
    label: str, funnel: AdjustedFunnel, width: int, height: int, *, chosen: Collection[object] = ()
) -> Markup:
    """Draw each site's observed over expected against its precision, as a number of patients."""
    per_patient = funnel.precision_per_patient

    def limits(patients: ArrayLike, level: float) -> tuple[np.ndarray, np.ndarray]:
        return funnel.limits(per_patient * np.asarray(patients), level)

    largest = max(site.precision for site in funnel.sites.values()) / per_patient
    x = AxisScale.covering(0, 1.15 * largest, finest=1, steps=5)
    values = [site.ratio for site in funnel.sites.values()]
    values += map(float, limits(largest / 3, OUTER))
    y = AxisScale.covering(min(values), max(values), finest=0.01, steps=5)
    sites = {
        name: _Site(
            (x.place(site.precision / per_patient), y.place(site.ratio)),
            f"{site.ratio:.2f}, as {site.share.met:,} of {site.share.patients:,} met the standard "
            f"and {site.expected:,.1f} were expected to",
            funnel.standing(name),
        )
        for name, site in funnel.sites.items()
    }
    marks = [*_bands(limits, 1, x, y), *_named_dots(sites, width, height, chosen)]
    return plot(label, height, marks, left=y.ticks("{:.2f}".format), bottom=x.ticks(as_count))


class _Site(NamedTuple):
    place: Point
    figures: str
    standing: str | None


def _bands(limits: Limits, centre: float, x: AxisScale, y: AxisScale) -> list[Markup]:
    sizes = np.unique(np.geomspace(1, x.high, CURVE_POINTS).round())
    marks = []
    for level in (OUTER, INNER):
        lower, upper = (
            [(x.place(size), y.place(limit)) for size, limit in zip(sizes, edge, strict=True)]
            for edge in limits(sizes, level)
        )
        marks.append(band(lower, upper, TEAL, 0.1))
    return [*marks, rule(y.place(centre), GREY)]


def _named_dots(
    sites: Mapping[str | None, _Site], width: int, height: int, chosen: Collection[object]
) -> list[Markup]:
    names = _Names([site.place for site in sites.values()], width, height)
    written, dots = [], []
    for site in sorted(sites, key=lambda site: (site not in chosen, not sites[site].standing)):
        name, (place, figures, standing) = value_title("site", site), sites[site]
        colour = VERMILLION if standing == "below" else TEAL
        hollow = bool(chosen) and site not in chosen
        written.append(names.beside(name, place))
        dots.append(dot(place, 4, colour, f"{name}: {figures}", hollow=hollow))
    return [*written, *dots]


class _Names:
    """Writes each name at the nearest place where it covers no dot and no earlier name."""

    def __init__(self, dots: list[Point], width: int, height: int) -> None:
        self.width, self.height = width, height
        self.taken = [(x * width - 5, x * width + 5, y * height) for x, y in dots]
        reach = height // LINE_HEIGHT * LINE_HEIGHT
        across = (side * dx for dx in range(GAP, width, 2 * GAP) for side in (1, -1))
        offsets = product(across, range(-reach, reach + 1, LINE_HEIGHT))
        self.offsets = sorted(offsets, key=lambda offset: math.hypot(*offset))

    def beside(self, name: str, at: Point) -> Markup:
        """Draw a name near its dot, joined by a line if need be. A full chart gets no name."""
        name = name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 1]}…"
        x, y, length = at[0] * self.width, at[1] * self.height, LETTER_WIDTH * len(name)
        for dx, dy in self.offsets:
            left = x + dx if dx > 0 else x + dx - length
            if self._is_free(left, left + length, y + dy):
                self.taken.append((left, left + length, y + dy))
                end = ((x + dx) / self.width, (y + dy) / self.height)
                written = text(name, end, "start" if dx > 0 else "end", dy=4, class_="value name")
                return (
                    written if (abs(dx), dy) == (GAP, 0) else line([at, end], GREY, 0.8) + written
                )
        return Markup()

    def _is_free(self, left: float, right: float, middle: float) -> bool:
        is_inside = left >= 0 and right <= self.width and 5 <= middle <= self.height
        return is_inside and not any(
            left < end and start < right and abs(middle - other) < LINE_HEIGHT - 2
            for start, end, other in self.taken
        )
