"""Each course of a disease-modifying drug, with its baseline and what followed."""

from pathlib import Path

import polars as pl

from warehouse.database import Database
from warehouse.outcomes.scores import SCORES_NEED, Scores
from warehouse.outcomes.treatment_spans import LONGEST_GAP_DAYS
from warehouse.outcomes.worsening import USUAL_MONTHS, worsening_from
from warehouse.schema.derived import DerivedTable

START_DAYS = """
    SELECT DISTINCT patient_id, start_date AS day FROM treatment_periods
    WHERE cohort = $cohort AND disease_modifying"""


def treatment_starts(db: Database, cohort: str) -> pl.DataFrame:
    days = db.frame(START_DAYS, cohort=cohort)
    worsening = worsening_from(Scores.read(db, cohort), days, USUAL_MONTHS)
    with db.viewing("worsening_from_start", worsening):
        sql = Path(__file__).with_suffix(".sql").read_text("utf-8")
        return db.frame(sql, cohort=cohort, longest_gap_days=LONGEST_GAP_DAYS)


DERIVED = (
    DerivedTable(
        "treatment_starts",
        "one course of a disease-modifying drug, with baseline values and outcomes.",
        needs=("treatment_periods", "counted_relapses", *SCORES_NEED),
        source=treatment_starts,
    ),
)
