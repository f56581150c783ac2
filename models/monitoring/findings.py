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
from models.monitoring.changes import Change, Track, cohort_change, expected_means, site_changes
from models.monitoring.drift import Series, Shift, compare_all
from models.monitoring.panel import Mask, Panel, scores_of, years_followed
from models.monitoring.windows import Predictions, Window, first_of_each, rows_of, windows
from warehouse.read.quality.drift import MIN_EFFECT, MIN_PATIENTS

LATEST_SHARE, LATEST_RECORDS = 0.25, 200
"""New records are held against the training data's latest years that hold at least this much.
Against its first years too, they would raise every old change of treatment anew."""
TESTS_CODE = Path(__file__).with_name("drift.py").read_bytes()


@dataclass(frozen=True)
class Finding:
    """A row of `store.drift`."""

    shift: Shift
    compared: Literal["window", "change", "new"] = "window"
    site: str | None = None
    period: str | None = None
    expected: float | None = None
    since: int | None = None
    until: int | None = None
    measured_from: int | None = None
    window_digest: str | None = None


@dataclass(frozen=True)
class Lasting:
    changes: list[Change]
    expected: dict[int | None, float]
    """The mean of all sites in each year, had nothing changed."""


def lasting_changes(places: pl.DataFrame, series: Mapping[Series, Floats]) -> dict[Series, Lasting]:
    panel, found = Panel.of(places), {}
    varying = {key: values for key, values in at(series, panel.rows).items() if _varies(values)}
    for key, values in varying.items():
        track = Track(panel, key, values, scores_of(values), len(varying))
        changes, usual = site_changes(track)
        if overall := cohort_change(track, usual):
            changes.append(overall)
        found[key] = Lasting(changes, expected_means(track, usual, overall))
    return found


def within_cohort(
    places: pl.DataFrame,
    series: Mapping[Series, Floats],
    judged: Mapping[str, list[Shift]] | None = None,
) -> Iterator[Finding]:
    """A window whose digest is among those `judged` keeps the comparisons that it had."""
    lasting, left_out = lasting_changes(places, series), {}
    for key, found in lasting.items():
        for change in found.changes:
            yield Finding(compared="change", **vars(change))
        if of_sites := [change for change in found.changes if change.site is not None]:
            left_out[key] = _records_in(places, of_sites)
    row_digests = pl.DataFrame(list(series.values()), orient="col").hash_rows().to_numpy()
    for window in windows(places):
        if (others := window.reference) is None:
            continue
        usual = {key: others[~out[others]] for key, out in left_out.items() if window.site}
        digest = _digest(window, usual, row_digests)
        if (shifts := (judged or {}).get(digest)) is None:
            reference = {key: values[usual.get(key, others)] for key, values in series.items()}
            shifts = compare_all(at(series, window.rows), reference)
        period = None if window.year is None else str(window.year)
        for shift in shifts:
            overall = None if window.site else lasting.get(Series(shift.kind, shift.feature))
            expected = (
                overall.expected.get(window.year) if overall and shift.mean is not None else None
            )
            yield Finding(shift, "window", window.site, period, expected, window_digest=digest)


def _digest(window: Window, usual: Mapping[Series, Ints], row_digests: np.ndarray) -> str:
    """A digest of all that a window's comparisons depend on, the code of the tests included."""
    sides = [("window", window.rows), ("reference", window.reference), *usual.items()]
    sums = [(name, int(row_digests[rows].sum())) for name, rows in sides]
    described = repr((window.site, window.year, sums, MIN_EFFECT, MIN_PATIENTS)).encode()
    return hashlib.sha256(TESTS_CODE + described).hexdigest()[:16]


def new_records(current: Predictions, training: Predictions) -> Iterator[Finding]:
    """The records that came after training, against the latest that were there for it."""
    years = training.places["year"].drop_nulls().sort(descending=True)
    enough = max(int(LATEST_SHARE * len(years)), LATEST_RECORDS)
    since = years[enough - 1] if len(years) > enough else None
    latest = training.places if since is None else training.places.filter(pl.col("year") >= since)
    new, old = (rows_of(first_of_each(rows)) for rows in (current.places.filter("is_new"), latest))
    followed = years_followed(current.places)[new], years_followed(training.places)[old]
    longer = followed[0].mean() - followed[1].mean() if len(old) else 0.0
    panel = Panel.of(training.places)
    for shift in compare_all(at(current.series, new), at(training.series, old)):
        values = training.series[Series(shift.kind, shift.feature)][panel.rows]
        aged = yearly_ageing(panel, values) * longer
        yield Finding(allowing_for_ageing(shift, aged), "new", since=since)


def between_cohorts(current: Predictions, training: Predictions) -> list[Finding]:
    sides = (at(each.series, rows_of(first_of_each(each.places))) for each in (current, training))
    return [Finding(shift) for shift in compare_all(*sides)]


def at(series: Mapping[Series, Floats], rows: Ints) -> dict[Series, Floats]:
    return {key: values[rows] for key, values in series.items()}


def _varies(values: Floats) -> bool:
    known = values[~np.isnan(values)]
    return bool((known != known[:1]).any())


def _records_in(places: pl.DataFrame, changes: list[Change]) -> Mask:
    year = pl.col("year")
    inside = pl.any_horizontal(
        (pl.col("site") == change.site)
        & (pl.lit(True) if change.since is None else year >= change.since)
        & (pl.lit(True) if change.until is None else year <= change.until)
        for change in changes
    )
    return places.select(inside.fill_null(False)).to_series().to_numpy()
