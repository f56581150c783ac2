"""The review queue: flagged records, with what reviewers have said of them."""

import json
from typing import Any

import polars as pl

from dashboard.shell.data import database, query, rows
from dashboard.shell.scope import Scope
from dashboard.widgets.filters import Filters
from warehouse.store.reviews import Seen, all_reviews

TO_DO, FOLLOW_UP, DONE = "To do", "Needs follow-up", "Done"
PRIORITY_SHARE = 0.05
MIN_PRIORITY_PATIENTS = 20

FLAGGED_RECORDS = f"""
    SELECT queue.*, latest.verdict, latest.reviewer, latest.note,
           coalesce(latest.signature <> queue.signature, false) AS reopened,
           CASE WHEN latest.signature IS DISTINCT FROM queue.signature THEN '{TO_DO}'
                WHEN latest.verdict = 'needs follow-up' THEN '{FOLLOW_UP}'
                ELSE '{DONE}' END AS status
    FROM store.queue LEFT JOIN latest USING (study, cohort, record_id)
    WHERE study = $study
"""


def reviews_of(scope: Scope) -> pl.DataFrame:
    """Newest first."""
    return all_reviews().filter(**scope.key).reverse()


def priority_limit(scope: Scope) -> int:
    """How many of the top-ranked patients make up the priority queue."""
    [size] = rows("FROM store.record_sets WHERE study = $study AND cohort = $cohort", **scope.key)
    return max(MIN_PRIORITY_PATIENTS, round(PRIORITY_SHARE * size["patients"]))


def flagged_patients(
    filters: Filters, reviews: pl.DataFrame, status: str, limit: int
) -> pl.DataFrame:
    """The first patients with that status. A patient is done when all their flagged records are."""
    return _with_reviews(
        f"""SELECT patient_id, rank, any_value(site) AS site, count(*) AS records,
                   list_sort(list_distinct(flatten(list(reasons)))) AS reasons,
                   bool_or(reopened) AS reopened
            FROM ({FLAGGED_RECORDS}) WHERE {filters.where} AND rank IN (
                SELECT rank FROM ({_statuses(filters)})
                WHERE status = $status ORDER BY rank LIMIT $limit
            )
            GROUP BY ALL ORDER BY rank""",
        reviews,
        status=status,
        limit=limit,
        **filters.params,
    )


def progress(filters: Filters, reviews: pl.DataFrame) -> dict[str, int]:
    """Patients by status."""
    counts = _with_reviews(
        f"SELECT status, count(*) FROM ({_statuses(filters)}) GROUP BY ALL",
        reviews,
        **filters.params,
    )
    return dict.fromkeys((TO_DO, FOLLOW_UP, DONE), 0) | dict(counts.rows())


def flagged_records(scope: Scope, patient_id: str, reviews: pl.DataFrame) -> list[dict[str, Any]]:
    """One patient's, weightiest first, each with its prediction, flags and source."""
    statuses = _with_reviews(
        f"""FROM ({FLAGGED_RECORDS}) WHERE cohort = $cohort AND patient_id = $patient
            ORDER BY weight DESC, record_id DESC""",
        reviews,
        patient=patient_id,
        **scope.key,
    )
    details = query(
        f"""SELECT p.* EXCLUDE (run_id, cohort, patient_id, record_id),
                   runs.classes, runs.features, file, line, (
                SELECT list({{reason: reason, features: f.features}} ORDER BY weight DESC, reason)
                FROM store.flags f
                WHERE f.prediction_id = p.prediction_id AND f.patient_id = $patient
            ) AS flags
            FROM store.predictions p
            JOIN store.runs runs USING (run_id)
            LEFT JOIN (
                SELECT record_id, file, line
                FROM {scope.records.table} r JOIN store.loads USING (load_id)
                WHERE r.cohort = $cohort AND patient_id = $patient
            ) USING (record_id)
            WHERE patient_id = $patient AND prediction_id IN $ids""",
        cohort=scope.cohort,
        patient=patient_id,
        ids=statuses["prediction_id"].to_list(),
    )
    return statuses.join(details, on="prediction_id", maintain_order="left").to_dicts()


def as_seen(record: dict[str, Any]) -> Seen:
    by_feature = {
        name: json.dumps(dict(zip(record["features"], record[name], strict=True)))
        for name in ("inputs", "shap")
    }
    seen: dict[str, Any] = record | by_feature | {"reasons": json.dumps(record["reasons"])}
    return Seen(**{name: seen[name] for name in Seen.__dataclass_fields__})


def _statuses(filters: Filters) -> str:
    return f"""
        SELECT rank, CASE WHEN bool_or(status = '{TO_DO}') THEN '{TO_DO}'
                          WHEN bool_or(status = '{FOLLOW_UP}') THEN '{FOLLOW_UP}'
                          ELSE '{DONE}' END AS status
        FROM ({FLAGGED_RECORDS}) WHERE {filters.where} GROUP BY rank"""


def _with_reviews(sql: str, reviews: pl.DataFrame, /, **params: Any) -> pl.DataFrame:
    """Never cached, as reviews change without a new generation."""
    latest = reviews.select(
        "study", "cohort", "record_id", "verdict", "reviewer", "note", "signature"
    )
    with database() as db, db.viewing("latest", latest.unique("record_id", keep="first")):
        return db.frame(sql, **params)
