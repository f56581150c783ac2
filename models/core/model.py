"""What the pipeline asks of a model."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, Literal, Self

import numpy as np

from models.core.archive import Storable
from models.core.sample import Floats, Ints, Sample

Scale = Literal["probability", "log-odds", "decision function", "vote"]
"""`vote` is an uncalibrated share of trees. The first two are the stated probability itself."""


@dataclass(frozen=True)
class Prediction:
    probabilities: Floats
    """Calibrated; one column per class."""
    predicted: Ints
    steps: dict[str, Floats] = field(default_factory=dict)
    """Probabilities on the way to the final one, under the names that pages give them."""

    @classmethod
    def likeliest(cls, probabilities: Floats) -> "Prediction":
        return cls(probabilities.astype(np.float64), probabilities.argmax(axis=1))

    @property
    def subject(self) -> Ints:
        """The class that `probability` and SHAP values are about: positive, or else predicted."""
        is_binary = self.probabilities.shape[1] == 2
        return np.ones_like(self.predicted) if is_binary else self.predicted

    @property
    def probability(self) -> Floats:
        return self.probabilities[np.arange(len(self.predicted)), self.subject]


@dataclass(frozen=True)
class Explanation:
    """SHAP values about each record's `Prediction.subject`."""

    base_value: Floats
    shap: Floats
    output: Floats
    """Computed by the model itself, so that adding up the SHAP values checks them."""
    scale: Scale
    base_probability: Floats | None = None
    """The probability that goes with `base_value`, on a scale that does not give it."""


class Predictor(ABC):
    @abstractmethod
    def predict(self, sample: Sample) -> Prediction: ...


class Formula(Predictor, Storable):
    """A fitted model reduced to plain numbers: what is stored, exported, applied and explained."""

    @abstractmethod
    def explain(self, sample: Sample) -> Explanation: ...

    @abstractmethod
    def assumed(self) -> Floats | None:
        """The value that stands in for each missing feature, or None if gaps are left as gaps."""

    def without_patient_rows(self) -> "Formula | None":
        """The formula in a form that may leave the registry, or None if it has no such form."""
        return self


class Model(Predictor):
    """Everything learnt from data is learnt in `fit`, which sees only the fold's training rows.

    A model uses one thread: the pipeline runs the folds side by side.
    """

    @abstractmethod
    def fit(self, sample: Sample) -> Self: ...

    def details(self) -> dict[str, Any]:
        """Plain values for pages. `coefficients`, a list of {stage, feature, value}, is drawn."""
        return {}


class Explainable(Model):
    """A model that can be reduced to a formula. Only such a model can be champion."""

    @abstractmethod
    def formula(self) -> Formula: ...

    def predict(self, sample: Sample) -> Prediction:
        return self.formula().predict(sample)


def both_classes(positive: Floats) -> Floats:
    return np.column_stack([1 - positive, positive])
