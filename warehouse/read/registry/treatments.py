"""Disease-modifying drugs: their use, how long they last, why they are stopped, and relapses."""

from dataclasses import dataclass

import polars as pl

from warehouse.read.asking import ask
from warehouse.read.describing.comparison import GroupComparison
from warehouse.read.population import Population
from warehouse.read.registry.left_out import LeftOut, patients_left_out, tally
from warehouse.read.registry.outcomes import RATE
from warehouse.read.registry.survival import daily_counts

NO_REASON = "not recorded"


@dataclass(frozen=True)
class Courses:
    """The treatment courses of one drug, or of all drugs, in a comparison.

    A result's `grp` is the side. If there is only one side and no drug is chosen, it is the drug.
    """

    comparison: GroupComparison
    drug: str | None = None

    @property
    def by_drug(self) -> bool:
        return self.drug is None and len(self.comparison.sides) == 1

    def query(self, sql: str) -> pl.DataFrame:
        """Runs SQL that reads `courses`: the chosen rows of `treatment_starts`, each with its
        `grp`."""
        courses = f"""
            SELECT treatment_starts.*, {"generic_name" if self.by_drug else "grp"} AS grp
            FROM treatment_starts JOIN chosen USING (patient_id)
            WHERE generic_name = coalesce($drug, generic_name)"""
        return self.comparison.query(f", courses AS ({courses}) {sql}", drug=self.drug)


def drugs(comparison: GroupComparison) -> list[str]:
    """The drugs that the patients have started, the commonest first."""
    starts = comparison.query(
        """SELECT grp, generic_name, count(*) AS starts
           FROM treatment_starts JOIN chosen USING (patient_id) GROUP BY ALL"""
    )
    totals = starts.group_by("generic_name").agg(pl.sum("starts"))
    return totals.sort("starts", "generic_name", descending=[True, False])["generic_name"].to_list()


def use_by_year(comparison: GroupComparison) -> pl.DataFrame:
    """The number of active `patients` on each drug at the end of each year. `kind` is the drug."""
    return comparison.query(
        """SELECT grp, year, treatment AS kind, count(*) AS patients
           FROM year_ends JOIN chosen USING (patient_id)
           WHERE treatment IS NOT NULL GROUP BY ALL ORDER BY ALL"""
    )


def left_out_of_use(comparison: GroupComparison, year: int) -> LeftOut:
    """The patients who were active on the year's day, but whose drug is unknown."""
    reasons = """SELECT patient_id, why_no_treatment AS reason
                 FROM year_ends WHERE active AND year = $year"""
    return patients_left_out(comparison, reasons, year=year)


def share_by_year(courses: Courses) -> pl.DataFrame:
    """The share (`value`) of each side's active `patients` who are on the drug, or on any drug, by
    year."""
    takes = pl.col("kind") == courses.drug if courses.drug else pl.col("kind") != "none"
    return (
        use_by_year(courses.comparison)
        .group_by("grp", "year", maintain_order=True)
        .agg(pl.sum("patients"), value=pl.col("patients").filter(takes).sum() / pl.sum("patients"))
    )


WHY_FIRST_DRUG_IS_UNKNOWN = """CASE WHEN ever_treated IS NULL
    THEN 'their site was not yet recording treatments, so an earlier drug may be missing' END"""
FIRST_STARTS = f"""
    SELECT patient_id, start_date, generic_name, course.efficacy,
           {WHY_FIRST_DRUG_IS_UNKNOWN} AS reason
    FROM treatment_starts course JOIN store.people USING (patient_id) WHERE sequence = 1"""


def first_treatments(comparison: GroupComparison) -> pl.DataFrame:
    """The `patients` whose first disease-modifying `drug`, of some `tier`, began in each `year`."""
    return comparison.query(
        f"""SELECT grp, year(start_date)::INT AS year, generic_name AS drug,
                   coalesce(efficacy, 'other') AS tier, count(*) AS patients
            FROM ({FIRST_STARTS}) JOIN chosen USING (patient_id)
            WHERE reason IS NULL GROUP BY ALL ORDER BY ALL"""
    )


