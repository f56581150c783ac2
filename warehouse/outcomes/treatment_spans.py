"""The days on which each row of `treatments` acts."""

from pathlib import Path

import polars as pl

from warehouse.database import Database
from warehouse.outcomes.drugs import ASSIGNED_FILE, SHIPPED_CLASSES, classify
from warehouse.schema.derived import DerivedTable
from warehouse.tables.treatments import STOP_REASONS

# The limits here are our assumptions. A relapse treatment with a blank end lasts this long, and not
# for life.
RELAPSE_TREATMENT_DAYS = 30
LONGEST_GAP_DAYS = 90
"""Rows of one drug that are no further apart than this are one course."""
LONGEST_PRESCRIPTION_DAYS = 183


def treatment_spans(db: Database, cohort: str) -> pl.DataFrame:
    written = db.frame("SELECT DISTINCT drug FROM treatments WHERE cohort = $cohort", cohort=cohort)
    with db.viewing("drugs", classify(written["drug"])):
        return db.frame(
            Path(__file__).with_suffix(".sql").read_text("utf-8"),
            cohort=cohort,
            stop_reasons=list(STOP_REASONS.spellings),
            relapse_treatment_days=RELAPSE_TREATMENT_DAYS,
            longest_gap_days=LONGEST_GAP_DAYS,
            longest_prescription_days=LONGEST_PRESCRIPTION_DAYS,
        )


DERIVED = (
    DerivedTable(
        "treatment_spans",
        "one row of `treatments` that names a drug, which acts from `start_date` to `acts_until`.",
        needs=("treatments", "patient_details"),
        source=treatment_spans,
        settings=(SHIPPED_CLASSES.name, ASSIGNED_FILE),
    ),
)
