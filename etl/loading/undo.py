"""Undoes the whole of a cohort's latest load."""

import getpass
from dataclasses import dataclass

import polars as pl

from warehouse.database import Database, now
from warehouse.errors import UserError
from warehouse.schema.affected import EVERYONE, Patients
from warehouse.store.cohorts import find_changeable, state_extract_date
from warehouse.store.erasing.erasure import erase_cohort
from warehouse.store.generations import publish, read
from warehouse.store.history import (
    UNDOABLE_LOADS,
    StoredDelivery,
    latest_delivery,
    put_back,
    put_back_raised_problems,
)
from warehouse.store.refresh import refresh
from warehouse.wording import command_line

OF_THE_DELIVERY = "load_id BETWEEN $first AND $last"


@dataclass(frozen=True)
class Undone:
    cohort: str
    loads: pl.DataFrame
    """The rows that the undone load had in `store.loads`."""
    was_the_first: bool
    """Whether it was the cohort's only load, in which case the cohort was erased too."""


def undo(cohort: str, *, user: str | None = None, expected_load_id: int | None = None) -> Undone:
    """Undo the cohort's latest load.

    `expected_load_id` belongs to the load that a person was shown. If that is no longer the latest,
    nothing is undone.
    """
    # A file that was loaded by mistake should leave nothing in the warehouse's bytes.
    with publish(rebuild=True) as db:
        delivery = _undoable(db, cohort, expected_load_id)
        ids = {"first": delivery.first_load_id, "last": delivery.last_load_id}
        loads = db.frame(f"FROM store.loads WHERE {OF_THE_DELIVERY} ORDER BY load_id", **ids)
        count = db.value("SELECT count(*) FROM store.loads WHERE cohort = $cohort", cohort=cohort)
        if count == loads.height:
            erase_cohort(db, cohort)
            return Undone(cohort, loads, was_the_first=True)

        tables = loads["table_name"].unique().to_list()
        changed: dict[str, Patients] = {t: put_back(db, t, cohort, delivery) for t in tables}
        for log in ("loads", "load_problems", "changes", "layouts", "sources", "source_sheets"):
            db.run(f"DELETE FROM store.{log} WHERE {OF_THE_DELIVERY}", **ids)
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


def why_no_undo(cohort: str) -> str | None:
    """The reason why `undo` would refuse, or None if it would work."""
    with read() as db:
        try:
            _undoable(db, cohort, None)
        except UserError as error:
            return str(error)
    return None


def _undoable(db: Database, cohort: str, expected_load_id: int | None) -> StoredDelivery:
    find_changeable(db, cohort)
    delivery = latest_delivery(db, cohort)
    if delivery is None or not delivery.can_be_undone:
        raise UserError(
            f"The latest load of '{cohort}' cannot be undone. Ranvier can undo a cohort's last "
            f"{UNDOABLE_LOADS} loads, but not a load from before a patient was erased, nor one "
            "that was made with Ranvier 0.1.0."
        )
    parts = range(delivery.first_load_id, delivery.last_load_id + 1)
    if expected_load_id is not None and expected_load_id not in parts:
        raise UserError(f"That is no longer the latest load of '{cohort}', so nothing was undone.")
    if db.value(
        """SELECT NOT EXISTS (FROM store.loads WHERE cohort = $cohort AND load_id < $first) AND (
               EXISTS (FROM store.runs WHERE $cohort IN (trained_on, validated_on))
               OR EXISTS (FROM store.scorings WHERE cohort = $cohort))""",
        cohort=cohort,
        first=delivery.first_load_id,
    ):
        raise UserError(
            f"The only load of '{cohort}' cannot be undone, because models or predictions depend "
            "on it. To erase the cohort and its models, use “Remove a cohort” on the Import page, "
            f"or run: {command_line('drop', cohort)}"
        )
    return delivery
