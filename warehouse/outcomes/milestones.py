"""Time to EDSS 4, EDSS 6 and SPMS."""

from pathlib import Path

import numpy as np
import polars as pl

from warehouse.database import Database
from warehouse.outcomes.scores import SCORES_NEED, Scores
from warehouse.outcomes.worsening import CONFIRMATION_DAYS
from warehouse.schema.derived import DerivedTable

CONFIRM_FROM_DAYS, _ = CONFIRMATION_DAYS[6]
A_LIFETIME_DAYS = 50_000


def milestone_entries(db: Database, cohort: str) -> pl.DataFrame:
    scores = Scores.read(db, cohort)
    confirming = scores.confirming(scores.settled, CONFIRM_FROM_DAYS, A_LIFETIME_DAYS)
    chosen = np.flatnonzero((confirming >= 0) & scores.observed)
    confirmable = scores.describe(chosen).select(
        "patient_id", "date", held=scores.lowest_until(confirming)[chosen]
    )
    with db.viewing("confirmable", confirmable):
        return db.frame(Path(__file__).with_suffix(".sql").read_text("utf-8"), cohort=cohort)


DERIVED = (
    DerivedTable(
        "store.conversions",
        "one cohort, and whether any conversion to SPMS in it is dated.",
        needs=("patient_status",),
        source="""SELECT count(spms_from) > 0 AS has_dated_conversion FROM patient_status
                  WHERE cohort = $cohort HAVING count(*) > 0""",
        is_summary=True,
    ),
    DerivedTable(
        "store.milestone_entries",
        "one patient's time at risk of a milestone, or the reason why they are `left_out`.",
        needs=("patient_status", "store.conversions", *SCORES_NEED),
        source=milestone_entries,
    ),
    DerivedTable(
        "milestones",
        "one patient's time at risk of EDSS 4, EDSS 6 or SPMS, and whether they reached it.",
        needs=("store.milestone_entries",),
        source="""SELECT * EXCLUDE (cohort, left_out) FROM store.milestone_entries
                  WHERE cohort = $cohort AND left_out IS NULL""",
    ),
)
