"""The paper's model: three tuned boosters that vote with their probabilities."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.special import expit
from sklearn.metrics import precision_recall_curve, roc_curve

from models.core.boosters import BOOSTERS
from models.core.folds import evenly_spaced, subsample
from models.core.model import Explainable, Explanation, Formula, Prediction, both_classes
from models.core.sample import Floats, Ints, Sample
from models.core.standardiser import Standardiser
from models.core.study import Settings
from models.core.tree_arrays import TreeArrays
from models.core.tree_reading import trees_of
from models.studies.ocb.shapley import MOST_FEATURES, Leaves, probability_shap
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


@dataclass(frozen=True)
class EnsembleFormula(Formula):
    """A weighted vote of boosters, each of which sees a value as the number of its bin."""

    standardise: Standardiser
    edges: Floats
    """The bins' edges, with one row for each feature."""
    members: list[TreeArrays]
    weights: Floats
    background: Floats
    """The binned records against which SHAP values are measured."""

    def __post_init__(self) -> None:
        if len(self.edges) > MOST_FEATURES or len(self.background) > BACKGROUND_RECORDS:
            raise ValueError("The ensemble is too large to explain.")

    def predict(self, sample: Sample) -> Prediction:
        x = binned(sample, self.standardise, self.edges)
        votes = [expit(member.output(x)[:, 0]) for member in self.members]
        return _as_prediction(self.weights @ np.array(votes))

    def explain(self, sample: Sample) -> Explanation:
        """Exact SHAP values: the weighted sum of the members' values, as the vote is linear."""
        x = binned(sample, self.standardise, self.edges)
        base_value, shap = np.zeros(len(x)), np.zeros_like(x)
        for leaves, weight in zip(self._leaves, self.weights, strict=True):
            own_base, own_shap = probability_shap(leaves, x, self.background)
            base_value += weight * own_base
            shap += weight * own_shap
        return Explanation(base_value, shap, self.predict(sample).probability, "probability")

    def assumed(self) -> Floats:
        return self.standardise.median

    def without_patient_rows(self) -> "EnsembleFormula":
        """Shuffles each column of the background separately. Predictions do not change.

        The shuffle has no seed, since anyone who knew the seed could undo it.
        """
        return replace(self, background=np.random.default_rng().permuted(self.background, axis=0))

    @cached_property
    def _leaves(self) -> list[Leaves]:
        return [Leaves.of(member, len(self.edges)) for member in self.members]


class Ensemble(Explainable):
    """Three tuned boosters that vote, and that see each value as the number of its quantile bin.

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
        x = binned(sample, self.standardise, self.edges)
        self._fit_members(replace(sample, x=x))
        # A background spread evenly over the predictions gives a base value near their mean.
        order = np.argsort(self._probability(x), kind="stable")
        self.background = x[order[evenly_spaced(len(order), BACKGROUND_RECORDS)]]
        return self

    def predict(self, sample: Sample) -> Prediction:
        return _as_prediction(self._probability(binned(sample, self.standardise, self.edges)))

    def formula(self) -> EnsembleFormula:
        trees = [trees_of(member.booster) for member in self.members]
        weights = np.array([member.weight for member in self.members])
        return EnsembleFormula(self.standardise, self.edges, trees, weights, self.background)

    def details(self) -> dict[str, Any]:
        members = [
            {"library": m.library, "weight": m.weight, "auc": m.auc, **m.parameters}
            for m in self.members
        ]
        return {"trials": self.budget.trials, "members": members, "thresholds": self.thresholds}

    def _fit_members(self, sample: Sample) -> None:
        part = sample.rows(subsample(sample, TUNING_PATIENTS, self.seed))
        folds = scorable_splits(part, self.seed, self.budget)
        tuned = {
            library: tune(library, part, folds, self.budget, self.seed) for library in BOOSTERS
        }
        total_auc = sum(best.auc for best in tuned.values())
        self.members = []
        for library, best in tuned.items():
            booster = fit_booster(library, best.parameters, sample, self.seed)
            weight = best.auc / total_auc
            self.members.append(Member(library, best.parameters, best.auc, weight, booster))
        cuts = [
            best_thresholds(
                part.y[test], self._vote([best.held_out[fold] for best in tuned.values()])
            )
            for fold, (_, test) in enumerate(folds)
        ]
        self.thresholds = {
            **{rule: float(np.median([cut[rule] for cut in cuts])) for rule in cuts[0]},
            "conventional": CONVENTIONAL_THRESHOLD,
        }

    def _probability(self, x: Floats) -> Floats:
        return self._vote([member.booster.predict_proba(x)[:, 1] for member in self.members])

    def _vote(self, probabilities: list[Floats]) -> Floats:
        return np.array([member.weight for member in self.members]) @ np.array(probabilities)


def binned(sample: Sample, standardise: Standardiser, edges: Floats) -> Floats:
    columns = zip(edges, standardise.fill(sample.x).T, strict=True)
    return np.column_stack([np.searchsorted(*column) for column in columns]).astype(np.float64)


def _as_prediction(probability: Floats) -> Prediction:
    is_positive = probability >= CONVENTIONAL_THRESHOLD
    return Prediction(both_classes(probability), is_positive.astype(np.int64))


def best_thresholds(y: Ints, probability: Floats) -> dict[str, float]:
    """The probability thresholds that give the highest F1 and the highest Youden's index."""
    precision, recall, f1_cuts = precision_recall_curve(y, probability)
    f1 = 2 * precision * recall / np.maximum(precision + recall, np.finfo(float).tiny)
    # The curve's first point calls nobody positive, at an infinite threshold.
    false_rate, true_rate, cuts = (values[1:] for values in roc_curve(y, probability))
    return {"f1": f1_cuts[f1[:-1].argmax()], "youden": cuts[(true_rate - false_rate).argmax()]}
