"""The registry's outcomes, summed up. A frame's `grp` is its site, or all the sites."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from warehouse.intervals import wilson
from warehouse.read.asking import ask
from warehouse.read.population import Population

RATE = """sum(relapses)::BIGINT AS relapses, sum(person_years) AS person_years,
          sum(relapses) / sum(person_years) AS value,
          rate_low(relapses, person_years) AS low, rate_high(relapses, person_years) AS high"""
CLOCKS = {"onset": "onset_date", "first visit": "entry_date"}


@dataclass(frozen=True)
class Selection:
    population: Population
    by_site: bool

    def query(self, sql: str, **params: Any) -> pl.DataFrame:
        """The SQL may join `chosen`: each patient's cohort and id, and the `grp` they count in."""
        pooled = "'Chosen sites'" if self.population.chosen("site") else "'All sites'"
        group = "coalesce(site, 'No site')" if self.by_site else pooled
        chosen = f"SELECT cohort, patient_id, {group} AS grp FROM patient_details"
        return ask(self.population, f"WITH chosen AS ({chosen}) {sql}", **params)


def _of(table: str) -> str:
    return f"{table} JOIN chosen USING (cohort, patient_id)"


def follow_up(selection: Selection) -> pl.DataFrame:
    return selection.query(
        f"""SELECT grp, count(*) AS patients, sum(visits)::BIGINT AS visits,
                   sum(person_years) AS person_years, median(person_years) AS median_years,
                   median(visits) AS median_visits, avg((visits = 1)::INT) AS seen_once
            FROM {_of("follow_up")} GROUP BY grp ORDER BY patients DESC, grp"""
    )


def follow_up_by_year(selection: Selection) -> pl.DataFrame:
    return selection.query(
        f"""SELECT grp, year, count(*) AS patients, sum(visits)::BIGINT AS visits
            FROM {_of("patient_years")} GROUP BY ALL ORDER BY ALL"""
    )


def relapse_rates(selection: Selection) -> pl.DataFrame:
    """A group whose relapses are unknown has a row of nulls."""
    return selection.query(
        f"""SELECT grp, count(relapses) AS patients, {RATE} FROM (
                SELECT grp, relapses, if(relapses IS NULL, NULL, person_years) AS person_years
                FROM {_of("follow_up")} WHERE person_years > 0
            ) GROUP BY grp ORDER BY patients DESC, grp"""
    )


def relapse_rates_by_year(selection: Selection) -> pl.DataFrame:
    return selection.query(
        f"""SELECT grp, year, count(*) AS patients, {RATE} FROM {_of("patient_years")}
            WHERE relapses IS NOT NULL AND person_years > 0 GROUP BY grp, year ORDER BY grp, year"""
    )


def worsening(selection: Selection, baseline: str) -> pl.DataFrame:
    return selection.query(
        f"""SELECT grp, year(date) AS year, if(confirmed, type, 'awaiting confirmation') AS kind,
                   count(*) AS events
            FROM {_of("worsening_events")} WHERE baseline = $baseline GROUP BY ALL ORDER BY ALL""",
        baseline=baseline,
    )


def treatment_use(selection: Selection) -> pl.DataFrame:
    return selection.query(
        f"""SELECT grp, year, treatment_class AS kind, count(*) AS patients
            FROM {_of("patient_years")} WHERE treatment_class IS NOT NULL
            GROUP BY ALL ORDER BY ALL"""
    )


def switches(selection: Selection) -> pl.DataFrame:
    """From one disease-modifying drug to a different one, however long the pause between."""
    return selection.query(
        f"""SELECT grp, previous, generic_name AS next, count(*) AS switches,
                   median(years_between(previous_start, start_date)) AS median_years
            FROM (
                SELECT grp, generic_name, start_date,
                       lag(generic_name) OVER course AS previous,
                       lag(start_date) OVER course AS previous_start
                FROM {_of("treatment_periods")} WHERE disease_modifying
                WINDOW course AS (PARTITION BY patient_id ORDER BY start_date, generic_name)
            ) WHERE previous <> generic_name AND previous_start < start_date
            GROUP BY ALL ORDER BY switches DESC, grp, previous, next"""
    )


def neda_by_year(selection: Selection) -> pl.DataFrame:
    """With Wilson's interval, which holds within a year because each patient counts once."""
    counts = selection.query(
        f"""SELECT grp, year, count(*) AS followed, count(neda) AS patients,
                   count(*) FILTER (neda) AS free,
                   count(*) FILTER (NOT neda AND relapse_activity) AS relapsed,
                   count(*) FILTER (NOT neda AND worsening) AS worsened,
                   count(*) FILTER (NOT neda AND mri_activity) AS active_mri
            FROM {_of("patient_years")} GROUP BY ALL ORDER BY ALL"""
    )
    low, high = wilson(pl.col("free"), pl.col("patients"))
    return counts.with_columns(value=pl.col("free") / pl.col("patients"), low=low, high=high)


def milestone_counts(selection: Selection, milestone: str, clock: str) -> pl.DataFrame:
    """How many patients enter, leave and reach the milestone on each day since the clock began."""
    start = CLOCKS[clock]
    return selection.query(
        f"""SELECT grp, day, sum(entered)::BIGINT AS entered, sum(1 - entered)::BIGINT AS "left",
                   count(*) FILTER (reached AND entered = 0) AS reached
            FROM (
                SELECT grp, reached, unnest([entry_date - {start}, end_date - {start}]) AS day,
                       unnest([1, 0]) AS entered
                FROM {_of("milestones")} WHERE milestone = $milestone AND entry_date >= {start}
            ) GROUP BY ALL ORDER BY ALL""",
        milestone=milestone,
    )
