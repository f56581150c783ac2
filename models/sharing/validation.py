"""Testing a formula from another registry on local labels, and recalibrating it on them."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression

from models.core.champion import require_probabilities
from models.core.folds import FOLDS
from models.core.formulas import ROUNDING_MARGIN, VOTE_MARGIN, Recalibrated, TreeFormula, log_odds
from models.core.model import Formula, Prediction
from models.core.sample import Ints, Sample
from models.core.study import HeldOut
from models.evaluation.crossvalidation import in_record_order
from models.sharing.model_file import FittedCandidate

WEAK_PENALTY = 100.0
"""scikit-learn's C. It only keeps the slope finite where the classes are perfectly separated."""


@dataclass(frozen=True)
class LocalLabels:
    """The cohort's records that may be evaluated on, in folds by patient."""

    records: pl.DataFrame
    classes: tuple[str, ...]
    folds: Ints

    def recalibrated(self, fitted: FittedCandidate) -> list[Formula]:
        """The formula with a new intercept and slope, from all patients and without each fold."""
        sample = Sample.of(self.records, fitted.features, self.classes)
        # Only a raw vote needs the wide margin, which would distort a calibrated probability.
        is_vote = isinstance(fitted.formula, TreeFormula) and fitted.formula.scale == "probability"
        margin = VOTE_MARGIN if is_vote else ROUNDING_MARGIN
        scores = log_odds(fitted.formula.predict(sample).probability, margin)[:, None]
        fits = (
            LogisticRegression(C=WEAK_PENALTY).fit(scores[kept], sample.y[kept])
            for kept in (self.folds != fold for fold in range(FOLDS + 1))
        )
        return [
            Recalibrated(fitted.formula, fit.intercept_.item(), fit.coef_.item(), margin)
            for fit in fits
        ]

    def held_out(
        self, name: str, features: tuple[str, ...], formulas: list[Formula], *, pooled: bool
    ) -> HeldOut:
        """Each record's prediction by the formula of its own fold."""
        sample = Sample.of(self.records, features, self.classes)
        parts: list[Prediction | None] = [
            formulas[fold].predict(sample.rows(self.folds == fold))
            for fold in np.unique(self.folds)
        ]
        prediction = in_record_order(parts, self.folds)
        require_probabilities(prediction, len(sample), len(self.classes))
        folds = None if pooled else [self.folds]
        return HeldOut(name, "external", self.records, [prediction], folds)
