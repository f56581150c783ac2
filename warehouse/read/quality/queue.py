"""The review queue: flagged records, with what reviewers have said of them."""

import datetime as dt
import json
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from warehouse.read.asking import ask, each
from warehouse.read.population import Scope
from warehouse.read.quality.verdicts import SUBMISSION_KEY, Change, changes_since, reviews_of
from warehouse.read.results.predictions import ExplainedPrediction, current_predictions, source_of
from warehouse.read.studies.records import Record, records_of
from warehouse.store.decisions.reviews import NEEDS_FOLLOW_UP, ReviewedPrediction
from warehouse.studies.flags import FLAG_CONFIDENCE

TO_DO, FOLLOW_UP, DONE = "To do", "Needs follow-up", "Done"
PRIORITY_SHARE = 0.05
MIN_PRIORITY_PATIENTS = 20
IS_HIGH_ENOUGH = "rank <= coalesce($up_to_rank::BIGINT, rank)"


@dataclass(frozen=True)
class Flag:
    reason: str
    features: list[str] | None


@dataclass(frozen=True)
class Review:
    review_id: str
    patient_id: str
    reviewed_at: dt.datetime
    reviewer: str
    verdict: str
    note: str
    field: str | None

    @property
    def submission(self) -> tuple[object, ...]:
        """The key that the reviews share which one submitted verdict gave to several records."""
        return tuple(getattr(self, name) for name in SUBMISSION_KEY)


@dataclass(frozen=True)
class FlaggedRecord:
    """A record that has a flag, or had one when it was reviewed or opened."""

    patient_id: str
    record_id: str
    title: str
    """The record's date and the rest of its key, as shown. Empty if the record no longer exists."""
    site: str | None
    rank: int | None
    status: str
    review: Review | None
    """The latest review of the record."""
    changes: list[Change]
    """What has changed since that review."""
    prediction: ExplainedPrediction | None
    """The current prediction. None if a load has removed the record or left it without a
    prediction."""
    flags: list[Flag]
    seen: ReviewedPrediction
    """The prediction that is stored with a new verdict on this record."""


def flag_reasons(scope: Scope) -> list[str]:
    sql = "SELECT DISTINCT reason FROM store.flags WHERE study = $study ORDER BY reason"
    return ask(scope, sql)["reason"].to_list()


def priority_limit(scope: Scope) -> int:
    """How many of the top-ranked patients make up the priority queue."""
    patients = ask(scope, "SELECT patients FROM store.record_sets WHERE study = $study").item()
    return max(MIN_PRIORITY_PATIENTS, round(PRIORITY_SHARE * patients))


@dataclass(frozen=True)
class Progress:
    """The number of patients with each status. A patient may be both to do and to follow up."""

    patients: int
    to_do: int
    to_follow_up: int
    done: int


@dataclass(frozen=True)
class Queue:
    """The review queue: the flagged patients, and the reviewed patients even if their flags are
    gone."""

    scope: Scope
    reasons: tuple[str, ...] = ()
    """If not empty, only the records flagged for any of these reasons are listed."""
    up_to_rank: int | None = None

    def progress(self) -> Progress:
        return each(
            Progress,
            self._ask(
                f"""SELECT count(DISTINCT patient_id) AS patients,
                           count(*) FILTER (status = '{TO_DO}') AS to_do,
                           count(*) FILTER (status = '{FOLLOW_UP}') AS to_follow_up,
                           count(*) FILTER (status = '{DONE}') AS done
                    FROM statuses"""
            ),
        )[0]

    def patients(self, status: str, limit: int | None = None) -> pl.DataFrame:
        """The patients with this status, in order of rank."""
        return self._ask(
            """SELECT patient_id, min(rank) AS rank, own.site, count(*) AS records,
                      list_sort(list_distinct(flatten(list(reasons)))) AS reasons,
                      bool_or(reopened) AS reopened
               FROM listed JOIN patient_details own USING (patient_id) WHERE patient_id IN (
                   SELECT patient_id FROM statuses WHERE status = $status
                   ORDER BY rank, patient_id LIMIT $limit
               )
               GROUP BY ALL ORDER BY 2, patient_id""",
            status=status,
            limit=limit,
        )

    @cached_property
    def _latest(self) -> pl.DataFrame:
        return _latest_reviews(self.scope, reviews_of(self.scope))[0]

    def _ask(self, sql: str, **params: object) -> pl.DataFrame:
        """Runs SQL that may read `listed`, with a row for each record, and `statuses`, with a row
        for each patient and status."""
        return _ask_about_cases(
            self.scope,
            self._latest,
            f"{IS_HIGH_ENOUGH} OR record_id IN (SELECT record_id FROM latest)",
            f""", listed AS (
                    FROM cases
                    WHERE $reasons::VARCHAR[] IS NULL OR list_has_any(reasons, $reasons::VARCHAR[])
                       OR list_has_any(reviewed_reasons, $reasons::VARCHAR[])
                ), statuses AS (
                    SELECT patient_id, status, min(rank) AS rank FROM listed
                    GROUP BY patient_id, status
                    QUALIFY status <> '{DONE}' OR count(*) OVER (PARTITION BY patient_id) = 1
                ) {sql}""",
            reasons=self.reasons or None,
            up_to_rank=self.up_to_rank,
            **params,
        )


