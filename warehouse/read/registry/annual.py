"""What an annual report may print of each year. Every count has been through disclosure control."""

from dataclasses import dataclass

from warehouse.read.disclosure import Disclosure, RedactedShare
from warehouse.read.population import Population
from warehouse.read.quality.completeness import ITEMS, completeness
from warehouse.read.registry.annual_relapses import RelapseCounts, relapse_counts
from warehouse.read.registry.funnel import SiteShares, site_shares
from warehouse.read.registry.indicators import Share, indicator_counts, treated_share
from warehouse.read.registry.rules import indicators_of
from warehouse.read.registry.years import (
    TRAITS,
    Year,
    active_by,
    mix_by_year,
    new_diagnoses,
    span_to,
    years_of,
)

YEARS_SHOWN = 10


@dataclass(frozen=True)
class YearFigures:
    """The figures of one year. A redacted count is None."""

    year: Year
    active: int | None
    diagnosed: int | None
    by: dict[str, dict[str | None, int | None]]
    """The number of active patients with each value of each of `TRAITS`."""
    treated: Share | RedactedShare | None
    indicators: dict[str, SiteShares]
    """The indicators toward which anyone counts."""
    relapses: dict[str | None, RelapseCounts]


def decade_to(population: Population, last: Year, disclosure: Disclosure) -> list[YearFigures]:
    """The figures of each year in which any of the population was active, oldest first."""
    years = years_of(population)
    wanted = set(active_by(population, "course")["year"]) & set(span_to(last, years, YEARS_SHOWN))
    return [_figures(population, year, disclosure) for year in years if year.number in wanted]


def _figures(population: Population, year: Year, disclosure: Disclosure) -> YearFigures:
    mixes = {trait: mix_by_year(population, trait)[year.number] for trait in TRAITS}
    active = sum(mixes["course"].values())
    diagnosed = int(new_diagnoses(population).filter(year=year.number)["count"].sum())
    treated = treated_share(mixes["tier"], active)
    counts = indicator_counts(population).filter(year=year.number)
    return YearFigures(
        year,
        disclosure.count(active),
        disclosure.count(diagnosed),
        {
            trait: {value: disclosure.count(count) for value, count in mix.items()}
            for trait, mix in mixes.items()
        },
        treated and disclosure.share(treated),
        {
            name: site_shares(rows, disclosure)
            for name in indicators_of(population)
            if (rows := counts.filter(indicator=name)).height
        },
        relapse_counts(population, year, disclosure),
    )


def drug_tiers(population: Population, year: Year) -> dict[str, str]:
    """The efficacy tier of each drug that was in use on the year's day, in order of name."""
    in_use = active_by(population, "drug", "tier").filter(year=year.number).drop_nulls()
    return dict(in_use.select("drug", "tier").rows())


def completeness_in(
    population: Population, year: Year, disclosure: Disclosure
) -> dict[str, SiteShares]:
    """The share of the patients seen in the year who have each item recorded."""
    counts = completeness(population).filter(year=year.number).rename({"recorded": "met"})
    return {
        item: site_shares(rows, disclosure)
        for item in ITEMS
        if (rows := counts.filter(item=item)).height
    }
