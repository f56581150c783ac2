"""The registry's outcomes, summed up for each side of a comparison, which is a frame's `grp`."""

import polars as pl

from warehouse.intervals import wilson
from warehouse.read.describing.comparison import GroupComparison
from warehouse.read.registry.left_out import NO_VISIT, NOT_MS, LeftOut, patients_left_out, tally
from warehouse.read.registry.survival import daily_counts
from warehouse.selection.fields import UNKNOWN

RATE = """sum(relapses)::BIGINT AS relapses, sum(relapse_years) AS person_years,
          sum(relapses) / sum(relapse_years) AS value,
          rate_low(relapses, relapse_years) AS low, rate_high(relapses, relapse_years) AS high"""
"""SQL for the relapse rate and its interval, aggregated over one row for each patient."""
CLOCKS = {"onset": "onset_date", "first visit": "entry_date"}
AGE_AT = {"onset": "age_at_onset", "first visit": "age_at_first_visit"}
CONFIRMATION_MONTHS = (3, 6, 12)
WORSENING_KINDS = ("PIRA", "RAW", "undefined", "unconfirmed")
SETTLED = "(SELECT extract_date FROM extract_dates) >= make_date(year + 1, 12, 1)"
"""SQL for whether a year's worsenings have had time to be confirmed, which takes until the next
December."""


def _of(table: str) -> str:
    return f"{table} JOIN chosen USING (cohort, patient_id)"


def _with_ms(table: str) -> str:
    """SQL for the table's rows of the chosen patients who have MS or CIS.

    Controls and people with other diseases would dilute any measure of disease activity.
    """
    return f"""{_of(table)}
        SEMI JOIN (FROM patient_status WHERE has_ms(course)) USING (cohort, patient_id)"""


def follow_up(comparison: GroupComparison) -> pl.DataFrame:
    return comparison.query(
        f"""SELECT grp, count(*) AS patients, sum(visits)::BIGINT AS visits,
                   sum(person_years) AS person_years, median(person_years) AS median_years,
                   median(visits) AS median_visits, avg((visits = 1)::INT) AS seen_once
            FROM {_of("follow_up")} GROUP BY grp"""
    )


def active_by_year(comparison: GroupComparison) -> pl.DataFrame:
    """The `patients` who were active on each year's day, as the Overview counts them."""
    return comparison.query(
        f"""SELECT grp, year, count(*) AS patients
            FROM {_of("year_ends")} WHERE active GROUP BY ALL ORDER BY ALL"""
    )


def visits_by_year(comparison: GroupComparison) -> pl.DataFrame:
    return comparison.query(
        f"""SELECT grp, year, count(*) AS patients, sum(visits)::BIGINT AS visits
            FROM {_of("patient_years")} GROUP BY ALL ORDER BY ALL"""
    )


def _followed_left_out(comparison: GroupComparison, cases: str, **params: str | int) -> LeftOut:
    """Counts the patients left out for having no MS, no visit, or a reason in `cases`.

    `cases` holds further WHEN clauses, which may read `patient_status` and `follow_up`.
    """
    reasons = f"""
        SELECT patient_id, CASE WHEN NOT has_ms(course) THEN '{NOT_MS}'
                                WHEN first_visit IS NULL THEN '{NO_VISIT}' {cases} END AS reason
        FROM patient_status LEFT JOIN follow_up USING (patient_id)"""
    return patients_left_out(comparison, reasons, **params)


def relapse_rates(comparison: GroupComparison) -> pl.DataFrame:
    """The annualised relapse rate of each side. It is null for a side whose relapses are
    unknown."""
    return comparison.query(
        f"""SELECT grp, count(relapses) AS patients, {RATE} FROM (
                SELECT grp, if(relapse_years > 0, relapses, NULL) AS relapses, relapse_years
                FROM {_with_ms("follow_up")} WHERE person_years > 0
            ) GROUP BY grp"""
    )


