"""What every other table takes for granted: a patient's site, and the day that stands for today."""

import polars as pl

from warehouse.database import Database
from warehouse.schema.derived import DerivedTable
from warehouse.tables import input_tables

# Our rule. A mistyped year is far from everyone else's dates, so the extract date is the last one
# that lies near the last contacts of several patients.
AGREEING_PATIENTS = 5
AGREEING_SHARE = 0.1
NEAR_DAYS = 90

DETAILS = """
    SELECT
        patient_id,
        arg_min(site, (source <> 'patients', coalesce(date, 'infinity'), site)) AS site,
        arg_min(sex, (source <> 'patients', coalesce(date, 'infinity'), sex)) AS sex,
        arg_max(age, (coalesce(date, '-infinity'), age)) AS stated_age,
        max(date) AS last_contact
    FROM every_row GROUP BY patient_id ORDER BY patient_id"""

EXTRACT_DATE = f"""
    , agreed AS (
        SELECT last_contact FROM patient_details WHERE cohort = $cohort AND last_contact IS NOT NULL
        QUALIFY row_number() OVER (ORDER BY last_contact DESC)
            = least({AGREEING_PATIENTS}, ceil({AGREEING_SHARE} * count(*) OVER ()))
    ), stated AS (
        SELECT max(stated_extract_date) AS day FROM store.cohorts WHERE cohort = $cohort
    )
    SELECT coalesce(day, latest) AS extract_date, day IS NOT NULL AS stated
    FROM stated, (
        SELECT max(date) AS latest FROM every_row WHERE date <= (FROM agreed) + {NEAR_DAYS}
    )
    WHERE extract_date IS NOT NULL"""


def _with_every_row() -> str:
    shared = ("patient_id", "date", "site", "sex", "age")
    selections = (
        f"""SELECT '{name}' AS source, {", ".join(c for c in shared if c in table.stored_as)}
            FROM {name} WHERE cohort = $cohort"""
        for name, table in input_tables().items()
    )
    return f"WITH every_row AS NOT MATERIALIZED ({' UNION ALL BY NAME '.join(selections)})"


def patient_details(db: Database, cohort: str) -> pl.DataFrame:
    return db.frame(_with_every_row() + DETAILS, cohort=cohort)


def extract_dates(db: Database, cohort: str) -> pl.DataFrame:
    return db.frame(_with_every_row() + EXTRACT_DATE, cohort=cohort)


DERIVED = (
    DerivedTable(
        "patient_details",
        "one patient. Their `site` and `sex` are those in `patients`, or else in their earliest "
        "row that has one. `last_contact` is the date of their latest row in any table.",
        needs=tuple(input_tables()),
        source=patient_details,
    ),
    DerivedTable(
        "extract_dates",
        "one cohort that has dates, with the day that stands for today in it.",
        needs=("patient_details",),
        source=extract_dates,
    ),
)
