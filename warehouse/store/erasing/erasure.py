"""Removing a cohort's or a patient's rows from a draft of the warehouse.

Tables are found from the catalogue, so that no table of a future study can be forgotten.
"""

from collections.abc import Collection

from warehouse.database import Database
from warehouse.store.cohorts import RELEASE_SIGN, all_cohorts, releases_of
from warehouse.store.decisions.durable import DurableStore
from warehouse.store.erasing.identity import is_distinctive, masked
from warehouse.store.history import limit_undoing
from warehouse.store.refresh import patient_tables, refresh
from warehouse.studies import record_sets
from warehouse.studies.flags import rebuild_flags
from warehouse.tables import input_tables

OWN_RUNS = "run_id IN (SELECT run_id FROM store.runs WHERE trained_on = $cohort)"
OWN_LOADS = "load_id IN (SELECT load_id FROM store.loads WHERE cohort = $cohort)"
BELONGING = {"cohort": "cohort = $cohort", "load_id": OWN_LOADS, "run_id": OWN_RUNS}
"""The condition for a row to belong to `$cohort`, by the first of these columns that its table
has."""


def tables_with(db: Database, *columns: str) -> list[str]:
    return [table for table, has in _columns(db).items() if has.issuperset(columns)]


def known_patients(db: Database, cohort: str) -> set[str]:
    """Every id in any table. A reload can leave predictions of people who are no longer there."""
    everywhere = " UNION ".join(
        f"SELECT patient_id FROM {table} WHERE {belongs}"
        for table, belongs in _tables_of_patients(db).items()
    )
    return set(db.frame(everywhere, cohort=cohort)["patient_id"].drop_nulls())


def ids_with_releases(db: Database, store: DurableStore, source: str) -> dict[str, set[str]]:
    """Every id in either store, for a cohort and for each of its releases.

    A restore can leave decisions about a release that the warehouse no longer has.
    """
    orphans = (
        n for n in store.cohorts() - set(all_cohorts(db)) if n.startswith(source + RELEASE_SIGN)
    )
    names = (source, *releases_of(db, source), *orphans)
    return {name: known_patients(db, name) | store.patient_ids(name) for name in names}


def present_patients(db: Database, cohort: str) -> set[str]:
    """The ids in the files that are loaded now, including the ids of rows that were set aside."""
    rows = db.frame(
        """SELECT patient_id FROM patients WHERE cohort = $cohort
           UNION SELECT patient_id FROM store.problems WHERE cohort = $cohort""",
        cohort=cohort,
    )
    return set(rows["patient_id"].drop_nulls())


def has_departed(db: Database, cohort: str, patient_id: str) -> bool:
    """Whether the id had left the cohort when an erasure cleared its history."""
    sql = "FROM store.departed WHERE cohort = $cohort AND digest = sha256($cohort || ':' || $id)"
    return db.value(sql, cohort=cohort, id=patient_id) is not None


def erase_cohort(db: Database, cohort: str) -> None:
    for id_column, owners in (
        ("run_id", "store.runs WHERE $cohort IN (trained_on, validated_on)"),
        ("load_id", "store.loads WHERE cohort = $cohort"),
    ):
        ids = db.frame(f"SELECT {id_column} FROM {owners}", cohort=cohort)[id_column].to_list()
        for table in tables_with(db, id_column):
            db.run(f"DELETE FROM {table} WHERE {id_column} IN $ids", ids=ids)
    for table in set(tables_with(db, "cohort")) - {"store.withdrawn"}:
        db.run(f"DELETE FROM {table} WHERE cohort = $cohort", cohort=cohort)


