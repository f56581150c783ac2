"""Every comparison that is stored for a cohort: its windows, lasting changes and new records."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl

from models.core.sample import Floats, Ints
from models.monitoring.ageing import allowing_for_ageing, yearly_ageing
from models.monitoring.changes import (
    LastingChange,
    PanelSeries,
    cohort_change,
    expected_means,
    site_changes,
)
from models.monitoring.drift import DistributionShift, Series, compare_all
from models.monitoring.panel import Mask, YearlyPanel, standardised_ranks, years_followed
from models.monitoring.windows import (
    Predictions,
    Window,
    first_record_per_patient,
    rows_of,
    windows,
)
from warehouse.read.quality.drift import MIN_EFFECT, MIN_PATIENTS

LATEST_SHARE, LATEST_RECORDS = 0.25, 200
"""New records are compared with the latest years of the training data that hold at least this share
and this number of records. Including the first years would raise an alert for every old change in
treatment."""
TESTS_CODE = Path(__file__).with_name("drift.py").read_bytes()


@dataclass(frozen=True)
class DriftRow:
    """A row of `store.drift`."""

    shift: DistributionShift
    compared: Literal["window", "change", "new"] = "window"
    site: str | None = None
    period: str | None = None
    expected: float | None = None
    since: int | None = None
    until: int | None = None
    measured_from: int | None = None
    window_digest: str | None = None


@dataclass(frozen=True)
class SeriesChanges:
    changes: list[LastingChange]
    expected: dict[int | None, float]
    """The mean of all sites in each year, had nothing changed."""


def lasting_changes(
    places: pl.DataFrame, series: Mapping[Series, Floats]
) -> dict[Series, SeriesChanges]:
    panel, found = YearlyPanel.of(places), {}
    varying = {
        key: values for key, values in select_rows(series, panel.rows).items() if _varies(values)
    }
    for key, values in varying.items():
        track = PanelSeries(panel, key, values, standardised_ranks(values), len(varying))
        changes, usual = site_changes(track)
        if overall := cohort_change(track, usual):
            changes.append(overall)
        found[key] = SeriesChanges(changes, expected_means(track, usual, overall))
    return found


def within_cohort(
    places: pl.DataFrame,
    series: Mapping[Series, Floats],
    cached: Mapping[str, list[DistributionShift]] | None = None,
) -> Iterator[DriftRow]:
    """The cohort's lasting changes, and each window's comparisons with its reference. A window
    whose digest is in `cached` is not compared again."""
    lasting, left_out = lasting_changes(places, series), {}
    for key, found in lasting.items():
        for change in found.changes:
            yield DriftRow(compared="change", **vars(change))
        if of_sites := [change for change in found.changes if change.site is not None]:
            left_out[key] = _records_in(places, of_sites)
    row_digests = pl.DataFrame(list(series.values()), orient="col").hash_rows().to_numpy()
    for window in windows(places):
        if (others := window.reference) is None:
            continue
        usual = {key: others[~out[others]] for key, out in left_out.items() if window.site}
        digest = _digest(window, usual, row_digests)
        if (shifts := (cached or {}).get(digest)) is None:
            reference = {key: values[usual.get(key, others)] for key, values in series.items()}
            shifts = compare_all(select_rows(series, window.rows), reference)
        period = None if window.year is None else str(window.year)
        for shift in shifts:
            overall = None if window.site else lasting.get(Series(shift.kind, shift.feature))
            expected = (
                overall.expected.get(window.year) if overall and shift.mean is not None else None
            )
            yield DriftRow(shift, "window", window.site, period, expected, window_digest=digest)


def _digest(window: Window, usual: Mapping[Series, Ints], row_digests: np.ndarray) -> str:
    """A digest of all that a window's comparisons depend on, the code of the tests included."""
    sides = [("window", window.rows), ("reference", window.reference), *usual.items()]
    sums = [(name, int(row_digests[rows].sum())) for name, rows in sides]
    described = repr((window.site, window.year, sums, MIN_EFFECT, MIN_PATIENTS)).encode()
    return hashlib.sha256(TESTS_CODE + described).hexdigest()[:16]


def new_records(current: Predictions, training: Predictions) -> Iterator[DriftRow]:
    """Compare the records that came after training with the latest records known at training."""
    years = training.places["year"].drop_nulls().sort(descending=True)
    enough = max(int(LATEST_SHARE * len(years)), LATEST_RECORDS)
    since = years[enough - 1] if len(years) > enough else None
    latest = training.places if since is None else training.places.filter(pl.col("year") >= since)
    new, old = (
        rows_of(first_record_per_patient(rows))
        for rows in (current.places.filter("is_new"), latest)
    )
    followed = years_followed(current.places)[new], years_followed(training.places)[old]
    longer = followed[0].mean() - followed[1].mean() if len(old) else 0.0
    panel = YearlyPanel.of(training.places)
    for shift in compare_all(select_rows(current.series, new), select_rows(training.series, old)):
        if shift.status == "alert":
            values = training.series[Series(shift.kind, shift.feature)][panel.rows]
            shift = allowing_for_ageing(shift, yearly_ageing(panel, values) * longer)
        yield DriftRow(shift, "new", since=since)


def between_cohorts(current: Predictions, training: Predictions) -> list[DriftRow]:
    sides = (
        select_rows(each.series, rows_of(first_record_per_patient(each.places)))
        for each in (current, training)
    )
    return [DriftRow(shift) for shift in compare_all(*sides)]


def select_rows(series: Mapping[Series, Floats], rows: Ints) -> dict[Series, Floats]:
    return {key: values[rows] for key, values in series.items()}


def _varies(values: Floats) -> bool:
    known = values[~np.isnan(values)]
    return bool((known != known[:1]).any())


def _records_in(places: pl.DataFrame, changes: list[LastingChange]) -> Mask:
    year = pl.col("year")
    inside = pl.any_horizontal(
        (pl.col("site") == change.site)
        & (pl.lit(True) if change.since is None else year >= change.since)
        & (pl.lit(True) if change.until is None else year <= change.until)
        for change in changes
    )
    return places.select(inside.fill_null(False)).to_series().to_numpy()
