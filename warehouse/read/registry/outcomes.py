"""The registry's outcomes, summed up for each side of a comparison, which is a frame's `grp`."""

import polars as pl

from warehouse.intervals import wilson
from warehouse.read.describing.comparison import Comparison
from warehouse.read.fields import UNKNOWN
from warehouse.read.registry.survival import daily_counts

RATE = """sum(relapses)::BIGINT AS relapses, sum(person_years) AS person_years,
          sum(relapses) / sum(person_years) AS value,
          rate_low(relapses, person_years) AS low, rate_high(relapses, person_years) AS high"""
"""Over one row for each patient."""
CLOCKS = {"onset": "onset_date", "first visit": "entry_date"}
AGE_AT = {"onset": "age_at_onset", "first visit": "age_at_first_visit"}
CONFIRMATION_MONTHS = (3, 6, 12)
WORSENING_KINDS = ("PIRA", "RAW", "undefined", "awaiting confirmation")
SETTLED = "(SELECT extract_date FROM extract_dates) >= make_date(year + 1, 12, 1)"
"""Until the December after a year, many of its worsenings await the visit that confirms them."""


def _of(table: str) -> str:
    return f"{table} JOIN chosen USING (cohort, patient_id)"


def _with_ms(table: str) -> str:
    """Controls and people with other diseases would dilute any measure of disease activity."""
    return f"""{_of(table)}
        SEMI JOIN (FROM patient_status WHERE has_ms(course)) USING (cohort, patient_id)"""


def follow_up(comparison: Comparison) -> pl.DataFrame:
    return comparison.query(
        f"""SELECT grp, count(*) AS patients, sum(visits)::BIGINT AS visits,
                   sum(person_years) AS person_years, median(person_years) AS median_years,
                   median(visits) AS median_visits, avg((visits = 1)::INT) AS seen_once
            FROM {_of("follow_up")} GROUP BY grp"""
    )


def follow_up_by_year(comparison: Comparison) -> pl.DataFrame:
    return comparison.query(
        f"""SELECT grp, year, count(*) AS patients, sum(visits)::BIGINT AS visits,
                   sum(person_years) AS person_years
            FROM {_of("patient_years")} GROUP BY ALL ORDER BY ALL"""
    )


def relapse_rates(comparison: Comparison) -> pl.DataFrame:
    """A side whose relapses are unknown has a row of nulls."""
    return comparison.query(
        f"""SELECT grp, count(relapses) AS patients, {RATE} FROM (
                SELECT grp, relapses, if(relapses IS NULL, NULL, person_years) AS person_years
                FROM {_with_ms("follow_up")} WHERE person_years > 0
            ) GROUP BY grp"""
    )


def relapse_rates_by_year(comparison: Comparison) -> pl.DataFrame:
    return comparison.query(
        f"""SELECT grp, year, count(*) AS patients, {RATE} FROM {_with_ms("patient_years")}
            WHERE relapses IS NOT NULL AND person_years > 0 GROUP BY grp, year ORDER BY grp, year"""
    )


EVENTS = f"""(
    SELECT grp, patient_id, year(date) AS year, confirmed,
           if(confirmed, type, 'awaiting confirmation') AS kind
    FROM {_with_ms("worsening_by_confirmation")}
    WHERE baseline = $baseline AND months = $months)"""


def worsening(comparison: Comparison, baseline: str, months: int) -> pl.DataFrame:
    """The `patients` followed, how many `worsened`, and a count of each of `WORSENING_KINDS`."""
    kinds = ", ".join(f"count(*) FILTER (kind = '{k}') AS \"{k}\"" for k in WORSENING_KINDS)
    return comparison.query(
        f"""SELECT grp, count(DISTINCT patient_id) AS patients,
                   count(DISTINCT patient_id) FILTER (confirmed) AS worsened, {kinds}
            FROM {_with_ms("follow_up")} LEFT JOIN {EVENTS} USING (grp, patient_id)
            GROUP BY grp""",
        baseline=baseline,
        months=months,
    )


def worsening_by_year(comparison: Comparison, baseline: str, months: int) -> pl.DataFrame:
    return comparison.query(
        f"SELECT grp, year, kind, count(*) AS events FROM {EVENTS} GROUP BY ALL ORDER BY ALL",
        baseline=baseline,
        months=months,
    )


def worsening_rates_by_year(comparison: Comparison, baseline: str, months: int) -> pl.DataFrame:
    """`value` is the confirmed events in 100 person-years, in each `SETTLED` year."""
    return comparison.query(
        f"""SELECT grp, year, count(*) AS patients,
                   100 * coalesce(sum(events), 0) / sum(person_years) AS value
            FROM {_with_ms("patient_years")} LEFT JOIN (
                SELECT grp, patient_id, year, count(*) AS events
                FROM {EVENTS} WHERE confirmed GROUP BY ALL
            ) USING (grp, patient_id, year)
            WHERE {SETTLED}
            GROUP BY grp, year HAVING sum(person_years) > 0 ORDER BY grp, year""",
        baseline=baseline,
        months=months,
    )


def neda_by_year(comparison: Comparison) -> pl.DataFrame:
    """Each `SETTLED` year, with Wilson's interval, which holds because a patient counts once."""
    counts = comparison.query(
        f"""SELECT grp, year, count(*) AS followed, count(neda) AS patients,
                   count(*) FILTER (neda) AS free,
                   count(*) FILTER (NOT neda AND relapse_activity) AS relapsed,
                   count(*) FILTER (NOT neda AND worsening) AS worsened,
                   count(*) FILTER (NOT neda AND mri_activity) AS active_mri
            FROM {_with_ms("patient_years")} WHERE {SETTLED} GROUP BY ALL ORDER BY ALL"""
    )
    low, high = wilson(pl.col("free"), pl.col("patients"))
    return counts.with_columns(value=pl.col("free") / pl.col("patients"), low=low, high=high)


def milestone_counts(comparison: Comparison, milestone: str, clock: str) -> pl.DataFrame:
    """For a survival curve. Give it `comparison.at_the_start(AGE_AT[clock])`."""
    spans = f"""
        SELECT grp, patient_id, {CLOCKS[clock]} AS start, entry_date, end_date, reached
        FROM {_of("milestones")} WHERE milestone = $milestone AND entry_date >= {CLOCKS[clock]}"""
    if comparison.field == "first_efficacy":
        # The wait for a first drug counts as untreated, or the drug would get the credit for it.
        treated = f"""({spans}) LEFT JOIN (
            SELECT patient_id, start_date AS treated_on FROM treatment_starts WHERE sequence = 1
        ) USING (patient_id)"""
        spans = f"""
            SELECT grp, start, greatest(entry_date, treated_on) AS entry_date, end_date, reached
            FROM {treated} WHERE treated_on < end_date
            UNION ALL
            SELECT if(grp = '{UNKNOWN}', grp, 'none'), start, entry_date,
                   least(end_date, treated_on), reached AND (treated_on < end_date) IS NOT true
            FROM {treated} WHERE (treated_on <= entry_date) IS NOT true"""
    days = f"""SELECT grp, entry_date - start AS enters, end_date - start AS leaves, reached
               FROM ({spans})"""
    return comparison.query(daily_counts(days), milestone=milestone)
