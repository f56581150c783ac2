"""What earlier loads stored: the changes that each made, and the rows needed to undo the latest."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

from warehouse.database import Database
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
    """Where a table's rows go when a load overwrites or removes them, each with `displaced_by`."""
    return f"store.displaced_{table}"


def latest_delivery(db: Database, cohort: str) -> StoredDelivery | None:
    """None if the cohort's latest load was stored in format 1, which kept no history."""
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


def put_back(db: Database, cohort: str, delivery_id: int, tables: Collection[str]) -> None:
    """The rows that a load displaced from these input tables, and the problems raised till then."""
    db.run(f"DELETE FROM store.{RAISED} WHERE cohort = $cohort", cohort=cohort)
    for name, table in {RAISED: f"store.{RAISED}", **{name: name for name in tables}}.items():
        rows = f"FROM {displaced(name)} WHERE displaced_by = $id"
        db.run(
            f"INSERT INTO {table} BY NAME SELECT * EXCLUDE (displaced_by) {rows}", id=delivery_id
        )
        db.run(f"DELETE {rows}", id=delivery_id)


def limit_undoing(db: Database, cohort: str, loads: int = UNDOABLE_LOADS) -> None:
    """Frees the rows that were displaced by all but the cohort's latest `loads`."""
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
