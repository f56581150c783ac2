"""The overlap, balance and curves of a drug comparison."""

from collections.abc import Sequence

import polars as pl
from markupsafe import Markup

from dashboard.charts.palette import GREY, INK, ORANGE, PALE, TEAL, VERMILLION
from dashboard.charts.svg.parts import legend
from dashboard.charts.svg.plot import (
    AxisScale,
    across,
    as_percent,
    band,
    dot,
    element,
    line,
    plot,
    up,
)
from warehouse.read.disclosure import Disclosure
from warehouse.read.drug_comparison.checks import EQUIPOISE, LARGEST_DIFFERENCE, Checks
from warehouse.read.drug_comparison.comparing import DrugComparison
from warehouse.read.drug_comparison.effects import RELAPSES, Effect
from warehouse.read.drug_comparison.tables import AFTER, BEFORE, curves
from warehouse.read.drug_comparison.wording import effect_title

COLOURS = (TEAL, ORANGE)
LARGEST_SHOWN = 8


def overlap_chart(found: DrugComparison, checks: Checks, disclosure: Disclosure) -> Markup:
    """Each arm's patients by preference score, in pairs of columns."""
    counts = [[disclosure.count(n) or 0 for n in arm] for arm in checks.preference_counts]
    scale = AxisScale.covering(0, max(map(max, counts)), finest=1)
    low, high = EQUIPOISE
    marks = [band([(low, 0), (high, 0)], [(low, 1), (high, 1)], GREY, 0.12)]
    for side, (arm, title, colour) in enumerate(zip(counts, found.titles, COLOURS, strict=True)):
        for position, count in enumerate(arm):
            height, left = scale.place(count), (position + 0.1 + 0.4 * side) / len(arm)
            box = {"x": across(left), "y": up(height), "width": across(0.4 / len(arm))}
            tip = element("title", f"{title}: {disclosure.text(count)}")
            marks.append(element("rect", tip, **box, height=across(height), fill=colour))
    chart = plot(
        "Patients by preference score",
        130,
        marks,
        left=scale.ticks("{:,.0f}".format),
        bottom=AxisScale(0, 1, 0.1).ticks("{:.1f}".format),
    )
    reading = (
        f"Patients by preference score. Near 1, similar patients usually got {found.titles[0]}."
    )
    return element("div", _legend(found.titles), chart, element("div", reading, class_="legend"))


def balance_chart(balance: pl.DataFrame) -> Markup:
    """Standardised differences before and after weighting, from the `balance` table.

    The chart has the covariates that differed most before weighting, and those that differ most
    after it.
    """
    sizes = balance.select("Covariate", pl.col(BEFORE, AFTER).abs()).drop_nulls(AFTER)
    is_square = pl.col("Covariate").str.ends_with(", squared")
    largest = pl.when(~is_square).then(BEFORE).rank("ordinal", descending=True) <= LARGEST_SHOWN
    worst = (pl.col(AFTER) > 0) & (pl.col(AFTER) == pl.col(AFTER).max())
    shown = sizes.filter(largest | worst | (pl.col(AFTER) > LARGEST_DIFFERENCE))
    scale = AxisScale(0, max(0.2, *shown[BEFORE].drop_nulls(), *shown[AFTER], 0), 1)
    limit = scale.place(LARGEST_DIFFERENCE)
    cells = [element("small", words) for words in ("", "", "○ Before", "● After")]
    for title, before, after in shown.sort(BEFORE, descending=True, nulls_last=True).rows():
        marks = [band([(0, 0), (limit, 0)], [(0, 1), (limit, 1)], GREY, 0.15)]
        if before is not None:
            marks.append(line([(scale.place(size), 0.5) for size in (before, after)], PALE, 1))
            marks.append(dot((scale.place(before), 0.5), 4, INK, "Before weighting", hollow=True))
        colour = VERMILLION if after > LARGEST_DIFFERENCE else INK
        marks.append(dot((scale.place(after), 0.5), 3, colour, "After weighting"))
        cells += [
            element("span", title),
            plot(title, 18, marks),
            element("small", "–" if before is None else f"{before:.2f}"),
            element("b", f"{after:.2f}"),
        ]
    return element("div", *cells, class_="bars")


def curves_chart(found: DrugComparison, effect: Effect, disclosure: Disclosure) -> Markup | None:
    points = curves(effect, disclosure)
    if points is None or points.is_empty():
        return None
    shares = AxisScale.covering(0, max(points["value"]), finest=0.01)
    years = AxisScale(0, found.years, 0.5 if found.years <= 3 else 1)
    marks = []
    for (first, weighted), curve in points.group_by(
        "in_first_arm", "weighted", maintain_order=True
    ):
        corners, last = [(0.0, 0.0)], curve.height - 1
        for row, (time, share) in enumerate(curve.select("years", "value").rows()):
            place, height = years.place(time), shares.place(share)
            if height != corners[-1][1] or row == last:
                corners += [(place, corners[-1][1]), (place, height)]
        style = (2.5, "none") if weighted else (1, "3 3")
        marks.append(line(corners, COLOURS[not first], *style))
    event = "a relapse" if effect.outcome == RELAPSES else "confirmed worsening"
    reading = f"Patients with {event}, by years from the start. Solid: weighted. Dashed: crude."
    return element(
        "div",
        element("b", effect_title(effect)),
        _legend(found.titles),
        plot(reading, 150, marks, left=shares.ticks(as_percent), bottom=years.ticks("{:g}".format)),
        element("div", reading, class_="legend"),
    )


def _legend(titles: Sequence[str]) -> Markup:
    return legend(dict(zip(titles, COLOURS, strict=True)))
