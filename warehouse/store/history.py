"""What earlier loads stored: the changes that each made, and the rows needed to undo the latest."""

from dataclasses import dataclass
from datetime import date

import polars as pl

from warehouse.database import Database, quoted
from warehouse.tables import input_tables

UNDOABLE_LOADS = 3
RAISED = "raised_problems"


@dataclass(frozen=True)
class StoredDelivery:
    first_load_id: int
    last_load_id: int
    earlier_extract_date: date | None
    can_be_undone: bool


def displaced(table: str) -> str:
    """The name of the table that keeps the rows which loads overwrote or removed in `table`.

    Each row has the load that it was `displaced_by`. If a load changed only a row's place in its
    file, the kept row is marked `only_moved` and has just its key, `load_id` and `line`.
    """
    return f"store.displaced_{table}"


def latest_delivery(db: Database, cohort: str) -> StoredDelivery | None:
    """The cohort's latest delivery that was not undone. Loads of format 1 have no delivery."""
    rows = db.rows(
        """SELECT first_load_id, last_load_id, earlier_extract_date, can_be_undone
           FROM store.deliveries WHERE cohort = $cohort AND undone_at IS NULL
           ORDER BY first_load_id DESC LIMIT 1""",
        cohort=cohort,
    )
    return StoredDelivery(**rows[0]) if rows else None


def copy_raised_problems(db: Database, cohort: str, delivery_id: int) -> None:
    db.run(
        f"""INSERT INTO {displaced(RAISED)} BY NAME
            SELECT *, $delivery AS displaced_by FROM store.{RAISED} WHERE cohort = $cohort""",
        cohort=cohort,
        delivery=delivery_id,
    )


def displace(db: Database, table: str, cohort: str, keys: pl.DataFrame, delivery_id: int) -> None:
    """Moves aside the stored rows with these keys, which a load changes or removes."""
    if keys.is_empty():
        return
    outgoing = f"""FROM {table} WHERE cohort = $cohort AND load_id NOT NULL
                   AND EXISTS (FROM other WHERE {_same_key(table)})"""
    with db.viewing("other", keys):
        db.run(
            f"INSERT INTO {displaced(table)} BY NAME SELECT *, $id AS displaced_by {outgoing}",
            cohort=cohort,
            id=delivery_id,
        )
        db.run(f"DELETE {outgoing}", cohort=cohort)


def move(
    db: Database, table: str, cohort: str, before: pl.DataFrame, now: pl.DataFrame, delivery_id: int
) -> None:
    """Gives unchanged rows their new `load_id` and `line`, and keeps the old ones for an undo.

    Both frames have those two columns and the table's key. DuckDB stores each column separately, so
    the rows' other values are not written again.
    """
    if now.height:
        db.insert(
            displaced(table), before, cohort=cohort, displaced_by=delivery_id, only_moved=True
        )
        with db.viewing("moved", now):
            db.run(_placing(table, "FROM moved"), cohort=cohort)


def put_back(db: Database, table: str, cohort: str, delivery: StoredDelivery) -> frozenset[str]:
    """Restores an input table to its state before a delivery. Returns the patients whose rows
    changed."""
    key = {"cohort": cohort, "first": delivery.first_load_id, "last": delivery.last_load_id}
    aside = f"FROM {displaced(table)} WHERE displaced_by = $first"
    db.run(_placing(table, f"{aside} AND only_moved"), **key)
    outgoing = f"FROM {table} WHERE load_id BETWEEN $first AND $last"
    returning = f"{aside} AND only_moved IS NULL"
    whose = db.frame(f"SELECT patient_id {outgoing} UNION SELECT patient_id {returning}", **key)
    db.run(f"DELETE {outgoing}", **key)
    db.run(
        f"INSERT INTO {table} BY NAME SELECT * EXCLUDE (displaced_by, only_moved) {returning}",
        **key,
    )
    db.run(f"DELETE {aside}", **key)
    return frozenset(whose["patient_id"])


def put_back_raised_problems(db: Database, cohort: str, delivery_id: int) -> None:
    aside = f"FROM {displaced(RAISED)} WHERE displaced_by = $id"
    db.run(f"DELETE FROM store.{RAISED} WHERE cohort = $cohort", cohort=cohort)
    db.run(
        f"INSERT INTO store.{RAISED} BY NAME SELECT * EXCLUDE (displaced_by) {aside}",
        id=delivery_id,
    )
    db.run(f"DELETE {aside}", id=delivery_id)


def _placing(table: str, places: str) -> str:
    return f"""UPDATE {table} SET load_id = other.load_id, line = other.line FROM ({places}) other
               WHERE {table}.cohort = $cohort AND {_same_key(table)}"""


def _same_key(table: str) -> str:
    return " AND ".join(f"{table}.{n} = other.{n}" for n in map(quoted, input_tables()[table].key))


def limit_undoing(db: Database, cohort: str, loads: int = UNDOABLE_LOADS) -> None:
    """Deletes the rows that are kept for undoing, except those of the cohort's latest `loads`."""
    older = db.frame(
        """SELECT first_load_id FROM store.deliveries WHERE cohort = $cohort AND can_be_undone
           ORDER BY first_load_id DESC OFFSET $loads""",
        cohort=cohort,
        loads=loads,
    )["first_load_id"].to_list()
    if older:
        db.run(
            "UPDATE store.deliveries SET can_be_undone = false WHERE first_load_id IN $older",
            older=older,
        )
        for table in (*input_tables(), RAISED):
            db.run(f"DELETE FROM {displaced(table)} WHERE displaced_by IN $older", older=older)
