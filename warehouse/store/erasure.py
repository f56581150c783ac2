"""Erasing a cohort, or a patient who withdrew consent, from every stored byte."""

import secrets
import shutil
from collections.abc import Sequence

from warehouse.database import Database
from warehouse.errors import UserError
from warehouse.store.cohorts import find_cohort, id_forms, withdrawal_digest
from warehouse.store.erasure_mark import mark_erasure
from warehouse.store.generations import publish, read, writer_lock
from warehouse.store.home import folder
from warehouse.store.refresh import refresh
from warehouse.store.reviews import all_reviews, erase_reviews
from warehouse.studies import record_sets
from warehouse.studies.flags import rebuild_flags
from warehouse.tables import input_tables


def whom_to_erase(cohort: str, patient_id: str | None) -> list[str] | None:
    """Every id that the patient's rows are stored under, or None for the whole cohort.

    A reload or a restore can leave predictions or reviews of people who are no longer in a cohort.
    """
    with read() as db:
        known = known_patients(db, cohort)
        if not known:
            find_cohort(db, cohort)
    if patient_id is None:
        return None
    if matching := sorted(id_ for id_ in known if patient_id in id_forms(id_)):
        return matching
    raise UserError(f"There is no patient '{patient_id}' in cohort '{cohort}'.")


def known_patients(db: Database, cohort: str) -> set[str]:
    stored = db.frame(
        """SELECT patient_id FROM patients WHERE cohort = $cohort
           UNION SELECT patient_id FROM store.predictions WHERE cohort = $cohort
           UNION SELECT patient_id FROM store.load_problems JOIN store.loads USING (load_id)
           WHERE cohort = $cohort AND patient_id IS NOT NULL""",
        cohort=cohort,
    )
    return {*stored["patient_id"], *all_reviews().filter(cohort=cohort)["patient_id"]}


def drop(cohort: str, patient_id: str | None = None) -> None:
    with writer_lock():
        patient_ids = whom_to_erase(cohort, patient_id)
        with publish(rebuild=True) as db:
            if patient_id is None or patient_ids is None:
                _erase_cohort(db, cohort)
            else:
                _remember_withdrawal(db, cohort, patient_id)
                erase_patients(db, cohort, patient_ids)
            # Before publishing, so that a killed job can be run again to finish.
            erase_reviews(cohort, patient_ids)
        erase_reviews(cohort, patient_ids)  # Any that were added while it was published.
        mark_erasure()
        for name in ("jobs", "spill"):  # Logs, and what killed queries left behind.
            shutil.rmtree(folder(name), ignore_errors=True)


def erase_patients(db: Database, cohort: str, patient_ids: Sequence[str]) -> None:
    """Their rows go, and so do the models that were fitted on them. Runs keep their metrics."""
    key = {"cohort": cohort, "ids": list(patient_ids)}
    own_runs = "run_id IN (SELECT run_id FROM store.runs WHERE trained_on = $cohort)"
    db.run(
        f"""UPDATE store.runs SET model_file = NULL WHERE {own_runs}
            AND run_id IN (SELECT run_id FROM store.folds WHERE patient_id IN $ids)""",
        **key,
    )
    db.run(f"DELETE FROM store.folds WHERE {own_runs} AND patient_id IN $ids", **key)
    db.run(
        """DELETE FROM store.load_problems
           WHERE load_id IN (SELECT load_id FROM store.loads WHERE cohort = $cohort)
             AND (patient_id IN $ids
                  OR patient_id IS NULL AND list_has_any(split(value, ' | '), $ids))""",
        **key,
    )
    up_to_date = db.frame("SELECT study FROM champions WHERE cohort = $cohort AND NOT stale", **key)
    for table in tables_with(db, "cohort", "patient_id"):
        db.run(f"DELETE FROM {table} WHERE cohort = $cohort AND patient_id IN $ids", **key)
    revision = db.reserve_ids("revision")
    db.run("UPDATE store.cohorts SET revision = $new WHERE cohort = $cohort", new=revision, **key)
    refresh(db, cohort, input_tables())
    for study in up_to_date["study"]:
        # The other patients' predictions are as current as they were.
        db.run(
            """UPDATE store.scorings s SET fingerprint = r.fingerprint
               FROM store.record_sets r JOIN store.champions c USING (study, cohort)
               WHERE r.study = $study AND r.cohort = $cohort
                 AND s.run_id = c.run_id AND s.cohort = $cohort""",
            study=study,
            **key,
        )
        rebuild_flags(db, record_sets()[study], cohort)


def tables_with(db: Database, *columns: str) -> list[str]:
    """Found from the catalogue, so that no table of a future study can be forgotten."""
    return db.frame(
        """SELECT schema_name || '.' || table_name AS name
           FROM duckdb_columns() JOIN duckdb_tables() USING (database_name, schema_name, table_name)
           WHERE database_name = 'warehouse' AND column_name IN $columns
           GROUP BY name HAVING count(*) = len($columns) ORDER BY name""",
        columns=list(columns),
    )["name"].to_list()


def _erase_cohort(db: Database, cohort: str) -> None:
    for id_column, owners in (
        ("run_id", "store.runs WHERE $cohort IN (trained_on, validated_on)"),
        ("load_id", "store.loads WHERE cohort = $cohort"),
    ):
        ids = db.frame(f"SELECT {id_column} FROM {owners}", cohort=cohort)[id_column].to_list()
        for table in tables_with(db, id_column):
            db.run(f"DELETE FROM {table} WHERE {id_column} IN $ids", ids=ids)
    for table in set(tables_with(db, "cohort")) - {"store.withdrawn"}:
        db.run(f"DELETE FROM {table} WHERE cohort = $cohort", cohort=cohort)


def _remember_withdrawal(db: Database, cohort: str, patient_id: str) -> None:
    salt = db.value("SELECT salt FROM store.withdrawn") or secrets.token_hex(16)
    digest = withdrawal_digest(salt, patient_id)
    db.insert_row("store.withdrawn", cohort=cohort, salt=salt, digest=digest)
