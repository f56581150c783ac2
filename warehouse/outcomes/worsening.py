"""Confirmed disability worsening, and whether it came with a relapse (RAW) or without (PIRA).

The limits are pymsprog's defaults, against which `benchmarks/worsening.py` checks the results.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from warehouse.database import Database
from warehouse.outcomes.scores import RELAPSE_AFTER_DAYS, RELAPSE_BEFORE_DAYS, SCORES_NEED, Scores
from warehouse.schema.derived import DerivedTable

# By months: 12, 24 or 48 weeks, with a tolerance of one week early and two years late.
CONFIRMATION_DAYS = {3: (77, 814), 6: (161, 898), 12: (329, 1066)}
USUAL_MONTHS = 3
OLDEST_BASELINE_DAYS = 365


class Confirmation(NamedTuple):
    """Each visit's first confirming visit, and the range of scores up to that visit.

    Only the first is needed, because a later visit cannot confirm a change that the first does not.
    """

    confirming: np.ndarray
    lowest: np.ndarray
    highest: np.ndarray
    lowest_unconfirmed: np.ndarray
    """The lowest EDSS in the confirmation window of a visit that has no confirming visit."""
    awaiting: np.ndarray
    """Whether a future visit could still confirm the visit's score."""


def meaningful_change(baseline: np.ndarray) -> np.ndarray:
    """The change from each baseline that counts, in EDSS points."""
    return np.where(baseline == 0, 1.5, np.where(baseline <= 5, 1.0, 0.5))


def worsening_from(scores: Scores, days: pl.DataFrame, months: int) -> pl.DataFrame:
    """The first confirmed worsening after each `patient_id` and `day`.

    `baseline_edss` is the latest score of the year up to the day, and a day without one has no row.
    `worsened_on` is null if there was none. `scored_until` is the last observed score that could be
    confirmed, where the time at risk ends.
    """
    confirmation = _confirmation(scores, months)
    every_score = scores.describe(np.arange(len(scores.edss))).with_row_index("position")
    found = days.sort("day").join_asof(
        every_score.select("patient_id", "date", "position").sort("date"),
        left_on="day",
        right_on="date",
        by="patient_id",
        tolerance=f"{OLDEST_BASELINE_DAYS}d",
        check_sortedness=False,
    )
    found = found.drop_nulls("position")
    baselines = found["position"].to_numpy().astype(np.int64)
    rises, _, searches = _search(scores, confirmation, baselines, roving=False)
    confirmed = confirmation.confirming[rises] >= 0
    events = np.full(len(baselines), -1)
    events[searches[confirmed]] = rises[confirmed]
    last = np.maximum(_last_confirmable(scores, confirmation)[baselines], baselines)
    return found.select(
        "patient_id",
        "day",
        baseline_edss=scores.edss[baselines],
        worsened_on=scores.dates(events),
        scored_until=scores.dates(last),
    )


def edss_rises(scores: Scores, months: int) -> pl.DataFrame:
    """Every rise that no later score refuted, against each kind of baseline."""
    confirmation = _confirmation(scores, months)
    found = {
        name: _search(scores, confirmation, scores.first_settled, roving=name == "roving")
        for name in ("fixed", "roving")
    }
    rises, baselines, _ = np.hstack(list(found.values()))
    names = np.repeat(list(found), [each.shape[1] for each in found.values()])
    thresholds = scores.edss[baselines] + meaningful_change(scores.edss[baselines])
    return (
        scores.describe(rises)
        .with_columns(
            baseline=pl.Series(names, dtype=pl.String),
            confirmed=confirmation.confirming[rises] >= 0,
            awaiting=confirmation.awaiting[rises],
            confirmed_date=scores.dates(confirmation.confirming[rises]),
            baseline_date=scores.dates(baselines),
            baseline_edss=scores.edss[baselines],
            raw=scores.surely_relapsed(RELAPSE_BEFORE_DAYS)[rises],
            pira=_lowest_without_relapse(scores, months)[rises] >= thresholds,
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
            *("edss", "baseline_date", "baseline_edss", "awaiting"),
        )
        .sort("patient_id", "baseline", "date")
    )


def time_at_risk(scores: Scores, months: int) -> pl.DataFrame:
    """Each patient's observed time in which a worsening could have been found and confirmed.

    It ends at the last score that could be confirmed. Time after that could hold no event, so
    counting it would lower every rate.
    """
    last = _last_confirmable(scores, _confirmation(scores, months))[scores.first_settled]
    return (
        scores.describe(scores.first_settled)
        .select(
            "patient_id",
            from_date=pl.max_horizontal("date", "observed_from"),
            to_date=scores.dates(last),
        )
        .filter(pl.col("to_date") > pl.col("from_date"))
    )


