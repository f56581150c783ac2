"""The paper's model: a demographic baseline risk, then a clinical update of it."""

from dataclasses import dataclass
from itertools import product
from math import comb
from typing import Any, Self

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from models.core.estimators import coefficients
from models.core.model import Explainable, Explanation, Formula, Prediction, both_classes
from models.core.sample import Floats, Sample
from models.core.standardiser import Standardiser
from warehouse.studies.cis.records import RECORDS

DEMOGRAPHICS = RECORDS.in_groups("demographics")
BASELINE = "Demographic baseline"


@dataclass(frozen=True)
class TwoStageFormula(Formula):
    """Stage 1 is a logistic regression on demographics. Stage 2 is one on stage 1's probability,
    unscaled, and the clinical features. Each stage is its intercept, then its coefficients.
    """

    standardise: Standardiser
    stage_1: Floats
    stage_2: Floats

    def predict(self, sample: Sample) -> Prediction:
        demographics, clinical = _split(sample, self.standardise)
        baseline = _probability(self.stage_1, demographics)
        risk = expit(self._log_odds(baseline, clinical))
        return Prediction(both_classes(risk), (risk > 0.5).astype(np.int64), {BASELINE: baseline})

    def explain(self, sample: Sample) -> Explanation:
        """Exact Shapley values, relative to the average training patient.

        Clinical features enter linearly. Demographics pass through stage 1's sigmoid, so their
        values come from all their coalitions, of which there are at most 32.
        """
        demographics, clinical = _split(sample, self.standardise)
        intercept, baseline_weight, clinical_weights = *self.stage_2[:2], self.stage_2[2:]
        coalitions, shares = _shapley_shares(demographics.shape[1])
        baselines = _probability(self.stage_1, demographics[:, None, :] * coalitions)
        shap, is_demographic = np.empty_like(sample.x), np.isin(sample.features, DEMOGRAPHICS)
        shap[:, is_demographic] = baseline_weight * baselines @ shares
        shap[:, ~is_demographic] = clinical * clinical_weights
        base_value = np.full(len(sample), intercept + baseline_weight * expit(self.stage_1[0]))
        output = self._log_odds(_probability(self.stage_1, demographics), clinical)
        return Explanation(base_value, shap, output, "log-odds")

    def assumed(self) -> Floats:
        return self.standardise.median

    def _log_odds(self, baseline: Floats, clinical: Floats) -> Floats:
        return self.stage_2[0] + baseline * self.stage_2[1] + clinical @ self.stage_2[2:]


class TwoStage(Explainable):
    def fit(self, sample: Sample) -> Self:
        self.features = list(sample.features)
        self.standardise = Standardiser.fitted_to(sample.x)
        demographics, clinical = _split(sample, self.standardise)
        self.stage_1 = _fit_logistic(demographics, sample.y)
        baseline = _probability(self.stage_1, demographics)
        self.stage_2 = _fit_logistic(np.c_[baseline, clinical], sample.y)
        return self

    def formula(self) -> TwoStageFormula:
        return TwoStageFormula(self.standardise, self.stage_1, self.stage_2)

    def details(self) -> dict[str, Any]:
        first = [name for name in self.features if name in DEMOGRAPHICS]
        second = [BASELINE, *(name for name in self.features if name not in DEMOGRAPHICS)]
        return {
            "coefficients": coefficients("Stage 1: demographics", first, self.stage_1[1:])
            + coefficients("Stage 2: clinical findings", second, self.stage_2[1:])
        }


def _split(sample: Sample, standardise: Standardiser) -> tuple[Floats, Floats]:
    """The standardised demographics, and the standardised clinical features."""
    x, is_demographic = standardise(sample.x), np.isin(sample.features, DEMOGRAPHICS)
    return x[:, is_demographic], x[:, ~is_demographic]


def _probability(stage: Floats, x: Floats) -> Floats:
    return expit(stage[0] + x @ stage[1:])


def _fit_logistic(x: Floats, y: np.ndarray) -> Floats:
    """Fit a logistic regression, and return its intercept followed by its coefficients."""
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
