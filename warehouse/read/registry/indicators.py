"""The indicators of a population, by year and site, and the patients who miss them."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from warehouse.database import quoted
from warehouse.intervals import Estimate, wilson
from warehouse.outcomes.drugs import EFFICACY_TIERS
from warehouse.outcomes.indicators import INDICATORS
from warehouse.read.asking import ask
from warehouse.read.dates import dated_in
from warehouse.read.population import Population
from warehouse.read.registry.left_out import LeftOut, tally
from warehouse.read.registry.years import Year, years_of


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
    """`indicator`, `year`, `site`, and how many `met` it of the `patients` who count toward it."""
    # Counting before the unpivot is several times faster than reading `patient_indicators`.
    counts = (f"[count_if({name}), count({name})]::BIGINT[] AS {name}" for name in INDICATORS)
    return ask(
        population,
        f"""SELECT indicator, year, site, counts[1] AS met, counts[2] AS patients
            FROM (SELECT year, site, {", ".join(counts)} FROM year_ends GROUP BY year, site)
            UNPIVOT (counts FOR indicator IN ({", ".join(INDICATORS)}))
            WHERE patients > 0 ORDER BY ALL""",
    )


def shares_by_year(population: Population, indicator: str) -> dict[Year, Share]:
    counts = indicator_counts(population).filter(indicator=indicator)
    totals = counts.group_by("year", maintain_order=True).agg(pl.sum("met", "patients"))
    shares = {year: Share(met, patients) for year, met, patients in totals.rows()}
    return {year: shares[year.number] for year in years_of(population) if year.number in shares}


def left_out_of_indicator(population: Population, indicator: str, year: int) -> LeftOut:
    """The patients whom the indicator concerns in the year, but of whom it could not be judged."""
    sql = f"""SELECT {quoted(f"why_not_{indicator}")} AS reason, count(*) AS count
              FROM year_ends WHERE year = $year GROUP BY reason"""
    return tally(ask(population, sql, year=year))


def indicator_table(population: Population, indicator: str) -> pl.DataFrame:
    """A row for each year and site, newest first, after one for a year's sites `together`."""
    sites = indicator_counts(population).filter(indicator=indicator).with_columns(together=False)
    totals = sites.filter(pl.len().over("year") > 1).group_by("year").agg(pl.sum("met", "patients"))
    rows = pl.concat([totals.with_columns(together=True), sites], how="diagonal_relaxed")
    met, patients = pl.col("met"), pl.col("patients")
    low, high = wilson(met, patients)
    return rows.sort("year", descending=True, maintain_order=True).with_columns(
        value=met / patients, ci_low=low.clip(0, 1), ci_high=high.clip(0, 1)
    )


def overdue_patients(
    population: Population, indicator: str, year: int, limit: int | None = None
) -> pl.DataFrame:
    """The patients who missed the indicator in the year, as they are at the extract date.

    Active patients come first and, within a site, those who were seen longest ago.
    """
    return ask(
        population,
        f"""WITH counted AS (
                SELECT counted_until(extract_date, stated) AS until FROM extract_dates
            ), scans AS (
                SELECT patient_id, max(dated(date, date_precision)) AS last_mri
                FROM mri, counted WHERE date <= until GROUP BY ALL
            ), attacks AS (
                SELECT patient_id, max(dated(date, date_precision)) AS last_relapse
                FROM counted_relapses, counted WHERE date <= until GROUP BY ALL
            ), first_drugs AS (
                SELECT patient_id, min(dated(start_date, start_date_precision)) AS first_treated
                FROM treatments
                SEMI JOIN (FROM treatment_spans WHERE disease_modifying)
                    USING (patient_id, start_date)
                JOIN counted ON start_date <= until GROUP BY ALL
            )
            SELECT patient_id, missed.site, active, status.course, edss, treatment,
                   {dated_in("visits", "follow_up", "last_visit")} AS last_seen,
                   {dated_in("visits", "status", "edss_date")} AS last_edss,
                   dated(onset_date, onset_date_precision) AS onset,
                   dated(diagnosis_date, diagnosis_date_precision) AS diagnosis,
                   last_mri, attacks.last_relapse, first_treated
            FROM patient_indicators missed
            JOIN patient_status status USING (patient_id)
            LEFT JOIN patients USING (patient_id)
            LEFT JOIN follow_up USING (patient_id)
            LEFT JOIN scans USING (patient_id)
            LEFT JOIN attacks USING (patient_id)
            LEFT JOIN first_drugs USING (patient_id)
            WHERE indicator = $indicator AND year = $year AND NOT met
            ORDER BY active DESC, missed.site, follow_up.last_visit, patient_id LIMIT $limit""",
        indicator=indicator,
        year=year,
        limit=limit,
    )
