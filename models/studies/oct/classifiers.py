"""The paper's five classifiers, reduced to what elimination needs: a score, and SHAP values.

A score above zero predicts MS. Features arrive filled and standardised.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist
from sklearn import config_context
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from models.core.sample import Floats, Ints
from models.studies.oct.rbf_shap import RbfMachine

Parameters = dict[str, float]


@dataclass(frozen=True)
class Hyperplane:
    weights: Floats
    intercept: float

    def score(self, x: Floats) -> Floats:
        return x @ self.weights + self.intercept

    def ranking_shap(self, x: Floats, training: Floats) -> Floats:
        return (x - training.mean(axis=0)) * self.weights


@dataclass(frozen=True)
class Neighbours:
    x: Floats
    y: Ints
    k: int

    def score(self, x: Floats) -> Floats:
        return self._vote(cdist(x, self.x, "sqeuclidean"))

    def ranking_shap(self, x: Floats, training: Floats) -> Floats:
        """Estimate SHAP values from one random training row and feature order for each record."""
        rng, values = np.random.default_rng(0), np.empty(x.shape)
        for position, record in enumerate(x):
            order = rng.permutation(len(record))
            before = (training[rng.integers(len(training))] - self.x).T[order] ** 2
            after = (record - self.x).T[order] ** 2
            distances = np.vstack([before.sum(axis=0), after - before]).cumsum(axis=0)
            values[position, order] = np.diff(self._vote(distances))
        return values

    def _vote(self, distances: Floats) -> Floats:
        nearest = np.argpartition(distances, self.k - 1, axis=1)[:, : self.k]
        return self.y[nearest].mean(axis=1) - 0.5


Scorer = RbfMachine | Hyperplane | Neighbours


def _rbf_svm(x: Floats, y: Ints, parameters: Parameters) -> RbfMachine:
    # Distances grow with the number of features, so a tuned width is kept per feature.
    gamma = parameters.get("gamma") or parameters["gamma_times_features"] / x.shape[1]
    svm = SVC(C=parameters["C"], gamma=gamma).fit(x, y)
    return RbfMachine(svm.support_vectors_, svm.dual_coef_[0], float(svm.intercept_[0]), gamma)


def _linear_svm(x: Floats, y: Ints, parameters: Parameters) -> Hyperplane:
    return _hyperplane(SVC(kernel="linear", C=parameters["C"]).fit(x, y))


def _logistic_regression(x: Floats, y: Ints, parameters: Parameters) -> Hyperplane:
    return _hyperplane(LogisticRegression(C=parameters["C"], solver="liblinear").fit(x, y))


def _lda(x: Floats, y: Ints, parameters: Parameters) -> Hyperplane:
    # IRL means are sums of other features, so without shrinkage the covariance is singular.
    lda = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=parameters["shrinkage"])
    return _hyperplane(lda.fit(x, y))


def _knn(x: Floats, y: Ints, parameters: Parameters) -> Neighbours:
    return Neighbours(x, y, min(int(parameters["k"]), len(x) // 2))


def _hyperplane(fitted: SVC | LogisticRegression | LinearDiscriminantAnalysis) -> Hyperplane:
    return Hyperplane(np.array(fitted.coef_[0]), float(fitted.intercept_[0]))


@dataclass(frozen=True)
class Classifier:
    title: str
    fit: Callable[[Floats, Ints, Parameters], Scorer]
    grid: list[Parameters]
    """The parameters to try, from the smoothest to the most flexible. The paper gives no grids."""


CLASSIFIERS = {
    "svm_rbf": Classifier(
        "RBF SVM",
        _rbf_svm,
        # The paper's choice, gamma = 0.1 with 20 features, is among these.
        [{"C": c, "gamma_times_features": g} for c in (1, 5, 25) for g in (0.1, 0.5, 2)],
    ),
    "svm_linear": Classifier("Linear SVM", _linear_svm, [{"C": c} for c in (0.01, 0.05, 0.25)]),
    "logistic_regression": Classifier(
        "Logistic regression", _logistic_regression, [{"C": c} for c in (0.01, 0.1, 1)]
    ),
    "lda": Classifier("LDA", _lda, [{"shrinkage": s} for s in (0.9, 0.5, 0.1, 0.01)]),
    "knn": Classifier("Nearest neighbours", _knn, [{"k": k} for k in (25, 15, 9, 5)]),
}


@dataclass(frozen=True)
class Recipe:
    """A classifier with its parameters chosen."""

    classifier: str
    parameters: Parameters

    def fit(self, x: Floats, y: Ints) -> Scorer:
        # Over thousands of small fits, scikit-learn's checks cost as much as the fitting.
        with config_context(assume_finite=True, skip_parameter_validation=True):
            return CLASSIFIERS[self.classifier].fit(x, y, self.parameters)


def recipes(classifier: str) -> list[Recipe]:
    return [Recipe(classifier, parameters) for parameters in CLASSIFIERS[classifier].grid]