def flagged_records(
    scope: Scope, patient_id: str, opened: Collection[str] = ()
) -> list[FlaggedRecord]:
    """One patient's flagged or reviewed records, the most heavily flagged first.

    The `opened` records are included even if they have lost their flags.
    """
    reviews = reviews_of(scope).filter(patient_id=patient_id)
    latest, changes = _latest_reviews(scope, reviews)
    cases = _ask_about_cases(
        scope,
        latest,
        "patient_id = $patient",
        f"""SELECT record_id, rank, reasons, $patient AS patient_id,
                   coalesce(record.site, own.site) AS site,
                   coalesce(status, '{TO_DO}') AS status
            FROM (FROM cases WHERE patient_id = $patient)
            FULL JOIN (SELECT unnest($opened::VARCHAR[]) AS record_id) USING (record_id)
            LEFT JOIN {scope.records.table} record USING (record_id)
            JOIN patient_details own ON own.patient_id = $patient
            ORDER BY weight DESC NULLS LAST, record_id DESC""",
        patient=patient_id,
        opened=list(opened),
    )
    flags = ask(
        scope,
        """SELECT prediction_id, reason, features FROM store.flags
           WHERE study = $study AND patient_id = $patient ORDER BY weight DESC, reason""",
        patient=patient_id,
    ).rows_by_key("prediction_id")
    predictions = {p.record_id: p for p in current_predictions(scope, patient_id, FLAG_CONFIDENCE)}
    records = {record.record_id: record for record in records_of(scope, patient_id)}
    earlier = reviews.unique("record_id", keep="first")
    ids, found = earlier["record_id"].to_list(), []
    last_seen = dict(zip(ids, each(ReviewedPrediction, earlier), strict=True))
    last_review = dict(zip(ids, each(Review, earlier), strict=True))
    for case in cases.iter_rows(named=True):
        record_id, reasons = case["record_id"], case.pop("reasons")
        record, prediction = records.get(record_id), predictions.get(record_id)
        seen, own_flags = last_seen.get(record_id), []
        if record and prediction:
            seen = _as_seen(scope, record, prediction, reasons if case["rank"] else [])
            own_flags = [Flag(*row) for row in flags.get(prediction.prediction_id, [])]
        if seen:
            found.append(
                FlaggedRecord(
                    **case,
                    title=record.title if record else "",
                    review=last_review.get(record_id),
                    changes=changes.get(record_id, []),
                    prediction=prediction,
                    flags=own_flags,
                    seen=seen,
                )
            )
    return found


def _as_seen(
    scope: Scope, record: Record, prediction: ExplainedPrediction, reasons: list[str]
) -> ReviewedPrediction:
    source = source_of(scope, record.patient_id, record.record_id)
    features = {name: record.values[name] for name in scope.records.feature_names}
    return ReviewedPrediction(
        study=scope.study,
        cohort=scope.cohort,
        patient_id=record.patient_id,
        record_id=record.record_id,
        run_id=prediction.run_id,
        model=prediction.model,
        prediction_id=prediction.prediction_id,
        label=prediction.label,
        predicted=prediction.predicted,
        probability=prediction.probability,
        reasons=json.dumps(reasons),
        inputs=json.dumps(prediction.values),
        shap=json.dumps(prediction.effects),
        file=source.file if source else None,
        line=source.line if source else None,
        recorded=json.dumps({"label": record.label, "features": features}),
    )


def _latest_reviews(
    scope: Scope, reviews: pl.DataFrame
) -> tuple[pl.DataFrame, dict[str, list[Change]]]:
    """Each record's latest review with whether it `has_changed` since, and those changes."""
    latest = reviews.unique("record_id", keep="first")
    changes = changes_since(scope, latest)
    has_changed = pl.col("record_id").is_in(list(changes))
    return latest.select(
        "patient_id", "record_id", "verdict", "reasons", has_changed=has_changed
    ), changes


def _ask_about_cases(
    scope: Scope, latest: pl.DataFrame, wanted: str, sql: str, **params: object
) -> pl.DataFrame:
    """Runs SQL that may read `cases`: each record that has a review, or a flag that meets the
    condition `wanted`. Only records with such a flag have a rank."""
    return ask(
        scope,
        f"""WITH wanted AS MATERIALIZED (FROM store.queue WHERE study = $study AND ({wanted})),
            cases AS (
                SELECT patient_id, record_id, rank, weight,
                       latest.reasons::JSON::VARCHAR[] AS reviewed_reasons,
                       coalesce(queue.reasons, reviewed_reasons) AS reasons,
                       coalesce(has_changed AND rank IS NOT NULL, false) AS reopened,
                       CASE WHEN verdict = '{NEEDS_FOLLOW_UP}' THEN '{FOLLOW_UP}'
                            WHEN verdict IS NULL OR reopened THEN '{TO_DO}'
                            ELSE '{DONE}' END AS status
                FROM (
                    FROM wanted
                    SEMI JOIN (FROM {scope.records.table} WHERE scored) USING (record_id)
                ) queue
                FULL JOIN (FROM latest SEMI JOIN patient_details USING (patient_id)) latest
                    USING (patient_id, record_id)
            ) {sql}""",
        latest=latest,
        **params,
    )
