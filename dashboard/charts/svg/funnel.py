"""Each site's share against its size, within the limits of chance."""

from collections.abc import Collection, Iterable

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
LETTER_WIDTH, LINE_HEIGHT = 6, 12


def how_to_read(funnels: Iterable[Funnel]) -> str:
    """The words that go with these funnel plots."""
    words = (
        "Each dot is a site. Chance alone leaves 95% of sites in the darker band and 99.8% in the "
        "lighter one, so only a site outside both stands out. Sites' patients differ too: ask why "
        "before you judge."
    )
    if any(funnel.own.largest_error or funnel.others.largest_error for funnel in funnels):
        words += (
            " Rounded counts can put a small site outside the bands, so a site is marked only if "
            "rounding cannot explain its place."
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
    """The funnel needs a point. Sites that are not `chosen` are hollow, if any is."""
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
    for site in sorted(points, key=lambda site: (site not in chosen, not standing[site])):
        name = value_title("site", site)
        colour = VERMILLION if standing[site] == "below" else TEAL
        tip, hollow = f"{name}: {describe_share(points[site])}", bool(chosen) and site not in chosen
        marks += [
            dot(places[site], 4, colour, tip, hollow=hollow),
            names.beside(name, places[site]),
        ]
    return plot(label, height, marks, left=y.ticks(as_percent), bottom=x.ticks(as_count))


class _Names:
    """Writes each name where it covers no dot and no earlier name, or else leaves it out."""

    def __init__(self, dots: list[Point], width: int, height: int) -> None:
        self.width, self.height = width, height
        self.taken = [(x * width - 5, x * width + 5, (1 - y) * height) for x, y in dots]

    def beside(self, name: str, at: Point) -> Markup:
        name = name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 1]}…"
        x, y, length = at[0] * self.width, (1 - at[1]) * self.height, LETTER_WIDTH * len(name)
        for anchor, dx, dy in (
            ("start", 8, 0),
            ("end", -8, 0),
            ("middle", 0, -LINE_HEIGHT),
            ("middle", 0, LINE_HEIGHT),
            ("start", 4, -LINE_HEIGHT),
            ("start", 4, LINE_HEIGHT),
            ("end", -4, -LINE_HEIGHT),
            ("end", -4, LINE_HEIGHT),
        ):
            left = x + dx - length * {"start": 0, "middle": 0.5, "end": 1}[anchor]
            is_free = not any(
                left < end and start < left + length and abs(y + dy - middle) < LINE_HEIGHT - 2
                for start, end, middle in self.taken
            )
            if is_free and 0 <= left <= self.width - length and y + dy < self.height:
                self.taken.append((left, left + length, y + dy))
                return text(name, at, anchor, dx=dx, dy=dy + 4, class_="value name")
        return Markup()
