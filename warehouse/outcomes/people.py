"""The derived tables that the others build on: each patient's details, and the extract date."""

import math
from datetime import date, timedelta

import polars as pl

from warehouse.database import Database
from warehouse.schema.derived import DerivedTable
from warehouse.tables import input_tables
from warehouse.tables.patients import EXIT_REASONS

# The extract date is inferred by a rule of our own, which ignores mistyped years. A contact with a
# mistyped year comes after a gap that is longer than LONG_GAP, and also longer than the span of the
# CONTACTS_BEFORE contacts before the gap. The second test keeps a small cohort's ordinary gaps from
# counting.
LONG_GAP = timedelta(days=90)
CONTACTS_BEFORE = 10
LATEST_CONTACTS_READ = 5000

CONTACT_DATES = {"patients": "diagnosis_date", "treatments": "start_date"}
"""The column with the date of a contact, in the tables that have no `date`."""

DETAILS = """
    , gathered AS (
        SELECT
            patient_id,
            arg_min(site, (source <> 'patients', coalesce(date, 'infinity'), site)) AS site,
            arg_min(sex, (source <> 'patients', coalesce(date, 'infinity'), sex)) AS sex,
            arg_max(age, (coalesce(date, '-infinity'), age)) AS stated_age,
            max(date) AS last_contact
        FROM every_row GROUP BY patient_id
    )
    SELECT gathered.*, CASE
        -- An exit that is only a month or a year cannot have come before a contact within it.
        WHEN last_contact BETWEEN exit_date AND latest_day(exit_date, exit_date_precision)
            THEN last_contact
        ELSE coalesce(exit_date, if(exit_reason IN $exit_reasons, last_contact, NULL))
    END AS left_on
    FROM gathered LEFT JOIN (FROM patients WHERE cohort = $cohort) USING (patient_id)
    ORDER BY patient_id"""
LATEST_CONTACTS = f"""
    SELECT DISTINCT patient_id, date FROM every_row WHERE time_axis(date) = 'calendar'
    ORDER BY date DESC, patient_id LIMIT {LATEST_CONTACTS_READ}"""


def _with_every_row() -> str:
    selections = []
    for name, table in input_tables().items():
        columns = [c for c in table.stored_as if c in ("patient_id", "date", "site", "sex", "age")]
        if name in CONTACT_DATES:
            columns.append(f"{CONTACT_DATES[name]} AS date")
        selections.append(
            f"SELECT '{name}' AS source, {', '.join(columns)} FROM {name} WHERE cohort = $cohort"
        )
    return f"WITH every_row AS NOT MATERIALIZED ({' UNION ALL BY NAME '.join(selections)})"


def patient_details(db: Database, cohort: str) -> pl.DataFrame:
    reasons = list(EXIT_REASONS.spellings)
    return db.frame(_with_every_row() + DETAILS, cohort=cohort, exit_reasons=reasons)


def extract_dates(db: Database, cohort: str) -> pl.DataFrame:
    stated = db.value(
        "SELECT stated_extract_date FROM store.cohorts WHERE cohort = $cohort", cohort=cohort
    )
    day = stated or _last_date_before_outliers(db, cohort)
    schema = {"extract_date": pl.Date, "stated": pl.Boolean}
    return pl.DataFrame([(day, stated is not None)] if day else [], schema, orient="row")


def _last_date_before_outliers(db: Database, cohort: str) -> date | None:
    """The cohort's latest contact, ignoring any contacts of a few patients that come after a long
    gap."""
    contacts = db.frame(_with_every_row() + LATEST_CONTACTS, cohort=cohort)
    if contacts.is_empty():
        return None
    patients = db.value(
        "SELECT count(last_contact) FROM patient_details WHERE cohort = $cohort", cohort=cohort
    )
    before = pl.col("date").shift(-1)
    gap = pl.col("date") - before
    is_long_gap = (gap > LONG_GAP) & (gap > before - before.shift(-CONTACTS_BEFORE))
    patients_after = pl.col("patient_id").is_first_distinct().cum_sum()
    ends = before.filter(is_long_gap & (patients_after < math.sqrt(patients)))
    return contacts.select(pl.coalesce(ends.min(), pl.col("date").max())).item()


DERIVED = (
    DerivedTable(
        "patient_details",
        "one patient. Their `site` and `sex` are those in `patients`, or else in their earliest "
        "row that has one. `last_contact` is the date of their latest row in any table, and "
        "`left_on` the day on which follow-up ended.",
        needs=("patients", *(name for name in input_tables() if name != "patients")),
        source=patient_details,
    ),
    DerivedTable(
        "extract_dates",
        "one cohort that has real dates, with the day that stands for today in it.",
        needs=("patient_details", "store.cohorts", *input_tables()),
        source=extract_dates,
        is_summary=True,
    ),
)
