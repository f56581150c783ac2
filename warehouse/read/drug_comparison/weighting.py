"""Overlap weights from a logistic propensity score (Li et al., JASA 2018;113:390)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.special import expit

from warehouse.read.drug_comparison.new_users import CATEGORIES, NUMBERS

NOT_RECORDED = "not recorded"
NEWTON_STEPS = 20
"""The most iterations of the fit, which is enough for every finite coefficient. A fit that does not
converge fails the balance check."""


@dataclass(frozen=True)
class Term:
    """One number that describes each patient at the start. NaN is a missing value."""

    title: str
    values: np.ndarray
    kind: str
    """Whether the term is a `number`, the `share` in a category, or the `square` of a number."""


@dataclass(frozen=True)
class Weighting:
    in_first_arm: np.ndarray
    terms: list[Term]
    design: np.ndarray
    """The predictors of the propensity model."""
    propensity: np.ndarray
    """Each patient's probability of being in the first arm."""

    @cached_property
    def weights(self) -> np.ndarray:
        """Each patient's probability of being in the arm that they are not in."""
        return np.abs(self.in_first_arm - self.propensity)

    @property
    def arms(self) -> tuple[np.ndarray, np.ndarray]:
        return self.in_first_arm, ~self.in_first_arm

    @property
    def effective_patients(self) -> list[float]:
        """Each arm's effective sample size: the number of unweighted patients with the same
        precision."""
        return [self.weights[arm].sum() ** 2 / (self.weights[arm] ** 2).sum() for arm in self.arms]

    @property
    def preference(self) -> np.ndarray:
        """The propensity score as it would be if both arms were of one size."""
        share = self.in_first_arm.mean()
        for_first = self.propensity * (1 - share)
        return for_first / (for_first + (1 - self.propensity) * share)

    def with_estimated_weights(self, influence: np.ndarray) -> np.ndarray:
        """Each patient's influence on an estimate, adding what they do to everyone's weights.

        The usual robust error treats the weights as known. But weights that were fitted to these
        patients also remove the arms' chance differences, so that error is too large. This is the
        sandwich estimator of the propensity and outcome models together. An influence is also the
        estimate's derivative by the patient's log weight, so one formula serves every outcome.
        """
        residual = self.in_first_arm - self.propensity
        log_weight_slope = 1 - self.in_first_arm - self.propensity
        gradient = self.design.T @ (influence * log_weight_slope)
        return influence + residual * (self.design @ (self._covariance @ gradient))

    @cached_property
    def _covariance(self) -> np.ndarray:
        variance = self.propensity * (1 - self.propensity)
        return np.linalg.pinv(self.design.T @ (self.design * variance[:, None]), hermitian=True)


def weigh(patients: pl.DataFrame) -> Weighting:
    """Fit the propensity model to the covariates of `NewUsers.included`, which has both arms."""
    in_first_arm, terms = patients["in_first_arm"].to_numpy(), _terms(patients)
    design = _design([term.values for term in terms if term.kind != "square"], patients.height)
    propensity = _logistic_fit(design, in_first_arm)
    return Weighting(in_first_arm, terms, design, propensity.clip(1e-12, 1 - 1e-12))


def _logistic_fit(design: np.ndarray, outcome: np.ndarray) -> np.ndarray:
    """The fitted probabilities of a logistic regression, by Newton's method.

    A library for this takes longer to import than the whole comparison takes to run.
    """
    coefficients = np.zeros(design.shape[1])
    # A category that is in one arm only has an infinite coefficient. The ridge keeps each step
    # finite, and that category's patients get weights of nearly zero.
    ridge = 1e-10 * len(design) * np.eye(len(coefficients))
    for _ in range(NEWTON_STEPS):
        fitted = expit(design @ coefficients)
        information = design.T @ (design * (fitted * (1 - fitted))[:, None])
        step = np.linalg.solve(information + ridge, design.T @ (outcome - fitted))
        coefficients += step
        if np.abs(step).max() < 1e-8:
            break
    return expit(design @ coefficients)


def _terms(patients: pl.DataFrame) -> list[Term]:
    """The terms in which these patients differ. A missing value is a category of its own."""
    terms = []
    for name, title in NUMBERS.items():
        values = patients[name].cast(pl.Float64).to_numpy()
        # Years are counted from the first, since the square of a calendar year is almost linear in
        # it.
        origin = patients[name].min() or 0 if name == "year" else 0
        # Missing squares are filled with the mean. Otherwise a few known values could fail the
        # balance check.
        squares = ((patients[name].cast(pl.Float64) - origin) ** 2).fill_null(strategy="mean")
        terms += [
            Term(title, values, "number"),
            Term(f"{title}, squared", squares.to_numpy(), "square"),
            Term(f"{title}: {NOT_RECORDED}", np.isnan(values).astype(float), "share"),
        ]
    for name, title in CATEGORIES.items():
        column = patients[name].cast(pl.String).fill_null(NOT_RECORDED)
        terms += [
            Term(f"{title}: {value}", (column == value).to_numpy().astype(float), "share")
            for value in column.unique().sort()
        ]
    return [term for term in terms if np.fmax.reduce(term.values) > np.fmin.reduce(term.values)]


def _design(columns: list[np.ndarray], patients: int) -> np.ndarray:
    """An intercept, and uncorrelated predictors that span the same space as the columns.

    That gives the same propensities, and drops every column that others already determine.
    """
    centred = np.reshape([np.nan_to_num(x - np.nanmean(x)) for x in columns], (-1, patients)).T
    variances, directions = np.linalg.eigh(centred.T @ centred / patients)
    kept = variances > 1e-9
    return np.c_[np.ones(patients), centred @ (directions[:, kept] / np.sqrt(variances[kept]))]
