"""What the `course` champion's calls say about patients."""

import datetime as dt
from dataclasses import dataclass

import polars as pl

from warehouse.read.asking import ask, each
from warehouse.read.population import Scope


@dataclass(frozen=True)
class WatchedPatient:
    """A row of `course_watchlist`, with what the record shows without any model."""

    patient_id: str
    site: str | None
    tier: int
    date: dt.date
    since: dt.date
    probability: float
    features: list[str]
    inputs: list[float | None]
    shap: list[float]
    edss: float
    edss_before: float | None
    date_before: dt.date | None
    lorscheider_date: dt.date | None
    modified: bool | None
    last_worsening: dt.date | None
    worsening_type: str | None
    awaiting_confirmation: dt.date | None
    total: int
    first_tier: int
    """Like `total`, a count over the whole list."""


@dataclass(frozen=True)
class Chance:
    """A row of `course_watchlist_chance`."""

    eligible: int
    by_chance: float | None


def watchlist(scope: Scope, confidence: float, limit: int | None = None) -> list[WatchedPatient]:
    listed = ask(
        scope,
        """WITH listed AS (
               SELECT *, count(*) OVER () AS total, count(*) FILTER (tier = 1) OVER () AS first_tier
               FROM course_watchlist($cohort, $confidence)
               JOIN (
                   SELECT patient_id, site, last_worsening, awaiting_confirmation FROM store.people
               ) USING (patient_id)
               ORDER BY urgency LIMIT $limit
           )
           SELECT listed.*, features, inputs, shap, type AS worsening_type,
                  met.date AS lorscheider_date, modified
           FROM listed
           JOIN store.current_predictions USING (prediction_id)
           LEFT JOIN lorscheider_spms met ON met.patient_id = listed.patient_id
           LEFT JOIN worsening_events w ON w.patient_id = listed.patient_id
               AND baseline = 'roving' AND w.date = last_worsening
           ORDER BY urgency""",
        confidence=confidence,
        limit=limit,
    )
    return each(WatchedPatient, listed)


def watchlist_chance(scope: Scope, confidence: float) -> list[Chance]:
    """For each tier, over the whole cohort."""
    sql = "FROM course_watchlist_chance($cohort, $confidence)"
    return each(Chance, ask(scope, sql, confidence=confidence))


def transition_timing(scope: Scope, confidence: float) -> pl.DataFrame:
    """`patients` by `recorded_as`, whether they were `called`, `visits_late` and `years_late`."""
    return ask(
        scope,
        """SELECT recorded_as, predicted_date IS NOT NULL AS called, visits_late,
                  round(years_late, 1) AS years_late, count(*) AS patients
           FROM course_transitions($cohort, $confidence) SEMI JOIN members USING (patient_id)
           GROUP BY ALL ORDER BY ALL""",
        confidence=confidence,
    )
