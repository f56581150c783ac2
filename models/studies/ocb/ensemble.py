"""The paper's model: three tuned boosters that vote with their probabilities."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.metrics import precision_recall_curve, roc_curve

from models.core.boosters import BOOSTERS
from models.core.estimators import Standardiser
from models.core.folds import subsample
from models.core.model import Explainable, Explanation, Prediction, both_classes
from models.core.sample import Floats, Ints, Sample
from models.core.study import Settings
from models.studies.ocb.shapley import Leaves, probability_shap
from models.studies.ocb.tuning import budget_for, fit_booster, scorable_splits, tune

BINS = 128
BACKGROUND_RECORDS = 64
TUNING_PATIENTS = 2000
CONVENTIONAL_THRESHOLD = 0.5


@dataclass(frozen=True)
class Member:
    library: str
    parameters: dict[str, Any]
    auc: float
    weight: float
    booster: Any
    leaves: Leaves


class Ensemble(Explainable):
    """Its members see each value as the number of its quantile bin.

    Boosters bin their inputs anyway, but each rounds values and thresholds in its own way. Small
    whole numbers are the same in every precision, so a value that ties with a threshold takes the
    same branch in the explanation as in the prediction. The stored background is bin numbers too.
    """

    def __init__(self, settings: Settings) -> None:
        self.seed, self.budget = settings.seed, budget_for(settings)

    def fit(self, sample: Sample) -> Self:
        self.standardise = Standardiser.fitted_to(sample.x)
        quantiles = np.arange(1, BINS) / BINS
        self.edges = np.quantile(self.standardise.fill(sample.x), quantiles, axis=0).T
        binned = replace(sample, x=self.binned(sample))
        self._fit_members(binned)
        # Evenly along the predictions, so that the base value is close to their mean.
        order = np.argsort(self._probability(binned.x), kind="stable")
        count = min(BACKGROUND_RECORDS, len(order))
        self.background = binned.x[order[(2 * np.arange(count) + 1) * len(order) // (2 * count)]]
        return self

    def predict(self, sample: Sample) -> Prediction:
        probability = self._probability(self.binned(sample))
        called = probability >= CONVENTIONAL_THRESHOLD
        return Prediction(both_classes(probability), called.astype(np.int64))

    def explain(self, sample: Sample) -> Explanation:
        """The vote is linear in the members' probabilities, and so are Shapley values."""
        x = self.binned(sample)
        base_value, shap = np.zeros(len(x)), np.zeros_like(x)
        for member in self.members:
            own_base, own_shap = probability_shap(member.leaves, x, self.background)
            base_value += member.weight * own_base
            shap += member.weight * own_shap
        return Explanation(base_value, shap, self._probability(x), "probability")

    def assumed(self) -> Floats:
        return self.standardise.median

    def details(self) -> dict[str, Any]:
        members = [
            {"library": m.library, "weight": m.weight, "auc": m.auc, **m.parameters}
            for m in self.members
        ]
        return {"trials": self.budget.trials, "members": members, "thresholds": self.thresholds}

    def _fit_members(self, binned: Sample) -> None:
        part = binned.rows(subsample(binned, TUNING_PATIENTS, self.seed))
        folds = scorable_splits(part, self.seed, self.budget)
        tuned = {
            library: tune(library, part, folds, self.budget, self.seed) for library in BOOSTERS
        }
        total_auc = sum(best.auc for best in tuned.values())
        self.members = []
        for library, best in tuned.items():
            booster = fit_booster(library, best.parameters, binned, self.seed)
            leaves = Leaves.of(booster, len(binned.features))
            weight = best.auc / total_auc
            self.members.append(Member(library, best.parameters, best.auc, weight, booster, leaves))
        cuts = [
            best_cuts(part.y[test], self._vote([best.held_out[fold] for best in tuned.values()]))
            for fold, (_, test) in enumerate(folds)
        ]
        self.thresholds = {
            **{rule: float(np.median([cut[rule] for cut in cuts])) for rule in cuts[0]},
            "conventional": CONVENTIONAL_THRESHOLD,
        }

    def binned(self, sample: Sample) -> Floats:
        columns = map(np.searchsorted, self.edges, self.standardise.fill(sample.x).T)
        return np.column_stack(list(columns)).astype(np.float64)

    def _probability(self, binned: Floats) -> Floats:
        return self._vote([member.booster.predict_proba(binned)[:, 1] for member in self.members])

    def _vote(self, probabilities: list[Floats]) -> Floats:
        return np.array([member.weight for member in self.members]) @ np.array(probabilities)


def best_cuts(y: Ints, probability: Floats) -> dict[str, float]:
    """The probabilities from which calling positive gives the best F1 and Youden's index."""
    precision, recall, f1_cuts = precision_recall_curve(y, probability)
    f1 = 2 * precision * recall / np.maximum(precision + recall, np.finfo(float).tiny)
    # The curve's first point calls nobody positive, at an infinite threshold.
    false_rate, true_rate, cuts = (values[1:] for values in roc_curve(y, probability))
    return {"f1": f1_cuts[f1[:-1].argmax()], "youden": cuts[(true_rate - false_rate).argmax()]}
