"""The paper's model: a demographic baseline risk, then a clinical update of it."""

from itertools import product
from math import comb
from typing import Any, Self

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from models.core.estimators import Standardiser, coefficients
from models.core.model import Explainable, Explanation, Prediction, both_classes
from models.core.sample import Floats, Sample
from warehouse.studies.cis.records import RECORDS

DEMOGRAPHICS = RECORDS.in_groups("demographics")
BASELINE = "Demographic baseline"


class TwoStage(Explainable):
    """Stage 1 is a logistic regression on demographics. Stage 2 is one on stage 1's probability,
    unscaled, and the clinical features. Once fitted it is plain numbers, and can be kept as JSON.
    """

    def fit(self, sample: Sample) -> Self:
        self.features = list(sample.features)
        self.is_demographic = np.isin(self.features, DEMOGRAPHICS)
        self.standardise = Standardiser.fitted_to(sample.x)
        demographics, clinical = self._split(sample)
        self.stage_1 = _fit_logistic(demographics, sample.y)
        self.stage_2 = _fit_logistic(np.c_[self._baseline(demographics), clinical], sample.y)
        return self

    def predict(self, sample: Sample) -> Prediction:
        demographics, clinical = self._split(sample)
        baseline = self._baseline(demographics)
        risk = expit(self._log_odds(baseline, clinical))
        return Prediction(both_classes(risk), (risk > 0.5).astype(np.int64), {BASELINE: baseline})

    def explain(self, sample: Sample) -> Explanation:
        """Exact Shapley values, relative to the average training patient.

        Clinical features enter linearly. Demographics pass through stage 1's sigmoid, so their
        values come from all their coalitions, of which there are at most 32.
        """
        demographics, clinical = self._split(sample)
        intercept, baseline_weight, clinical_weights = *self.stage_2[:2], self.stage_2[2:]
        coalitions, shares = _shapley_shares(demographics.shape[1])
        baselines = self._baseline(demographics[:, None, :] * coalitions)
        shap = np.empty_like(sample.x)
        shap[:, self.is_demographic] = baseline_weight * baselines @ shares
        shap[:, ~self.is_demographic] = clinical * clinical_weights
        base_value = np.full(len(sample), intercept + baseline_weight * expit(self.stage_1[0]))
        output = self._log_odds(self._baseline(demographics), clinical)
        return Explanation(base_value, shap, output, "log-odds")

    def assumed(self) -> Floats:
        return self.standardise.median

    def details(self) -> dict[str, Any]:
        features = np.array(self.features)
        first = features[self.is_demographic].tolist()
        second = [BASELINE, *features[~self.is_demographic].tolist()]
        return {
            "coefficients": coefficients("Stage 1: demographics", first, self.stage_1[1:])
            + coefficients("Stage 2: clinical findings", second, self.stage_2[1:])
        }

    def to_numbers(self) -> dict[str, list[Any]]:
        arrays = vars(self.standardise) | {"stage_1": self.stage_1, "stage_2": self.stage_2}
        return {"features": self.features} | {name: a.tolist() for name, a in arrays.items()}

    @classmethod
    def from_numbers(cls, numbers: dict[str, list[Any]]) -> "TwoStage":
        model = cls()
        model.features = numbers["features"]
        model.is_demographic = np.isin(model.features, DEMOGRAPHICS)
        model.standardise = Standardiser(
            *(np.array(numbers[n]) for n in ("median", "mean", "scale"))
        )
        model.stage_1, model.stage_2 = np.array(numbers["stage_1"]), np.array(numbers["stage_2"])
        return model

    def _split(self, sample: Sample) -> tuple[Floats, Floats]:
        x = self.standardise(sample.x)
        return x[:, self.is_demographic], x[:, ~self.is_demographic]

    def _baseline(self, demographics: Floats) -> Floats:
        return expit(self.stage_1[0] + demographics @ self.stage_1[1:])

    def _log_odds(self, baseline: Floats, clinical: Floats) -> Floats:
        return self.stage_2[0] + baseline * self.stage_2[1] + clinical @ self.stage_2[2:]


def _fit_logistic(x: Floats, y: np.ndarray) -> Floats:
    """The intercept, then the coefficients."""
    if x.shape[1] == 0:
        return np.log([y.mean() / (1 - y.mean())])
    fitted = LogisticRegression(max_iter=1000).fit(x, y)
    return np.r_[fitted.intercept_, fitted.coef_[0]]


def _shapley_shares(players: int) -> tuple[Floats, Floats]:
    """Every coalition as a 0/1 row, and the weight of its worth in each player's Shapley value."""
    coalitions = np.array(list(product((0.0, 1.0), repeat=players)))
    shares = [
        [(2 * inside - 1) / (players * comb(players - 1, int(sum(row) - inside))) for inside in row]
        for row in coalitions.tolist()
    ]
    return coalitions, np.array(shares)
