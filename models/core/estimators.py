"""Models made from scikit-learn-style classifiers."""

import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from models.core.folds import splits
from models.core.model import Explainable, Explanation, Model, Prediction
from models.core.sample import Floats, Sample


class Standardiser:
    """Fills gaps with the training median, so that no model learns from missingness, and scales."""

    def __init__(self, median: Floats, mean: Floats, scale: Floats) -> None:
        self.median, self.mean, self.scale = median, mean, scale

    @classmethod
    def fitted_to(cls, x: Floats) -> "Standardiser":
        never_seen = np.isnan(x).all(axis=0)
        median = np.nanmedian(np.where(never_seen, 0.0, x), axis=0)
        filled = np.where(np.isnan(x), median, x)
        varies = np.ptp(filled, axis=0) > 0
        return cls(median, filled.mean(axis=0), np.where(varies, filled.std(axis=0), 1.0))

    def fill(self, x: Floats) -> Floats:
        return np.where(np.isnan(x), self.median, x)

    def __call__(self, x: Floats) -> Floats:
        return (self.fill(x) - self.mean) / self.scale


class Estimator(Model):
    """Any classifier with `predict_proba`, on filled and standardised features."""

    def __init__(self, classifier: Any) -> None:
        self.classifier = classifier

    def fit(self, sample: Sample) -> Self:
        self.features = list(sample.features)
        self.standardise = Standardiser.fitted_to(sample.x)
        with warnings.catch_warnings():
            # Iteration limits are the papers' own, and users can do nothing about reaching one.
            warnings.simplefilter("ignore", ConvergenceWarning)
            self.classifier.fit(self.standardise(sample.x), sample.y)
        return self

    def predict(self, sample: Sample) -> Prediction:
        return Prediction.likeliest(self.classifier.predict_proba(self.standardise(sample.x)))

    def assumed(self) -> Floats:
        return self.standardise.median


class Calibrated(Estimator):
    """For an SVM or a class-weighted model: Platt scaling on inner folds split by patient."""

    def __init__(self, classifier: Any, seed: int) -> None:
        super().__init__(CalibratedClassifierCV(classifier, ensemble=False))
        self.seed = seed

    def fit(self, sample: Sample) -> Self:
        self.classifier.set_params(cv=splits(sample, self.seed, count=3))
        super().fit(sample)
        self.classifier.set_params(cv=None)
        return self


class Linear(Estimator, Explainable):
    """Logistic regression. SHAP values are exact, relative to the average training record."""

    def __init__(self, classifier: Any = None) -> None:
        super().__init__(LogisticRegression(max_iter=1000) if classifier is None else classifier)

    def explain(self, sample: Sample) -> Explanation:
        x = self.standardise(sample.x)
        scores = self.classifier.decision_function(x).reshape(len(x), -1)
        is_binary = scores.shape[1] == 1
        row = np.zeros(len(x), dtype=int) if is_binary else self.predict(sample).subject
        return Explanation(
            base_value=self.classifier.intercept_[row],
            shap=x * self.classifier.coef_[row],
            output=scores[np.arange(len(x)), row],
            scale="log-odds" if is_binary else "decision function",
            base_probability=None if is_binary else softmax(self.classifier.intercept_)[row],
        )

    def details(self) -> dict[str, Any]:
        if len(self.classifier.coef_) > 1:
            return {}
        return {"coefficients": coefficients("Model", self.features, self.classifier.coef_[0])}


class Trees(Estimator, Explainable):
    """A tree, forest or booster, explained by path-dependent TreeSHAP."""

    def explain(self, sample: Sample) -> Explanation:
        import shap  # Takes seconds to import, and most runs never need it.

        x = self.standardise(sample.x)
        prediction = self.predict(sample)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "LightGBM binary classifier")
            explainer = shap.TreeExplainer(self.classifier)
            values = explainer.shap_values(x, check_additivity=False)
        base = np.ravel(explainer.expected_value).astype(np.float64)
        if values.ndim == 3:  # Forests give probabilities for each class.
            chosen = values[np.arange(len(x)), :, prediction.subject]
            return Explanation(
                base[prediction.subject], chosen, prediction.probability, "probability"
            )
        return Explanation(np.repeat(base, len(x)), values, self._log_odds(x), "log-odds")

    def _log_odds(self, x: Floats) -> Floats:
        """Asked for directly: near 0 or 1, a single-precision probability has lost them."""
        library = type(self.classifier).__module__.partition(".")[0]
        if library == "sklearn":
            return self.classifier.decision_function(x)
        raw: dict[str, dict[str, Any]] = {
            "xgboost": {"output_margin": True},
            "lightgbm": {"raw_score": True},
            "catboost": {"prediction_type": "RawFormulaVal"},
        }
        return self.classifier.predict(x, **raw[library]).astype(np.float64)


class ClinicalScore(Explainable):
    """A plain baseline: the sum of its features, given a probability by logistic regression.

    With a threshold it calls the positive class from that score up, as clinicians would.
    """

    def __init__(self, threshold: float | None = None) -> None:
        self.threshold = threshold
        self.calibration = Linear()

    def fit(self, sample: Sample) -> Self:
        self.standardise = Standardiser.fitted_to(sample.x)
        self.calibration.fit(self._score(sample))
        return self

    def predict(self, sample: Sample) -> Prediction:
        score = self._score(sample)
        prediction = self.calibration.predict(score)
        if self.threshold is None:
            return prediction
        return replace(prediction, predicted=(score.x[:, 0] >= self.threshold).astype(np.int64))

    def explain(self, sample: Sample) -> Explanation:
        """The log-odds are a straight line in the score, and so in each of its terms."""
        line = self.calibration
        slope = line.classifier.coef_[0, 0] / line.standardise.scale[0]
        shap = slope * (self.standardise.fill(sample.x) - self.standardise.mean)
        return replace(line.explain(self._score(sample)), shap=shap)

    def assumed(self) -> Floats:
        return self.standardise.median

    def _score(self, sample: Sample) -> Sample:
        total = self.standardise.fill(sample.x).sum(axis=1, keepdims=True)
        return replace(sample, x=total, features=("score",))


def coefficients(stage: str, features: list[str], values: Floats) -> list[dict[str, Any]]:
    return [
        {"stage": stage, "feature": feature, "value": float(value)}
        for feature, value in zip(features, values, strict=True)
    ]