def relapse_rates_by_year(comparison: GroupComparison) -> pl.DataFrame:
    return comparison.query(
        f"""SELECT grp, year, count(*) AS patients, {RATE} FROM {_with_ms("patient_years")}
            WHERE relapse_years > 0 GROUP BY grp, year ORDER BY grp, year"""
    )


def left_out_of_relapse_rates(comparison: GroupComparison) -> LeftOut:
    return _followed_left_out(
        comparison,
        """WHEN person_years = 0 THEN 'seen only once'
           WHEN coalesce(relapse_years, 0) = 0 THEN 'relapses were not being recorded'""",
    )


def years_without_relapse_recording(comparison: GroupComparison) -> float:
    """The person-years that the relapse rate leaves out, among the patients who count toward it."""
    years = comparison.query(
        f"""SELECT min(grp) AS grp, any_value(person_years - relapse_years) AS years
            FROM {_with_ms("follow_up")} WHERE relapse_years > 0 AND person_years > relapse_years
            GROUP BY patient_id"""
    )
    return float(years["years"].sum())


WITH_EDSS = "(SELECT patient_id FROM observation WHERE kind = 'edss')"
AT_RISK = f"""(
    SELECT grp, patient_id, from_date, least(to_date, only_event) AS to_date
    FROM {_with_ms("worsening_follow_up")} LEFT JOIN (
        SELECT patient_id, date AS only_event FROM worsening_by_confirmation
        WHERE $baseline = 'fixed' AND baseline = 'fixed' AND months = $months AND confirmed
    ) USING (patient_id)
    WHERE months = $months AND coalesce(only_event > from_date, true))"""
"""SQL for each patient's time at risk of worsening. The fixed baseline gives a patient at most one
event, so that event ends their time at risk."""
EVENTS = f"""(
    SELECT grp, patient_id, year(date) AS year, confirmed,
           if(confirmed, type, '{WORSENING_KINDS[-1]}') AS kind
    FROM {_with_ms("worsening_by_confirmation")} LEFT JOIN {AT_RISK} USING (grp, patient_id)
    WHERE baseline = $baseline AND months = $months
      AND (NOT confirmed OR date > from_date AND date <= to_date)
      AND patient_id IN {WITH_EDSS})"""


def worsening(comparison: GroupComparison, baseline: str, months: int) -> pl.DataFrame:
    """The `patients` at risk, how many `worsened`, and the events of each of `WORSENING_KINDS`.

    Where nobody was at risk, the counts of what was confirmed are null.
    """
    confirmed = {"worsened": "count(DISTINCT patient_id) FILTER (confirmed)"}
    confirmed |= {kind: f"count(*) FILTER (kind = '{kind}')" for kind in WORSENING_KINDS[:-1]}
    counts = (f'if(patients > 0, {count}, NULL) AS "{name}"' for name, count in confirmed.items())
    return comparison.query(
        f"""SELECT grp, count(DISTINCT patient_id) FILTER (from_date IS NOT NULL) AS patients,
                   {", ".join(counts)}, count(*) FILTER (NOT confirmed) AS "{WORSENING_KINDS[-1]}"
            FROM {_with_ms("follow_up")}
            LEFT JOIN {AT_RISK} USING (grp, patient_id) LEFT JOIN {EVENTS} USING (grp, patient_id)
            GROUP BY grp""",
        baseline=baseline,
        months=months,
    )


def left_out_of_worsening(comparison: GroupComparison, baseline: str, months: int) -> LeftOut:
    return _followed_left_out(
        comparison,
        f"""WHEN patient_id NOT IN {WITH_EDSS} THEN 'no EDSS is recorded'
            WHEN patient_id NOT IN (SELECT patient_id FROM {AT_RISK})
                THEN 'too few EDSS scores to confirm a rise'""",
        baseline=baseline,
        months=months,
    )


def worsening_by_year(comparison: GroupComparison, baseline: str, months: int) -> pl.DataFrame:
    return comparison.query(
        f"SELECT grp, year, kind, count(*) AS events FROM {EVENTS} GROUP BY ALL ORDER BY ALL",
        baseline=baseline,
        months=months,
    )


