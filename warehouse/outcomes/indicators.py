"""The share of patients whose care meets each standard. `year_ends.sql` decides who does."""

from typing import NamedTuple

import polars as pl

from warehouse.database import Database
from warehouse.intervals import wilson
from warehouse.schema.derived import DerivedTable


class Indicator(NamedTuple):
    title: str
    among: str
    met_with: str


INDICATORS = {
    "edss_recorded": Indicator("EDSS recorded", "Active patients", "An EDSS dated in the year"),
    "mri_in_24_months": Indicator(
        "MRI within 24 months", "Active patients with RRMS", "An MRI in the last 24 months"
    ),
    "treated_early_rrms": Indicator(
        "Early RRMS treated",
        "Active patients with RRMS, at most 15 years from onset",
        "A disease-modifying treatment",
    ),
    "treated_within_6_months": Indicator(
        "Treated within 6 months",
        "Patients diagnosed in the 12 months up to 30 June, except with PPMS",
        "A first disease-modifying treatment no later than 183 days after diagnosis",
    ),
    "diagnosed_within_12_months": Indicator(
        "Diagnosed within a year",
        "Patients diagnosed in the year, with a known onset",
        "A diagnosis no later than 365 days after onset",
    ),
    "relapse_free_on_treatment": Indicator(
        "Relapse-free on treatment",
        "Active patients on a disease-modifying treatment at both ends of the year, and seen in it",
        "No relapse in the year",
    ),
}

COUNTS = f"""
    SELECT year, site, indicator,
           count(*) FILTER (met) AS numerator, count(*) AS denominator, partial
    FROM (FROM year_ends WHERE cohort = $cohort)
    UNPIVOT (met FOR indicator IN ({", ".join(INDICATORS)}))
    GROUP BY year, partial, indicator, ROLLUP (site)
    HAVING site IS NOT NULL OR grouping(site) = 1
    ORDER BY year, site NULLS FIRST, indicator"""


def indicators(db: Database, cohort: str) -> pl.DataFrame:
    low, high = wilson(pl.col("numerator"), pl.col("denominator"))
    counts = db.frame(COUNTS, cohort=cohort)
    return counts.with_columns(ci_low=low.clip(0, 1), ci_high=high.clip(0, 1))


DERIVED = (
    DerivedTable(
        "indicators",
        "one indicator in one year at one site, or at all sites if `site` is null.",
        needs=("year_ends",),
        source=indicators,
        is_summary=True,
    ),
)
