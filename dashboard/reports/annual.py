"""The annual report: a registry's year, with no count under five to be read or worked out."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import partial

from markupsafe import Markup

from dashboard.charts.palette import TEAL
from dashboard.charts.svg import STYLE
from dashboard.charts.svg.funnel import HOW_TO_READ, funnel_plot
from dashboard.charts.svg.mix import COURSES, SEXES, TIERS, UNKNOWN, Look, Looks
from dashboard.charts.svg.parts import Part, bars, columns, legend
from dashboard.charts.svg.plot import Scale
from dashboard.charts.svg.trend import Reading, share_trend, trend
from dashboard.reports import render, report_button
from dashboard.widgets.wording import sentence
from warehouse.outcomes.indicators import INDICATORS, Indicator
from warehouse.read.conditions import value_title
from warehouse.read.describing.suppression import HIDDEN, SMALL, SMALLEST_COUNT
from warehouse.read.population import Population
from warehouse.read.quality.completeness import ITEMS
from warehouse.read.registry.annual import DIAGNOSED, YearFigures, completeness_in, decade_to
from warehouse.read.registry.funnel import Funnel, SiteShares, other_sites
from warehouse.read.registry.indicators import Share
from warehouse.read.registry.years import AGE_BANDS, EDSS_BANDS, Year
from warehouse.store.targets import targets

STYLES = (STYLE, STYLE.with_name("annual.css"))
SUPPRESSED = Look("Suppressed", "#F3E3C3")
CHART_HEIGHT, FUNNEL_WIDTH = 138, 290


@dataclass(frozen=True)
class IndicatorPage:
    about: Indicator
    funnel: Funnel
    before: Share | None
    target: float | None
    trend: Markup | None
    sites: Markup | None


def annual_report_button(label: str, population: Population, year: Year) -> None:
    write = partial(annual_report, population, year)
    report_button(label, f"annual_report_{year.number}", population, write)


def annual_report(population: Population, year: Year) -> str:
    decade = decade_to(population, year)
    if not decade or decade[-1].year != year:
        return render("annual_empty", population, year=year)
    now, span = decade[-1], range(decade[0].year.number, year.number + 1)
    before = next((each for each in decade if each.year.number == year.number - 1), None)
    indicators = [_indicator(population, name, decade, span, before) for name in now.indicators]
    complete = completeness_in(population, year)
    return render(
        "annual",
        population,
        style=Markup("".join(path.read_text("utf-8") for path in STYLES)),
        year=year,
        day=f"{year.day.day} {year.day:%B %Y}",
        now=now,
        before=before,
        decade=decade,
        diagnosed=DIAGNOSED,
        active_chart=_counts_by_year("Active patients", decade, span),
        diagnoses_chart=_counts_by_year("New diagnoses", decade, span, **DIAGNOSED),
        sexes=_bars(now, "sex", _one_colour([*SEXES])),
        ages=_bars(now, "age", _one_colour([*AGE_BANDS, None])),
        scores=_bars(now, "edss", _one_colour([*EDSS_BANDS, None])),
        courses=_bars(now, "course", COURSES),
        courses_chart=_mix_by_year(decade, span, "course", COURSES),
        tiers=_bars(now, "tier", TIERS),
        tiers_chart=_mix_by_year(decade, span, "tier", TIERS),
        drugs=_drug_bars(now),
        relapse_rows=[*(look.label for look in COURSES.values()), "All"],
        relapse_chart=_relapse_chart(decade, span),
        indicators=indicators,
        indicator_sites=_sites_of([page.funnel.own for page in indicators]),
        other_sites=_sites_of([page.funnel.others for page in indicators]),
        absent=[about.title for name, about in INDICATORS.items() if name not in now.indicators],
        how_to_read=HOW_TO_READ,
        complete={item: complete[item] for item in ITEMS if item in complete},
        complete_sites=_sites_of(list(complete.values())),
        items=ITEMS,
        site_title=partial(value_title, "site"),
        small=SMALL,
        hidden=HIDDEN,
        smallest=SMALLEST_COUNT,
    )


def _one_colour(values: Sequence[str | None]) -> Looks:
    return {value: Look(sentence(value), TEAL) if value else UNKNOWN for value in values}


def _sites_of(tables: Sequence[SiteShares]) -> list[str | None]:
    sites = {site for table in tables for site in table.sites}
    return sorted(sites, key=lambda site: (site is None, site))


def _part(figures: YearFigures, look: Look, **conditions: Hashable) -> Part:
    count = figures.shown.count(**conditions)
    return Part(*look, count or 0, figures.shown.text(**conditions) if count is None else "")


def _bars(figures: YearFigures, trait: str, looks: Looks) -> Markup | None:
    """None if it is known of nobody."""
    values = figures.by(trait, list(looks))
    parts = [_part(figures, looks[value], **{trait: value}) for value in values]
    return bars(parts, figures.shown.count()) if any(values) else None


def _drug_bars(figures: YearFigures) -> Markup | None:
    """The commonest first. Suppressed ones stay in order of name, which tells nothing."""
    drugs = sorted(figures.drugs, key=lambda drug: -(figures.shown.count(drug=drug[0]) or 0))
    looks: Looks = {drug: Look(sentence(drug), TIERS[tier].colour) for drug, tier in drugs}
    return _bars(figures, "drug", looks)


def _counts_by_year(
    label: str, decade: list[YearFigures], span: range, **which: Hashable
) -> Markup | None:
    if all(figures.shown.count(**which) == 0 for figures in decade):
        return None
    parts = {each.year.number: [_part(each, Look("patients", TEAL), **which)] for each in decade}
    stacks = {str(number): parts.get(number, []) for number in span}
    return columns(f"{label} by year", stacks, CHART_HEIGHT, labelled=True)


def _mix_by_year(decade: list[YearFigures], span: range, trait: str, looks: Looks) -> Markup | None:
    """What is suppressed is drawn as one part. A year whose total is suppressed stays empty."""
    stacks: dict[str, list[Part]] = {str(number): [] for number in span}
    for figures in decade:
        if total := figures.shown.count():
            counts = figures.by(trait, list(looks))
            parts = [Part(*looks[value], count) for value, count in counts.items() if count]
            if rest := total - sum(part.count for part in parts):
                parts.append(Part(*SUPPRESSED, rest))
            stacks[str(figures.year.number)] = parts
    used = {part.label for parts in stacks.values() for part in parts}
    if used <= {SUPPRESSED.label}:
        return None
    key = legend(dict(look for look in (*looks.values(), SUPPRESSED) if look.label in used))
    return columns(f"Share by {trait} and year", stacks, CHART_HEIGHT, as_shares=True) + key


def _relapse_chart(decade: list[YearFigures], span: range) -> Markup | None:
    readings = [
        Reading(figures.year, found.rate, f"{found.rate:.2f}")
        for figures in decade
        if (found := figures.relapses.get("All"))
    ]
    if not readings:
        return None
    scale = Scale.covering(0, max(reading.estimate.ci_high for reading in readings), finest=0.01)
    label, marked = "Relapses per active patient by year", decade[-1].year
    return trend(label, readings, span, scale, CHART_HEIGHT, write="{:.2f}".format, marked=marked)


def _indicator(
    population: Population,
    name: str,
    decade: list[YearFigures],
    span: range,
    before: YearFigures | None,
) -> IndicatorPage:
    about, target, year = INDICATORS[name], targets().get(name), decade[-1].year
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
    return IndicatorPage(about, funnel, earlier, target, over_time, by_site)
