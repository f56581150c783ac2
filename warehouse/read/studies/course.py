"""What the `course` champion's calls say about patients."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from warehouse.dates import When, dated_in
from warehouse.read.asking import ask, each
from warehouse.read.population import Scope
from warehouse.read.registry.work_lists import Entry, WorkList, work_list


@dataclass(frozen=True)
class WatchedPatient(Entry):
    """A row of `course_watchlist`, with what the record shows without a model."""

    tier: int
    since: When
    probability: float
    prediction_id: int
    progressed: When | None
    progressed_since: When | None
    progressed_from: float | None
    progressed_to: float | None
    """The record's latest sign of progression: its date, its baseline's date, and both scores."""
    awaiting_confirmation: When | None


@dataclass(frozen=True)
class Chance:
    """A row of `course_watchlist_chance`."""

    eligible: int
    listed: int
    by_chance: float | None


def watchlist(scope: Scope, confidence: float) -> WorkList[WatchedPatient]:
    dates = ("since", "progressed", "progressed_since", "awaiting_confirmation")
    return work_list(
        scope,
        WatchedPatient,
        f"""WITH watched AS MATERIALIZED (FROM course_watchlist($cohort, $confidence))
            SELECT patient_id, urgency, tier, probability, prediction_id,
                   progressed_from, progressed_to,
                   {", ".join(f"{dated_in('visits', 'watched', name)} AS {name}" for name in dates)}
            FROM (
                FROM watched
                JOIN (SELECT patient_id, awaiting_confirmation FROM store.people) USING (patient_id)
            ) watched""",
        "urgency",
        confidence=confidence,
    )


def raising_findings(scope: Scope, prediction_ids: Sequence[int]) -> pl.DataFrame:
    """List each known `feature` and `value` that raises these predictions, the strongest first.

    This is a query of its own, for the rows in view only. Joined to the watchlist, it made DuckDB
    hold every prediction's SHAP values in memory.
    """
    return ask(
        scope.unfiltered(),
        """SELECT prediction_id, feature, value FROM (
               SELECT prediction_id, unnest(features) AS feature, unnest(inputs) AS value,
                      unnest(shap) AS effect
               FROM store.predictions JOIN (SELECT run_id, features FROM store.runs) USING (run_id)
               WHERE prediction_id IN (SELECT unnest($ids::BIGINT[]))
           ) WHERE effect > 0 AND value IS NOT NULL ORDER BY prediction_id, effect DESC, feature""",
        ids=list(prediction_ids),
    )


def watchlist_chance(scope: Scope, confidence: float) -> list[Chance]:
    """Count each tier's patients, and how many chance alone would list, within the scope."""
    sql = """FROM course_watchlist_chance(
                 $cohort, $confidence, among := (SELECT coalesce(list(patient_id), []) FROM members)
             )"""
    return each(Chance, ask(scope, sql, confidence=confidence))


def transition_timing(scope: Scope, confidence: float) -> pl.DataFrame:
    """Count patients by recorded course, and by whether and how late a transition was called."""
    return ask(
        scope,
        """SELECT recorded_as, predicted_date IS NOT NULL AS called, visits_late,
                  round(years_late, 1) AS years_late, count(*) AS patients
           FROM course_transitions($cohort, $confidence) SEMI JOIN members USING (patient_id)
           GROUP BY ALL ORDER BY ALL""",
        confidence=confidence,
    )
