"""Reviewers' "data error" verdicts, as questions to a site."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from warehouse.read.asking import ask
from warehouse.read.population import Population, Scope
from warehouse.read.quality.record_fields import digest, field_title, field_values, record_fields
from warehouse.read.quality.verdicts import SUBMISSION_KEY, record_changes, records_by_id
from warehouse.read.releases import source_of
from warehouse.read.studies.records import Record
from warehouse.store.decisions.reviews import DATA_ERROR, all_reviews
from warehouse.store.migrations.reviews import EDITED_SINCE_REVIEW
from warehouse.studies import record_sets

PROBLEM = "A reviewer found a data error"
SCHEMA = pl.Schema(
    {
        **dict.fromkeys(("query_id", "site", "patient_id", "problem", "details"), pl.String()),
        **dict.fromkeys(("source", "fingerprint"), pl.String()),
        **dict.fromkeys(("raised_at", "last_raised_at"), pl.Datetime("us")),
        "returns": pl.Int64(),
        "fixed": pl.Boolean(),
        "withdrawn": pl.Boolean(),
    }
)


def data_errors(cohort: Population) -> pl.DataFrame:
    """One data query for each submitted "data error" verdict, however many records it covered.

    The query is `fixed` while the field that it names has changed on any of those records. It is
    `withdrawn` once the same reviewer has replaced the verdict on all of them. A colleague's
    verdict does not withdraw it, because the model may be right about a record that has an error.
    Nor does a verdict given after the record or its predicted class changed, because the queue
    asked for that verdict.
    """
    subject = ("study", "record_id", "field")
    judged_by = ("study", "record_id", "recorded", "predicted", "reviewer")
    errors = (
        all_reviews()
        .filter(pl.col("study").is_in(list(record_sets())), cohort=cohort.cohort)
        .with_columns(
            replaced=~pl.struct(judged_by).is_last_distinct(),
            questioned=pl.coalesce("field_digest", "recorded"),
        )
        .filter(verdict=DATA_ERROR)
        .with_columns(
            returns=pl.col("questioned").n_unique().over(subject) - 1,
            raised_at=pl.col("reviewed_at").min().over(*subject, "questioned"),
        )
        .sort("replaced", descending=True, maintain_order=True)
        .unique(subject, keep="last")
        .sort(subject)
    )
    found = []
    for [study], reviews in errors.group_by("study"):
        scope = cohort.in_study(str(study))
        records = records_by_id(scope, reviews["record_id"].to_list())
        for [field], alike in reviews.group_by("field"):
            judged = (
                _against_field(scope, alike, field, records)
                if field
                else _against_record(scope, alike, records)
            )
            found += [
                _question(scope, p.to_dicts(), records) for _, p in judged.group_by(SUBMISSION_KEY)
            ]
    return pl.DataFrame(found, SCHEMA)


def _against_field(
    scope: Scope, reviews: pl.DataFrame, name: str, records: Mapping[str, Record]
) -> pl.DataFrame:
    """Adds whether each review's field is `fixed`, and the `file` and `line` that now hold it.

    A record that was removed or redated says nothing about the field, unless the field is one that
    identifies a record, such as its date.
    """
    field, ids = record_fields(scope.records).get(name), reviews["record_id"].to_list()
    if field is None:
        return reviews.with_columns(fixed=False)
    today = field_values(scope, [field], ids)[name]
    differs = pl.col("field_digest") != pl.Series([today[id_].digest for id_ in ids])
    remains = pl.col("record_id").is_in(list(records))
    identifies = field.table.name == scope.records.needs[0] and field.column.name in field.table.key
    return reviews.with_columns(
        fixed=differs & (remains | identifies),
        file=pl.Series([today[id_].file for id_ in ids], dtype=pl.String),
        line=pl.Series([today[id_].line for id_ in ids], dtype=pl.Int64),
    )


def _against_record(
    scope: Scope, reviews: pl.DataFrame, records: Mapping[str, Record]
) -> pl.DataFrame:
    """Adds `fixed` to reviews that name no field: whether a load has changed the record at all."""
    edited = ask(scope, EDITED_SINCE_REVIEW.format(records=scope.records.table), given=reviews)
    changed = [
        id_ not in records or bool(record_changes(recorded, records[id_]))
        for id_, recorded in reviews.select("record_id", "recorded").rows()
    ]
    return reviews.with_columns(
        fixed=pl.Series(changed) & pl.col("review_id").is_in(edited["review_id"].to_list())
    )


def _question(
    scope: Scope, submission: list[dict[str, Any]], records: Mapping[str, Record]
) -> dict[str, object]:
    first = submission[0]
    present = [records[each["record_id"]] for each in submission if each["record_id"] in records]
    key = filter(None, (source_of(scope), first["study"], first["record_id"], first["field"]))
    return {
        "query_id": digest(*key)[:12],
        "site": present[0].values["site"] if present else None,
        "patient_id": first["patient_id"],
        "problem": PROBLEM,
        "details": _details(scope, submission, records),
        "source": _source(submission),
        "fingerprint": digest(first["questioned"])[:6],
        "raised_at": first["raised_at"],
        "last_raised_at": first["reviewed_at"],
        "returns": first["returns"],
        "fixed": any(each["fixed"] for each in submission),
        "withdrawn": all(each["replaced"] for each in submission),
    }


def _details(scope: Scope, submission: list[dict[str, Any]], records: Mapping[str, Record]) -> str:
    """The field and the reviewer's note, then the values that were questioned."""
    field, note = submission[0]["field"], submission[0]["note"]
    titles: dict[str, list[str]] = {}
    for each in submission:
        record = records.get(each["record_id"])
        titles.setdefault(each["details"], []).append(record.title if record else "")
    if field is None:
        [about] = titles.values()
        recorded = f", recorded as “{label}”" if (label := submission[0]["label"]) else ""
        return f"A value is wrong in {_named(scope, about)}{recorded}. {note}".strip()
    values = "; ".join(f"{value} for {_named(scope, some)}" for value, some in titles.items())
    return f"{field_title(scope.records, field)}: “{note}”. Recorded as {values}."


def _named(scope: Scope, titles: list[str]) -> str:
    noun = f"the {scope.records.record}{'s' * (len(titles) > 1)}"
    return " of ".join(filter(None, (noun, ", ".join(filter(None, titles)))))


def _source(submission: list[dict[str, Any]]) -> str | None:
    lines: dict[str, dict[str, None]] = {}
    for each in submission:
        if each["file"]:
            lines.setdefault(each["file"], {})[str(each["line"])] = None
    return "; ".join(f"{file}, line {', '.join(some)}" for file, some in lines.items()) or None
