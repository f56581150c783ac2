"""Rounds stored summaries, which survive an erasure, so that they give away no patient's value."""

import math

import polars as pl

from warehouse.database import Database
from warehouse.store.erasing.erasure import OWN_RUNS

FEWEST_PATIENTS = 5
"""A mean, median or range is stored only if it describes at least this many patients."""


def rounded_outward(low: float, high: float) -> tuple[float, float]:
    """The range widened to round numbers, because each exact end is one patient's value."""
    if low == high:
        return low, high
    tenth = (high - low) / 10
    power = 10.0 ** math.floor(math.log10(tenth))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= tenth)
    # Rounding undoes the error of binary fractions, by which 0.3 / 0.1 is less than 3.
    first, last = math.floor(round(low / step, 9)), math.ceil(round(high / step, 9))
    wide = min(low, round(first * step, 12)), max(high, round(last * step, 12))
    # A wider range may call for a larger step. Settling it now makes a second rounding harmless.
    return wide if wide == (low, high) else rounded_outward(*wide)


def blur_summaries(db: Database, cohort: str) -> None:
    """Rounds the cohort's stored means and training ranges, and clears those of too few patients.

    This runs after an erasure. It also covers summaries of format 1, which were stored exactly.
    """
    key = {"cohort": cohort, "fewest": FEWEST_PATIENTS}
    for mean, n, of in (
        ("mean", "n", "cohort"),
        ("reference_mean", "reference_n", "reference_cohort"),
    ):
        # An exact mean and the other patients' values would give the erased value. Rounding to this
        # step leaves that value uncertain by two standard deviations either way.
        step = f"(4 * nullif(spread, 0) / {n})"
        db.run(
            f"""UPDATE store.drift
                SET {mean} = if({n} < $fewest, NULL, round({mean} / {step}) * {step}),
                    window_digest = NULL
                WHERE {of} = $cohort""",
            **key,
        )
    db.run(
        f"""UPDATE store.training_ranges t SET low = NULL, high = NULL, assumed = NULL
            WHERE {OWN_RUNS} AND $fewest > round((1 - missing_share) * (
                SELECT records FROM store.exclusions WHERE run_id = t.run_id AND exclusion IS NULL
            ))""",
        **key,
    )
    exact = db.frame(
        f"SELECT DISTINCT low, high FROM store.training_ranges WHERE {OWN_RUNS} AND low < high",
        **key,
    )
    rounded = pl.DataFrame(
        [(*ends, *rounded_outward(*ends)) for ends in exact.rows()],
        schema=dict.fromkeys(("low", "high", "wide_low", "wide_high"), pl.Float64),
        orient="row",
    )
    with db.viewing("rounded", rounded):
        db.run(
            f"""UPDATE store.training_ranges t SET low = wide_low, high = wide_high FROM rounded r
                WHERE {OWN_RUNS} AND (t.low, t.high) = (r.low, r.high)""",
            **key,
        )