def erase_patients(db: Database, cohort: str, patient_ids: Collection[str]) -> None:
    """Deletes these patients' rows and the models that were fitted on them. Runs keep their
    metrics.

    Any id that has left the cohort may have belonged to one of these patients, as when a registry
    merges two ids of one person. So the rows still stored under such ids are deleted too, and no
    earlier load can be undone afterwards.
    """
    if cohort not in all_cohorts(db):
        return
    departed = known_patients(db, cohort) - present_patients(db, cohort) - set(patient_ids)
    key = {"cohort": cohort, "ids": [*patient_ids, *departed]}
    up_to_date = db.frame("SELECT study FROM champions WHERE cohort = $cohort AND NOT stale", **key)
    before = {
        study: _others_records(db, study, cohort, patient_ids) for [study] in up_to_date.rows()
    }
    db.run(
        f"""UPDATE store.runs SET model_file = NULL WHERE {OWN_RUNS}
            AND run_id IN (SELECT run_id FROM store.folds WHERE patient_id IN $ids)""",
        **key,
    )
    db.run(
        """INSERT INTO store.departed
           SELECT $cohort, sha256($cohort || ':' || unnest($ids::VARCHAR[]))""",
        cohort=cohort,
        ids=list(departed),
    )
    _erase_problems_without_an_id(db, cohort, [*patient_ids, *filter(is_distinctive, departed)])
    limit_undoing(db, cohort, 0)
    for table, belongs in _tables_of_patients(db).items():
        db.run(f"DELETE FROM {table} WHERE {belongs} AND patient_id IN $ids", **key)
    db.run(
        """UPDATE store.raised_problems SET paired_with = NULL
           WHERE cohort = $cohort AND paired_with IN $ids""",
        **key,
    )
    _mask_ids(db, cohort, patient_ids)
    db.run(
        "UPDATE store.failed_updates SET details = NULL, command = NULL WHERE cohort = $cohort",
        **key,
    )
    revision = db.reserve_ids("revision")
    db.run("UPDATE store.cohorts SET revision = $new WHERE cohort = $cohort", new=revision, **key)
    refresh(db, cohort, dict.fromkeys(patient_tables(), frozenset(key["ids"])))
    for study, records in before.items():
        # Others' records can change too, as when the erased visit was the cohort's latest.
        if records == _others_records(db, study, cohort, patient_ids):
            _keep_predictions_current(db, study, cohort)


def _tables_of_patients(db: Database) -> dict[str, str]:
    """Each table that names patients, with the condition for its rows to be of `$cohort`."""
    columns = _columns(db)
    return {
        table: belongs
        for column, belongs in reversed(BELONGING.items())
        for table in columns
        if columns[table] >= {column, "patient_id"}
    }


def _columns(db: Database) -> dict[str, set[str]]:
    tables = db.frame(
        """SELECT schema_name || '.' || table_name AS name, list(column_name)
           FROM duckdb_columns() JOIN duckdb_tables() USING (database_name, schema_name, table_name)
           WHERE database_name = 'warehouse' GROUP BY name ORDER BY name"""
    )
    return {name: set(columns) for name, columns in tables.rows()}


def _erase_problems_without_an_id(db: Database, cohort: str, ids: Collection[str]) -> None:
    """Erases the problems that quote the patient's line, or are about it."""
    rows = " UNION ALL ".join(
        f"SELECT load_id, line, patient_id FROM {name} WHERE cohort = $cohort AND load_id NOT NULL"
        for name in input_tables()
    )
    db.run(
        f"""DELETE FROM store.load_problems WHERE {OWN_LOADS} AND (
                patient_id IS NULL AND list_has_any(split(value, ' | '), $ids)
                OR (load_id, line) IN (
                    SELECT (load_id, line) FROM ({rows}) WHERE patient_id IN $ids
                )
            )""",
        cohort=cohort,
        ids=list(ids),
    )


def _mask_ids(db: Database, cohort: str, ids: Collection[str]) -> None:
    """Takes the ids out of the names of files and sheets, and out of stored maps and sources."""
    in_maps = list(filter(is_distinctive, ids))
    read_again = dict.fromkeys(("column_map", "location", "source_table"), in_maps)
    for column, hidden in {"file": ids, "sheet": ids, **read_again}.items():
        for table in tables_with(db, "cohort", column):
            texts = f"SELECT DISTINCT {column} FROM {table} WHERE cohort = $cohort"
            for text in db.frame(texts, cohort=cohort)[column].drop_nulls():
                if column == "location" and "://" in text:
                    continue  # A server's port may equal an id, but does not name the patient.
                # In a map an id may be a bare key, where the usual mask would break the TOML.
                new = (
                    masked(text, hidden, "withdrawn")
                    if column in read_again
                    else masked(text, hidden)
                )
                if new != text:
                    db.run(
                        f"""UPDATE {table} SET {column} = $new
                            WHERE cohort = $cohort AND {column} = $text""",
                        new=new,
                        text=text,
                        cohort=cohort,
                    )


def _others_records(db: Database, study: str, cohort: str, ids: Collection[str]) -> int | None:
    """A fingerprint of the study's records of everyone else."""
    return db.value(
        f"""SELECT bit_xor(hash(hash(r))) FROM {record_sets()[study].table} r
            WHERE cohort = $cohort AND patient_id NOT IN $ids""",
        cohort=cohort,
        ids=list(ids),
    )


def _keep_predictions_current(db: Database, study: str, cohort: str) -> None:
    db.run(
        """UPDATE store.scorings s SET fingerprint = r.fingerprint
           FROM store.record_sets r JOIN store.champions c USING (study, cohort)
           WHERE r.study = $study AND r.cohort = $cohort
             AND s.run_id = c.run_id AND s.cohort = $cohort""",
        study=study,
        cohort=cohort,
    )
    rebuild_flags(db, record_sets()[study], cohort)
