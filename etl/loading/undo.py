"""Takes back a cohort's latest load, whole."""

import getpass
from dataclasses import dataclass

import polars as pl

from warehouse.database import Database, now
from warehouse.errors import UserError
from warehouse.schema.affected import EVERYONE, Patients
from warehouse.store.cohorts import find_cohort, state_extract_date
from warehouse.store.erasing.erasure import erase_cohort
from warehouse.store.generations import publish
from warehouse.store.history import (
    UNDOABLE_LOADS,
    StoredDelivery,
    latest_delivery,
    put_back,
    put_back_raised_problems,
)
from warehouse.store.refresh import refresh

OF_THE_DELIVERY = "load_id BETWEEN $first AND $last"
CANNOT_BE_UNDONE = (
    f"Only a cohort's last {UNDOABLE_LOADS} loads can be undone, and none that was made by Ranvier "
    "0.1.0, or before a patient was erased from the cohort."
)


@dataclass(frozen=True)
class Undone:
    cohort: str
    loads: pl.DataFrame
    """The rows that it had in `loads`."""
    was_the_first: bool
    """Then the cohort is gone too."""


def undo(cohort: str, *, user: str | None = None, expected_load_id: int | None = None) -> Undone:
    """`expected_load_id` is a part of the load that a person was shown. No other is undone."""
    # A file that was loaded by mistake should leave nothing in the warehouse's bytes.
    with publish(rebuild=True) as db:
        delivery = _undoable(db, cohort, expected_load_id)
        ids = {"first": delivery.first_load_id, "last": delivery.last_load_id}
        loads = db.frame(f"FROM store.loads WHERE {OF_THE_DELIVERY} ORDER BY load_id", **ids)
        count = db.value("SELECT count(*) FROM store.loads WHERE cohort = $cohort", cohort=cohort)
        if count == loads.height:
            _refuse_if_scored(db, cohort)
            erase_cohort(db, cohort)
            return Undone(cohort, loads, was_the_first=True)

        tables = loads["table_name"].unique().to_list()
        changed: dict[str, Patients] = {t: put_back(db, t, cohort, delivery) for t in tables}
        for log in ("store.loads", "store.load_problems", "store.changes", "store.layouts"):
            db.run(f"DELETE FROM {log} WHERE {OF_THE_DELIVERY}", **ids)
        put_back_raised_problems(db, cohort, delivery.first_load_id)
        db.run(
            """UPDATE store.deliveries
               SET can_be_undone = false, undone_by = $user, undone_at = $now
               WHERE first_load_id = $first""",
            user=user or getpass.getuser(),
            now=now(),
            **ids,
        )
        changed |= state_extract_date(db, cohort, delivery.earlier_extract_date)
        refresh(db, cohort, changed, resent=dict.fromkeys(tables, EVERYONE))
    return Undone(cohort, loads, was_the_first=False)


def _undoable(db: Database, cohort: str, expected_load_id: int | None) -> StoredDelivery:
    find_cohort(db, cohort)
    delivery = latest_delivery(db, cohort)
    if delivery is None or not delivery.can_be_undone:
        raise UserError(f"The latest load of '{cohort}' cannot be undone. {CANNOT_BE_UNDONE}")
    parts = range(delivery.first_load_id, delivery.last_load_id + 1)
    if expected_load_id is not None and expected_load_id not in parts:
        raise UserError(f"That is no longer the latest load of '{cohort}', so nothing was undone.")
    return delivery


def _refuse_if_scored(db: Database, cohort: str) -> None:
    if db.value(
        """SELECT run_id FROM store.runs WHERE $cohort IN (trained_on, validated_on)
           UNION SELECT run_id FROM store.scorings WHERE cohort = $cohort""",
        cohort=cohort,
    ):
        raise UserError(
            f"This is the only load of '{cohort}', so its runs and predictions would go with it. "
            "`ranvier drop` removes a cohort with all of those."
        )
