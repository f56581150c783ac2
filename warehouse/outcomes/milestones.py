"""Time to EDSS 4, EDSS 6 and SPMS."""

from pathlib import Path

import numpy as np
import polars as pl

from warehouse.database import Database
from warehouse.outcomes.scores import Scores
from warehouse.outcomes.worsening import CONFIRMATION_DAYS
from warehouse.schema.derived import DerivedTable

CONFIRM_FROM_DAYS, _ = CONFIRMATION_DAYS[6]
A_LIFETIME_DAYS = 50_000


def milestones(db: Database, cohort: str) -> pl.DataFrame:
    scores = Scores.read(db, cohort)
    confirming = scores.next_among(scores.settled, CONFIRM_FROM_DAYS, A_LIFETIME_DAYS)
    chosen = np.flatnonzero(confirming >= 0)
    confirmable = scores.describe(chosen).select(
        "patient_id", "date", held=scores.lowest_until(confirming)[chosen]
    )
    with db.viewing("confirmable", confirmable):
        return db.frame(Path(__file__).with_suffix(".sql").read_text("utf-8"), cohort=cohort)


DERIVED = (
    DerivedTable(
        "milestones",
        "one patient's time at risk of EDSS 4, EDSS 6 or SPMS, and whether they reached it.",
        needs=("visits", "relapses", "patients", "follow_up", "patient_status"),
        source=milestones,
    ),
)
