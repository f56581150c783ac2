"""SVG elements and axes. Positions are percentages, so a chart stretches but its text does not."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from markupsafe import Markup, escape

Point = tuple[float, float]
"""A position in a chart, from 0 to 1 rightwards and from 0 to 1 upwards."""
Tick = tuple[float, str]


def element(tag: str, /, *children: str | None, **attributes: object) -> Markup:
    """An element with its text escaped. It is one line, since Markdown resumes at a blank line."""
    named = "".join(
        f' {name.rstrip("_").replace("_", "-")}="{escape(value)}"'
        for name, value in attributes.items()
    )
    inside = Markup().join(child for child in children if child is not None)
    return Markup(" ".join(f"<{tag}{named}>{inside}</{tag}>".split()))


def across(place: float) -> str:
    return f"{100 * place:.2f}%"


def up(place: float) -> str:
    return across(1 - place)


def text(words: str, at: Point, anchor: str = "middle", **attributes: object) -> Markup:
    return element("text", words, x=across(at[0]), y=up(at[1]), text_anchor=anchor, **attributes)


def rule(height: float, colour: str, **attributes: object) -> Markup:
    y = up(height)
    return element("line", x1=0, x2="100%", y1=y, y2=y, stroke=colour, **attributes)


def dot(at: Point, radius: float, colour: str, tip: str, *, hollow: bool = False) -> Markup:
    return element(
        "circle",
        element("title", tip),
        cx=across(at[0]),
        cy=up(at[1]),
        r=radius,
        fill="white" if hollow else colour,
        stroke=colour,
        stroke_width=1.5,
    )


def line(points: Iterable[Point], colour: str, width: float = 2, dashes: str = "none") -> Markup:
    return _stretched(
        "polyline",
        points,
        fill="none",
        stroke=colour,
        stroke_width=width,
        stroke_dasharray=dashes,
        stroke_linejoin="round",
        vector_effect="non-scaling-stroke",
    )


def band(lower: Sequence[Point], upper: Sequence[Point], colour: str, opacity: float) -> Markup:
    return _stretched("polygon", [*lower, *reversed(upper)], fill=colour, fill_opacity=opacity)


def _stretched(shape: str, points: Iterable[Point], **attributes: object) -> Markup:
    """Draw a shape in a nested SVG that fills the chart, since `points` takes no percentages."""
    listed = " ".join(f"{100 * x:.2f},{100 - 100 * y:.2f}" for x, y in points)
    drawn = element(shape, points=listed, **attributes)
    return element("svg", drawn, viewBox="0 0 100 100", preserveAspectRatio="none")


@dataclass(frozen=True)
class AxisScale:
    low: float
    high: float
    step: float

    @classmethod
    def covering(cls, low: float, high: float, *, finest: float, steps: int = 4) -> "AxisScale":
        """A scale that covers the range, with round ends and ticks.

        >>> AxisScale.covering(0, 437, finest=1, steps=5)
        AxisScale(low=0, high=500, step=100)
        """
        rough = max((high - low) / steps, finest)
        power = 10 ** math.floor(math.log10(rough))
        step = next(size * power for size in (1, 2, 5, 10) if size * power >= rough * 0.999)
        first, last = math.floor(round(low / step, 6)), math.ceil(round(high / step, 6))
        if first == last:
            first, last = (first - 1, last) if first else (0, 1)
        return cls(first * step, last * step, step)

    def place(self, value: float) -> float:
        return min(max((value - self.low) / (self.high - self.low), 0), 1)

    def ticks(self, write: Callable[[float], str]) -> list[Tick]:
        count = round((self.high - self.low) / self.step)
        return [(n / count, write(self.low + n * self.step)) for n in range(count + 1)]


def as_count(value: float) -> str:
    return f"{value:,.0f}"


def as_percent(value: float) -> str:
    return f"{value:.0%}"


def plot(
    label: str,
    height: int,
    marks: Iterable[Markup],
    *,
    left: Sequence[Tick] = (),
    bottom: Sequence[Tick] = (),
) -> Markup:
    """Put marks and axes in a chart. Screen readers read `label`. Only `left` ticks add margins."""
    grid = [rule(place, "#E6ECEF" if place else "#C5CED3") for place, _ in left]
    ticks = [text(words, (0, place), "end", dx=-6, dy=4) for place, words in left]
    ticks += [text(words, (place, 0), dy=15) for place, words in bottom]
    drawing = element(
        "svg", *grid, *marks, *ticks, width="100%", height=height, role="img", aria_label=label
    )
    return element("div", drawing, class_="plot with-axes" if left else "plot")
