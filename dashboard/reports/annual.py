"""The annual report: a registry's year, and the nine years before it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from markupsafe import Markup

from dashboard.charts.palette import TEAL
from dashboard.charts.svg import STYLE
from dashboard.charts.svg.funnel import funnel_plot, how_to_read
from dashboard.charts.svg.mix import COURSES, SEXES, TIERS, UNKNOWN, Categories, Category, parts_of
from dashboard.charts.svg.parts import Part, bars, columns, legend
from dashboard.charts.svg.plot import AxisScale
from dashboard.charts.svg.trend import TrendPoint, share_trend, trend
from dashboard.reports import render
from dashboard.reports.buttons import rounded_report_buttons
from dashboard.widgets.rating_shifts import shifts_in_words
from dashboard.wording import sentence
from warehouse.read.disclosure import Disclosure, count_text
from warehouse.read.population import Population
from warehouse.read.quality.completeness import ITEMS
from warehouse.read.quality.rating_shifts import RatingShift, rating_check, shifts_behind
from warehouse.read.registry.annual import YearFigures, completeness_in, decade_to, drug_tiers
from warehouse.read.registry.annual_relapses import ALL_COURSES
from warehouse.read.registry.funnel import Funnel, SiteShares, other_sites
from warehouse.read.registry.indicators import Share, targets_of
from warehouse.read.registry.rules import indicators_of
from warehouse.read.registry.years import AGE_BANDS, EDSS_BANDS, Year
from warehouse.rules.rule import Rule
from warehouse.selection.conditions import value_title

STYLES = (STYLE, STYLE.with_name("annual.css"))
CHART_HEIGHT, FUNNEL_WIDTH = 138, 290


@dataclass(frozen=True)
class IndicatorPage:
    about: Rule
    funnel: Funnel
    before: Share | None
    target: float | None
    trend: Markup | None
    sites: Markup | None
    rating_shifts: str


def annual_report_buttons(label: str, population: Population, year: Year) -> None:
    write = partial(annual_report, population, year)
    rounded_report_buttons(label, f"annual_report_{year.number}", population, write)


def annual_report(population: Population, year: Year, disclosure: Disclosure) -> str:
    decade = decade_to(population, year, disclosure)
    if not decade or decade[-1].year != year or not decade[-1].active:
        return render("annual_empty", population, disclosure, year=year)
    now, span = decade[-1], range(decade[0].year.number, year.number + 1)
    before = next((each for each in decade if each.year.number == year.number - 1), None)
    indicators = [_indicator(population, name, decade, span, before) for name in now.indicators]
    complete = completeness_in(population, year, disclosure)
    active = {each.year.number: each.active for each in decade}
    diagnosed = {each.year.number: each.diagnosed for each in decade}
    bars_by = partial(_bars, now, disclosure)
    return render(
        "annual",
        population,
        disclosure,
        style=Markup("".join(path.read_text("utf-8") for path in STYLES)),
        year=year,
        day=f"{year.day.day} {year.day:%B %Y}",
        now=now,
        before=before,
        active_chart=_counts_by_year("Active patients", active, span),
        diagnoses_chart=_counts_by_year("New diagnoses", diagnosed, span),
        sexes=bars_by("sex", _one_colour([*SEXES])),
        ages=bars_by("age", _one_colour([*AGE_BANDS, None])),
        scores=bars_by("edss", _one_colour([*EDSS_BANDS, None])),
        rating_shifts=_shifts_begun_by(shifts_behind(population), year),
        courses=bars_by("course", COURSES),
        courses_chart=_mix_by_year(decade, span, "course", COURSES),
        tiers=bars_by("tier", TIERS),
        tiers_chart=_mix_by_year(decade, span, "tier", TIERS),
        drugs=bars_by("drug", _drug_categories(now, drug_tiers(population, year))),
        relapse_rows={
            course: COURSES[course].label
            for course in COURSES
            if course in now.relapses and now.relapses[course].patients
        },
        all_courses=ALL_COURSES,
        relapse_chart=_relapse_chart(decade, span),
        indicators=indicators,
        indicator_sites=_sites_of([page.funnel.own for page in indicators]),
        other_sites=_sites_of([page.funnel.others for page in indicators]),
        absent=[
            about.title
            for name, about in indicators_of(population).items()
            if name not in now.indicators
        ],
        how_to_read=how_to_read(page.funnel for page in indicators),
        complete=complete,
        complete_sites=_sites_of(list(complete.values())),
        items=ITEMS,
        site_title=partial(value_title, "site"),
    )


def _one_colour(values: Sequence[str | None]) -> Categories:
    return {value: Category(sentence(value), TEAL) if value else UNKNOWN for value in values}


def _sites_of(tables: Sequence[SiteShares]) -> list[str | None]:
    sites = {site for table in tables for site in table.sites}
    return sorted(sites, key=lambda site: (site is None, site))


def _part(category: Category, count: int | None) -> Part:
    return Part(*category, count or 0, count_text(count) if count is None else "")


def _bars(
    figures: YearFigures, disclosure: Disclosure, trait: str, categories: Categories
) -> Markup | None:
    """A bar for each value, or None if the trait is known of nobody.

    A value that nobody has still gets a row. Otherwise a redacted row would reveal that at least
    one patient has that value.
    """
    counts, nobody = figures.by[trait], disclosure.count(0)
    if not any(value in categories for value in counts if value):
        return None
    parts = [_part(category, counts.get(value, nobody)) for value, category in categories.items()]
    return bars(parts, figures.active)


def _drug_categories(figures: YearFigures, tiers: Mapping[str, str]) -> Categories:
    """The label and colour of each drug whose count is not redacted, the commonest first."""
    counts = {drug: count for drug in tiers if (count := figures.by["drug"][drug])}
    drugs = sorted(counts, key=lambda drug: -counts[drug])
    return {drug: Category(sentence(drug), TIERS[tiers[drug]].colour) for drug in drugs}


def _counts_by_year(label: str, counts: Mapping[int, int | None], span: range) -> Markup | None:
    """A column for each year, or None if every count is zero or redacted."""
    if not any(counts.values()):
        return None
    parts = {year: [_part(Category("patients", TEAL), count)] for year, count in counts.items()}
    stacks = {str(year): parts.get(year, []) for year in span}
    return columns(f"{label} by year", stacks, CHART_HEIGHT, labelled=True)


def _mix_by_year(
    decade: list[YearFigures], span: range, trait: str, categories: Categories
) -> Markup | None:
    """Each year's shares as a column, or None if every count is redacted."""
    stacks: dict[str, list[Part]] = {str(year): [] for year in span}
    stacks |= {str(each.year.number): parts_of(each.by[trait], categories) for each in decade}
    used = {part.label for parts in stacks.values() for part in parts}
    if not used:
        return None
    label = f"Share by {trait} and year"
    active = {str(each.year.number): each.active or 0 for each in decade}
    key = legend(dict(category for category in categories.values() if category.label in used))
    return columns(label, stacks, CHART_HEIGHT, as_shares=True, wholes=active) + key


