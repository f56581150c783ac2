"""One patient's records in a study."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import polars as pl

from warehouse.dates import When, dated_in, whens
from warehouse.read.asking import ask, each
from warehouse.read.population import Population, Scope
from warehouse.schema.records import RECORD_COLUMNS
from warehouse.tables import input_table


@dataclass(frozen=True)
class Record:
    patient_id: str
    record_id: str
    date: When | None
    label: str | None
    exclusion: str | None
    scored: bool
    is_latest: bool
    values: dict[str, Any]
    """The record's features, and any other columns that are particular to its study."""

    @property
    def title(self) -> str:
        """The record's date and the rest of its key, such as the eye."""
        rest = self.record_id.removeprefix(self.patient_id).split("|")[2:]
        return ", ".join([str(self.date), *rest]) if self.date else ""


def record_date(scope: Scope, row: str) -> str:
    """SQL for the `dated` day of `row`, which is one of the study's records."""
    source = input_table(scope.records.needs[0])
    if "date" not in source.stored_as:
        return f"dated({row}.date, NULL)"
    return dated_in(source.name, row)


def records_of(scope: Scope, patient_id: str) -> list[Record]:
    """The patient's records, newest first."""
    rows = ask(
        scope,
        f"""SELECT * REPLACE ({record_date(scope, "own")} AS date) FROM {scope.records.table} own
            WHERE patient_id = $patient ORDER BY date DESC, record_id""",
        patient=patient_id,
    )
    own = [name for name in rows.columns if name == "age" or name not in RECORD_COLUMNS]
    return each(Record, rows.with_columns(values=pl.struct(own)))


def last_examined(
    population: Population, studies: Sequence[str], patient_id: str
) -> dict[Scope, When | None]:
    """The studies in which the patient has a record, each with the date of the latest record."""
    if not studies:
        return {}
    scopes = [population.in_study(study) for study in studies]
    latest = (
        f"""SELECT DISTINCT {number} AS number, {record_date(scope, "own")} AS date
            FROM {scope.records.table} own WHERE patient_id = $patient AND is_latest"""
        for number, scope in enumerate(scopes)
    )
    sql = f"FROM ({' UNION ALL '.join(latest)}) ORDER BY date, number"
    found = ask(population, sql, patient=patient_id)
    return {scopes[n]: when for n, when in zip(found["number"], whens(found["date"]), strict=True)}


def possible_calls(classes: Sequence[str]) -> list[str]:
    if len(classes) == 2:
        return [*classes, "both", "neither"]
    sizes = range(1, len(classes) + 1)
    sets = (" or ".join(some) for size in sizes for some in combinations(classes, size))
    return [*sets, "no class"]
