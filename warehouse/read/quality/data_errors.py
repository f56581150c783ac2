"""Reviewers' "data error" verdicts, as questions to a site."""

import hashlib
import json
import math
from collections.abc import Mapping
from datetime import datetime
from typing import Any

import polars as pl

from warehouse.read.asking import ask
from warehouse.read.dates import written
from warehouse.read.population import Population
from warehouse.read.studies.records import record_date
from warehouse.store.decisions.reviews import DATA_ERROR, all_reviews
from warehouse.store.migrations.loads_without_history import LOADS_WITHOUT_HISTORY
from warehouse.studies import record_sets

PROBLEM = "A reviewer found a data error"
SCHEMA = pl.Schema(
    {
        **dict.fromkeys(("query_id", "site", "patient_id", "problem", "details"), pl.String()),
        **dict.fromkeys(("source", "fingerprint"), pl.String()),
        "raised_at": pl.Datetime("us"),
        "returns": pl.Int64(),
        "fixed": pl.Boolean(),
        "withdrawn": pl.Boolean(),
    }
)

Edits = Mapping[str, list[tuple[datetime, str | None]]]
"""When loads edited each patient's rows, and for a row that was only added, its day."""


def data_errors(cohort: Population) -> pl.DataFrame:
    """One row for each press of the verdict, however many records it covered.

    It is `fixed` once an export has changed the label or an input of one of them, and `withdrawn`
    once its own reviewer has replaced it on all of them. A colleague's verdict does not take it
    back: the model may be right about a record that has an error.
    """
    record = ("study", "record_id")
    errors = (
        all_reviews()
        .filter(pl.col("study").is_in(list(record_sets())), cohort=cohort.cohort)
        .with_columns(replaced=~pl.struct(*record, "reviewer").is_last_distinct())
        .filter(verdict=DATA_ERROR)
        .with_columns(
            returns=pl.col("recorded").n_unique().over(record) - 1,
            raised_at=pl.col("reviewed_at").min().over(*record, "recorded"),
        )
        .sort("replaced", descending=True, maintain_order=True)
        .unique(record, keep="last")
        .sort(record)
    )
    found = []
    for [study], reviews in errors.group_by("study"):
        scope = cohort.in_study(str(study))
        records = ask(
            scope,
            f"""SELECT * REPLACE ({record_date(scope, "own")} AS date)
                FROM {scope.records.table} own WHERE record_id IN $ids""",
            ids=reviews["record_id"].to_list(),
        )
        today = written(records).rows_by_key("record_id", named=True, unique=True)
        edits = _edits(cohort, reviews["patient_id"].to_list())
        for _, press in reviews.group_by("patient_id", "reviewer", "reviewed_at", "note"):
            found.append(_question(press.to_dicts(), today, edits))
    return pl.DataFrame(found, SCHEMA)


def _edits(cohort: Population, patient_ids: list[str]) -> Edits:
    """The edits of these patients. A load that lists no changes may have edited anyone."""
    edits = ask(
        cohort,
        rf"""SELECT patient_id, loaded_at AS "at",
                   if(action = 'added', regexp_extract(row_key, '\d{{4}}-\d\d-\d\d'), NULL) AS day
            FROM changes JOIN store.loads USING (load_id) WHERE patient_id IN $ids
            UNION
            SELECT patient_id, "at", NULL FROM members, (
                SELECT undone_at AS "at" FROM store.deliveries WHERE undone_at IS NOT NULL
                UNION
                SELECT loaded_at FROM {LOADS_WITHOUT_HISTORY}
            ) WHERE patient_id IN $ids""",
        ids=patient_ids,
    )
    return edits.rows_by_key("patient_id")


def _question(
    press: list[dict[str, Any]], today: Mapping[str, Any], edits: Edits
) -> dict[str, object]:
    first = press[0]
    dates = (today.get(each["record_id"], {}).get("date") for each in press)
    days = ", ".join(dict.fromkeys(filter(None, dates)))
    which = " of ".join(filter(None, (record_sets()[first["study"]].record, days)))
    recorded = f", recorded as “{first['label']}”" if first["label"] else ""
    lines = ", ".join(str(each["line"]) for each in press)
    return {
        "query_id": _digest(first["cohort"], first["study"], first["record_id"])[:12],
        "site": today.get(first["record_id"], {}).get("site"),
        "patient_id": first["patient_id"],
        "problem": PROBLEM,
        "details": f"The {which}{recorded}. {first['note']}".strip(),
        "source": first["file"] and f"{first['file']}, line {lines}",
        "fingerprint": _digest(first["recorded"])[:6],
        "raised_at": first["raised_at"],
        "returns": first["returns"],
        "fixed": any(_is_corrected(each, today.get(each["record_id"]), edits) for each in press),
        "withdrawn": all(each["replaced"] for each in press),
    }


def _is_corrected(
    review: Mapping[str, Any], record: Mapping[str, Any] | None, edits: Edits
) -> bool:
    """A setting or an upgrade can change a record too, but that answers no question to a site."""
    day = record and record["date"]
    return _has_changed(review, record) and any(
        at >= review["reviewed_at"] and not (added and day and added > day)
        for at, added in edits.get(review["patient_id"], ())
    )


def _has_changed(review: Mapping[str, Any], record: Mapping[str, Any] | None) -> bool:
    recorded = json.loads(review["recorded"])
    if record is None or record["label"] != recorded["label"]:
        return True
    seen = recorded["features"]
    return not all(_is_same(value, record[name]) for name, value in seen.items() if name in record)


def _is_same(seen: float | None, today: float | None) -> bool:
    if seen is None or today is None:
        return seen is today
    # Predictions keep their inputs in single precision.
    return math.isclose(seen, today, rel_tol=1e-5)


def _digest(*parts: str | None) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
