"""An indicator at a glance, as the Overview and its own page show it."""

from markupsafe import Markup

from dashboard.charts.svg.plot import element
from dashboard.charts.svg.trend import share_trend
from dashboard.widgets.cards import big, draw, note
from dashboard.wording import percent
from warehouse.read.population import Population
from warehouse.read.registry.indicators import Share, shares_by_year
from warehouse.read.registry.years import Year, span_to, years_of
from warehouse.rules.rule import Rule

SPARKLINE_YEARS = 10


def draw_tile(population: Population, indicator: Rule, year: Year, target: float | None) -> None:
    shares = shares_by_year(population, indicator.name)
    if year not in shares:
        draw(big("–"), note("No eligible patients, or the data is not recorded"))
        return
    share, span = shares[year], span_to(year, years_of(population), SPARKLINE_YEARS)
    label = f"{indicator.title} since {span[0]}"
    draw(
        big(percent(share.value), f"of {share.patients:,}"),
        note(_change(shares, year) if target is None else _against(share, target)),
        share_trend(label, shares, span, 34, marked=year, target=target, axes=False),
    )


def _against(share: Share, target: float) -> Markup:
    if share.reaches(target):
        return element("span", f"✓ Meets {100 * target:g}% target", class_="reached")
    return element("span", f"▼ Under {100 * target:g}% target", class_="short")


def _change(shares: dict[Year, Share], year: Year) -> str:
    before = [share for each, share in shares.items() if each.number == year.number - 1]
    return f"{percent(before[0].value)} in {year.number - 1}" if before else "No earlier figure"
