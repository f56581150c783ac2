"""Reviewers' verdicts: what has changed since each was given, and what they show about the
flags."""

import json
import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import polars as pl

from warehouse.read.asking import ask, each
from warehouse.read.id_masking import mask_other_sites_ids
from warehouse.read.population import Scope
from warehouse.read.studies.records import Record, record_date
from warehouse.store.decisions.reviews import (
    DATA_ERROR,
    MODEL_IS_RIGHT,
    NEEDS_FOLLOW_UP,
    RECORD_IS_RIGHT,
    all_reviews,
)
from warehouse.studies.flags import CONTRADICTS_THE_RECORD

SUBMISSION_KEY = ("patient_id", "reviewed_at", "reviewer", "verdict", "note", "field")
"""The columns that identify one submitted verdict, which stores a review of each record that it
covers."""
LABEL, PREDICTED = "label", "predicted"
FINDINGS = ("model_wrong", "record_wrong", "data_wrong", "nothing_wrong", "undecided")


@dataclass(frozen=True)
class Change:
    name: str
    """A feature's name, `LABEL` or `PREDICTED`."""
    before: Any
    after: Any


def reviews_of(scope: Scope) -> pl.DataFrame:
    """The reviews of the scope's patients, newest first."""
    reviews = all_reviews().filter(study=scope.study, cohort=scope.cohort).reverse()
    if scope.conditions or scope.viewer.sites is not None:
        members = ask(scope, "FROM members")
        reviews = reviews.join(members, on="patient_id", how="semi", maintain_order="left")
    return mask_other_sites_ids(scope, reviews)


def records_by_id(scope: Scope, record_ids: Collection[str]) -> dict[str, Record]:
    """The named records as they are today, with their features and `site` as `values`."""
    rows = ask(
        scope,
        f"""SELECT * REPLACE ({record_date(scope, "own")} AS date) FROM {scope.records.table} own
            WHERE record_id IN (SELECT unnest($ids::VARCHAR[]))""",
        ids=sorted(set(record_ids)),
    )
    values = pl.struct(*scope.records.feature_names, "site")
    return {record.record_id: record for record in each(Record, rows.with_columns(values=values))}


def record_changes(recorded: str, record: Record) -> list[Change]:
    """How a record's label and features differ from those that a review has as `recorded`."""
    then = json.loads(recorded)
    before, after = (
        {LABEL: then["label"], **then["features"]},
        {LABEL: record.label, **record.values},
    )
    return [
        Change(name, value, after[name])
        for name, value in before.items()
        if name in after and value != after[name] and not _is_close(value, after[name])
    ]


def changes_since(scope: Scope, latest: pl.DataFrame) -> dict[str, list[Change]]:
    """What has changed since each record's `latest` review. A verdict stands while nothing has.

    A new model, a new probability and new reasons for the flag are not changes.
    """
    if latest.is_empty():
        return {}
    ids = sorted(latest["record_id"])
    records = records_by_id(scope, ids)
    sql = """SELECT record_id, predicted FROM store.current_predictions
             WHERE study = $study AND record_id IN (SELECT unnest($ids::VARCHAR[]))"""
    predicted_now = dict(ask(scope, sql, ids=ids).rows())
    found = {}
    for id_, recorded, predicted in latest.select("record_id", "recorded", "predicted").rows():
        changes = record_changes(recorded, records[id_]) if id_ in records else []
        if predicted_now.get(id_, predicted) != predicted:
            changes.insert(0, Change(PREDICTED, predicted, predicted_now[id_]))
        if changes:
            found[id_] = changes
    return found


def verdict_submissions(scope: Scope, limit: int) -> pl.DataFrame:
    """The latest submitted verdicts, newest first, with how many `records` each covered.

    `record_id` and `title` are those of the record that the reviewer saw in full. `status` says
    whether the verdict still stands.
    """
    reviews = reviews_of(scope).with_columns(is_latest=pl.col("record_id").is_first_distinct())
    changed = changes_since(scope, reviews.filter("is_latest"))
    is_latest = pl.col("is_latest")
    given = (
        reviews.group_by(SUBMISSION_KEY, maintain_order=True)
        .agg(
            pl.col("record_id").last(),
            records=pl.len(),
            status=pl.when(~is_latest.any())
            .then(pl.lit("replaced"))
            .when((is_latest & pl.col("record_id").is_in(list(changed))).any())
            .then(pl.lit("record or prediction changed"))
            .when(is_latest.all())
            .then(pl.lit("stands"))
            .otherwise(pl.lit("partly replaced")),
        )
        .head(limit)
    )
    titles = {id_: r.title for id_, r in records_by_id(scope, given["record_id"].to_list()).items()}
    return given.with_columns(title=pl.Series(map(titles.get, given["record_id"]), dtype=pl.String))


def verdict_findings(scope: Scope, by: str) -> pl.DataFrame:
    """Counts the `verdicts` and their `FINDINGS`, by the flag's `reason` or the patient's `site`.

    A verdict counts once however many records it covered, and not at all once it is corrected. It
    still counts if the next verdict came after a change to the record, since an error that has been
    fixed was an error. "Model is right" blames the record, and "Record is right" blames the model,
    only if the two disagreed.
    """
    return ask(
        scope,
        f"""WITH judged AS (
                SELECT *, arg_max(nullif(reasons, '[]'), position) OVER so_far AS flagged_for
                FROM given
                WINDOW so_far AS (PARTITION BY record_id ORDER BY position)
                QUALIFY position = max(position) OVER (PARTITION BY record_id)
                     OR position = max(position) OVER (PARTITION BY record_id, recorded)
                        AND verdict <> '{NEEDS_FOLLOW_UP}'
            ), by_reason AS (
                SELECT *, unnest(flagged_for::JSON::VARCHAR[]) AS reason,
                       label <> predicted OR contains(flagged_for, $contradiction) AS disagreed
                FROM judged JOIN (SELECT patient_id, site FROM patient_details) USING (patient_id)
            ), submissions AS (
                SELECT {by}, CASE
                    WHEN verdict = '{DATA_ERROR}' THEN 'data_wrong'
                    WHEN verdict = '{NEEDS_FOLLOW_UP}' THEN 'undecided'
                    WHEN verdict = '{RECORD_IS_RIGHT}' AND bool_or(disagreed) THEN 'model_wrong'
                    WHEN verdict = '{MODEL_IS_RIGHT}' AND bool_or(disagreed) THEN 'record_wrong'
                    ELSE 'nothing_wrong'
                END AS finding
                FROM by_reason GROUP BY {by}, {", ".join(SUBMISSION_KEY)}
            )
            SELECT {by}, count(*) AS verdicts,
                   {", ".join(f"count(*) FILTER (finding = '{f}') AS {f}" for f in FINDINGS)}
            FROM submissions GROUP BY {by} ORDER BY verdicts DESC, {by}""",
        given=reviews_of(scope),
        contradiction=CONTRADICTS_THE_RECORD,
    )


def _is_close(before: object, after: object) -> bool:
    """Whether two numbers are equal in single precision, in which reviews of format 1 stored
    features."""
    if isinstance(before, int | float) and isinstance(after, int | float):
        return math.isclose(before, after, rel_tol=1e-5) or (
            math.isnan(before) and math.isnan(after)
        )
    return False
