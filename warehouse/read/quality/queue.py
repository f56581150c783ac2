"""The review queue: flagged records, with what reviewers have said of them."""

import json
from dataclasses import dataclass

import polars as pl

from warehouse.read.asking import ask, each
from warehouse.read.population import Scope
from warehouse.read.results.predictions import Prediction, current_predictions, source_of
from warehouse.store.reviews import Seen, all_reviews
from warehouse.studies.flags import FLAG_CONFIDENCE

TO_DO, FOLLOW_UP, DONE = "To do", "Needs follow-up", "Done"
PRIORITY_SHARE = 0.05
MIN_PRIORITY_PATIENTS = 20


@dataclass(frozen=True)
class Flag:
    reason: str
    features: list[str] | None


@dataclass(frozen=True)
class FlaggedRecord:
    patient_id: str
    record_id: str
    site: str | None
    rank: int
    reasons: list[str]
    signature: str
    status: str
    reopened: bool
    verdict: str | None
    reviewer: str | None
    note: str | None
    prediction: Prediction
    flags: list[Flag]
    file: str | None
    line: int | None

    def as_seen(self, scope: Scope) -> Seen:
        prediction = self.prediction
        return Seen(
            study=scope.study,
            cohort=scope.cohort,
            patient_id=self.patient_id,
            record_id=self.record_id,
            run_id=prediction.run_id,
            model=prediction.model,
            prediction_id=prediction.prediction_id,
            label=prediction.label,
            predicted=prediction.predicted,
            probability=prediction.probability,
            reasons=json.dumps(self.reasons),
            inputs=json.dumps(prediction.values),
            shap=json.dumps(prediction.effects),
            file=self.file,
            line=self.line,
            signature=self.signature,
        )


def reviews_of(scope: Scope) -> pl.DataFrame:
    """The reviews of the scope's patients, newest first."""
    reviews = all_reviews().filter(study=scope.study, cohort=scope.cohort).reverse()
    if scope.conditions or scope.viewer.sites is not None:
        members = ask(scope, "FROM members")
        return reviews.join(members, on="patient_id", how="semi", maintain_order="left")
    return reviews


def flag_reasons(scope: Scope) -> list[str]:
    sql = "SELECT DISTINCT reason FROM store.flags WHERE study = $study ORDER BY reason"
    return ask(scope, sql)["reason"].to_list()


def priority_limit(scope: Scope) -> int:
    """How many of the top-ranked patients make up the priority queue."""
    patients = ask(scope, "SELECT patients FROM store.record_sets WHERE study = $study").item()
    return max(MIN_PRIORITY_PATIENTS, round(PRIORITY_SHARE * patients))


@dataclass(frozen=True)
class Queue:
    scope: Scope
    reasons: tuple[str, ...] = ()
    """Only records with any of these, if there are any."""
    up_to_rank: int | None = None

    def progress(self) -> dict[str, int]:
        """The number of patients with each status."""
        counts = self._ask("SELECT status, count(*) FROM statuses GROUP BY status")
        return dict.fromkeys((TO_DO, FOLLOW_UP, DONE), 0) | dict(counts.rows())

    def patients(self, status: str, limit: int | None = None) -> pl.DataFrame:
        """The first patients with that status."""
        return self._ask(
            """SELECT patient_id, rank, own.site, count(*) AS records,
                      list_sort(list_distinct(flatten(list(reasons)))) AS reasons,
                      bool_or(reopened) AS reopened
               FROM flagged JOIN patient_details own USING (patient_id) WHERE rank IN (
                   SELECT rank FROM statuses WHERE status = $status ORDER BY rank LIMIT $limit
               )
               GROUP BY ALL ORDER BY rank""",
            status=status,
            limit=limit,
        )

    def records_of(self, patient_id: str) -> list[FlaggedRecord]:
        """One patient's flagged records, weightiest first."""
        scope = self.scope
        records = self._ask(
            "FROM flagged WHERE patient_id = $patient ORDER BY weight DESC, record_id DESC",
            patient=patient_id,
        )
        flags = ask(
            scope,
            """FROM store.flags WHERE study = $study AND patient_id = $patient
               ORDER BY weight DESC, reason""",
            patient=patient_id,
        )
        found = []
        predictions = current_predictions(scope, patient_id, FLAG_CONFIDENCE)
        by_id = {prediction.prediction_id: prediction for prediction in predictions}
        for record in records.iter_slices(1):
            prediction = by_id[record["prediction_id"].item()]
            source = source_of(scope, patient_id, prediction.record_id)
            found += each(
                FlaggedRecord,
                record,
                prediction=prediction,
                flags=each(Flag, flags.filter(prediction_id=prediction.prediction_id)),
                file=source and source.file,
                line=source and source.line,
            )
        return found

    def _ask(self, sql: str, **params: object) -> pl.DataFrame:
        """The SQL may read `flagged`, a row for each record, and `statuses`, one a patient."""
        latest = reviews_of(self.scope).unique("record_id", keep="first")
        return ask(
            self.scope,
            f"""WITH flagged AS (
                    SELECT queue.*, verdict, reviewer, note,
                           coalesce(latest.signature <> queue.signature, false) AS reopened,
                           CASE WHEN latest.signature IS DISTINCT FROM queue.signature
                                    THEN '{TO_DO}'
                                WHEN verdict = 'needs follow-up' THEN '{FOLLOW_UP}'
                                ELSE '{DONE}' END AS status
                    FROM store.queue queue
                    SEMI JOIN {self.scope.records.table} USING (record_id)
                    LEFT JOIN latest USING (record_id)
                    WHERE study = $study AND rank <= coalesce($up_to_rank::BIGINT, rank)
                      AND coalesce(list_has_any(reasons, $reasons::VARCHAR[]), true)
                ), statuses AS (
                    SELECT rank, CASE WHEN bool_or(status = '{TO_DO}') THEN '{TO_DO}'
                                      WHEN bool_or(status = '{FOLLOW_UP}') THEN '{FOLLOW_UP}'
                                      ELSE '{DONE}' END AS status
                    FROM flagged GROUP BY rank
                ) {sql}""",
            latest=latest.select("record_id", "verdict", "reviewer", "note", "signature"),
            reasons=self.reasons or None,
            up_to_rank=self.up_to_rank,
            **params,
        )
