"""How a registry is doing: its patients, their courses and treatments, and its indicators."""

from dashboard.charts.svg.mix import COURSES, TIERS, parts_of
from dashboard.charts.svg.parts import columns, legend, ring
from dashboard.charts.svg.plot import AxisScale, as_count
from dashboard.charts.svg.trend import TrendPoint, filled, trend
from dashboard.indicators.tile import draw_tile
from dashboard.shell.scope import address_of
from dashboard.widgets.cards import big, card, draw, heading, link_to, note, row_of_cards
from dashboard.wording import escaped, percent
from warehouse.read.cohorts import size
from warehouse.read.population import Population
from warehouse.read.registry.indicators import targets_of, treated_share
from warehouse.read.registry.rules import indicators_of
from warehouse.read.registry.years import Year, last_whole_year, mix_by_year, span_to, years_of

YEARS_SHOWN = 20
Mix = dict[int, dict[str | None, int]]


def show_registry(population: Population) -> None:
    years, address = years_of(population), address_of(population)
    latest, span = years[-1], span_to(years[-1], years, YEARS_SHOWN)
    courses = mix_by_year(population, "course")
    with row_of_cards("charts"):
        with card("active", "bold"):
            link_to("cohort", "Active patients", address | {"tab": "Follow-up"})
            _draw_active(courses, years, span, size(population))
        with card("course"):
            link_to("cohort", "Course", address)
            if parts := parts_of(courses.get(latest.number, {}), COURSES):
                draw(ring(parts, "active"))
            else:
                draw(note(f"No patient was active in {latest.number}."))
        with card("treatment"):
            link_to("cohort", "Treatment", address | {"tab": "Treatments"})
            _draw_treatment(mix_by_year(population, "tier"), span)
    _show_indicators(population, last_whole_year(years))


def _draw_active(courses: Mix, years: list[Year], span: range, ever: int) -> None:
    active = {year: sum(courses.get(year.number, {}).values()) for year in years}
    points = [TrendPoint(year, filled(n), f"{n:,} active") for year, n in active.items()]
    highest = max(count for year, count in active.items() if year.number in span)
    scale, latest = AxisScale.covering(0, highest, finest=1), years[-1]
    beside = f"of {ever:,} ever registered"
    if latest.number - 1 in courses:
        change = active[latest] - sum(courses[latest.number - 1].values())
        change_text = f"{change:+,}".replace("-", "−") if change else "no change"
        beside = f"{change_text} since {latest.number - 1} · {ever:,} ever registered"
    draw(
        big(f"{active[latest]:,}", beside),
        trend("Active patients by year", points, span, scale, 150, write=as_count, marked=latest),
    )


def _draw_treatment(tiers: Mix, span: range) -> None:
    stacks = {str(year): parts_of(tiers.get(year, {}), TIERS) for year in span}
    if not any(tier for year in span for tier in tiers.get(year, {})):
        draw(big("–"), note("No treatments are recorded. Load them to see their use by year."))
        return
    now = tiers.get(span[-1], {})
    figure = big("–", "no current treatment is known")
    if treated := treated_share(now, sum(now.values())):
        figure = big(percent(treated.value), f"of {treated.patients:,} on a disease-modifying drug")
    used = {part.label for parts in stacks.values() for part in parts}
    draw(
        figure,
        columns("Treatment of active patients by year", stacks, 131, as_shares=True),
        legend({label: colour for label, colour in TIERS.values() if label in used}),
    )


def _show_indicators(population: Population, year: Year) -> None:
    targets, address = targets_of(population), address_of(population) | {"year": str(year.number)}
    draw(
        heading(
            f"Indicators in {year}",
            "Click an indicator to compare sites and list overdue patients.",
        )
    )
    with row_of_cards("indicators"):
        for name, indicator in indicators_of(population).items():
            with card(name):
                link_to("indicators", escaped(indicator.title), address | {"indicator": name})
                draw_tile(population, indicator, year, targets.get(name))
