"""Models made from scikit-learn-style classifiers."""

import warnings
from typing import Any, Self

from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from models.core.folds import splits
from models.core.formulas import LinearFormula, ScoreFormula, TreeFormula, summed_features
from models.core.model import Explainable, Model, Prediction
from models.core.sample import Floats, Sample
from models.core.standardiser import Standardiser
from models.core.tree_reading import trees_of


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


class Calibrated(Estimator):
    """An SVM or a class-weighted model, with Platt scaling on inner folds split by patient."""

    def __init__(self, classifier: Any, seed: int) -> None:
        super().__init__(CalibratedClassifierCV(classifier, ensemble=False))
        self.seed = seed

    def fit(self, sample: Sample) -> Self:
        self.classifier.set_params(cv=splits(sample, self.seed, count=3))
        super().fit(sample)
        self.classifier.set_params(cv=None)
        return self


class Linear(Estimator, Explainable):
    """Logistic regression."""

    def __init__(self, classifier: Any = None) -> None:
        super().__init__(LogisticRegression(max_iter=1000) if classifier is None else classifier)

    def formula(self) -> LinearFormula:
        return LinearFormula(self.standardise, self.classifier.coef_, self.classifier.intercept_)

    def details(self) -> dict[str, Any]:
        if len(self.classifier.coef_) > 1:
            return {}
        return {"coefficients": coefficients("Model", self.features, self.classifier.coef_[0])}


class Trees(Estimator, Explainable):
    """A tree, forest or booster."""

    def formula(self) -> TreeFormula:
        votes = isinstance(self.classifier, RandomForestClassifier | DecisionTreeClassifier)
        trees = trees_of(self.classifier)
        return TreeFormula(trees, "probability" if votes else "log-odds", self.standardise)


class ClinicalScore(Explainable):
    """A plain baseline: the sum of its features, given a probability by logistic regression."""

    def __init__(self, threshold: float | None = None) -> None:
        self.threshold = threshold
        self.calibration = Linear()

    def fit(self, sample: Sample) -> Self:
        self.standardise = Standardiser.fitted_to(sample.x)
        self.calibration.fit(summed_features(sample, self.standardise))
        return self

    def formula(self) -> ScoreFormula:
        return ScoreFormula(self.standardise, self.calibration.formula(), self.threshold)


def coefficients(stage: str, features: list[str], values: Floats) -> list[dict[str, Any]]:
    return [
        {"stage": stage, "feature": feature, "value": float(value)}
        for feature, value in zip(features, values, strict=True)
    ]
