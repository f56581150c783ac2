"""The paper's random forest, with a calibrated probability and fast SHAP values."""

from typing import Any, Self

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from models.core.folds import splits
from models.core.formulas import VOTE_MARGIN, Recalibrated, TreeFormula, log_odds
from models.core.model import Explainable, Prediction
from models.core.sample import Floats, Sample
from models.core.tree_reading import trees_of

TREES = 150
QUICK_TREES = 50
QUICK_VISITS_A_TREE = 20_000
"""A tree grows with its visits, and so does the time that each SHAP value takes."""
MIN_LEAF_VISITS = 5
CALIBRATION_FOLDS = 3
CALIBRATION_TREES = 25
"""Trees in each inner fold. So few give noisy votes, but calibration has only two parameters."""


def paper_forest(seed: int, trees: int = TREES) -> Any:
    return RandomForestClassifier(
        trees, min_samples_leaf=MIN_LEAF_VISITS, class_weight="balanced", random_state=seed
    )


class Forest(Explainable):
    """Takes unknown values as unknown: each split learns which way to send them.

    Balanced class weights make the vote overstate the rarer class. The probability is therefore a
    logistic function of the vote's log-odds, fitted to small forests' votes on patients that they
    did not see. Out-of-bag votes would not do, as a tree has seen the patient's other visits.
    """

    def __init__(self, seed: int, trees: int = TREES, visits_a_tree: int | None = None) -> None:
        self.seed, self.visits_a_tree = seed, visits_a_tree
        self.forest = paper_forest(seed, trees)
        self.calibration = LogisticRegression()

    def fit(self, sample: Sample) -> Self:
        votes = np.empty(len(sample))
        for train, test in splits(sample, self.seed, CALIBRATION_FOLDS):
            small = self._grown(paper_forest(self.seed, CALIBRATION_TREES), sample.rows(train))
            votes[test] = _votes(small, sample.x[test])
        self.calibration.fit(_log_odds(votes), sample.y)
        self._grown(self.forest, sample)
        return self

    def _grown(self, forest: Any, sample: Sample) -> Any:
        if self.visits_a_tree and len(sample) > self.visits_a_tree:
            forest.set_params(max_samples=self.visits_a_tree)
        return forest.fit(sample.x, sample.y)

    def predict(self, sample: Sample) -> Prediction:
        votes = _votes(self.forest, sample.x)
        return Prediction.likeliest(self.calibration.predict_proba(_log_odds(votes)))

    def formula(self) -> Recalibrated:
        intercept, slope = self.calibration.intercept_.item(), self.calibration.coef_.item()
        vote = TreeFormula(trees_of(self.forest), "probability")
        return Recalibrated(vote, intercept, slope, VOTE_MARGIN)


def _votes(forest: Any, x: Floats) -> Floats:
    return forest.predict_proba(x)[:, 1]


def _log_odds(votes: Floats) -> Floats:
    return log_odds(votes, VOTE_MARGIN)[:, None]
