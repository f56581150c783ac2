"""Who is compared, and their covariates. Nothing here reads what followed a patient's start."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from warehouse.outcomes.worsening import OLDEST_BASELINE_DAYS
from warehouse.read.asking import ask
from warehouse.read.drug_comparison.arms import Arms
from warehouse.read.population import Population
from warehouse.read.registry.left_out import NOT_MS

NUMBERS = {
    "age": "Age",
    "years_from_onset": "Years from onset",
    "edss": "EDSS",
    "relapses_in_one_year": "Relapses in the year before",
    "relapses_in_two_years": "Relapses in the two years before",
    "earlier_drugs": "Earlier drugs",
    "year": "Calendar year",
}
CATEGORIES = {
    "sex": "Sex",
    "course": "Course",
    "earlier_tier": "Highest earlier tier",
    "mri_activity": "MRI in the year before",
    "site": "Site",
}
OTHER_YEAR = "started in a year with no new user in the other arm"


@dataclass(frozen=True)
class NewUsers:
    included: pl.DataFrame
    """One row per patient, with `in_first_arm` and the covariates."""
    left_out: pl.DataFrame
    """The `reason` and `in_first_arm` of each other patient who started a drug of either arm."""


def by_arm(patients: pl.DataFrame) -> list[int]:
    return [patients.filter(in_first_arm=first).height for first in (True, False)]


def new_users(population: Population, arms: Arms) -> NewUsers:
    starts = ask(
        population,
        Path(__file__).with_suffix(".sql").read_text("utf-8"),
        first=arms[0],
        second=arms[1],
        oldest_baseline_days=OLDEST_BASELINE_DAYS,
        not_ms=NOT_MS,
    )
    return first_starts_in_shared_years(starts)


def first_starts_in_shared_years(starts: pl.DataFrame) -> NewUsers:
    """Includes each patient's first eligible start in a year when both arms had new users.

    `starts` are in order of time for each patient, and have a `reason` where they are not eligible.
    """
    is_first, is_eligible = pl.col("patient_id").is_first_distinct(), pl.col("reason").is_null()
    # Only first starts make a year shared. Otherwise a patient's own later switch could decide
    # whether they are included.
    years = starts.filter(is_eligible).filter(is_first).group_by("year")
    shared = years.agg(arms=pl.n_unique("in_first_arm")).filter(arms=2)["year"]
    # An undated cohort has no years, so none of its starts is in another year.
    other_year = pl.when(~pl.col("year").is_in(shared.to_list())).then(pl.lit(OTHER_YEAR))
    starts = starts.with_columns(reason=pl.coalesce("reason", other_year))
    included = starts.filter(is_eligible).filter(is_first)
    others = starts.join(included, on="patient_id", how="anti", maintain_order="left")
    return NewUsers(included, others.filter(is_first).select("reason", "in_first_arm"))
