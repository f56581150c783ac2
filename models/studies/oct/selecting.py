"""A classifier that is tuned, pruned and calibrated on its own training patients."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np

from models.core.estimators import Linear
from models.core.folds import evenly_spaced, splits, subsample
from models.core.formulas import LinearFormula
from models.core.model import Explainable, Explanation, Formula, Model, Prediction
from models.core.sample import Floats, Ints, Sample
from models.core.standardiser import Standardiser
from models.core.study import Settings
from models.studies.oct.classifiers import Hyperplane, Recipe
from models.studies.oct.elimination import (
    Fold,
    Split,
    auc,
    eliminate,
    feature_counts,
    held_out_scores,
    in_row_order,
    last_best,
)
from models.studies.oct.rbf_shap import RbfMachine

SELECTION_PATIENTS = 300
BACKGROUND_RECORDS = 16


class Selecting(Model):
    """A classifier whose parameters and number of features are chosen in inner folds, by person.

    Each inner fold runs a separate elimination. Its held-out scores are therefore independent of
    the ranking, and can both choose the count and calibrate the probability.
    """

    def __init__(self, recipes: list[Recipe], settings: Settings) -> None:
        self.recipes, self.seed, self.quick = recipes, settings.seed, settings.quick

    def fit(self, sample: Sample) -> Self:
        self.features = list(sample.features)
        self.standardise = Standardiser.fitted_to(sample.x)
        part = sample.rows(subsample(sample, SELECTION_PATIENTS, self.seed))
        inner, counts = self._splits(part), feature_counts(len(self.features), quick=self.quick)

        tuned = [auc(held_out_scores(recipe, part, inner), part.y) for recipe in self.recipes]
        self.recipe = self.recipes[int(np.argmax(tuned))]
        scores = in_row_order([self._by_round(Fold.of(part, s), counts) for s in inner], inner)
        best = last_best(auc(scores, part.y))
        rounds = eliminate(self.recipe, self.standardise(part.x), part.y, counts)
        self.rounds = [kept for kept, _ in rounds]
        self.kept = self.rounds[best]

        x = self._inputs(sample)
        self.scorer = self.recipe.fit(x, sample.y)
        held_out = scores[best]
        if len(part) < len(sample):  # Scores spread with the number of training records.
            held_out = held_out_scores(self.recipe, replace(sample, x=x), self._splits(sample))
        self.calibration = Linear().fit(sample.as_score(held_out))
        return self

    def score(self, sample: Sample) -> Floats:
        return self.scorer.score(self._inputs(sample))

    def predict(self, sample: Sample) -> Prediction:
        return self.calibration.predict(sample.as_score(self.score(sample)))

    def details(self) -> dict[str, Any]:
        return {"parameters": self.recipe.parameters, "kept": [self.features[i] for i in self.kept]}

    def _splits(self, sample: Sample) -> list[Split]:
        return splits(sample, self.seed, count=3 if self.quick else 5)

    def _by_round(self, fold: Fold, counts: Sequence[int]) -> Floats:
        rounds = eliminate(self.recipe, fold.x, fold.y, counts)
        return np.array([scorer.score(fold.held_out[:, kept]) for kept, scorer in rounds])

    def _inputs(self, sample: Sample) -> Floats:
        return self.standardise(sample.x)[:, self.kept]


@dataclass(frozen=True)
class SupportVectorFormula(Formula):
    """An RBF machine on the features that were kept. An eliminated feature's SHAP value is zero.

    Calibrated log-odds are a straight line in the decision function, so its SHAP values carry
    over exactly, and pages can show them as steps in probability.
    """

    standardise: Standardiser
    kept: Ints
    machine: RbfMachine
    background: Floats
    calibration: LinearFormula

    def predict(self, sample: Sample) -> Prediction:
        return self.calibration.predict(sample.as_score(self.machine.score(self._inputs(sample))))

    def explain(self, sample: Sample) -> Explanation:
        x, (slope, intercept) = self._inputs(sample), self.calibration.slope_and_intercept()
        shap = np.zeros(sample.x.shape)
        shap[:, self.kept] = slope * self.machine.shap(x, self.background)
        base = np.full(len(x), intercept + slope * self.machine.score(self.background).mean())
        return Explanation(base, shap, intercept + slope * self.machine.score(x), "log-odds")

    def assumed(self) -> Floats:
        return self.standardise.median

    def without_patient_rows(self) -> None:
        """Return None, because the support vectors are training records and cannot be removed."""

    def _inputs(self, sample: Sample) -> Floats:
        return self.standardise(sample.x)[:, self.kept]


class ExplainedSelecting(Selecting, Explainable):
    """Feature selection around a classifier that has exact SHAP values."""

    def fit(self, sample: Sample) -> Self:
        x = super().fit(sample)._inputs(sample)
        by_score = np.argsort(self.scorer.score(x), kind="stable")
        self.background = x[by_score[evenly_spaced(len(x), BACKGROUND_RECORDS)]]
        return self

    def formula(self) -> Formula:
        line = self.calibration.formula()
        if isinstance(self.scorer, RbfMachine):
            kept = np.asarray(self.kept)
            return SupportVectorFormula(self.standardise, kept, self.scorer, self.background, line)
        plane, (slope, intercept) = cast(Hyperplane, self.scorer), line.slope_and_intercept()
        coefficients = np.zeros((1, len(self.features)))
        coefficients[0, self.kept] = slope * plane.weights
        intercepts = np.array([intercept + slope * plane.intercept])
        return LinearFormula(self.standardise, coefficients, intercepts)
