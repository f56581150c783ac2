"""Whether each visit was followed by a lasting worsening within two years."""

import numpy as np
import polars as pl

from warehouse.database import Database
from warehouse.outcomes.scores import EDSS_OF_DEATH, SCORES_NEED, Scores
from warehouse.outcomes.worsening import worsening_from
from warehouse.schema.derived import DerivedTable

HORIZON_DAYS = 730
CONFIRMATION_MONTHS = 6
FOLLOW_UP_DAYS = 914
"""The two years, and six months in which to confirm a rise on their last day."""


def worsening_after_visits(db: Database, cohort: str) -> pl.DataFrame:
    scores = Scores.read(db, cohort)
    visits = scores.describe(np.flatnonzero(scores.settled & (scores.edss < EDSS_OF_DEATH)))
    days = visits.select("patient_id", "extract_date", day="date")
    rises = worsening_from(scores, days.drop("extract_date"), CONFIRMATION_MONTHS)

    def days_until(column: str) -> pl.Expr:
        return (pl.col(column) - pl.col("day")).dt.total_days()

    return days.join(rises, on=["patient_id", "day"]).select(
        "patient_id",
        date="day",
        worsened_on=pl.when(days_until("worsened_on") <= HORIZON_DAYS).then("worsened_on"),
        is_recent=(days_until("extract_date") < FOLLOW_UP_DAYS).fill_null(False),
    )


DERIVED = (
    # A new extract date recomputes this narrow table for everyone. The wide records that read it
    # are then computed only for the patients whose rows here differ.
    DerivedTable(
        "store.worsening_after_visits",
        "one visit with an EDSS under 10 and no relapse in the 30 days before, with the day of "
        "the first confirmed worsening in the next two years.",
        needs=SCORES_NEED,
        source=worsening_after_visits,
    ),
)
