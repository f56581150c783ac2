"""Recomputes what follows from a change to a cohort, for the patients whom it affects.

Each derived table is computed again for the patients whose rows changed in a table that it reads,
and passes on only those whose own rows then differ. A summary of the cohort, such as its extract
date, is computed whole. If it differs, the tables that read it are computed for everyone.
"""

from collections.abc import Collection
from functools import cache, partial
from graphlib import TopologicalSorter

from warehouse.database import Database, quoted
from warehouse.discovery import declared_in
from warehouse.schema.affected import (
    EVERYONE,
    NOBODY,
    Changed,
    Patients,
    affected,
    create_narrow_views,
    patient_condition,
    union_of,
)
from warehouse.schema.derived import DerivedTable
from warehouse.schema.records import RecordSet
from warehouse.settings import settings_of
from warehouse.store.checks import check_needs, check_table, remember_problems
from warehouse.store.steps import Step, run_in_order
from warehouse.store.time_axis import store_time_axis
from warehouse.studies import record_sets
from warehouse.tables import input_tables

CHECKS = "checks"
"""The name that stands for all data-quality checks in a list of `redefined` tables."""


@cache
def derived_tables() -> dict[str, DerivedTable]:
    """Outcomes and records, each after the tables that it reads."""
    tables = {
        table.name: table
        for package in ("warehouse.outcomes", "warehouse.rules")
        for declared in declared_in(package, "DERIVED").values()
        for table in declared
    }
    tables |= {records.table: records.derived for records in record_sets().values()}
    order = TopologicalSorter({name: table.needs for name, table in tables.items()}).static_order()
    return {name: tables[name] for name in order if name in tables}


def patient_tables() -> list[str]:
    """The input and derived tables in which each row is one patient's."""
    return [*input_tables(), *(name for name, t in derived_tables().items() if not t.is_summary)]


def refresh(
    db: Database,
    cohort: str,
    changed: Changed,
    *,
    resent: Changed | None = None,
    redefined: Collection[str] | None = None,
) -> None:
    """Brings the cohort's patients, outcomes, records and checks up to date.

    `resent` has each table that was loaded, with the patients whose rows now have another file or
    line. In an upgrade, `redefined` names the derived tables whose definitions changed.
    """
    is_upgrade = redefined is not None
    changed, resent, redefined = dict(changed), resent or {}, redefined or ()
    among = EVERYONE if is_upgrade else affected(changed, input_tables())
    listed = _list_every_patient(db, cohort, among)
    changed["patients"] = union_of((changed.get("patients", NOBODY), listed))
    if store_time_axis(db, cohort):
        changed |= {"store.cohorts": EVERYONE, "patients": EVERYONE}
    create_narrow_views(db, patient_tables())

    def derive(table: DerivedTable) -> None:
        patients = EVERYONE if table.name in redefined else affected(changed, table.needs)
        if patients != NOBODY:
            differing = table.update(db, cohort, patients)
            changed[table.name] = union_of((changed.get(table.name, NOBODY), differing))

    def check(name: str, needs: Collection[str]) -> None:
        patients = union_of((affected(changed, needs), resent.get(name, NOBODY)))
        if CHECKS in redefined or patients != NOBODY or name in resent:
            check_table(db, cohort, name, EVERYONE if CHECKS in redefined else patients)

    def finish(records: RecordSet) -> None:
        with db.cursor() as own:
            if resent.get(records.needs[0], NOBODY) != NOBODY:
                _follow_moved_lines(own, cohort, records)
            if is_upgrade or changed.get(records.table, NOBODY) != NOBODY:
                _summarise(own, cohort, records)

    steps = {name: Step(t.needs, partial(derive, t)) for name, t in derived_tables().items()}
    for name in input_tables():
        needs = check_needs(name, (*input_tables(), *derived_tables()))
        steps[f"checks of {name}"] = Step(needs, partial(check, name, needs))
    for records in record_sets().values():
        steps[f"summary of {records.table}"] = Step((records.table,), partial(finish, records))
    with settings_of(db, cohort):
        run_in_order(steps)
    remember_problems(db, cohort)


def _list_every_patient(db: Database, cohort: str, among: Patients) -> Patients:
    """Gives an empty `patients` row to everyone who appears only in other tables, and removes the
    empty row of anyone who no longer does. Returns the patients who gained or lost a row."""
    theirs = f"cohort = $cohort AND {patient_condition(db, among)}"
    elsewhere = " UNION ALL ".join(
        f"SELECT cohort, patient_id FROM {name} WHERE {theirs}"
        for name in input_tables()
        if name != "patients"
    )
    empty_rows = f"FROM patients WHERE {theirs} AND load_id IS NULL"
    before = db.frame(f"SELECT patient_id {empty_rows}", cohort=cohort)["patient_id"]
    db.run(f"DELETE {empty_rows}", cohort=cohort)
    db.run(
        f"""INSERT INTO patients BY NAME
            SELECT DISTINCT * FROM ({elsewhere}) ANTI JOIN patients USING (cohort, patient_id)
            ORDER BY patient_id""",
        cohort=cohort,
    )
    after = db.frame(f"SELECT patient_id {empty_rows}", cohort=cohort)["patient_id"]
    return frozenset(before).symmetric_difference(after)


def _follow_moved_lines(db: Database, cohort: str, records: RecordSet) -> None:
    """Updates each record's `load_id` and `line` after its source rows were sent again."""
    source = input_tables()[records.needs[0]]
    key = [name for name in source.key if name in db.columns(records.table)]
    db.run(
        f"""UPDATE {records.table} record SET load_id = place[1], line = place[2]
            FROM (SELECT {", ".join(key)}, min((load_id, line)) AS place
                  FROM {source.name} WHERE cohort = $cohort GROUP BY ALL) source
            WHERE cohort = $cohort AND {" AND ".join(f"record.{n} = source.{n}" for n in key)}
              AND (load_id <> place[1] OR line <> place[2])""",
        cohort=cohort,
    )


def _summarise(db: Database, cohort: str, records: RecordSet) -> None:
    columns = ("record_id", "date", "site", "label", "exclusion", "scored", *records.feature_names)
    content = f"hash(hash({', '.join(map(quoted, columns))}))"  # Twice, as `ROW_DIGEST` explains.
    key = {"study": records.study, "cohort": cohort}
    db.run("DELETE FROM store.record_sets WHERE study = $study AND cohort = $cohort", **key)
    db.run(
        f"""INSERT INTO store.record_sets
            SELECT $study, cohort, count(DISTINCT patient_id), count(*),
                   count(*) FILTER (exclusion IS NULL), hex(bit_xor({content}))
            FROM {records.table} WHERE cohort = $cohort GROUP BY cohort""",
        **key,
    )
