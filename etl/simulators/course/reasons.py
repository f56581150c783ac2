"""Why treatments stop and follow-up ends. The shares are our assumptions."""

import numpy as np
import polars as pl

from etl.simulators.course.people import People
from etl.simulators.course.therapy import DRUGS

RECORDED_SHARE = 0.85
LEAVING = {"lost to follow-up": 0.6, "moved": 0.3, "withdrew": 0.1}
STOPPING = {
    "lack of efficacy": 0.25,
    "side effects": 0.35,
    "patient's choice": 0.2,
    "safety": 0.1,
    "pregnancy": 0.1,
}
PREGNANT_UNTIL_AGE = 42
RECENT_RELAPSE_DAYS = 183


def with_exit_reasons(
    patients: pl.DataFrame, people: People, rng: np.random.Generator
) -> pl.DataFrame:
    reasons = pl.Series(np.where(people.died, "death", _draw(LEAVING, len(people), rng)))
    return patients.with_columns(
        exit_reason=pl.when(pl.col("exit_date").is_not_null()).then(reasons)
    )


def with_stop_reasons(
    treatments: pl.DataFrame,
    patients: pl.DataFrame,
    relapses: pl.DataFrame,
    rng: np.random.Generator,
) -> pl.DataFrame:
    """Add `stop_reason`. A drug that is stopped soon after a relapse has "lack of efficacy"."""
    end, drawn = pl.col("end_date"), pl.col("drawn")
    failed = treatments.join(relapses, on="patient_id").filter(
        (end - pl.col("date")).dt.total_days().is_between(0, RECENT_RELAPSE_DAYS)
    )
    key = ["patient_id", "drug", "start_date"]
    age = end.dt.year() - pl.col("birth_date").dt.year()
    could_be_pregnant = (pl.col("sex") == "female") & (age <= PREGNANT_UNTIL_AGE)
    is_modifying = pl.col("drug").is_in([drug.name for drug in DRUGS])
    recorded = pl.Series(rng.random(treatments.height) < RECORDED_SHARE)
    reason = (
        pl.when("failed")
        .then(pl.lit("lack of efficacy"))
        .when((drawn == "pregnancy") & ~could_be_pregnant)
        .then(pl.lit("patient's choice"))
        .otherwise(drawn)
    )
    return (
        treatments.with_columns(drawn=_draw(STOPPING, treatments.height, rng))
        .join(failed.select(*key, failed=True).unique(), key, "left", maintain_order="left")
        .join(patients, "patient_id", maintain_order="left")
        .select(
            *treatments.columns,
            stop_reason=pl.when(is_modifying & end.is_not_null() & recorded).then(reason),
        )
    )


def _draw(shares: dict[str, float], count: int, rng: np.random.Generator) -> np.ndarray:
    return rng.choice(list(shares), count, p=list(shares.values()))