def _confirmation(scores: Scores, months: int) -> Confirmation:
    from_days, to_days = CONFIRMATION_DAYS[months]
    confirming = scores.confirming(scores.settled, from_days, to_days)
    today = scores.patients["extract_date"].gather(scores.patient)
    age_days = (today - scores.visits["date"]).dt.total_days().to_numpy()
    has_left = scores.patients["has_left"].to_numpy()[scores.patient]
    last_in_time = scores.day.searchsorted(scores.day + to_days, "right") - 1
    return Confirmation(
        confirming,
        scores.lowest_until(confirming),
        scores.highest_until(confirming),
        scores.lowest_until(np.where(confirming < 0, last_in_time, -1)),
        (confirming < 0) & (age_days < to_days) & ~has_left,
    )


def _search(
    scores: Scores, confirmation: Confirmation, baseline: np.ndarray, *, roving: bool
) -> np.ndarray:
    """The rises after each first baseline, as three rows: each rise's position, its baseline's,
    and the number of the search that found it. All the searches step forward together."""
    visit, search = baseline + 1, np.arange(len(baseline))
    found = [np.empty((3, 0), np.int64)]
    while (going := visit <= scores.last[baseline]).any():
        baseline, visit, search = baseline[going], visit[going], search[going]
        level = scores.edss[baseline]
        change = meaningful_change(level)
        worse = confirmation.lowest[visit] >= level + change
        unconfirmed = confirmation.lowest_unconfirmed[visit] >= level + change
        better = confirmation.highest[visit] <= level - change
        found.append(np.array([visit, baseline, search])[:, worse | unconfirmed])

        resets = roving & (worse | better)
        goes_on = ~(unconfirmed & confirmation.awaiting[visit] | worse & ~resets)
        baseline = np.where(resets, confirmation.confirming[visit], baseline)[goes_on]
        visit, search = np.maximum(visit[goes_on], baseline) + 1, search[goes_on]
    return np.hstack(found)


def _last_confirmable(scores: Scores, confirmation: Confirmation) -> np.ndarray:
    """The position of the last observed, confirmable score of each visit's patient, or -1."""
    confirmable = np.flatnonzero((confirmation.confirming >= 0) & scores.observed)
    last = np.full(scores.patients.height, -1)
    np.maximum.at(last, scores.patient[confirmable], confirmable)
    return last[scores.patient]


def _lowest_without_relapse(scores: Scores, months: int) -> np.ndarray:
    """The lowest EDSS from each visit to its confirming visit, where neither is near a relapse."""
    clear = ~scores.maybe_relapsed(RELAPSE_BEFORE_DAYS, RELAPSE_AFTER_DAYS)
    confirming = scores.confirming(clear, *CONFIRMATION_DAYS[months])
    return scores.lowest_until(np.where(clear, confirming, -1))


def _for_each_confirmation(
    find: Callable[[Scores, int], pl.DataFrame], db: Database, cohort: str
) -> pl.DataFrame:
    scores = Scores.read(db, cohort)
    return pl.concat(find(scores, n).with_columns(months=n) for n in CONFIRMATION_DAYS)


DERIVED = (
    DerivedTable(
        "store.edss_rises",
        "one rise in EDSS that is `confirmed`, `awaiting` confirmation, or can never be confirmed.",
        needs=SCORES_NEED,
        source=partial(_for_each_confirmation, edss_rises),
    ),
    DerivedTable(
        "worsening_by_confirmation",
        "one rise in EDSS, as in `worsening_events`, confirmed over 3, 6 or 12 `months`.",
        needs=("store.edss_rises",),
        source="""SELECT * EXCLUDE (cohort, awaiting) FROM store.edss_rises
                  WHERE cohort = $cohort AND (confirmed OR awaiting)""",
    ),
    DerivedTable(
        "worsening_events",
        "one rise in EDSS against the `fixed` baseline (the first only) or the `roving` one. If "
        "not `confirmed`, it is awaiting confirmation.",
        needs=("worsening_by_confirmation",),
        source=f"""SELECT * EXCLUDE (cohort, months) FROM worsening_by_confirmation
                   WHERE cohort = $cohort AND months = {USUAL_MONTHS}""",
    ),
    DerivedTable(
        "worsening_follow_up",
        "one patient's time at risk of a worsening that is confirmed over 3, 6 or 12 `months`.",
        needs=SCORES_NEED,
        source=partial(_for_each_confirmation, time_at_risk),
    ),
)
