"""Recomputes what follows from a cohort's input tables."""

from collections.abc import Iterable
from functools import cache
from graphlib import TopologicalSorter

from warehouse.axes import AGE
from warehouse.database import Database, quoted
from warehouse.discovery import declared_in
from warehouse.outcomes.checks import run_checks
from warehouse.schema.derived import DerivedTable
from warehouse.schema.records import RecordSet
from warehouse.store.times import store_time_axis
from warehouse.studies import record_sets
from warehouse.tables import input_tables


@cache
def derived_tables() -> dict[str, DerivedTable]:
    """Outcomes and records, each after the tables that it reads."""
    outcomes = declared_in("warehouse.outcomes", "DERIVED").values()
    tables = {table.name: table for declared in outcomes for table in declared}
    tables |= {records.table: records.derived for records in record_sets().values()}
    order = TopologicalSorter({name: table.needs for name, table in tables.items()}).static_order()
    return {name: tables[name] for name in order if name in tables}


def refresh(db: Database, cohort: str, changed: Iterable[str]) -> None:
    """Bring patients, checks, outcomes and records up to date with the changed input tables."""
    list_every_patient(db, cohort)
    if store_time_axis(db, cohort) == AGE.name:
        _begin_ages_at_birth(db, cohort)
    outdated = {*changed, "patients"}
    for table in derived_tables().values():
        if outdated.intersection(table.needs):
            table.clear(db, cohort)
            if db.value(f"FROM {table.needs[0]} WHERE cohort = $cohort LIMIT 1", cohort=cohort):
                table.fill(db, cohort)
            outdated.add(table.name)
    run_checks(db, cohort)
    for records in record_sets().values():
        _summarise(db, cohort, records)


def list_every_patient(db: Database, cohort: str) -> None:
    """Give an empty `patients` row to everyone who appears only in other tables."""
    elsewhere = " UNION ".join(
        f"SELECT cohort, patient_id FROM {name} WHERE cohort = $cohort"
        for name in input_tables()
        if name != "patients"
    )
    db.run("DELETE FROM patients WHERE cohort = $cohort AND load_id IS NULL", cohort=cohort)
    db.run(
        f"""INSERT INTO patients BY NAME
            SELECT DISTINCT * FROM ({elsewhere}) ANTI JOIN patients USING (cohort, patient_id)
            ORDER BY patient_id""",
        cohort=cohort,
    )


def _begin_ages_at_birth(db: Database, cohort: str) -> None:
    """Gives everyone the birth at age 0, so that every age is worked out as in a dated cohort."""
    db.run(
        """UPDATE patients SET birth_date = $birth, birth_date_precision = 'day'
           WHERE cohort = $cohort AND birth_date IS NULL""",
        birth=AGE.origin,
        cohort=cohort,
    )


def _summarise(db: Database, cohort: str, records: RecordSet) -> None:
    columns = ("record_id", "date", "site", "label", "exclusion", "scored", *records.feature_names)
    # DuckDB's hash of several values is linear in the last, so equal changes to two rows could
    # cancel. Hashing it again prevents that.
    content = f"hash(hash({', '.join(map(quoted, columns))}))"
    key = {"study": records.study, "cohort": cohort}
    db.run("DELETE FROM store.record_sets WHERE study = $study AND cohort = $cohort", **key)
    db.run(
        f"""INSERT INTO store.record_sets
            SELECT $study, cohort, count(DISTINCT patient_id), count(*),
                   count(*) FILTER (exclusion IS NULL), hex(bit_xor({content}))
            FROM {records.table} WHERE cohort = $cohort GROUP BY cohort""",
        **key,
    )
