"""Training with the paper's tuning budget, and what exact SHAP values cost."""

import sys

import numpy as np
import shap

from benchmarks.harness import fresh_home, median_seconds, ranvier, report
from models.core.sample import Floats, Sample, read_records, trainable
from models.core.storage import load_champion
from models.core.study import Settings
from models.core.tree_reading import trees_of
from models.studies.ocb import STUDY
from models.studies.ocb.ensemble import Ensemble, Member, binned
from models.studies.ocb.shapley import Leaves, probability_shap
from warehouse.store.generations import read

COMPARED_SAMPLES = 200


def main(*options: str) -> None:
    with fresh_home():
        ranvier("simulate", "ocb", "--cohort", "lab")
        report("train ocb", ranvier("train", "ocb", "--cohort", "lab", *options), "600 s")
        with read() as db:
            everyone = trainable(read_records(db, STUDY.records, "lab"))
            gap = db.value(
                "SELECT max(abs(base_value + list_sum(shap) - probability)) FROM store.predictions"
            )
        report("Largest gap between summed SHAP values and the probability", f"{gap:.1e}", "1e-5")

        features = load_champion(1).features
        sample = Sample.of(everyone, features, STUDY.records.classes)
        ensemble = Ensemble(Settings()).fit(sample)
        x = binned(sample, ensemble.standardise, ensemble.edges)[:COMPARED_SAMPLES]
        for member in ensemble.members:
            compare_with_tree_explainer(member, x, ensemble.background)


def compare_with_tree_explainer(member: Member, x: Floats, background: Floats) -> None:
    explainer = shap.TreeExplainer(member.booster, background, model_output="probability")
    leaves = Leaves.of(trees_of(member.booster), x.shape[1])
    _, exact = probability_shap(leaves, x, background)
    error = np.abs(explainer.shap_values(x) - exact).max()
    ours = median_seconds(lambda: probability_shap(leaves, x, background), 3)
    theirs = median_seconds(lambda: explainer.shap_values(x), 3)
    report(
        f"{member.library}, SHAP values of {len(x)} samples",
        f"{ours:.2f} s exactly; TreeExplainer {theirs:.2f} s, and off by up to {error:.2f}",
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
