"""Treatments with their class, and with an end wherever one is recorded or implied."""

import polars as pl

from warehouse.database import Database
from warehouse.outcomes.drugs import classify
from warehouse.schema.derived import DerivedTable

# Our assumption. Without it, a course of steroids with a blank end would last for life.
RELAPSE_TREATMENT_DAYS = 30

PERIODS = """
    WITH classified AS (
        SELECT *, efficacy IS NOT NULL AS disease_modifying
        FROM treatments JOIN drugs USING (drug)
        WHERE cohort = $cohort AND drug_class <> 'no treatment'
    ),
    implied AS (
        SELECT *, CASE
            WHEN drug_class = 'relapse treatment' THEN start_date + $relapse_treatment_days::INT
            WHEN disease_modifying THEN min(start_date) FILTER (disease_modifying) OVER later
        END AS implied_end
        FROM classified
        WINDOW later AS (
            PARTITION BY patient_id ORDER BY start_date
            RANGE BETWEEN INTERVAL 1 DAY FOLLOWING AND UNBOUNDED FOLLOWING
        )
    )
    SELECT
        patient_id, drug, generic_name, drug_class, recognised, disease_modifying, efficacy,
        start_date, start_date_precision,
        -- The midpoint of a month or a year may fall before a start within it.
        if(end_date < start_date, start_date, coalesce(end_date, implied_end)) AS end_date,
        end_date_precision,
        implied.end_date IS NULL AND implied_end IS NOT NULL AS end_assumed
    FROM implied
    ORDER BY patient_id, start_date, drug
"""


def treatment_periods(db: Database, cohort: str) -> pl.DataFrame:
    written = db.frame("SELECT DISTINCT drug FROM treatments WHERE cohort = $cohort", cohort=cohort)
    with db.viewing("drugs", classify(written["drug"])):
        return db.frame(PERIODS, cohort=cohort, relapse_treatment_days=RELAPSE_TREATMENT_DAYS)


DERIVED = (
    DerivedTable(
        "treatment_periods",
        "one course of one drug, with its class. A blank end is `end_assumed` to be the start of "
        f"the next disease-modifying drug, or {RELAPSE_TREATMENT_DAYS} days on for steroids.",
        needs=("treatments",),
        source=treatment_periods,
    ),
)
