"""The interfaces that a model implements, and the predictions and explanations that it gives."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, Literal, Self

import numpy as np

from models.core.archive import Storable
from models.core.sample import Floats, Ints, Sample

Scale = Literal["probability", "log-odds", "decision function", "vote"]
"""The scale of SHAP values. `probability` and `log-odds` explain the stated probability itself.
`vote` explains a probability before its calibration, such as a forest's share of trees.
"""


@dataclass(frozen=True)
class Prediction:
    probabilities: Floats
    """The calibrated probabilities, with one column per class."""
    predicted: Ints
    steps: dict[str, Floats] = field(default_factory=dict)
    """The probabilities of a model's earlier stages, by the titles that pages show."""

    @classmethod
    def likeliest(cls, probabilities: Floats) -> "Prediction":
        return cls(probabilities.astype(np.float64), probabilities.argmax(axis=1))

    @property
    def subject(self) -> Ints:
        """The class that `probability` and SHAP values are about.

        This is the positive class where there are two classes, and otherwise the predicted class.
        """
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
    """The model's output, computed apart from the SHAP values so that their sum can be checked."""
    scale: Scale
    base_probability: Floats | None = None
    """The probability at `base_value`, where the scale alone does not determine it."""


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
    """A model to train. It learns only in `fit`, which sees only the fold's training rows.

    A model uses one thread: the pipeline runs the folds side by side.
    """

    @abstractmethod
    def fit(self, sample: Sample) -> Self: ...

    def details(self) -> dict[str, Any]:
        """Facts about the fit, as JSON values for pages.

        The key `coefficients`, a list of {stage, feature, value}, is drawn as a chart.
        """
        return {}


class Explainable(Model):
    """A model that can be reduced to a formula. Only such a model can be champion."""

    @abstractmethod
    def formula(self) -> Formula: ...

    def predict(self, sample: Sample) -> Prediction:
        return self.formula().predict(sample)


def both_classes(positive: Floats) -> Floats:
    return np.column_stack([1 - positive, positive])
