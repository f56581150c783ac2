"""Our forest SHAP beside shap's and woodelf's, on one forest of the course study and one core."""

import copy
import pickle
import time
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

import numpy as np
import shap

from benchmarks.harness import fresh_home, median_seconds, ranvier, report, run_apart
from models.core.champion import CHUNK_RECORDS
from models.core.formulas import TreeFormula
from models.core.sample import Floats, Sample, read_records, trainable
from models.core.tree_reading import trees_of
from models.studies.course.candidates import PAPER_FEATURES
from models.studies.course.forest import paper_forest
from warehouse.store.generations import read
from warehouse.studies.course.records import RECORDS

SHAP_ROWS = 32
"""shap takes the rows one at a time, so a few give its rate."""
WOODELF = "woodelf_explainer==0.4.8"
WOODELF_ROWS = 50_000
"""woodelf prepares each leaf once for all rows, so it is at its best with many."""


def main(patients: int = 22_748) -> None:
    with fresh_home():
        ranvier("simulate", "course", "--cohort", "registry", "--patients", patients)
        with read() as db:
            records = trainable(read_records(db, RECORDS, "registry"))
    sample = Sample.of(records, PAPER_FEATURES, RECORDS.classes)
    forest = paper_forest(seed=0).set_params(n_jobs=-1).fit(sample.x, sample.y)
    forest.set_params(n_jobs=1)
    nodes = sum(each.tree_.node_count for each in forest.estimators_)
    report("Forest", f"{forest.n_estimators} trees, {nodes:,} nodes, {len(sample):,} visits")

    x = np.random.default_rng(0).permutation(sample.x)
    beside_shap(forest, x[:CHUNK_RECORDS])
    beside_woodelf(forest, x[:WOODELF_ROWS])


def explainer_of(forest: Any) -> Callable[[Floats], Floats]:
    formula, nobody = TreeFormula(trees_of(forest), "probability"), np.empty(0, np.int64)
    return lambda x: formula.explain(Sample(x, PAPER_FEATURES, nobody, nobody)).shap


def beside_shap(forest: Any, x: Floats) -> None:
    explain = explainer_of(forest)
    ours = explain(x[:SHAP_ROWS])
    our_rate = len(x) / median_seconds(lambda: explain(x), repeats=1)
    explainer, started = shap.TreeExplainer(forest), time.perf_counter()
    theirs = explainer.shap_values(x[:SHAP_ROWS], check_additivity=False)[:, :, 1]
    their_rate = SHAP_ROWS / (time.perf_counter() - started)

    report("shap.TreeExplainer", f"{their_rate:,.1f} visits a second")
    report("models.explain.tree_shap", f"{our_rate:,.0f} visits a second")
    report("Speed-up", f"{our_rate / their_rate:.0f} times", "50 times")
    report(
        f"Largest difference in {SHAP_ROWS} visits", f"{np.abs(ours - theirs).max():.1e}", "1e-5"
    )


def beside_woodelf(forest: Any, x: Floats) -> None:
    """On one of the trees, since each takes as long again."""
    tree = copy.copy(forest).set_params(n_estimators=1)
    tree.estimators_ = forest.estimators_[:1]
    x = x.astype(np.float32).astype(np.float64)  # As scikit-learn rounds, and woodelf does not.
    explain = explainer_of(tree)
    our_seconds = median_seconds(lambda: explain(x), repeats=1)
    with fresh_home() as folder:
        (folder / "forest.pickle").write_bytes(pickle.dumps((tree, x)))
        same_trees = f"scikit-learn=={version('scikit-learn')}"
        seconds = float(run_apart("woodelf_reference.py", folder, WOODELF, same_trees))
        theirs = -np.load(folder / "shap.npy")  # It explains the first class.

    report(f"{WOODELF}, one tree, {len(x):,} visits", f"{seconds:.1f} s")
    report("models.explain.tree_shap", f"{our_seconds:.2f} s")
    report("Speed-up", f"{seconds / our_seconds:.0f} times")
    difference = np.abs(explain(x) - theirs).max()
    report("Largest difference", f"{difference:.1e}", "1e-5")


if __name__ == "__main__":
    main()
