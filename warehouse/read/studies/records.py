"""A study's records: one patient's, and each patient's latest."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import polars as pl

from warehouse.database import quoted
from warehouse.read.asking import ask
from warehouse.read.conditions import Condition, Listed, Parameters, all_of
from warehouse.read.dates import dated_in
from warehouse.read.population import Population, Scope
from warehouse.schema.records import RECORD_COLUMNS
from warehouse.tables import input_table


@dataclass(frozen=True)
class Record:
    patient_id: str
    record_id: str
    date: dt.date | None
    label: str | None
    exclusion: str | None
    scored: bool
    is_latest: bool
    values: dict[str, Any]
    """Its features, and any other columns that are its study's own."""


def as_records(rows: pl.DataFrame) -> list[Record]:
    shared = ("patient_id", "record_id", "date", "label", "exclusion", "scored", "is_latest")
    own = [name for name in rows.columns if name == "age" or name not in RECORD_COLUMNS]
    return [
        Record(**{name: row[name] for name in shared}, values={name: row[name] for name in own})
        for row in rows.to_dicts()
    ]


def record_date(scope: Scope, row: str) -> str:
    """SQL for the `dated` day of `row`, which is one of the study's records."""
    source = input_table(scope.records.needs[0])
    if "date" not in source.stored_as:
        return f"dated({row}.date, NULL)"
    return dated_in(source.name, row)


def records_of(scope: Scope, patient_id: str) -> list[Record]:
    """The patient's records, newest first."""
    sql = f"FROM {scope.records.table} WHERE patient_id = $patient ORDER BY date DESC, record_id"
    return as_records(ask(scope, sql, patient=patient_id))


def known_ids(population: Population, ids: Sequence[str]) -> set[str]:
    """Which of the ids are the population's, in lower case."""
    found = ask(population.where(Listed(tuple(ids))), "SELECT lower(patient_id) FROM members")
    return set(found.to_series())


def possible_calls(classes: Sequence[str]) -> list[str]:
    if len(classes) == 2:
        return [*classes, "both", "neither"]
    sizes = range(1, len(classes) + 1)
    sets = (" or ".join(some) for size in sizes for some in combinations(classes, size))
    return [*sets, "no class"]


@dataclass(frozen=True)
class PatientList:
    """A row for each patient's latest record, with its prediction and their `store.people` row."""

    scope: Scope
    confidence: float
    record_conditions: tuple[Condition, ...]
    """On the record's `label` and `call`."""
    sort_by: str
    descending: bool
    with_recordless: bool
    """Whether patients who have no record are listed too."""

    def rows(self, limit: int | None = None) -> pl.DataFrame:
        """`total` is the number of patients, whatever the limit."""
        params = Parameters(
            confidence=self.confidence, limit=limit, recordless=self.with_recordless
        )
        where = all_of(self.record_conditions, params)
        return ask(
            self.scope,
            f"""WITH latest AS (
                    SELECT patient_id, record_id, date, label
                    FROM {self.scope.records.table} WHERE is_latest
                ), predicted AS (
                    SELECT record_id, probability, predicted, p_values, classes
                    FROM store.current_predictions WHERE study = $study
                ), listed AS (
                    SELECT * EXCLUDE (p_values, classes),
                           conformal_set(p_values, classes, $confidence) AS call
                    FROM store.people
                    LEFT JOIN latest USING (patient_id) LEFT JOIN predicted USING (record_id)
                    WHERE ($recordless OR record_id IS NOT NULL) AND {where}
                )
                SELECT *, (SELECT count(DISTINCT patient_id) FROM listed) AS total FROM listed
                ORDER BY {quoted(self.sort_by)} {"DESC" if self.descending else "ASC"} NULLS LAST,
                         patient_id, record_id
                LIMIT $limit""",
            **params,
        )
