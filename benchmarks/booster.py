"""The course study's booster beside the paper's forest, on the same held-out simulated patients.

A training run compares the two on a subsample only, because the forest is slow on a large registry.
"""

import numpy as np
from sklearn.metrics import brier_score_loss, roc_auc_score

from benchmarks.harness import fresh_home, ranvier, report
from models.core.conformal import Calibration
from models.core.sample import Floats, Ints, Sample, read_records, trainable
from models.core.study import Settings
from models.studies.course.candidates import CANDIDATES
from warehouse.store.generations import read
from warehouse.studies.course.records import RECORDS

PATIENTS, SEED, ALLOWED_ERROR = 22_748, 11, 0.08
MODELS = ("edss_alone", "random_forest", "without_history", "history_booster")


def calibration_error(y: Ints, probability: Floats) -> float:
    """The mean gap between stated and observed rates, over ten equally wide bands."""
    band = (10 * probability).astype(int).clip(max=9)
    return float(np.abs(np.bincount(band, probability - y)).sum() / len(y))


def main() -> None:
    with fresh_home():
        ranvier("simulate", "course", "--cohort", "sim", "--patients", PATIENTS, "--seed", SEED)
        with read() as db:
            records = trainable(read_records(db, RECORDS, "sim"))
    by_name, auc = {candidate.name: candidate for candidate in CANDIDATES}, {}
    for name in MODELS:
        features = by_name[name].usable_features(RECORDS.feature_names)
        sample = Sample.of(records, features, RECORDS.classes)
        part = sample.patients % 4
        fitting, calibrating, testing = map(sample.rows, (part < 2, part == 2, part == 3))
        model = by_name[name].build(Settings()).fit(fitting)
        calibration = Calibration.of(
            model.predict(calibrating).probabilities, calibrating.y, np.zeros_like(calibrating.y)
        )
        y, prediction = testing.y, model.predict(testing)
        included = calibration.p_values(prediction.probabilities) > ALLOWED_ERROR
        missed = [1 - included[y == class_, class_].mean() for class_ in (0, 1)]
        correct = included[np.arange(len(y)), y] & (included.sum(axis=1) == 1)
        auc[name] = roc_auc_score(y, prediction.probability)
        report(
            by_name[name].title,
            f"AUC {auc[name]:.4f}, Brier {brier_score_loss(y, prediction.probability):.3f}, "
            f"calibration error {calibration_error(y, prediction.probability):.1%}, "
            f"missed {missed[0]:.1%} of RRMS and {missed[1]:.1%} of SPMS visits, "
            f"{correct.mean():.1%} correct single calls",
        )
    ratio = (1 - auc["history_booster"]) / (1 - auc["random_forest"])
    report("The booster's 1 - AUC over the forest's", f"{ratio:.2f}", "0.5")


if __name__ == "__main__":
    main()
