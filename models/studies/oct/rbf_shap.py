"""Exact SHAP values of a support vector machine with an RBF kernel, without listing coalitions.

The kernel is a product over features. Write u for a support vector's factors at the record, and w
for its factors at a background row. Feature j's Shapley value in that product is

    (u[j] - w[j]) * integral over t in [0, 1] of product over l != j of (t u[l] + (1 - t) w[l])

With d features the integrand is a polynomial of degree d - 1, which Gauss-Legendre quadrature
integrates exactly with ceil(d / 2) nodes.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from models.core.archive import Storable
from models.core.sample import Floats

FACTORS_AT_ONCE = 32_000
"""How many kernel factors are computed together: few enough to stay in the processor's cache."""
LOWEST_EXPONENT = -300.0
"""A floor that keeps factors above zero, so that a factor can be divided out of their product."""
RANKING_NODES = 4
RANKING_QUANTILES = 12


@dataclass(frozen=True)
class RbfMachine(Storable):
    support: Floats
    weights: Floats
    """The dual coefficients."""
    intercept: float
    gamma: float

    def score(self, x: Floats) -> Floats:
        """The decision function."""
        squared = (x**2).sum(axis=1)[:, None] - 2 * x @ self.support.T + (self.support**2).sum(1)
        return np.exp(-self.gamma * squared) @ self.weights + self.intercept

    def shap(self, x: Floats, background: Floats) -> Floats:
        """Exact SHAP values, which add up to a record's score minus the background's mean score."""
        nodes = math.ceil(x.shape[1] / 2)
        return np.mean([self._against(x, w, nodes) for w in self._factors(background)], axis=0)

    def ranking_shap(self, x: Floats, training: Floats) -> Floats:
        """Approximate SHAP values for ranking features.

        The features are treated as independent, so the values do not add up to the score.
        """
        positions = (np.arange(RANKING_QUANTILES) + 0.5) / RANKING_QUANTILES * len(training)
        quantiles = np.sort(training, axis=0)[positions.astype(int)]
        return self._against(x, self._factors(quantiles).mean(axis=0), RANKING_NODES)

    def _factors(self, x: Floats) -> Floats:
        """The kernel's factors, by record, feature and support vector."""
        exponent = -self.gamma * (x[:, :, None] - np.ascontiguousarray(self.support.T)) ** 2
        return np.exp(np.maximum(exponent, LOWEST_EXPONENT))

    def _against(self, x: Floats, w: Floats, nodes: int) -> Floats:
        values = np.empty(x.shape)
        step = max(1, FACTORS_AT_ONCE // w.size)
        for start in range(0, len(x), step):
            change = self._factors(x[start : start + step]) - w
            integral = np.zeros_like(change)
            for t, weight in _quadrature(nodes):
                mixed = w + t * change
                integral += weight * mixed.prod(axis=1, keepdims=True) / mixed
            values[start : start + step] = (change * integral) @ self.weights
        return values


@cache
def _quadrature(nodes: int) -> list[tuple[float, float]]:
    """Gauss-Legendre's nodes and weights, moved to [0, 1]."""
    points, weights = np.polynomial.legendre.leggauss(nodes)
    return list(zip((points + 1) / 2, weights / 2, strict=True))
