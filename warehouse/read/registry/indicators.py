"""The indicators of a population, by year and site."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from warehouse.intervals import Estimate, wilson
from warehouse.outcomes.drugs import EFFICACY_TIERS
from warehouse.read.asking import ask
from warehouse.read.population import Population
from warehouse.read.registry.years import Year, years_of
from warehouse.read.releases import own_settings_of
from warehouse.rules.indicators import COUNTS
from warehouse.store.targets import targets


@dataclass(frozen=True)
class Share:
    met: int
    patients: int

    @property
    def value(self) -> float:
        return self.met / self.patients

    @property
    def missed(self) -> int:
        return self.patients - self.met

    def reaches(self, target: float) -> bool:
        return round(self.value - target, 9) >= 0

    @property
    def estimate(self) -> Estimate:
        low, high = wilson(float(self.met), float(self.patients))
        return Estimate(self.value, max(low, 0), min(high, 1))

    def __add__(self, other: "Share") -> "Share":
        return Share(self.met + other.met, self.patients + other.patients)


def treated_share(tiers: Mapping[str | None, int], active: int) -> Share | None:
    """The share on a disease-modifying drug, among active patients whose treatment is known."""
    known = active - tiers.get(None, 0)
    return Share(sum(tiers.get(tier, 0) for tier in EFFICACY_TIERS), known) if known else None


def indicator_counts(population: Population) -> pl.DataFrame:
    """A row for each `indicator`, `year` and `site`, with how many `met` it of the `patients` who
    count."""
    return ask(population, f"{COUNTS} ORDER BY ALL")


def targets_of(population: Population) -> dict[str, float]:
    with own_settings_of(population):
        return targets()


def shares_by_year(population: Population, indicator: str) -> dict[Year, Share]:
    counts = indicator_counts(population).filter(indicator=indicator)
    totals = counts.group_by("year", maintain_order=True).agg(pl.sum("met", "patients"))
    shares = {year: Share(met, patients) for year, met, patients in totals.rows()}
    return {year: shares[year.number] for year in years_of(population) if year.number in shares}


def indicator_table(population: Population, indicator: str) -> pl.DataFrame:
    """A row for each year and site, newest first. A year with several sites begins with a row for
    them `together`."""
    sites = indicator_counts(population).filter(indicator=indicator).with_columns(together=False)
    totals = sites.filter(pl.len().over("year") > 1).group_by("year").agg(pl.sum("met", "patients"))
    rows = pl.concat([totals.with_columns(together=True), sites], how="diagonal_relaxed")
    met, patients = pl.col("met"), pl.col("patients")
    low, high = wilson(met, patients)
    return rows.sort("year", descending=True, maintain_order=True).with_columns(
        value=met / patients, ci_low=low.clip(0, 1), ci_high=high.clip(0, 1)
    )