def worsening_rates_by_year(
    comparison: GroupComparison, baseline: str, months: int
) -> pl.DataFrame:
    """The worsening rate in each `SETTLED` year: `value` is confirmed `events` per 100
    `person_years`.

    A worsening is dated by the score that shows it, so the time since the score before counts in
    that score's year too. Calendar time would leave the last year all of its events but only the
    months up to each visit, and so double its rate.
    """
    return comparison.query(
        f"""SELECT grp, year, count(*) AS patients, coalesce(sum(found), 0) AS events,
                   sum(years) AS person_years, 100 * events / person_years AS value
            FROM (
                SELECT grp, patient_id, year(date) AS year,
                       sum(years_between(greatest(scored_before, from_date), date)) AS years
                FROM {AT_RISK} JOIN (
                    SELECT patient_id, date,
                           lag(date) OVER (PARTITION BY patient_id ORDER BY date) AS scored_before
                    FROM visits WHERE edss IS NOT NULL
                ) USING (patient_id)
                WHERE date > from_date AND date <= to_date GROUP BY ALL
            ) LEFT JOIN (
                SELECT grp, patient_id, year, count(*) AS found
                FROM {EVENTS} WHERE confirmed GROUP BY ALL
            ) USING (grp, patient_id, year)
            WHERE {SETTLED} GROUP BY grp, year ORDER BY grp, year""",
        baseline=baseline,
        months=months,
    )


def neda_by_year(comparison: GroupComparison) -> pl.DataFrame:
    """The share with NEDA-3 in each `SETTLED` year. Wilson's interval is valid, as a patient counts
    once a year."""
    counts = comparison.query(
        f"""SELECT grp, year, count(neda) AS patients,
                   count(*) FILTER (neda) AS free,
                   count(*) FILTER (NOT neda AND relapse_activity) AS relapsed,
                   count(*) FILTER (NOT neda AND worsening) AS worsened,
                   count(*) FILTER (NOT neda AND mri_activity) AS active_mri
            FROM {_with_ms("patient_years")} WHERE {SETTLED} GROUP BY ALL ORDER BY ALL"""
    )
    low, high = wilson(pl.col("free"), pl.col("patients"))
    return counts.with_columns(value=pl.col("free") / pl.col("patients"), low=low, high=high)


def years_left_out_of_neda(comparison: GroupComparison) -> LeftOut:
    """The number of patient-years whose NEDA-3 is unknown, by reason."""
    reason = f"if({SETTLED}, why_no_neda, 'too recent for all worsenings to be confirmed')"
    return tally(
        comparison.query(
            f"""SELECT min(grp) AS grp, {reason} AS reason,
                       count(DISTINCT (patient_id, year)) AS count
                FROM {_with_ms("patient_years")} GROUP BY reason"""
        )
    )


def left_out_of_neda(comparison: GroupComparison) -> LeftOut:
    return _followed_left_out(
        comparison,
        f"""WHEN patient_id NOT IN (
                SELECT patient_id FROM patient_years WHERE neda IS NOT NULL AND {SETTLED}
            ) THEN 'no year in which NEDA-3 is known'""",
    )


def left_out_of_milestone(comparison: GroupComparison, milestone: str, clock: str) -> LeftOut:
    reasons = f"""
        SELECT patient_id, coalesce(left_out, CASE
            WHEN {CLOCKS[clock]} IS NULL THEN 'no date of onset'
            WHEN {CLOCKS[clock]} > entry_date THEN 'the onset is dated after the first visit'
        END) AS reason
        FROM store.milestone_entries WHERE milestone = $milestone"""
    return patients_left_out(comparison, reasons, milestone=milestone)


def milestone_counts(comparison: GroupComparison, milestone: str, clock: str) -> pl.DataFrame:
    """The counts for a survival curve. Pass `comparison.at_the_start(AGE_AT[clock])`."""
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