def _relapse_chart(decade: list[YearFigures], span: range) -> Markup | None:
    points = [
        TrendPoint(figures.year, rate, f"{rate:.2f}")
        for figures in decade
        if figures.relapses and (rate := figures.relapses[ALL_COURSES].rate)
    ]
    if not points:
        return None
    scale = AxisScale.covering(0, max(point.estimate.ci_high for point in points), finest=0.01)
    label, marked = "Relapses per active patient by year", decade[-1].year
    return trend(label, points, span, scale, CHART_HEIGHT, write="{:.2f}".format, marked=marked)


def _indicator(
    population: Population,
    name: str,
    decade: list[YearFigures],
    span: range,
    before: YearFigures | None,
) -> IndicatorPage:
    about, target = indicators_of(population)[name], targets_of(population).get(name)
    year = decade[-1].year
    shares = {
        figures.year: share
        for figures in decade
        if name in figures.indicators and (share := figures.indicators[name].together)
    }
    funnel = Funnel(decade[-1].indicators[name], other_sites(population, name, year.number))
    over_time = by_site = None
    if shares:
        over_time = share_trend(about.title, shares, span, CHART_HEIGHT, marked=year, target=target)
    if len(funnel.points) > 1:
        label = f"{about.title} by site"
        by_site = funnel_plot(label, funnel, FUNNEL_WIDTH, CHART_HEIGHT, target=target)
    earlier = shares.get(before.year) if before else None
    shifts = rating_check(population).shifts if about.depends_on_edss else []
    return IndicatorPage(
        about, funnel, earlier, target, over_time, by_site, _shifts_begun_by(shifts, year)
    )


def _shifts_begun_by(shifts: list[RatingShift], year: Year) -> str:
    """Describe the shifts in EDSS rating that had begun by the report's year."""
    return shifts_in_words(shift for shift in shifts if shift.month <= year.day)
