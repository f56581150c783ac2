"""Training with the paper's tuning budget, and what exact SHAP values cost."""

import sys

import numpy as np
import shap

from benchmarks.harness import fresh_home, median_seconds, ranvier, report
from models.core.sample import Floats, Sample, read_records
from models.core.storage import load_champion
from models.studies.ocb import STUDY
from models.studies.ocb.ensemble import Member
from models.studies.ocb.shapley import probability_shap
from warehouse.store.generations import read

COMPARED_SAMPLES = 200


def main(*options: str) -> None:
    with fresh_home():
        ranvier("simulate", "ocb", "--cohort", "lab")
        report("train ocb", ranvier("train", "ocb", "--cohort", "lab", *options), "600 s")
        with read() as db:
            records = read_records(db, STUDY.records, "lab").head(COMPARED_SAMPLES)
            gap = db.value(
                "SELECT max(abs(base_value + list_sum(shap) - probability)) FROM store.predictions"
            )
        report("Largest gap between summed SHAP values and the probability", f"{gap:.1e}", "1e-5")

        champion = load_champion(STUDY, 1)
        ensemble = champion.models[0]
        x = ensemble.binned(Sample.of(records, champion.features, champion.classes))
        for member in ensemble.members:
            compare_with_tree_explainer(member, x, ensemble.background)


def compare_with_tree_explainer(member: Member, x: Floats, background: Floats) -> None:
    explainer = shap.TreeExplainer(member.booster, background, model_output="probability")
    _, exact = probability_shap(member.leaves, x, background)
    error = np.abs(explainer.shap_values(x) - exact).max()
    ours = median_seconds(lambda: probability_shap(member.leaves, x, background), 3)
    theirs = median_seconds(lambda: explainer.shap_values(x), 3)
    report(
        f"{member.library}, SHAP values of {len(x)} samples",
        f"{ours:.2f} s exactly; TreeExplainer {theirs:.2f} s, and off by up to {error:.2f}",
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
