"""The patients whom a change affects, and queries that see only those patients' rows."""

from collections.abc import Iterable, Mapping

import polars as pl

from warehouse.database import Database

Patients = frozenset[str] | None
EVERYONE = None
NOBODY: Patients = frozenset()
Changed = Mapping[str, Patients]
"""The patients whose rows changed, by table. A change to a cohort's summary affects everyone."""


def affected(changed: Changed, tables: Iterable[str]) -> Patients:
    """The patients whose rows changed in any of the tables."""
    return union_of(changed.get(table, NOBODY) for table in tables)


def union_of(groups: Iterable[Patients]) -> Patients:
    found = frozenset[str]()
    for patients in groups:
        if patients is None:
            return EVERYONE
        found |= patients
    return found


def patient_condition(db: Database, patients: Patients) -> str:
    """A SQL condition that selects these patients' rows.

    The condition reads a temporary table, so it is valid until the next call on this connection.
    """
    if patients is None:
        return "true"
    with db.viewing("ids", pl.DataFrame({"id": list(patients)}, {"id": pl.String})):
        db.run("CREATE OR REPLACE TEMPORARY TABLE chosen AS FROM ids")
    return "patient_id IN (FROM chosen)"


def create_narrow_views(db: Database, tables: Iterable[str]) -> None:
    """Creates the in-memory views that `narrow` uses, for tables that have a `patient_id`."""
    rows = f"WHERE {patient_condition(db, NOBODY)}"
    views = (f"CREATE OR REPLACE VIEW memory.{t} AS FROM warehouse.{t} {rows}" for t in tables)
    db.run("; ".join(("CREATE SCHEMA IF NOT EXISTS memory.store", *views)))


def narrow(db: Database, patients: Patients) -> str:
    """Restricts this connection's queries to these patients' rows, and returns their SQL condition.

    The SQL of an outcome or a check can therefore be written once, for a whole cohort, and also be
    run for a few patients. A qualified name such as `warehouse.visits` still means the whole table.
    """
    condition = patient_condition(db, patients)
    if patients is not None:
        db.run("SET search_path = 'memory.main,memory.store,warehouse.main,warehouse.store'")
    return condition
