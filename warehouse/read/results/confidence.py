"""The error rates and sizes of a run's conformal sets on held-out records."""

import polars as pl

from warehouse.intervals import wilson
from warehouse.read.results.runs import Run

MOST_ERROR_PERCENT = 50
CALIBRATING_SHARE = 4 / 5
"""The share of records that calibrate a held-out record's p-values: four folds out of five."""

HELD_OUT = """
    SELECT patient_id, label, p_values, p_values[list_position($classes, label)] AS own_p_value
    FROM store.predictions
    WHERE run_id = $run AND split = $split AND model = $lead AND p_values IS NOT NULL
"""
CALLS = """
    SELECT label, count(*) AS records,
           count(*) FILTER (conformal_set(p_values, $classes, $confidence) = $call) AS called
"""


def validity_and_efficiency(run: Run, split: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Each class's error rate, and the share of sets of each size, at each allowed error `x`."""
    # A class leaves the set once the allowed error reaches its p-value, so counting p-values by
    # whole percent gives every confidence at once.
    steps = run.ask(
        f"""SELECT label, count(*) AS records, ceil(round(own_p_value * 100, 7)) AS own,
                   ceil(round(list_sort(p_values)[-1] * 100, 7)) AS best,
                   ceil(round(list_sort(p_values)[-2] * 100, 7)) AS second
            FROM ({HELD_OUT}) GROUP BY ALL""",
        split=split,
    )
    allowed = pl.DataFrame({"allowed": range(1, MOST_ERROR_PERCENT + 1)})
    grid = steps.join(allowed, how="cross").with_columns(x=pl.col("allowed") / 100)

    def share(condition: pl.Expr) -> pl.Expr:
        return pl.col("records").filter(condition).sum() / pl.sum("records")

    own, best, second = (pl.col(name) > pl.col("allowed") for name in ("own", "best", "second"))
    validity = grid.group_by("x", series="label").agg(y=share(~own)).sort("series", "x")
    sizes = {"One class": best & ~second, "More than one": second, "Neither": ~best}
    efficiency = grid.group_by("x").agg(**{name: share(size) for name, size in sizes.items()})
    return validity, efficiency.sort("x").unpivot(index="x", variable_name="series", value_name="y")


def class_errors(run: Run, split: str, confidence: float) -> pl.DataFrame:
    """Each class's error as `value`, with an interval over patients.

    The interval is Wilson's, at the number of independent records that would give the variance
    seen between patients (Korn and Graubard, Survey Methodology 1998;24:193). If there are no
    errors, each patient counts once.
    """
    errors = run.ask(
        f"""WITH by_patient AS (
                SELECT label, count(*) AS n,
                       count(*) FILTER (NOT in_conformal_set(own_p_value, $confidence)) AS missed,
                       count(*) FILTER (conformal_set(p_values, $classes, $confidence) = label)
                           AS single
                FROM ({HELD_OUT}) GROUP BY label, patient_id
            )
            SELECT label, count(*) AS patients, sum(n) AS records, sum(missed) / records AS value,
                   sum(single) / records AS correct_single,
                   (sum(missed * missed) - 2 * value * sum(missed * n) + value * value * sum(n * n))
                       / records ** 2 AS variance
            FROM by_patient GROUP BY label ORDER BY label""",
        split=split,
        confidence=confidence,
    )
    error, variance = pl.col("value"), pl.col("variance")
    effective = pl.when(variance > 0).then(error * (1 - error) / variance).otherwise("patients")
    effective = pl.min_horizontal(effective, "records")
    low, high = wilson(error * effective, effective)
    return errors.with_columns(ci_low=low.clip(0), ci_high=high)


def held_out_calls(run: Run, call: str, confidence: float) -> pl.DataFrame:
    """Count the held-out `records` of each `label`, and how many were `called` with this set."""
    sql = f"{CALLS} FROM ({HELD_OUT}) GROUP BY label"
    return run.ask(sql, split=run.main_split, confidence=confidence, call=call)


def borrowed_calls(run: Run, call: str, confidence: float) -> pl.DataFrame:
    """Count as `held_out_calls` does, in a cohort that uses another cohort's champion."""
    return run.ask(
        f"""{CALLS} FROM store.standing_predictions
            WHERE run_id = $run AND cohort = $cohort AND exclusion IS NULL GROUP BY label""",
        cohort=run.scope.cohort,
        confidence=confidence,
        call=call,
    )


def too_scarce_to_exclude(counts: pl.DataFrame, confidence: float) -> list[str]:
    """The classes too small to be ruled out: with n records, no p-value is under 1/(n+1)."""
    smallest_p_value = 1 / (CALIBRATING_SHARE * pl.col("records") + 1)
    return counts.filter(smallest_p_value > 1 - confidence)["label"].sort().to_list()
