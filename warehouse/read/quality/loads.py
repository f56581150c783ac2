"""A cohort's latest load, a failed update, and the drug names that its loads left unknown."""

from dataclasses import dataclass
from datetime import datetime

import polars as pl

from warehouse.read.asking import ask, first
from warehouse.read.population import Population

LATEST = """(SELECT * FROM store.deliveries WHERE undone_at IS NULL
             ORDER BY first_load_id DESC LIMIT 1)"""
IS_OF_THE_LATEST = f"load_id >= (SELECT first_load_id FROM {LATEST})"


@dataclass(frozen=True)
class LatestLoad:
    loads: pl.DataFrame
    """The delivery's rows of `loads`."""
    is_the_first: bool


@dataclass(frozen=True)
class FailedUpdate:
    failed_at: datetime
    summary: str
    details: str | None
    """The error's text, which only managers see, as it may quote any patient. Erasure clears it."""
    command: str | None
    """How to load the source by hand, where that would help."""


def failed_update(population: Population) -> FailedUpdate | None:
    return first(FailedUpdate, ask(population, "FROM store.failed_updates"))


def undoable_load(population: Population) -> LatestLoad | None:
    if not ask(population, f"FROM {LATEST} WHERE can_be_undone").height:
        return None
    latest = f"""SELECT load_id, table_name, file, loaded_by, loaded_at, added, updated, removed
                 FROM loads WHERE {IS_OF_THE_LATEST} ORDER BY load_id"""
    loads = ask(population, latest)
    return LatestLoad(loads, loads.height == ask(population, "SELECT count(*) FROM loads").item())


def latest_changes(population: Population, limit: int | None = None) -> pl.DataFrame:
    """What the latest load removed, updated and added, in that order."""
    return ask(
        population,
        f"""SELECT table_name, patient_id, row_key, action, column_name, old_value, new_value
            FROM changes WHERE {IS_OF_THE_LATEST}
            ORDER BY action = 'added', action, table_name, patient_id, row_key LIMIT $limit""",
        limit=limit,
    )


def drugs_as_written(population: Population) -> pl.DataFrame:
    """Each `drug` as it was written, with the `count` of its rows."""
    return ask(population, "SELECT drug, count(*) AS count FROM treatments GROUP BY drug")