def left_out_of_first_treatments(comparison: GroupComparison) -> LeftOut:
    """The treated patients whose first recorded drug may not have been their first."""
    return patients_left_out(comparison, FIRST_STARTS)


FIRST_COURSES = """(
    FROM courses QUALIFY row_number() OVER (PARTITION BY grp, patient_id ORDER BY sequence) = 1)"""
"""SQL for each patient's first course in each group. Counting a patient twice on a curve would make
its interval too narrow."""
WHY_NOT_OBSERVED = """
    WHEN days_on_drug IS NULL THEN 'ended on an unknown day'
    WHEN entry_day IS NULL THEN 'not taken during recorded follow-up'"""
WHY_NOT_ON_A_CURVE = f"""CASE {WHY_NOT_OBSERVED}
    WHEN days_on_drug = entry_day AND NOT (stopped AND entry_day = 0)
        THEN 'no follow-up on the drug' END"""
WHY_NO_RELAPSE_RATE = f"""CASE {WHY_NOT_OBSERVED}
    WHEN coalesce(relapse_days, 0) = 0 THEN 'relapses were not observed on the drug' END"""


def persistence_counts(courses: Courses) -> pl.DataFrame:
    """The counts for a survival curve. A course that began before its patient was observed enters
    late, and a drug that was stopped on its first day lasted one day."""
    return courses.query(
        daily_counts(
            f"""SELECT grp, entry_day AS enters, greatest(days_on_drug, 1) AS leaves,
                       stopped AS reached
                FROM {FIRST_COURSES} WHERE {WHY_NOT_ON_A_CURVE} IS NULL"""
        )
    )


def left_out_of_persistence(courses: Courses) -> LeftOut:
    return _courses_left_out(courses, FIRST_COURSES, WHY_NOT_ON_A_CURVE)


def left_out_of_relapse_rates(courses: Courses) -> LeftOut:
    return _courses_left_out(courses, "courses", WHY_NO_RELAPSE_RATE)


def _courses_left_out(courses: Courses, among: str, reason: str) -> LeftOut:
    sql = f"""SELECT min(grp) AS grp, {reason} AS reason,
                     count(DISTINCT (patient_id, sequence)) AS count
              FROM {among} GROUP BY reason"""
    return tally(courses.query(sql))


def stop_reasons(courses: Courses) -> pl.DataFrame:
    return courses.query(
        f"""SELECT grp, coalesce(stop_reason, '{NO_REASON}') AS kind, count(*) AS stops
            FROM courses WHERE stopped GROUP BY grp, kind
            ORDER BY sum(count(*)) OVER (PARTITION BY grp) DESC, grp, stops DESC, kind"""
    )


def switches(courses: Courses) -> pl.DataFrame:
    """The switches from one disease-modifying drug to another, however long the pause between
    them."""
    return courses.comparison.query(
        """SELECT grp, previous_drug AS previous, generic_name AS next, count(*) AS switches,
                  median(years_between(previous_start, start_date)) AS median_years
           FROM (
               SELECT *, lag(start_date) OVER (PARTITION BY patient_id ORDER BY sequence)
                   AS previous_start
               FROM treatment_starts
           ) JOIN chosen USING (patient_id)
           WHERE previous <> next AND previous_start < start_date
             AND previous = coalesce($drug, previous)
           GROUP BY ALL ORDER BY switches DESC, previous, next""",
        drug=courses.drug,
    )


def relapse_rates(courses: Courses) -> pl.DataFrame:
    """The relapse rate on the drug, and `before` it: in the year up to each observed start."""
    return courses.query(
        f"""SELECT grp, count(*) AS patients, {RATE}, sum(earlier) / sum(starts) AS before
            FROM (
                SELECT grp, sum(relapses_on_drug) AS relapses,
                       sum(relapse_days) / 365.25 AS relapse_years,
                       sum(relapses_year_before) AS earlier, count(relapses_year_before) AS starts
                FROM courses WHERE {WHY_NO_RELAPSE_RATE} IS NULL
                GROUP BY grp, patient_id
            ) GROUP BY grp ORDER BY patients DESC, grp"""
    )


def treatment_starts(population: Population) -> pl.DataFrame:
    return ask(population, "FROM treatment_starts ORDER BY patient_id, sequence")
