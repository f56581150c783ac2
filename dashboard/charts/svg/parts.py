"""A whole and its parts: rings, bars and stacked columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from dashboard.charts.svg.plot import (
    AxisScale,
    Tick,
    across,
    as_count,
    as_percent,
    element,
    plot,
    text,
    up,
)
from dashboard.wording import percent

COLUMN_WIDTH = 0.78
MOST_LABELS = 6
CROWDED_FROM = 1000


@dataclass(frozen=True)
class Part:
    label: str
    colour: str
    count: int
    mark: str = ""
    """The text that is shown in place of a redacted count. `count` is then 0."""


def swatch(colour: str) -> Markup:
    square = element("rect", width=10, height=10, rx=2, fill=colour)
    return element("svg", square, width=10, height=10, class_="swatch")


def legend(colours: Mapping[str, str]) -> Markup:
    entries = (element("span", swatch(colour), label) for label, colour in colours.items())
    return element("div", *entries, class_="legend")


def ring(parts: Sequence[Part], noun: str) -> Markup:
    """A ring chart with the total in its middle, and each part's count and share beside it."""
    total, start, arcs, rows = sum(part.count for part in parts), 0.0, [], []
    gap = 0.5 if len(parts) > 1 else 0
    for part in parts:
        length = 100 * part.count / total
        arcs.append(
            element(
                "circle",
                element("title", f"{part.label}: {part.count:,}"),
                r=52,
                pathLength=100,
                stroke=part.colour,
                stroke_dasharray=f"{max(length - gap, length / 2):.2f} 100",
                stroke_dashoffset=f"{-start:.2f}",
            )
        )
        start += length
        rows.append(
            element(
                "div",
                element("span", swatch(part.colour), part.label),
                element("b", percent(part.count / total)),
                element("small", f"{part.count:,}"),
            )
        )
    drawing = element(
        "svg",
        element("g", *arcs, fill="none", stroke_width=17, transform="rotate(-90)"),
        element("text", f"{total:,}", y=3, text_anchor="middle", class_="total"),
        element("text", noun, y=18, text_anchor="middle"),
        viewBox="-62 -62 124 124",
        aria_hidden="true",
    )
    return element("div", drawing, element("div", *rows), class_="ring")


def bar(share: float, colour: str) -> Markup:
    filled = element("rect", width=across(share), height="100%", rx=2, fill=colour)
    return element("svg", filled, class_="length")


def bars(parts: Sequence[Part], total: int | None) -> Markup:
    """A row for each part, with its count and, if the total may be shown, its share."""
    longest = max((part.count for part in parts), default=0) or 1
    cells = []
    for part in parts:
        share = percent(part.count / total) if total and not part.mark else ""
        cells += [
            element("span", part.label),
            bar(part.count / longest, part.colour),
            element("b", part.mark or f"{part.count:,}"),
            element("small", share),
        ]
    return element("div", *cells, class_="bars")


def columns(
    label: str,
    stacks: Mapping[str, Sequence[Part]],
    height: int,
    *,
    as_shares: bool = False,
    wholes: Mapping[str, int] | None = None,
    labelled: bool = False,
) -> Markup:
    """A stacked column for each name in `stacks`. `labelled` writes each total above its column.

    Give the totals as `wholes` if the parts are rounded or redacted, and so do not add up.
    """
    sums = {name: sum(part.count for part in parts) for name, parts in stacks.items()}
    totals = {**sums, **(wholes or {})}
    scale = AxisScale.covering(0, max(totals.values()), finest=1)
    width, marks = min(COLUMN_WIDTH / len(stacks), 0.2), []
    bottom, is_crowded = slot_ticks(list(stacks)), max(totals.values()) >= CROWDED_FROM
    for place, (name, parts) in zip(slots(len(stacks)), stacks.items(), strict=True):
        top = 0.0
        for part in (part for part in parts if part.count):
            size = part.count / (max(totals[name], sums[name]) if as_shares else scale.high)
            top += size
            tip = f"{name}: {part.count:,} {part.label}"
            if as_shares or len(parts) > 1:
                tip = f"{name}, {part.label}: {part.count:,} ({percent(part.count / totals[name])})"
            box = {"x": across(place - width / 2), "y": up(top), "width": across(width)}
            marks.append(
                element("rect", element("title", tip), **box, height=across(size), fill=part.colour)
            )
        if labelled and parts and ((place, name) in bottom or not is_crowded):
            words = parts[0].mark or f"{totals[name]:,}"
            marks.append(text(words, (place, top), dy=-4, class_="value"))
    left = AxisScale(0, 1, 0.25).ticks(as_percent) if as_shares else scale.ticks(as_count)
    return plot(label, height, marks, left=left, bottom=bottom)


def slots(count: int) -> list[float]:
    return [(n + 0.5) / count for n in range(count)]


def slot_ticks(names: Sequence[str]) -> list[Tick]:
    """Returns as many axis labels as fit, counted back from the last."""
    every = 1 if len(names) <= MOST_LABELS + 1 else -(-len(names) // MOST_LABELS)
    return list(zip(slots(len(names)), names, strict=True))[::-every]
