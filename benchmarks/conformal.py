"""Each class's conformal error on unseen patients, over many training cohorts.

The promised error is an average over training cohorts, so one cohort cannot show that it holds.
"""

from itertools import product

import numpy as np
import polars as pl

from benchmarks.harness import fresh_home, ranvier, report
from models.core.conformal import Calibration
from models.core.folds import EVERYONE, assign_folds
from models.core.sample import Floats, Sample, read_records, trainable
from models.core.study import Settings
from models.evaluation.crossvalidation import cross_validate
from models.studies.course.candidates import BOOSTER, BOOSTER_FEATURES
from warehouse.progress import silently
from warehouse.store.generations import read
from warehouse.studies.course.records import RECORDS

COHORTS, PATIENTS, SEED = 12, 1200, 7
ALLOWED = (0.05, 0.08, 0.2)


def own_class_p_values(training: pl.DataFrame, unseen: pl.DataFrame, seed: int) -> list[Floats]:
    """For each class, its unseen records' p-values, calibrated as a champion's are."""
    sample, new = (
        Sample.of(rows, BOOSTER_FEATURES, RECORDS.classes) for rows in (training, unseen)
    )
    folds, settings = assign_folds(sample, seed), Settings(quick=True, seed=seed)
    fits = cross_validate(
        [BOOSTER], training, sample, [folds], settings, silently, keep=[BOOSTER.name]
    )
    calibration = Calibration.of(fits.held_out[0].repeats[0].probabilities, sample.y, folds)
    p_values = calibration.p_values(fits.models[BOOSTER.name][EVERYONE].predict(new).probabilities)
    return [p_values[new.y == class_, class_] for class_ in range(len(RECORDS.classes))]


def main() -> None:
    with fresh_home():
        size = COHORTS * PATIENTS
        ranvier("simulate", "course", "--cohort", "sim", "--patients", size, "--seed", SEED)
        with read() as db:
            records = trainable(read_records(db, RECORDS, "sim"))
    part = pl.col("patient_id").str.extract(r"(\d+)").cast(pl.Int64) % COHORTS
    cohorts = [
        own_class_p_values(records.filter(part == n), records.filter(part != n), n)
        for n in range(COHORTS)
    ]
    for allowed, (class_, name) in product(ALLOWED, enumerate(RECORDS.classes)):
        errors = np.array([np.mean(p_values[class_] <= allowed) for p_values in cohorts])
        report(f"{name} at {allowed:.0%}", f"{errors.mean():.1%} (SD {errors.std(ddof=1):.1%})")


if __name__ == "__main__":
    main()
