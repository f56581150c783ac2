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
    """Each held-out record's nonconformity score for its recorded class, and its fold."""

    scores: Floats
    y: Ints
    folds: Ints

    @classmethod
    def of(cls, probabilities: Floats, y: Ints, folds: Ints) -> "Calibration":
        return cls(1 - probabilities[np.arange(len(y)), y], y, folds)

    def p_values(self, probabilities: Floats, *, without_fold: int | None = None) -> Floats:
        """The p-values, with one column per class.

        For a training patient, `without_fold` leaves the patient's fold out of the calibration.
        """
        p_values = np.empty_like(probabilities)
        for class_ in range(probabilities.shape[1]):
            scores = np.sort(self.scores[(self.y == class_) & (self.folds != without_fold)])
            as_extreme = len(scores) - np.searchsorted(scores, 1 - probabilities[:, class_])
            p_values[:, class_] = (as_extreme + 1) / (len(scores) + 1)
        return p_values
