"""A cohort as one record for each patient and year, in which lasting changes are looked for."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from models.core.sample import Floats, Ints
from models.monitoring.windows import rows_of

Mask = NDArray[np.bool_]
NONE = -1


@dataclass(frozen=True)
class YearlyPanel:
    """Parallel arrays with one record for each patient and year, in the order of `places`. A
    cohort without years has a single period."""

    rows: Ints
    patient: Ints
    period: Ints
    """Each record's year, as a position in `years`."""
    site: Ints
    """Each record's site, as a position in `sites`, or `NONE`."""
    followed: Floats
    """Years since the patient's first record."""
    previous: Ints
    """The position of the patient's record before this one, or `NONE`."""
    years: list[int | None]
    sites: list[str]

    @classmethod
    def of(cls, places: pl.DataFrame) -> "YearlyPanel":
        dated = places.drop_nulls("year") if places["year"].count() else places
        cells = dated.filter(pl.struct("patient_id", "year").is_first_distinct())

        def positions(column: str, otherwise: int) -> Ints:
            return (cells[column].rank("dense").cast(pl.Int64) - 1).fill_null(otherwise).to_numpy()

        patient, period = positions("patient_id", NONE), positions("year", 0)
        in_turn = np.lexsort((period, patient))
        previous = np.full(cells.height, NONE)
        previous[in_turn[1:]] = np.where(np.diff(patient[in_turn]) == 0, in_turn[:-1], NONE)
        return cls(
            rows_of(cells),
            patient,
            period,
            positions("site", NONE),
            years_followed(cells),
            previous,
            cells["year"].unique().sort().to_list(),
            cells["site"].drop_nulls().unique().sort().to_list(),
        )

    def first_per_patient(self, among: Mask) -> Ints:
        """The position of each patient's first record among the chosen records."""
        positions = np.flatnonzero(among)
        beyond = len(self.rows)
        first = np.full(beyond, beyond)
        np.minimum.at(first, self.patient[positions], positions)
        return first[first < beyond]

    def by_period(self, values: Floats, among: Mask) -> tuple[Floats, Floats]:
        """The number of chosen records in each period, and the mean of their values."""
        return _tally(self.period[among], values[among], len(self.years))

    def by_site_and_period(self, values: Floats, among: Mask) -> tuple[Floats, Floats]:
        """The counts and means of `by_period` for records that have a site, a row for each site."""
        shape, cells = (len(self.sites), len(self.years)), self.site * len(self.years) + self.period
        counts, means = _tally(cells[among], values[among], shape[0] * shape[1])
        return counts.reshape(shape), means.reshape(shape)


def _tally(groups: Ints, values: Floats, size: int) -> tuple[Floats, Floats]:
    counts = np.bincount(groups, minlength=size).astype(np.float64)
    return counts, np.bincount(groups, values, size) / counts.clip(min=1)


def years_followed(places: pl.DataFrame) -> Floats:
    since_first = pl.col("year") - pl.col("year").min().over("patient_id")
    return places.select(since_first.fill_null(0).cast(pl.Float64)).to_series().to_numpy()


def standardised_ranks(values: Floats) -> Floats:
    """The values' ranks as z-scores, so that one outlier decides nothing."""
    ranks = pl.Series(values, nan_to_null=True).rank().cast(pl.Float64).to_numpy()
    return (ranks - np.nanmean(ranks)) / np.nanstd(ranks)
