"""Dated events of many patients at once. Times are calendar years with a fraction: 2010.5."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from warehouse.axes import DAYS_A_YEAR

YEARS_APART = 10_000
"""The offset between patients on one shared time axis, which lets one search serve them all."""


@dataclass(frozen=True)
class Events:
    """Events as parallel arrays, sorted by patient and then by time."""

    patient: np.ndarray
    time: np.ndarray

    @classmethod
    def in_order(cls, patient: np.ndarray, time: np.ndarray) -> "Events":
        """Sort the events, keeping at most one for each patient and day."""
        _, first = np.unique(patient * 1_000_000 + as_dates(time).astype(int), return_index=True)
        return cls(patient[first], time[first])

    def __len__(self) -> int:
        return len(self.patient)

    def where(self, chosen: np.ndarray) -> "Events":
        return Events(self.patient[chosen], self.time[chosen])

    def up_to(self, moments: "Events") -> tuple[np.ndarray, np.ndarray]:
        """The start and stop of the slice of a patient's events up to each of the moments."""
        axis = self.patient * YEARS_APART + self.time
        origin = moments.patient * YEARS_APART
        return axis.searchsorted(origin), axis.searchsorted(origin + moments.time, "right")

    def latest(self, values: np.ndarray, moments: "Events", *, before_any: float) -> np.ndarray:
        """The value of the patient's most recent event at each of the moments."""
        start, stop = self.up_to(moments)
        return np.where(stop > start, np.r_[before_any, values][stop], before_any)

    def total(self, values: np.ndarray, moments: "Events") -> np.ndarray:
        """The sum of the values of the patient's events up to each of the moments."""
        start, stop = self.up_to(moments)
        running = np.r_[0, np.cumsum(values)]
        return running[stop] - running[start]

    def rows(self, ids: pl.Series, **columns: np.ndarray | pl.Series) -> pl.DataFrame:
        """A frame of `patient_id`, `date` and the given columns. NaN becomes null."""
        key = {"patient_id": ids.gather(self.patient), "date": as_dates(self.time)}
        return pl.DataFrame(key | columns, nan_to_null=True)


def as_dates(years: np.ndarray) -> np.ndarray:
    """Convert fractional calendar years to dates. NaN becomes a missing date."""
    return np.floor((years - 1970) * DAYS_A_YEAR).astype("datetime64[D]")


def patient_of_each_event(counts: np.ndarray) -> np.ndarray:
    """Repeat each patient's number as many times as that patient has events."""
    return np.repeat(np.arange(len(counts)), counts)
