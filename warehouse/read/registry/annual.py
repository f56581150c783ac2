"""What an annual report may print of each year.

A year is suppressed by itself and in the same way in every report that shows it, so that two
years' reports together give nothing away.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from warehouse.intervals import Estimate
from warehouse.outcomes.drugs import EFFICACY_TIERS
from warehouse.outcomes.indicators import INDICATORS
from warehouse.read.describing.suppression import Overlap, Suppressed, Table, suppress
from warehouse.read.population import Population
from warehouse.read.quality.completeness import completeness
from warehouse.read.registry.funnel import (
    SiteShares,
    met_and_missed,
    printable_share,
    printable_shares,
)
from warehouse.read.registry.indicators import Share, indicator_counts, treated_share
from warehouse.read.registry.years import (
    Year,
    active_by,
    active_patients,
    new_diagnoses,
    span_to,
    yearly_relapse_rates,
    years_of,
)

YEARS_SHOWN = 10
Conditions = Mapping[str, Hashable]

DIAGNOSED: Conditions = {"diagnosed": True}
FOLLOWED: Conditions = {"followed": True}
DIVISIONS = (("course",), ("tier", "drug"), ("sex",), ("age",), ("edss",))
PART_OF: dict[str, Conditions] = {
    "mri_in_24_months": {"course": "RRMS"},
    "treated_early_rrms": {"course": "RRMS"},
    "diagnosed_within_12_months": DIAGNOSED,
    "relapse_free_on_treatment": {},
}
"""The printed count that an indicator's patients are part of, and would otherwise give away."""
RELATED = (
    ("edss", "edss_recorded"),
    ("mri_in_24_months",),
    ("tier", "treated_early_rrms", "relapse_free_on_treatment", "followed", "relapsed"),
)
"""Counts of active patients that bound each other. Any of them may also follow site and course."""


@dataclass(frozen=True)
class RelapseRate:
    relapsed: Share
    rate: Estimate

    @property
    def rough_patients(self) -> int:
        """The exact number, taken from the active patients, would tell how few are new."""
        return (self.relapsed.patients + 5) // 10 * 10


@dataclass(frozen=True)
class YearFigures:
    year: Year
    shown: Suppressed
    """The active patients, by any one of `DIVISIONS`, and the `DIAGNOSED`."""
    drugs: list[tuple[str, str]]
    """Each drug in use, with its tier."""
    indicators: dict[str, SiteShares]
    """Those toward which anyone counts."""
    relapses: dict[str, RelapseRate | None]
    """For "All" and each course, if anyone was followed. None where it is suppressed."""

    def by(self, trait: str, values: Sequence[str | None]) -> dict[str | None, int | None]:
        """The active patients with each value that anyone has. None where it is suppressed."""
        counts = {value: self.shown.count(**{trait: value}) for value in values}
        return {value: count for value, count in counts.items() if count != 0}

    @property
    def treated(self) -> Share | None:
        """None if it rests on a suppressed count."""
        total, tiers = self.shown.count(), self.by("tier", (*EFFICACY_TIERS, None))
        printed = {tier: count for tier, count in tiers.items() if count}
        return treated_share(printed, total) if total and printed == tiers else None


def decade_to(population: Population, last: Year) -> list[YearFigures]:
    """Oldest first. A year in which none of the population was active is left out."""
    years = years_of(population)
    wanted = set(active_by(population, "course")["year"]) & set(span_to(last, years, YEARS_SHOWN))
    return [_figures(population, year) for year in years if year.number in wanted]


def _figures(population: Population, year: Year) -> YearFigures:
    def of_year(rows: pl.DataFrame) -> pl.DataFrame:
        return rows.filter(year=year.number).drop("year")

    active = {traits: of_year(active_by(population, *traits)) for traits in DIVISIONS}
    diagnosed = of_year(new_diagnoses(population))
    rates = of_year(yearly_relapse_rates(population))
    counts = of_year(indicator_counts(population))
    indicators = {name: counts.filter(indicator=name) for name in INDICATORS}
    indicators = {name: rows for name, rows in indicators.items() if rows.height}

    tables = [*map(Table, active.values()), Table(diagnosed, DIAGNOSED), _relapse_table(rates)]
    for name, rows in indicators.items():
        tables.append(Table(met_and_missed(rows, _met(name)), _within(name)))
        if name in PART_OF:
            whole = diagnosed if PART_OF[name] == DIAGNOSED else active["course",]
            tables.append(_part_of(whole, name, int(rows["patients"].sum())))
    shown = suppress(*tables, overlap=_overlap(of_year(active_patients(population))))
    return YearFigures(
        year,
        shown,
        active["tier", "drug"].drop_nulls().select("drug", "tier").sort("drug").rows(),
        {
            name: printable_shares(shown, _met(name), _within(name), rows)
            for name, rows in indicators.items()
        },
        _printable_rates(shown, rates),
    )


def _met(indicator: str) -> str:
    return f"{indicator} met"


def _overlap(active: pl.DataFrame) -> Overlap:
    patients = active.with_columns(
        *(pl.col(name).alias(_met(name)) for name in INDICATORS),
        *(pl.col(name).is_not_null() for name in INDICATORS),
        followed=pl.col("relapsed").is_not_null(),
    )
    related = [(*names, *(_met(name) for name in names if name in INDICATORS)) for names in RELATED]
    return Overlap(patients, ("site", "course"), related)


def _within(indicator: str) -> Conditions:
    """Every active patient counts toward `edss_recorded`, so its total is theirs."""
    if indicator == "edss_recorded":
        return {}
    return {**PART_OF.get(indicator, {}), indicator: True}


def _part_of(whole: pl.DataFrame, indicator: str, counted: int) -> Table:
    within = PART_OF[indicator]
    if "course" in within:
        whole = whole.filter(course=within["course"])
    rest = int(whole["count"].sum()) - counted
    return Table(pl.DataFrame({indicator: [True, False], "count": [counted, rest]}), within)


def _relapse_table(rates: pl.DataFrame) -> Table:
    by_course = rates.filter(all_courses=False).rename({"relapsed": "met"})
    return Table(met_and_missed(by_course, "relapsed", by="course"), FOLLOWED)


def _printable_rates(shown: Suppressed, rates: pl.DataFrame) -> dict[str, RelapseRate | None]:
    printable: dict[str, RelapseRate | None] = {}
    for row in rates.to_dicts():
        course = {} if row["all_courses"] else {"course": row["course"]}
        relapsed = printable_share(shown, "relapsed", {**FOLLOWED, **course})
        rate = Estimate(row["value"], row["ci_low"], row["ci_high"])
        name = "All" if row["all_courses"] else row["course"] or "Unknown"
        printable[name] = RelapseRate(relapsed, rate) if relapsed else None
    return printable


def completeness_in(population: Population, year: Year) -> dict[str, SiteShares]:
    """For each item, the share of the patients seen in the year who have it recorded."""
    rows = completeness(population).filter(year=year.number).rename({"recorded": "met"})
    items = {item: rows.filter(item=item) for item in rows["item"].unique(maintain_order=True)}
    # Items that are asked of the same patients share their totals, so they are protected together.
    among = {
        item: tuple(counts.select("site", "patients").rows()) for item, counts in items.items()
    }
    shown = suppress(
        *(
            Table(met_and_missed(counts, item), {"among": among[item]})
            for item, counts in items.items()
        )
    )
    return {
        item: printable_shares(shown, item, {"among": among[item]}, counts)
        for item, counts in items.items()
    }
