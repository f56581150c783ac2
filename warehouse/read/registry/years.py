"""The registry at the end of each year."""

from dataclasses import dataclass
from datetime import date

import polars as pl

from warehouse.errors import UserError
from warehouse.read.asking import ask, each
from warehouse.read.cohorts import has_calendar, has_visits
from warehouse.read.population import Population

AGE_BANDS = {"Under 30": 30, "30–39": 40, "40–49": 50, "50–59": 60, "60–69": 70, "70+": 999}
EDSS_BANDS = {"0–1.5": 2, "2–3.5": 4, "4–5.5": 6, "6–6.5": 7, "7–10": 99}
"""Each band's title and its upper limit, which is not in the band."""


def band_of(value: str, bands: dict[str, int]) -> str:
    cases = " ".join(f"WHEN {value} < {limit} THEN '{band}'" for band, limit in bands.items())
    return f"CASE {cases} END"


def _looked_up(column: str, table: str) -> str:
    """A subquery for a patient's value in another table. Unlike a join, it costs nothing when
    unused."""
    return f"(SELECT {column} FROM {table} own WHERE own.patient_id = year_ends.patient_id)"


# The drug is given only if it has an efficacy tier, because an unknown drug's name is free text.
TRAITS = {
    "course": "year_ends.course",
    "tier": "treatment_tier(treatment, efficacy)",
    "drug": "if(efficacy IS NULL, NULL, treatment)",
    "sex": _looked_up("sex", "patient_details"),
    "age": band_of(f"years_between({_looked_up('birth_date', 'patients')}, day)", AGE_BANDS),
    "edss": band_of("edss", EDSS_BANDS),
}


@dataclass(frozen=True)
class Year:
    number: int
    day: date
    """31 December, or the extract date in its own year."""
    partial: bool

    def __str__(self) -> str:
        return (
            f"{self.number} to {self.day.day} {self.day:%b}" if self.partial else f"{self.number}"
        )


def years_of(population: Population) -> list[Year]:
    """The years in which the cohort had active patients, oldest first."""
    sql = 'SELECT DISTINCT year AS "number", day, partial FROM year_ends WHERE active ORDER BY 1'
    return each(Year, ask(population.unfiltered(), sql))


def why_no_years(population: Population) -> str | None:
    """Why nothing can be said of the cohort year by year. None if something can."""
    if not has_visits(population.unfiltered()):
        return "there are no visits"
    if not has_calendar(population):
        return "its times are not calendar dates"
    return None if years_of(population) else "no patient has ever been active"


def last_whole_year(years: list[Year]) -> Year:
    """The latest year that is over, or the partial year if there is no other."""
    return max(years, key=lambda year: (not year.partial, year.number))


def span_to(last: Year, years: list[Year], longest: int) -> range:
    """The years that a chart shows."""
    return range(max(years[0].number, last.number - longest + 1), last.number + 1)


def find_year(population: Population, number: int | None) -> Year:
    """The year with this number, or the last whole year if none is given."""
    if reason := why_no_years(population):
        raise UserError(
            f"The cohort '{population.cohort}' has no figures by year, because {reason}."
        )
    years = years_of(population)
    if number is None:
        return last_whole_year(years)
    for year in years:
        if year.number == number:
            return year
    raise UserError(
        f"The cohort '{population.cohort}' had no active patients in {number}. Its years run "
        f"from {years[0].number} to {years[-1].number}."
    )


def active_by(population: Population, *traits: str) -> pl.DataFrame:
    """`year`, each of these `TRAITS`, and the `count` of patients active on the year's day."""
    columns = "".join(f"{TRAITS[trait]} AS {trait}, " for trait in traits)
    return ask(
        population,
        f"""SELECT *, count(*) AS count FROM (SELECT year, {columns} FROM year_ends WHERE active)
            GROUP BY ALL ORDER BY ALL""",
    )


def mix_by_year(population: Population, trait: str) -> dict[int, dict[str | None, int]]:
    """Each year's number of active patients with each value of one of `TRAITS`."""
    mix: dict[int, dict[str | None, int]] = {}
    for year, value, count in active_by(population, trait).rows():
        mix.setdefault(year, {})[value] = count
    return mix


def new_diagnoses(population: Population) -> pl.DataFrame:
    """`year`, and the `count` of patients who were diagnosed in it."""
    return ask(
        population,
        """SELECT year(diagnosis_date)::INT AS year, count(*) AS count
           FROM patients JOIN extract_dates ON diagnosis_date <= extract_date
           LEFT JOIN year_ends ON year_ends.patient_id = patients.patient_id
                              AND year_ends.year = year(diagnosis_date)
           WHERE has_ms(if(day IS NULL, patients.course, year_ends.course))
           GROUP BY ALL ORDER BY ALL""",
    )
