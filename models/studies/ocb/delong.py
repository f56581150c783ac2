"""The test of two correlated AUCs: DeLong, DeLong and Clarke-Pearson, Biometrics 1988;44:837."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import norm, rankdata

from models.core.sample import Floats, Ints


@dataclass(frozen=True)
class DeLong:
    difference: float
    ci_low: float
    ci_high: float
    p_value: float


def delong(y: Ints, scores: Floats, against: Floats) -> DeLong:
    """Test the AUC of `scores` minus the AUC of `against`.

    The test needs two records of each class, and assumes that records are independent.
    """
    positives, negatives = (
        _placements(scores, members) - _placements(against, members) for members in (y == 1, y == 0)
    )
    difference = float(positives.mean())
    error = float(np.sqrt(sum(gaps.var(ddof=1) / len(gaps) for gaps in (positives, negatives))))
    margin = float(norm.isf(0.025)) * error
    p_value = 2 * norm.sf(abs(difference) / error) if error else difference == 0
    return DeLong(difference, difference - margin, difference + margin, float(p_value))


def _placements(scores: Floats, members: np.ndarray) -> Floats:
    """The share of the other class that scores below each member of a class. Ties count half."""
    return (rankdata(scores)[members] - rankdata(scores[members])) / (~members).sum()
