"""Errors of measurement and typing, added to features on purpose."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from models.core.sample import Floats, Sample


@dataclass(frozen=True)
class Noise:
    """How far each feature varies in a sample, which is the yardstick for its errors."""

    sd: Floats
    low: Floats
    high: Floats
    is_coded: np.ndarray

    @classmethod
    def of(cls, sample: Sample, coded: Collection[str] = ()) -> "Noise":
        x = np.where(np.isnan(sample.x).all(axis=0), 0.0, sample.x)
        is_coded = np.array([name in coded for name in sample.features])
        return cls(np.nanstd(x, axis=0), np.nanmin(x, axis=0), np.nanmax(x, axis=0), is_coded)

    def added_to(self, x: Floats, errors: Floats) -> Floats:
        """`errors` are in standard deviations. A missing value stays missing.

        A coded value goes to the nearest level, so a yes/no input flips when its error carries it
        past halfway. No value is pushed out of the sample's range, where it might be impossible.
        """
        moved = x + errors * self.sd
        moved = np.where(self.is_coded & (errors != 0), moved.round(), moved)
        return np.clip(moved, np.minimum(self.low, x), np.maximum(self.high, x))
