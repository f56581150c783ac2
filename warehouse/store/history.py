"""What earlier loads stored: the changes that each made, and the rows needed to undo the latest."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

from warehouse.database import Database
from warehouse.store.erasing.identity import has_numbered_rows, likeness, unsuffixed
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


def erase_under_other_ids(db: Database, cohort: str, patient_ids: Collection[str]) -> None:
    """Erases the history that may be these patients', under an id that they once had.

    Some of it may be another's, without whom no load could be undone whole.
    """
    if doubtful := _possible_earlier_ids(db, cohort, patient_ids):
        db.run(
            "DELETE FROM store.changes WHERE cohort = $cohort AND patient_id IN $ids",
            cohort=cohort,
            ids=list(doubtful),
        )
    if doubtful or has_numbered_rows(db, cohort):
        limit_undoing(db, cohort, 0)


def vacated_ids(db: Database, cohort: str, patient_ids: Collection[str]) -> list[str]:
    """The ids that these patients may have had, until a load changed or removed their row."""
    return db.frame(
        """SELECT DISTINCT patient_id FROM store.changes
           WHERE cohort = $cohort AND action <> 'added' AND patient_id IN $ids::VARCHAR[]""",
        cohort=cohort,
        ids=list(_possible_earlier_ids(db, cohort, patient_ids)),
    )["patient_id"].to_list()


def _possible_earlier_ids(db: Database, cohort: str, patient_ids: Collection[str]) -> set[str]:
    """Another suffix, a lookalike that is no longer in the cohort, or any row number from before
    the cohort had ids."""
    if has_numbered_rows(db, cohort):
        return set()  # Their `other_possible_numbers` are erased as their own are.
    tables = ("store.changes", *map(displaced, input_tables()))
    earlier = _ids_in(db, cohort, tables).difference(patient_ids)
    if db.value(
        "FROM store.loads WHERE cohort = $cohort AND NOT list_contains(columns_read, 'patient_id')",
        cohort=cohort,
    ):
        return earlier
    erased = set(map(likeness, patient_ids))
    alike = {id_ for id_ in earlier if likeness(id_) in erased}
    if any(id_ != unsuffixed(id_) for id_ in (*patient_ids, *alike)):
        return alike
    return alike - _ids_in(db, cohort, ["patients"])


def _ids_in(db: Database, cohort: str, tables: Collection[str]) -> set[str]:
    selections = (f"SELECT DISTINCT patient_id FROM {t} WHERE cohort = $cohort" for t in tables)
    return set(db.frame(" UNION ".join(selections), cohort=cohort)["patient_id"])
