"""Each site's share against its size, within the limits of chance."""

import math
from collections.abc import Collection, Iterable
from itertools import product

import numpy as np
from markupsafe import Markup

from dashboard.charts.palette import GREY, TEAL, VERMILLION
from dashboard.charts.svg.plot import (
    Point,
    Scale,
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
from warehouse.read.conditions import value_title
from warehouse.read.registry.funnel import INNER, OUTER, Funnel

CURVE_POINTS = 60
LONGEST_NAME = 22
# In pixels, for keeping names apart at the narrowest that a chart is drawn.
LETTER_WIDTH, LINE_HEIGHT, GAP = 6, 12, 7


def how_to_read(funnels: Iterable[Funnel]) -> str:
    """The words that go with these funnel plots."""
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
    x = Scale.covering(0, 1.15 * largest, finest=1, steps=5)
    values = [share.value for share in points.values()] + ([] if target is None else [target])
    low, high = funnel.limits(max(largest // 3, 1), OUTER)
    y = Scale.covering(min(*values, float(low)), max(*values, float(high)), finest=0.01, steps=5)

    sizes = np.unique(np.geomspace(1, x.high, CURVE_POINTS).round())
    marks = []
    for level in (OUTER, INNER):
        lower, upper = (
            [(x.place(size), y.place(limit)) for size, limit in zip(sizes, limits, strict=True)]
            for limits in funnel.limits(sizes, level)
        )
        marks.append(band(lower, upper, TEAL, 0.1))
    marks.append(rule(y.place(funnel.whole.value), GREY))
    if target is not None:
        marks += target_line(target, y)

    places = {site: (x.place(s.patients), y.place(s.value)) for site, s in points.items()}
    standing = {site: funnel.standing(site) for site in points}
    names = _Names(list(places.values()), width, height)
    dots = []
    for site in sorted(points, key=lambda site: (site not in chosen, not standing[site])):
        name = value_title("site", site)
        colour = VERMILLION if standing[site] == "below" else TEAL
        tip, hollow = f"{name}: {describe_share(points[site])}", bool(chosen) and site not in chosen
        marks.append(names.beside(name, places[site]))
        dots.append(dot(places[site], 4, colour, tip, hollow=hollow))
    return plot(label, height, [*marks, *dots], left=y.ticks(as_percent), bottom=x.ticks(as_count))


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
        """The name, with a line to its dot if it is not next to it. Empty if the chart is full."""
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
