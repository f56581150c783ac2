"""The formulas that several studies' models share."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import expit, logit, softmax

from models.core.model import Explanation, Formula, Prediction, both_classes
from models.core.sample import Floats, Sample
from models.core.standardiser import Standardiser
from models.core.tree_arrays import TreeArrays

VOTE_MARGIN = 0.01
"""Keeps a unanimous vote from having infinite log-odds."""
ROUNDING_MARGIN = 1e-12


@dataclass(frozen=True)
class LinearFormula(Formula):
    """Logistic regression. SHAP values are exact, relative to the average training record."""

    standardise: Standardiser
    coefficients: Floats
    """One row for two classes, and otherwise one row for each class."""
    intercepts: Floats

    def predict(self, sample: Sample) -> Prediction:
        scores = self._scores(sample)
        is_binary = len(self.intercepts) == 1
        return Prediction.likeliest(
            both_classes(expit(scores[:, 0])) if is_binary else softmax(scores, axis=1)
        )

    def explain(self, sample: Sample) -> Explanation:
        is_binary = len(self.intercepts) == 1
        row = np.zeros(len(sample), dtype=int) if is_binary else self.predict(sample).subject
        return Explanation(
            base_value=self.intercepts[row],
            shap=self.standardise(sample.x) * self.coefficients[row],
            output=self._scores(sample)[np.arange(len(sample)), row],
            scale="log-odds" if is_binary else "decision function",
            base_probability=None if is_binary else softmax(self.intercepts)[row],
        )

    def assumed(self) -> Floats:
        return self.standardise.median

    def slope_and_intercept(self) -> tuple[float, float]:
        """The slope and intercept of a regression on one score, in that score's units."""
        slope = self.coefficients.item() / self.standardise.scale.item()
        return slope, self.intercepts.item() - slope * self.standardise.mean.item()

    def _scores(self, sample: Sample) -> Floats:
        return self.standardise(sample.x) @ self.coefficients.T + self.intercepts


@dataclass(frozen=True)
class ScoreFormula(Formula):
    """The sum of the features, turned into a probability by a logistic regression."""

    standardise: Standardiser
    regression: LinearFormula
    threshold: float | None
    """If given, the positive class is predicted from this score up, as clinicians would."""

    def predict(self, sample: Sample) -> Prediction:
        score = summed_features(sample, self.standardise)
        prediction = self.regression.predict(score)
        if self.threshold is None:
            return prediction
        return replace(prediction, predicted=(score.x[:, 0] >= self.threshold).astype(np.int64))

    def explain(self, sample: Sample) -> Explanation:
        """Exact SHAP values, since the log-odds are linear in each term of the score."""
        slope, _ = self.regression.slope_and_intercept()
        shap = slope * (self.standardise.fill(sample.x) - self.standardise.mean)
        score = summed_features(sample, self.standardise)
        return replace(self.regression.explain(score), shap=shap)

    def assumed(self) -> Floats:
        return self.standardise.median


def summed_features(sample: Sample, standardise: Standardiser) -> Sample:
    return sample.as_score(standardise.fill(sample.x).sum(axis=1))


@dataclass(frozen=True)
class TreeFormula(Formula):
    """A tree, forest or booster, explained by path-dependent TreeSHAP."""

    trees: TreeArrays
    scale: Literal["probability", "log-odds"]
    """The scale of the sum of the leaves' values."""
    standardise: Standardiser | None = None
    """The imputation and scaling of the inputs, or None if the splits handle missing values."""

    def predict(self, sample: Sample) -> Prediction:
        output = self.trees.output(self.inputs(sample))
        if output.shape[1] > 1:
            return Prediction.likeliest(output)
        positive = expit(output[:, 0]) if self.scale == "log-odds" else output[:, 0].clip(0, 1)
        return Prediction.likeliest(both_classes(positive))

    def explain(self, sample: Sample) -> Explanation:
        from models.explain.tree_shap import tree_shap  # numba is slow to import.

        x = self.inputs(sample)
        output, shap = self.trees.output(x), np.empty(x.shape)
        columns = self.predict(sample).subject if output.shape[1] > 1 else np.zeros(len(x), int)
        for column in np.unique(columns):
            rows = columns == column
            shap[rows] = tree_shap(self.trees, column, x[rows], output[rows, column])
        own_output = output[np.arange(len(x)), columns]
        return Explanation(self.trees.mean_output[columns], shap, own_output, self.scale)

    def assumed(self) -> Floats | None:
        return None if self.standardise is None else self.standardise.median

    def inputs(self, sample: Sample) -> Floats:
        return sample.x if self.standardise is None else self.standardise(sample.x)


@dataclass(frozen=True)
class Recalibrated(Formula):
    """A formula of two classes, with a new intercept and slope for its log-odds."""

    inner: Formula
    intercept: float
    slope: float
    margin: float
    """How far the inner probability is drawn in from 0 and 1 before its log-odds are taken."""

    def predict(self, sample: Sample) -> Prediction:
        inner = self.inner.predict(sample)
        output = Prediction.likeliest(both_classes(self._mapped(inner.probability)))
        return replace(output, steps=inner.steps)

    def explain(self, sample: Sample) -> Explanation:
        inner = self.inner.explain(sample)
        if inner.scale == "log-odds":
            base, output = (
                self.intercept + self.slope * z for z in (inner.base_value, inner.output)
            )
            return Explanation(base, self.slope * inner.shap, output, "log-odds")
        typical = inner.base_value if inner.base_probability is None else inner.base_probability
        return replace(inner, scale="vote", base_probability=self._mapped(typical))

    def assumed(self) -> Floats | None:
        return self.inner.assumed()

    def _mapped(self, probability: Floats) -> Floats:
        return expit(self.intercept + self.slope * log_odds(probability, self.margin))


def log_odds(probability: Floats, margin: float) -> Floats:
    return logit(margin + (1 - 2 * margin) * probability)
