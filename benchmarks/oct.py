"""Training the oct study, the paper's elimination, and exact RBF SHAP against KernelExplainer."""

import time

import numpy as np
import shap
from sklearn.svm import SVC

from benchmarks.harness import fresh_home, median_seconds, ranvier, report
from models.core.folds import evenly_spaced
from models.core.sample import Sample, read_records, trainable
from models.core.standardiser import Standardiser
from models.studies.oct.candidates import FEATURES
from models.studies.oct.elimination import accuracy, eliminate, feature_counts
from models.studies.oct.pooled import PAPER_SVM, eliminate_pooled, splits_by_eye
from models.studies.oct.rbf_shap import RbfMachine
from models.studies.oct.selecting import BACKGROUND_RECORDS
from warehouse.store.generations import read
from warehouse.studies.oct.records import RECORDS

PAPER_FEATURES = 20
EXPLAINED_EYES = 10


def simulated_sample() -> Sample:
    ranvier("simulate", "oct", "--cohort", "sim")
    with read() as db:
        return Sample.of(trainable(read_records(db, RECORDS, "sim")), FEATURES, RECORDS.classes)


def compare_explainers(sample: Sample) -> None:
    """The paper's model, with the same eyes and the same background for both."""
    x = Standardiser.fitted_to(sample.x)(sample.x)
    *_, (kept, machine) = eliminate(PAPER_SVM, x, sample.y, [len(FEATURES), PAPER_FEATURES])
    assert isinstance(machine, RbfMachine)
    x = x[:, kept]
    eyes, background = x[:EXPLAINED_EYES], x[evenly_spaced(len(x), BACKGROUND_RECORDS)]
    svm = SVC(**PAPER_SVM.parameters).fit(x, sample.y)
    explainer = shap.KernelExplainer(svm.decision_function, background)

    def sampled() -> np.ndarray:
        # By default it would set all but ten values to zero.
        return explainer.shap_values(eyes, l1_reg=False, silent=True)

    ours = median_seconds(lambda: machine.shap(eyes, background)) / EXPLAINED_EYES
    theirs = median_seconds(sampled, repeats=3) / EXPLAINED_EYES
    gap = np.abs(sampled() - machine.shap(eyes, background)).max()
    report("Exact RBF SHAP, per eye", f"{1000 * ours:.1f} ms")
    report("KernelExplainer, per eye", f"{1000 * theirs:.0f} ms, off by up to {gap:.1g}")
    report("Exact RBF SHAP is faster by", f"{theirs / ours:.0f} times", "50 times")


def time_elimination(sample: Sample, counts: list[int]) -> None:
    splits, started = splits_by_eye(sample, seed=0), time.perf_counter()
    rounds = eliminate_pooled(PAPER_SVM, sample, splits, counts)
    report(
        f"The paper's elimination for the RBF SVM, {len(splits) * len(counts):,} fits",
        f"{time.perf_counter() - started:.1f} s; best accuracy "
        f"{accuracy(rounds.scores[rounds.best], sample.y):.3f} with {counts[rounds.best]} features",
        "300 s",
    )


def main() -> None:
    with fresh_home():
        sample = simulated_sample()
        compare_explainers(sample)
        report("train oct", ranvier("train", "oct", "--cohort", "sim"), "600 s")
        time_elimination(sample, feature_counts(len(FEATURES), quick=False))


if __name__ == "__main__":
    main()
