"""A classifier that is tuned, pruned and calibrated on its own training patients."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self, cast

import numpy as np

from models.core.estimators import Linear, Standardiser
from models.core.folds import splits, subsample
from models.core.model import Explainable, Explanation, Model, Prediction
from models.core.sample import Floats, Sample
from models.core.study import Settings
from models.studies.oct.classifiers import Hyperplane, Recipe
from models.studies.oct.elimination import (
    Fold,
    Split,
    auc,
    eliminate,
    evenly_spaced,
    feature_counts,
    held_out_scores,
    in_row_order,
    last_best,
)
from models.studies.oct.rbf_shap import RbfMachine

SELECTION_PATIENTS = 300
BACKGROUND_RECORDS = 16


class Selecting(Model):
    """Inner folds, split by person, choose the recipe and then how many features to keep.

    Each inner fold runs an elimination of its own. Its held-out scores therefore owe nothing to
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
        self.calibration = Linear().fit(as_feature(held_out, sample))
        return self

    def score(self, sample: Sample) -> Floats:
        return self.scorer.score(self._inputs(sample))

    def predict(self, sample: Sample) -> Prediction:
        return self.calibration.predict(self._scored(sample))

    def assumed(self) -> Floats:
        return self.standardise.median

    def details(self) -> dict[str, Any]:
        return {"parameters": self.recipe.parameters, "kept": [self.features[i] for i in self.kept]}

    def _splits(self, sample: Sample) -> list[Split]:
        return splits(sample, self.seed, count=3 if self.quick else 5)

    def _by_round(self, fold: Fold, counts: Sequence[int]) -> Floats:
        rounds = eliminate(self.recipe, fold.x, fold.y, counts)
        return np.array([scorer.score(fold.held_out[:, kept]) for kept, scorer in rounds])

    def _inputs(self, sample: Sample) -> Floats:
        return self.standardise(sample.x)[:, self.kept]

    def _scored(self, sample: Sample) -> Sample:
        return as_feature(self.score(sample), sample)


class ExplainedSelecting(Selecting, Explainable):
    """For a classifier with exact SHAP values. An eliminated feature's is zero.

    Calibrated log-odds are a straight line in the decision function, so its SHAP values carry
    over exactly, and pages can show them as steps in probability.
    """

    def fit(self, sample: Sample) -> Self:
        super().fit(sample)
        x = self._inputs(sample)
        if isinstance(self.scorer, Hyperplane):
            self.background = x.mean(axis=0, keepdims=True)
        else:
            by_score = np.argsort(self.scorer.score(x), kind="stable")
            self.background = x[by_score[evenly_spaced(len(x), BACKGROUND_RECORDS)]]
        return self

    def explain(self, sample: Sample) -> Explanation:
        scorer, line = cast(RbfMachine | Hyperplane, self.scorer), self.calibration
        slope = line.classifier.coef_[0, 0] / line.standardise.scale[0]
        shap = np.zeros(sample.x.shape)
        shap[:, self.kept] = slope * scorer.shap(self._inputs(sample), self.background)
        typical = np.full(len(sample), scorer.score(self.background).mean())
        return Explanation(
            base_value=line.explain(as_feature(typical, sample)).output,
            shap=shap,
            output=line.explain(self._scored(sample)).output,
            scale="log-odds",
        )


def as_feature(scores: Floats, sample: Sample) -> Sample:
    return replace(sample, x=scores[:, None], features=("score",))
