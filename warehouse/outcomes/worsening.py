"""Confirmed disability worsening, and whether it came with a relapse (RAW) or without (PIRA).

The limits are pymsprog's defaults, against which `benchmarks/worsening.py` checks the results.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from warehouse.database import Database
from warehouse.outcomes.scores import Scores
from warehouse.schema.derived import DerivedTable

# By months: 12, 24 or 48 weeks, with a tolerance of one week early and two years late.
CONFIRMATION_DAYS = {3: (77, 814), 6: (161, 898), 12: (329, 1066)}
RELAPSE_BEFORE_DAYS, RELAPSE_AFTER_DAYS = 90, 30


class Lasting(NamedTuple):
    """What each visit's first confirming visit shows. A later one can only confirm less."""

    confirming: np.ndarray
    lowest: np.ndarray
    highest: np.ndarray
    lowest_to_the_end: np.ndarray
    """Only for visits that a future visit could still confirm; NaN for the rest."""


def meaningful_change(baseline: np.ndarray) -> np.ndarray:
    """In EDSS points."""
    return np.where(baseline == 0, 1.5, np.where(baseline <= 5, 1.0, 0.5))


def worsening_by_confirmation(db: Database, cohort: str) -> pl.DataFrame:
    scores = Scores.read(db, cohort)
    return pl.concat(
        worsening_events(scores, months).with_columns(months=months) for months in CONFIRMATION_DAYS
    )


def worsening_events(scores: Scores, months: int) -> pl.DataFrame:
    window = CONFIRMATION_DAYS[months]
    lasting = _lasting(scores, *window)
    found = {
        name: _search(scores, lasting, roving=name == "roving") for name in ("fixed", "roving")
    }
    events, baselines = np.hstack(list(found.values()))
    names = np.repeat(list(found), [pairs.shape[1] for pairs in found.values()])
    thresholds = scores.edss[baselines] + meaningful_change(scores.edss[baselines])
    return (
        scores.describe(events)
        .with_columns(
            baseline=pl.Series(names, dtype=pl.String),
            confirmed=lasting.confirming[events] >= 0,
            confirmed_date=scores.dates(lasting.confirming[events]),
            baseline_date=scores.dates(baselines),
            baseline_edss=scores.edss[baselines],
            raw=scores.surely_relapsed(RELAPSE_BEFORE_DAYS)[events],
            pira=_lowest_without_relapse(scores, *window)[events] >= thresholds,
        )
        .with_columns(
            type=pl.when(~pl.col("relapses_known") | pl.col("year_only"))
            .then(pl.lit("undefined"))
            .when("raw")
            .then(pl.lit("RAW"))
            .when("pira")
            .then(pl.lit("PIRA"))
            .otherwise(pl.lit("undefined"))
        )
        .select(
            *("patient_id", "baseline", "date", "type", "confirmed", "confirmed_date"),
            *("edss", "baseline_date", "baseline_edss"),
        )
        .sort("patient_id", "baseline", "date")
    )


def _lasting(scores: Scores, from_days: int, to_days: int) -> Lasting:
    confirming = scores.next_among(scores.settled, from_days, to_days)
    today = scores.patients["extract_date"].gather(scores.patient)
    age_days = (today - scores.visits["date"]).dt.total_days()
    has_left = scores.patients["has_left"].to_numpy()[scores.patient]
    still_open = (confirming < 0) & (age_days.to_numpy() < to_days) & ~has_left
    return Lasting(
        confirming,
        scores.lowest_until(confirming),
        scores.highest_until(confirming),
        scores.lowest_until(np.where(still_open, scores.last, -1)),
    )


def _search(scores: Scores, lasting: Lasting, *, roving: bool) -> np.ndarray:
    """The positions of events and of their baselines. All patients step forward together."""
    settled = np.flatnonzero(scores.settled)
    baseline = settled[np.unique(scores.patient[settled], return_index=True)[1]]
    visit = baseline + 1
    found = [np.empty((2, 0), np.int64)]
    while (going := visit <= scores.last[baseline]).any():
        baseline, visit = baseline[going], visit[going]
        level = scores.edss[baseline]
        change = meaningful_change(level)
        worse = lasting.lowest[visit] >= level + change
        awaiting = lasting.lowest_to_the_end[visit] >= level + change
        better = lasting.highest[visit] <= level - change
        found.append(np.array([visit, baseline])[:, worse | awaiting])

        resets = roving & (worse | better)
        finished = awaiting | (worse & ~resets)
        baseline = np.where(resets, lasting.confirming[visit], baseline)[~finished]
        visit = np.maximum(visit[~finished], baseline) + 1
    return np.hstack(found)


def _lowest_without_relapse(scores: Scores, from_days: int, to_days: int) -> np.ndarray:
    """The level that holds from each visit to a confirming one, with no relapse around either."""
    clear = ~scores.maybe_relapsed(RELAPSE_BEFORE_DAYS, RELAPSE_AFTER_DAYS)
    confirming = scores.next_among(clear, from_days, to_days)
    return scores.lowest_until(np.where(clear, confirming, -1))


DERIVED = (
    DerivedTable(
        "worsening_by_confirmation",
        "one rise in EDSS, as in `worsening_events`, confirmed over 3, 6 or 12 `months`.",
        needs=("visits", "relapses", "patients", "extract_dates", "follow_up"),
        source=worsening_by_confirmation,
    ),
)
