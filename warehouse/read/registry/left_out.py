"""The patients whom an estimate leaves out, and why."""

from typing import Any

import polars as pl

from warehouse.read.describing.comparison import GroupComparison

LeftOut = dict[str, int]
"""The number left out for each reason, the commonest reason first."""

NOT_MS = "neither MS nor CIS"
NO_VISIT = "no visit"


def tally(reasons: pl.DataFrame) -> LeftOut:
    """Sums the `count` of each `reason`. Rows with a null reason were not left out, and are
    ignored."""
    totals = reasons.drop_nulls("reason").group_by("reason").agg(pl.sum("count"))
    return dict(totals.sort("count", "reason", descending=[True, False]).rows())


def patients_left_out(comparison: GroupComparison, reasons: str, **params: Any) -> LeftOut:
    """Counts the patients who are left out for each reason. A patient who is on two sides counts
    once.

    `reasons` is SQL that selects each `patient_id` with its `reason`, which is null if they count.
    """
    sql = f"""SELECT min(grp) AS grp, reason, count(DISTINCT patient_id) AS count
              FROM ({reasons}) JOIN chosen USING (patient_id) GROUP BY reason"""
    return tally(comparison.query(sql, **params))
