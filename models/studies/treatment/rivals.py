"""The study's models that are not trees."""

import warnings
from typing import Self

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from models.core.estimators import Linear
from models.core.model import Explainable, Model, Prediction
from models.core.sample import Sample
from models.core.standardiser import Standardiser
from models.studies.treatment.tree import Tree
from models.studies.treatment.tree_models import TreeWithCalls
from warehouse.studies.treatment.records import RECORDS

CLUSTERS = 20
LASSO_LAMBDA = 0.01
"""The paper's lambda, which is taken as a penalty on the mean loss."""
CLASSES = len(RECORDS.classes)


class AlwaysHighDose(Explainable):
    def fit(self, sample: Sample) -> Self:
        self.shares = np.bincount(sample.y, minlength=CLASSES) / len(sample)
        return self

    def formula(self) -> TreeWithCalls:
        one_leaf = Tree.of(None, features=1).as_arrays(np.ones(1), self.shares[None])
        calls = np.array([RECORDS.classes.index("high dose")])
        return TreeWithCalls(one_leaf, "probability", calls=calls)


class ClusterVote(Model):
    """Predicts the commonest label in a record's K-means cluster, as the paper's optimisation does.

    Utilities share one scale, so they are clustered as they stand.
    """

    def __init__(self, seed: int) -> None:
        self.clusters = KMeans(CLUSTERS, random_state=seed)

    def fit(self, sample: Sample) -> Self:
        self.standardise = Standardiser.fitted_to(sample.x)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # Fewer profiles than clusters.
            members = self.clusters.fit_predict(self.standardise.fill(sample.x))
        # One average record in each cluster keeps a small one from saying 0% or 100%.
        counts = np.tile(np.bincount(sample.y, minlength=CLASSES) / len(sample), (CLUSTERS, 1))
        np.add.at(counts, (members, sample.y), 1)
        self.shares = counts / counts.sum(axis=1, keepdims=True)
        return self

    def predict(self, sample: Sample) -> Prediction:
        members = self.clusters.predict(self.standardise.fill(sample.x))
        return Prediction.likeliest(self.shares[members])


class Lasso(Linear):
    def __init__(self, seed: int) -> None:
        super().__init__(LogisticRegression(l1_ratio=1, solver="saga", tol=1e-3, random_state=seed))

    def fit(self, sample: Sample) -> Self:
        self.classifier.set_params(C=1 / (LASSO_LAMBDA * len(sample)))
        return super().fit(sample)
