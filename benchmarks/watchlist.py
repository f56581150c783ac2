"""How many patients at the top of "Looks progressive" have really converted.

The simulator knows when each patient's progression began, and no table holds that.
"""

import numpy as np
import polars as pl

from benchmarks.harness import fresh_home, ranvier, report
from etl.simulators import simulated_ids
from etl.simulators.course.events import as_dates
from etl.simulators.course.people import draw_people
from etl.simulators.course.workups import count_without_ms
from tests.support.course import train_only
from warehouse.store.generations import read

PATIENTS, SEED, CONFIDENCE = 3000, 7, 0.92
TOPS = (25, 50, 100)


def hidden_truth() -> pl.DataFrame:
    """People are the simulator's first draw, so the same seed gives them again."""
    with_ms = simulated_ids(PATIENTS - count_without_ms(PATIENTS))
    people = draw_people(with_ms, np.random.default_rng(SEED))
    began, born = as_dates(people.progression), as_dates(people.birth)
    return pl.DataFrame({"patient_id": people.ids, "began": began, "born": born})


def main() -> None:
    for model in ("history_booster", "random_forest"):
        print(f"{model}:")
        measure(model)


def measure(model: str) -> None:
    with fresh_home():
        ranvier("simulate", "course", "--cohort", "sim", "--patients", PATIENTS, "--seed", SEED)
        train_only("sim", model)
        with read() as db:
            listed = db.frame(
                """FROM course_watchlist('sim', $confidence)
                   JOIN (SELECT patient_id, birth_date FROM patients) USING (patient_id)""",
                confidence=CONFIDENCE,
            )
    listed = listed.join(hidden_truth(), on="patient_id")
    if (listed["born"].dt.year() != listed["birth_date"].dt.year()).any():
        raise RuntimeError("The hidden truth is not that of the simulated cohort.")
    listed = listed.with_columns(converted=pl.col("began") <= pl.col("date"))

    def converted(rows: pl.DataFrame) -> str:
        return f"{rows['converted'].sum()} of {rows.height}"

    orders = {
        "By the model alone": listed.sort("tier", -pl.col("probability"), -pl.col("visits")),
        "With the record first": listed.sort("urgency"),
    }
    for title, ranked in orders.items():
        report(title, ", ".join(converted(ranked.head(top)) for top in TOPS))
    report("The whole list", converted(listed))
    for tier in (1, 2):
        report(f"Tier {tier}", converted(listed.filter(tier=tier)))
    report("Whose record shows progression", converted(listed.drop_nulls("progressed")))
    report("Whose record does not", converted(listed.filter(pl.col("progressed").is_null())))


if __name__ == "__main__":
    main()
