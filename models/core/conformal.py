"""Mondrian conformal p-values, without random smoothing.

A record's nonconformity for a class is 1 - P(class). Its p-value is the share of that class's
calibration records, itself included, that conform no better (Vovk, Gammerman and Shafer 2005).
"""

from dataclasses import dataclass

import numpy as np

from models.core.archive import Storable
from models.core.sample import Floats, Ints


@dataclass(frozen=True)
class Calibration(Storable):
    """Held-out records' nonconformity for their own class."""

    scores: Floats
    y: Ints
    folds: Ints

    @classmethod
    def of(cls, probabilities: Floats, y: Ints, folds: Ints) -> "Calibration":
        return cls(1 - probabilities[np.arange(len(y)), y], y, folds)

    def p_values(self, probabilities: Floats, *, without_fold: int | None = None) -> Floats:
        """One column per class. A training patient's own fold is left out of the calibration."""
        p_values = np.empty_like(probabilities)
        for class_ in range(probabilities.shape[1]):
            scores = np.sort(self.scores[(self.y == class_) & (self.folds != without_fold)])
            at_least_as_odd = len(scores) - np.searchsorted(scores, 1 - probabilities[:, class_])
            p_values[:, class_] = (at_least_as_odd + 1) / (len(scores) + 1)
        return p_values
