"""Imputation and scaling of a model's inputs."""

from dataclasses import dataclass

import numpy as np

from models.core.archive import Storable
from models.core.sample import Floats


@dataclass(frozen=True)
class Standardiser(Storable):
    """Fills gaps with the training median, so that no model learns from missingness, and scales."""

    median: Floats
    mean: Floats
    scale: Floats

    @classmethod
    def fitted_to(cls, x: Floats) -> "Standardiser":
        never_seen = np.isnan(x).all(axis=0)
        median = np.nanmedian(np.where(never_seen, 0.0, x), axis=0)
        filled = np.where(np.isnan(x), median, x)
        varies = np.ptp(filled, axis=0) > 0
        return cls(median, filled.mean(axis=0), np.where(varies, filled.std(axis=0), 1.0))

    def without_scaling(self) -> "Standardiser":
        return Standardiser(self.median, np.zeros_like(self.mean), np.ones_like(self.scale))

    def fill(self, x: Floats) -> Floats:
        return np.where(np.isnan(x), self.median, x)

    def __call__(self, x: Floats) -> Floats:
        return (self.fill(x) - self.mean) / self.scale
